"""The classes of the labels, and the validation of predictions against their encoding."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskbound.core.arrays import Floats, Mask
from riskbound.datasets.table import describe_candidate
from riskbound.errors import ErrorDetail, InputError, build_field_error, format_list, quote
from riskbound.metrics.labels import format_label, parse_numeric_label

# Fewer co-occurrences than this can be due to chance.
_MIN_EVIDENCE_COUNT = 5
_MAX_EXACT_INTEGER = 2**53


@dataclass(frozen=True)
class Classes:
    """`observed` has the sorted distinct labels, as numbers or as indices in `categories`."""

    observed: Floats
    categories: tuple[str, ...]
    positive_label: object

    def __post_init__(self) -> None:
        if np.abs(self.observed).max() >= _MAX_EXACT_INTEGER:
            message = (
                "A label is at least 2^53 in magnitude, so float64 cannot hold it exactly. Convert "
                "the labels and the predictions to text, by prefixing each with a letter."
            )
            raise build_field_error("invalid_field", "labels", message)

    @cached_property
    def are_zero_one(self) -> bool:
        return not self.categories and bool(np.isin(self.observed, (0, 1)).all())

    @cached_property
    def are_integers(self) -> bool:
        return not (self.observed % 1).any()

    @cached_property
    def casefolded(self) -> frozenset[str]:
        return frozenset(self.format_class(label).casefold() for label in self.observed.tolist())

    @property
    def known(self) -> Floats:
        return np.array([0.0, 1.0]) if self.are_zero_one else self.observed

    @cached_property
    def positive(self) -> float:
        if self.positive_label is None and self.are_zero_one:
            return 1.0
        text = format_label(self.positive_label)
        label: float | None
        if self.categories:
            label = self.categories.index(text) if text in self.categories else None
        else:
            label = parse_numeric_label(text)
        if label is not None and label in self.known:
            return float(label)
        problem = f"{quote(text)} is not a label" if text else "The labels are not 0 and 1"
        message = f"{problem}. Set `positive_label` to one of {self}."
        if not self.are_integers:
            message += " For labels that are continuous, use `mae` or `mse`."
        elif len(self.observed) > 2:
            message += " For all the classes at once, use `balanced_accuracy`."
        raise build_field_error("unclear_positive_label", "positive_label", message)

    def format_class(self, label: float) -> str:
        return self.categories[int(label)] if self.categories else format_label(label)

    def __str__(self) -> str:
        return format_list(list(map(self.format_class, self.known.tolist())), quote)


@dataclass(frozen=True)
class PredictionColumn:
    """One candidate's predictions and labels. An engine aggregates rows, and sets `counts`."""

    name: str
    values: Floats
    labels: Floats
    is_text: bool
    build_detail: Callable[[int, str], ErrorDetail]
    """Builds the error detail for a row index and a message."""
    counts: Floats | None = None

    @cached_property
    def has_fractions(self) -> bool:
        return bool((np.floor(self.values) < self.values).any())

    @cached_property
    def first_out_of_range(self) -> int | None:
        outside = (self.values < 0) | (self.values > 1)
        return int(outside.argmax()) if outside.any() else None

    def count_rows(self, mask: Mask) -> int:
        return int(np.count_nonzero(mask) if self.counts is None else self.counts @ mask)

    def build_error(self, code: str, message: str, hint: str) -> InputError:
        detail = describe_candidate(self.name, message, "predictions")
        return InputError(code, f"{detail.message}. {hint}.", [detail])


def check_label_encoding(column: PredictionColumn, classes: Classes) -> None:
    """Reject predictions that encode the labels differently. Other non-labels count as errors."""
    if classes.categories and not column.is_text:
        hint = "Use one encoding for both. If these are probabilities, set `threshold`"
        message = f"predicts numbers, while the labels are {classes}"
        raise column.build_error("labels_differ", message, hint)
    if classes.categories and _is_case_insensitive(column, classes):
        message = f"uses one letter case per class, while the labels are {classes}"
        raise column.build_error("labels_differ", message, "Write the labels in one letter case")
    is_known = np.isin(column.values, classes.known)
    if not (is_unknown := ~is_known & ~np.isnan(column.values)).any():
        return
    unknown, inverse = np.unique(column.values[is_unknown], return_inverse=True)
    counts = np.bincount(inverse, None if column.counts is None else column.counts[is_unknown])
    value = float(unknown[counts.argmax()])
    hint = (
        "Use one encoding for both. If these are invalid predictions, send them as missing and set "
        '`missing` to "worst"'
    )
    if counts @ (unknown % 1 > 0) > column.count_rows(is_known | is_unknown) / 2:
        hint = "For predictions of a number, use `mae` or `mse`"
    elif classes.categories and (case_variants := _find_case_variants(unknown, classes)):
        value = case_variants[0]
    elif not is_known.any():
        hint = "Use one encoding for both. If it is not a candidate, list it in `ignore_columns`"
    elif not (_is_class_alias(value, column) or _is_reencoded(column, classes)):
        return
    message = f"predicts {quote(classes.format_class(value))}, while the labels are {classes}"
    raise column.build_error("labels_differ", message, hint)


def _is_case_insensitive(column: PredictionColumn, classes: Classes) -> bool:
    """Whether some labels differ only by case, and exactly one variant of each is predicted."""
    if len(classes.casefolded) == len(classes.observed):
        return False
    labels = np.intersect1d(column.values, classes.observed)
    predicted = [classes.format_class(label).casefold() for label in labels]
    return len(predicted) > 1 and sorted(predicted) == sorted(classes.casefolded)


def _find_case_variants(unknown: Floats, classes: Classes) -> list[float]:
    if len(classes.casefolded) < len(classes.observed):  # The labels are case-sensitive.
        return []
    names = {value: classes.format_class(value) for value in unknown.tolist()}
    return [value for value, name in names.items() if name.casefold() in classes.casefolded]


def _is_class_alias(value: float, column: PredictionColumn) -> bool:
    """Whether `value` mostly coincides with one class that is never predicted, and not others."""
    is_value = column.values == value
    labels, inverse = np.unique(column.labels[is_value], return_inverse=True)
    counts = np.bincount(inverse, None if column.counts is None else column.counts[is_value])
    label, joint_count = labels[counts.argmax()], counts.max()
    is_label = column.labels == label
    return bool(
        joint_count >= _MIN_EVIDENCE_COUNT
        and not (column.values == label).any()
        and 2 * joint_count > max(counts.sum(), column.count_rows(is_label))
        and 2 * (counts.sum() - joint_count) < column.count_rows(~is_label)
    )


def _is_reencoded(column: PredictionColumn, classes: Classes) -> bool:
    """Whether a re-encoding is more accurate: with only known labels, or by a wide margin."""
    if classes.categories:
        return False
    values, known, is_missing = column.values, classes.known, np.isnan(column.values)
    correct_count = column.count_rows(values == column.labels)
    reencodings = [values - 1, values + 1]
    if len(distinct := np.unique(values[~is_missing])) == len(known):
        reencodings.append(np.append(known, np.nan)[np.searchsorted(distinct, values)])
    for reencoded in reencodings:
        are_known = (np.isin(reencoded, known) | is_missing).all()
        threshold = correct_count if are_known else 4 * (correct_count + _MIN_EVIDENCE_COUNT)
        if column.count_rows(reencoded == column.labels) > threshold:
            return True
    return False
