"""A sample built from histograms that a caller or an engine computed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from riskbound.core.arrays import Indices
from riskbound.core.grouping import Group
from riskbound.core.histograms import BIN_GROWTH, Histograms, compress_histogram, stack_histograms
from riskbound.core.sample import HistogramBracket, HistogramSample, PairedSample
from riskbound.datasets.preprocessing import build_range_error
from riskbound.datasets.samples.copies import COPY_TOLERANCE, choose_columns, describe_mismatch
from riskbound.datasets.samples.histogram import Histogram, is_feasible_difference, subtract_by_rank
from riskbound.datasets.scale import Scale
from riskbound.datasets.table import describe_candidate
from riskbound.errors import ErrorDetail, InputError, build_field_error, quote, shorten

MAX_TOTAL = 10**12
_FIELD = "difference_histograms"


@dataclass(frozen=True)
class Differences:
    """For each other candidate, the histogram of its value minus the reference's."""

    reference: str
    histograms: Mapping[str, Histogram]


class CountedSample(HistogramSample):
    def __init__(
        self, histograms: Mapping[str, Histogram], scale: Scale, groups: Sequence[Group]
    ) -> None:
        """The histograms are in the caller's units."""
        self.n = _get_common_total(histograms.items())
        _check_range(histograms, scale)
        self._raw_histograms, self._scale, self._groups = histograms, scale, groups
        self._losses_by_name = {
            name: Histogram.from_counts(
                scale.to_loss(raw.values), raw.counts, raw.max_error / scale.width
            )
            for name, raw in histograms.items()
        }
        self._losses = _choose_histograms(groups, self._losses_by_name, "histogram")
        self.group_count = len(groups)
        self.means = np.array([histogram.compute_mean() for histogram in self._losses])
        errors = np.array([histogram.max_error for histogram in self._losses])
        self.mean_bracket = np.maximum(self.means - errors, 0), np.minimum(self.means + errors, 1)

    def compute_loss_histograms(
        self, groups: Indices, growth: float = BIN_GROWTH
    ) -> HistogramBracket:
        return _build_bracket([self._losses[group] for group in groups], 0, growth)


class PairedCountedSample(CountedSample, PairedSample):
    """A sample with differences from one reference group, which `set_differences` supplies."""

    _reference: int | None = None
    _differences: Sequence[Histogram] = ()

    def get_reference(self, group: int) -> int:
        return group if self._reference is None else self._reference

    def compute_difference_histograms(
        self, groups: Indices, reference: int, growth: float = BIN_GROWTH
    ) -> HistogramBracket:
        if reference != self._reference:
            required_name = self._groups[reference].name
            message = (
                f"This question needs the differences from {quote(required_name)}. "
                f"Count them again, with that candidate as the `reference` of `{_FIELD}`."
            )
            detail = ErrorDetail(
                message, field=f"{_FIELD}.reference", candidate=shorten(required_name)
            )
            raise InputError("wrong_reference", message, [detail])
        return _build_bracket([self._differences[group] for group in groups], -1, growth)

    def find_identical_groups(self) -> list[list[int]]:
        identical = [
            group
            for group, histogram in enumerate(self._differences)
            if not histogram.max_error and not histogram.values.any()
        ]
        return [identical] if len(identical) > 1 else []

    def set_differences(self, differences: Differences) -> None:
        losses, scale = self._losses_by_name, self._scale
        _get_common_total([*self._raw_histograms.items(), *differences.histograms.items()])
        group_by_name = {
            member.name: index
            for index, group in enumerate(self._groups)
            for member in group.members
        }
        for name in (differences.reference, *differences.histograms):
            if name not in group_by_name:
                message = f"`{_FIELD}` names {quote(name)}, which is not a candidate. Check it."
                raise build_field_error("unknown_reference", _FIELD, message)
        self._reference = group_by_name[differences.reference]
        histograms = {differences.reference: Histogram(np.zeros(1), np.full(1, float(self.n)))}
        subtrahend = losses.get(differences.reference, self._losses[self._reference])
        for name, raw in sorted(differences.histograms.items()):
            if raw.max_error >= scale.width:
                message = "has differences on a grid that is coarser than the range"
                _reject(name, message, "Use a smaller `step`", code="invalid_histogram")
            values = scale.to_loss_difference(raw.values)
            histogram = Histogram.from_counts(values, raw.counts, raw.max_error / scale.width)
            minuend = losses.get(name, self._losses[group_by_name[name]])
            is_mismatch = _are_different(histograms.setdefault(name, histogram), histogram)
            if is_mismatch or not is_feasible_difference(histogram, minuend, subtrahend):
                reference = quote(differences.reference)
                message = f"has differences that do not fit its histogram and that of {reference}"
                hint = "Count its value minus the reference's, on the same examples"
                _reject(name, message, hint)
        for group in self._groups:
            if not any(member.name in histograms for member in group.members):
                hint = "Send one for every candidate but the reference"
                _reject(group.name, f"has no histogram in `{_FIELD}`", hint, code="no_data")
        self._differences = _choose_histograms(self._groups, histograms, "histogram of differences")


