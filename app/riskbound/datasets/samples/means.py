"""A sample of which only the means are known, as on a leaderboard."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from riskbound.core.arrays import Floats, Indices, Mask
from riskbound.core.grouping import Group
from riskbound.core.histograms import BIN_GROWTH, Histograms, build_exact_histograms
from riskbound.core.sample import HistogramBracket, HistogramSample, Sample
from riskbound.datasets.preprocessing import build_range_error, check_range_is_a_priori
from riskbound.datasets.samples.copies import COPY_TOLERANCE, choose_columns, describe_mismatch
from riskbound.datasets.scale import Scale
from riskbound.datasets.table import describe_candidate
from riskbound.errors import ErrorDetail, InputError

_COUNT_TOLERANCE = 0.01
_FLOAT_TOLERANCE = 5e-13
# A mean exactly halfway between two rounded values may have been rounded to either.
_ROUNDING_TOLERANCE = 1e-6


class MeanSample(Sample):
    def __init__(self, n: int, means: Floats, low: Floats, high: Floats) -> None:
        self.n, self.group_count, self.means, self.mean_bracket = n, len(means), means, (low, high)


class BinaryMeanSample(MeanSample, HistogramSample):
    """Means of values at the range's two endpoints, which determine the histograms."""

    def compute_loss_histograms(
        self, groups: Indices, growth: float = BIN_GROWTH
    ) -> HistogramBracket:
        def build_histograms(means: Floats) -> Histograms:
            errors = np.rint(means[groups] * self.n)
            counts = np.column_stack([self.n - errors, errors])
            return build_exact_histograms(np.tile([0.0, 1.0], (len(groups), 1)), counts)

        return HistogramBracket(*map(build_histograms, self.mean_bracket))


def build_mean_sample(
    mean_by_name: Mapping[str, float],
    n: int,
    scale: Scale,
    groups: Sequence[Group],
    binary: bool,
    decimals: int | None,
) -> MeanSample:
    names, values = list(mean_by_name), np.array(list(mean_by_name.values()), dtype=np.float64)
    is_outside = (values < scale.low) | (values > scale.high)
    if details := _build_details(names, is_outside, f"has a mean outside the range {scale}"):
        raise build_range_error(details, len(details), scale, values.min(), values.max())
    check_range_is_a_priori(scale, values.min(), values.max(), lambda _: 1)
    means = scale.to_loss(values)
    max_error = 0.0 if decimals is None else _bound_error(names, values, decimals) / scale.width
    low, high = np.maximum(means - max_error, 0), np.minimum(means + max_error, 1)
    if binary:
        low, high = _round_to_counts(names, low, high, n, is_rounded=decimals is not None)
        means = high if decimals is None else means

    def find_mismatch(column: int, other: int) -> ErrorDetail | None:
        differs = abs(means[column] - means[other]) > COPY_TOLERANCE
        return describe_mismatch(names[column], names[other], "mean") if differs else None

    indices = choose_columns(groups, names, find_mismatch)
    sample_class = BinaryMeanSample if binary else MeanSample
    return sample_class(n, means[indices], low[indices], high[indices])


def _bound_error(names: Sequence[str], values: Floats, decimals: int) -> float:
    unit = 10.0**-decimals
    # The error of a mean that was stored in single precision.
    tolerance = np.minimum(2e-7 * np.abs(values), unit / 2)
    residuals = np.abs(values - np.round(values, decimals))
    message = f"has more than {decimals} decimal places"
    if details := _build_details(names, residuals > tolerance, message):
        hint = "Set `decimals` to the means' number of decimal places, or omit it if unrounded."
        raise InputError("not_rounded", f"{details[0].message}. {hint}", details)
    return unit * (0.5 + _ROUNDING_TOLERANCE) + float(residuals.max())


def _round_to_counts(
    names: Sequence[str], low: Floats, high: Floats, n: int, *, is_rounded: bool
) -> tuple[Floats, Floats]:
    tolerance = n * _FLOAT_TOLERANCE if is_rounded else _COUNT_TOLERANCE
    min_counts, max_counts = np.ceil(low * n - tolerance), np.floor(high * n + tolerance)
    message = f"has a mean that {n:,} values at the ends of the range cannot have"
    if details := _build_details(names, min_counts > max_counts, message):
        hint = "Check `n` and `binary`; if the means are rounded, set `decimals` to their places."
        raise InputError("not_a_count", f"{details[0].message}. {hint}", details)
    return min_counts / n, max_counts / n


def _build_details(names: Sequence[str], is_invalid: Mask, message: str) -> list[ErrorDetail]:
    return [describe_candidate(name, message) for name in compress(names, is_invalid)]
