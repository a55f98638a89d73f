"""Detects sentinels: numbers such as -1, -999 or -100 that encode a missing value or label."""

from collections.abc import Callable, Sequence

import numpy as np

from riskbound.core.arrays import Floats
from riskbound.datasets.scale import Scale
from riskbound.errors import ErrorDetail, InputError, build_field_error
from riskbound.metrics.labels import parse_numeric_label

_OPT_OUT_HINT = "If it is real, set `na_values` to an empty list."
# The top of a signed seven-point scale, on which -1 may be the only negative rating given.
_MAX_SIGNED_RATING = 3
POSITIVE_SENTINELS = (99, 255, 999, 9999)


def is_possible_sentinel(minimum: float) -> bool:
    return minimum < 0 and minimum % 1 == 0


def is_minimum_isolated(values: Floats) -> bool:
    """Whether the minimum is an integer that is the only negative value, or far below the rest.

    It depends only on the two least distinct values and the maximum. `values` has no NaN.
    """
    minimum = values.min()
    if not is_possible_sentinel(minimum) or not len(others := values[values > minimum]):
        return False
    second, maximum = others.min(), others.max()
    return bool(second >= 0 or 0 < 2 * (maximum - second) < second - minimum)


def has_value_sentinel(values: Floats, scale: Scale, *, clip: bool) -> bool:
    """Whether the minimum is a sentinel. This also depends on the least positive value."""
    if not is_minimum_isolated(values):
        return False
    minimum = values.min()
    if clip and minimum < scale.low:
        return True
    is_verdict = np.isin(values, (minimum, 0, -minimum)).all() and -minimum in (1, values.max())
    is_signed_scale = scale.low < minimum == -1 and -scale.low == scale.high <= _MAX_SIGNED_RATING
    return not (is_verdict or is_signed_scale)


def build_value_sentinel_error(details: list[ErrorDetail]) -> InputError:
    message = (
        f"{details[0].message}. If it marks a failed run, as -1 or -999 often does, list it in "
        f"`na_values` to make it a missing value. {_OPT_OUT_HINT}"
    )
    return InputError("sentinel_value", message, details)


def check_label_sentinel(
    labels: Floats, categories: Sequence[str], is_predicted: Callable[[float, float], bool]
) -> None:
    """Reject an isolated label that no candidate predicts.

    `is_predicted(low, high)` is whether any prediction is in that interval. For numbers, `labels`
    need only have the two least distinct values and the two greatest.
    """
    intervals = []
    if categories:
        numbers = {code: parse_numeric_label(categories[int(code)]) for code in np.unique(labels)}
        codes = [code for code, number in numbers.items() if is_possible_sentinel(number or 0)]
        intervals = [(code, code) for code in codes if len(codes) == 1]
    elif len(labels):
        minimum, maximum = labels.min(), labels.max()
        if is_minimum_isolated(labels) and not np.isin(labels, (minimum, -minimum)).all():
            intervals.append((2 * minimum, minimum / 2))
        if (
            maximum in POSITIVE_SENTINELS
            and 0 < labels[labels < maximum].max(initial=0) < maximum / 4
        ):
            intervals.append((maximum / 2, 2 * maximum))
    if not all(is_predicted(float(low), float(high)) for low, high in intervals):
        message = (
            "A numeric label is isolated from the others, and no candidate predicts it. If it "
            "marks padding or an unlabeled example, as -100, -1 or 255 often does, list it in "
            f"`na_values` to leave out those rows for every candidate. {_OPT_OUT_HINT}"
        )
        raise build_field_error("sentinel_value", "na_values", message)


def encode_na_values(na_values: Sequence[float], categories: Sequence[str]) -> list[float]:
    """Return `na_values` as a column holds them: for text, as indices in `categories`."""
    if not categories:
        return list(na_values)
    numbers = enumerate(map(parse_numeric_label, categories))
    return [float(index) for index, number in numbers if number in na_values]


def build_no_labels_error() -> InputError:
    message = "Every label is in `na_values`, so no example remains. Check `na_values`."
    return build_field_error("missing_label", "na_values", message)