def _choose_histograms(
    groups: Sequence[Group], histograms: Mapping[str, Histogram], statistic: str
) -> list[Histogram]:
    """Return each group's histogram. Reject copies whose histograms differ."""
    names = list(histograms)

    def find_mismatch(column: int, other: int) -> ErrorDetail | None:
        differs = _are_different(histograms[names[column]], histograms[names[other]])
        return describe_mismatch(names[column], names[other], statistic) if differs else None

    return [histograms[names[column]] for column in choose_columns(groups, names, find_mismatch)]


def _are_different(first: Histogram, second: Histogram) -> bool:
    if first is second:
        return False
    differences = subtract_by_rank(first, second)
    return bool(np.abs(differences.values).max() > COPY_TOLERANCE + differences.max_error)


def _build_bracket(
    histograms: Sequence[Histogram], minimum: float, growth: float
) -> HistogramBracket:
    def shift_histogram(histogram: Histogram, direction: int) -> Histograms:
        # Clip first: clipping after binning would lose mass that the bins moved to the end.
        values = np.clip(histogram.values + direction * histogram.max_error, minimum, 1)
        shifted = Histogram.from_counts(values, histogram.counts, 0)
        return compress_histogram(shifted.values, shifted.counts, growth)

    low = high = stack_histograms([shift_histogram(histogram, 1) for histogram in histograms])
    if any(histogram.max_error for histogram in histograms):
        low = stack_histograms([shift_histogram(histogram, -1) for histogram in histograms])
    return HistogramBracket(low, high)


def _get_common_total(named_histograms: Collection[tuple[str, Histogram]]) -> int:
    first, n = next((name, histogram.total) for name, histogram in named_histograms)
    if not 0 < n <= MAX_TOTAL:
        message = f"has counts that do not sum to between 1 and {MAX_TOTAL:,}"
        _reject(first, message, "Count each example once", code="invalid_histogram")
    for name, histogram in named_histograms:
        if histogram.total != n:
            message = (
                f"has a histogram of {histogram.total:,} examples, and {quote(first)} one of {n:,}"
            )
            hint = "Count the same examples for all, a failed run as the worst value"
            _reject(name, message, hint)
    return n


def _check_range(histograms: Mapping[str, Histogram], scale: Scale) -> None:
    details = [
        describe_candidate(name, f"has a value outside the range {scale}")
        for name, histogram in histograms.items()
        if histogram.values[0] < scale.low or histogram.values[-1] > scale.high
    ]
    minimum = min(histogram.values[0] for histogram in histograms.values())
    maximum = max(histogram.values[-1] for histogram in histograms.values())
    if details:
        raise build_range_error(details, len(details), scale, minimum, maximum)


def _reject(name: str, message: str, hint: str, code: str = "inconsistent_histograms") -> NoReturn:
    detail = describe_candidate(name, message)
    raise InputError(code, f"{detail.message}. {hint}.", [detail])
