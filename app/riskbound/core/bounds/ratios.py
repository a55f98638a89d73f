"""Confidence bounds on precision and F1, which are ratios of two means. Proof: docs/metrics.md.

The risk is E[w·x] / E[w], where x is 1 on a misclassified example. The weight w is 1 on a true
positive, 0 on a true negative, and given by the `Ratio` on an error.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from riskbound.core import dirichlet
from riskbound.core.arrays import Floats, Indices, Mask
from riskbound.core.bounds.base import ConfidenceBounds, Estimator, Intervals
from riskbound.core.bounds.roots import find_root_upper_bounds
from riskbound.core.dirichlet.screening import screen_means
from riskbound.core.histograms import Histograms, build_exact_histograms
from riskbound.core.sample import CompleteSample, Sample

_SUBINTERVAL_COUNT = 4
_TOLERANCE = 1e-9
# The eight contingency cells of a pair: by label, positive first, then by which groups err.
_IS_POSITIVE = np.repeat([True, False], 4)
_FIRST_ERROR = np.tile([0.0, 0, 1, 1], 2)
_SECOND_ERROR = np.tile([0.0, 1, 0, 1], 2)


class Ratio(NamedTuple):
    """The weights of the two error types. Nonzero weights must be equal."""

    false_positive: float
    false_negative: float

    def compute_weights(self, is_error: Floats) -> Floats:
        error_weights = np.where(_IS_POSITIVE, self.false_negative, self.false_positive)
        return np.where(is_error, error_weights, _IS_POSITIVE)

    def to_risk(self, error_rate: Floats) -> Floats:
        """Convert the error rate among the examples of nonzero weight to a risk."""
        return self.false_positive * error_rate / (1 - (1 - self.false_positive) * error_rate)

    def to_error_rate(self, risk: float) -> float:
        return risk / (self.false_positive + (1 - self.false_positive) * risk)


PRECISION = Ratio(1, 0)
F1 = Ratio(1 / 2, 1 / 2)


class RatioSample(Sample):
    """Confusion counts from `errors`, a sample of 0/1 losses that is queried per label."""

    def __init__(self, errors: CompleteSample, is_positive: Mask, ratio: Ratio) -> None:
        self.n, self.group_count, self.ratio, self._pooled_sample = (
            errors.n,
            errors.group_count,
            ratio,
            errors,
        )
        self._by_label = [
            errors.select_examples(np.flatnonzero(is_positive == label)) for label in (True, False)
        ]
        self._errors_by_label = [
            _count_value(stratum.loss_histograms.high, 1) for stratum in self._by_label
        ]
        false_negatives, false_positives = self._errors_by_label
        self.correct_counts = self._by_label[0].n - false_negatives
        self.error_counts = false_positives + false_negatives * (ratio.false_negative > 0)
        totals = self.correct_counts + self.error_counts
        self.means = ratio.to_risk(np.where(totals, self.error_counts / np.maximum(totals, 1), 1))

    def count_cells(self, groups: Indices, reference: int) -> Floats:
        """Count the eight contingency cells of each group (first) with `reference` (second)."""
        columns = []
        for stratum, error_counts in zip(self._by_label, self._errors_by_label, strict=True):
            differences = stratum.compute_difference_histograms(groups, reference).high
            first_only, second_only = _count_value(differences, 1), _count_value(differences, -1)
            both = error_counts[groups] - first_only
            columns += [stratum.n - first_only - second_only - both, second_only, first_only, both]
        return np.column_stack(columns)

    def find_identical_groups(self) -> list[list[int]]:
        return self._pooled_sample.find_identical_groups()


def _count_value(histograms: Histograms, value: int) -> Floats:
    counts: Floats = np.vecdot(histograms.counts, histograms.values == value)
    return counts


@dataclass(frozen=True)
class RatioEstimator(Estimator):
    name = "gaffke"
    upper_bound_formula = (
        "the Clopper–Pearson limit j on the share of mistakes among the examples that the metric "
        "counts, and for F1 j / (2 − j)"
    )
    needs_intervals = True
    sample: RatioSample

    def bound_risks(self, groups: Indices) -> ConfidenceBounds:
        sample = self.sample
        return _RatioBounds(
            sample.correct_counts[groups], sample.error_counts[groups], sample.ratio
        )

    def bound_differences(
        self, groups: Indices, reference: int, intervals: Intervals
    ) -> ConfidenceBounds:
        first, second = (
            Intervals(intervals.lower[indices], intervals.upper[indices])
            for indices in (groups, np.full_like(groups, reference))
        )
        return _PairedRatioBounds(
            self.sample.count_cells(groups, reference), first, second, self.sample.ratio
        )

    @property
    def uses_pairs(self) -> bool:
        return True


@dataclass(frozen=True)
class _RatioBounds(ConfidenceBounds):
    correct_counts: Floats
    error_counts: Floats
    ratio: Ratio

    def compute_upper(self, log_alphas: Floats) -> Floats:
        errors = _build_binary_histograms(self.correct_counts, self.error_counts)
        return self.ratio.to_risk(dirichlet.compute_upper_bounds(errors, log_alphas))

    def compute_lower(self, log_alphas: Floats) -> Floats:
        successes = _build_binary_histograms(self.error_counts, self.correct_counts)
        return self.ratio.to_risk(1 - dirichlet.compute_upper_bounds(successes, log_alphas))

    def compute_p_values(self, threshold: float) -> Floats:
        errors = _build_binary_histograms(self.correct_counts, self.error_counts)
        return _compute_p_values(errors, self.ratio.to_error_rate(threshold))


def _build_binary_histograms(zeros: Floats, ones: Floats) -> Histograms:
    """Build 0/1 histograms. An empty one gets a single 1: as uninformative, but with a mean."""
    counts = np.column_stack([zeros, np.where(zeros + ones, ones, 1)])
    return build_exact_histograms(np.tile([0.0, 1.0], (len(counts), 1)), counts)


def _compute_p_values(histograms: Histograms, threshold: float) -> Floats:
    return dirichlet.compute_p_values(
        lambda rows, _: histograms[rows], np.arange(len(histograms)), threshold
    )


@dataclass(frozen=True)
class _PairedRatioBounds(ConfidenceBounds):
    """Bounds on risk(first) − risk(second), solved on each subinterval of `second`."""

    cells: Floats
    first: Intervals
    second: Intervals
    ratio: Ratio

    def compute_upper(self, log_alphas: Floats) -> Floats:
        repeated_log_alphas = log_alphas.repeat(_SUBINTERVAL_COUNT)

        def compute_residual(differences: Floats, subintervals: Indices) -> Floats:
            histograms = self._build_histograms(differences, subintervals)
            return (
                dirichlet.compute_upper_bounds(histograms, repeated_log_alphas[subintervals])
                - differences
            )

        caps = self.first.upper.repeat(_SUBINTERVAL_COUNT) - self._endpoints[0]
        bounds = find_root_upper_bounds(compute_residual, np.full_like(caps, -1), caps, _TOLERANCE)
        return _maximize_over_subintervals(bounds)

    def compute_lower(self, log_alphas: Floats) -> Floats:
        cells = self.cells[:, [0, 2, 1, 3, 4, 6, 5, 7]]
        return -replace(self, cells=cells, first=self.second, second=self.first).compute_upper(
            log_alphas
        )

    def compute_p_values(self, threshold: float) -> Floats:
        return _maximize_over_subintervals(
            _compute_p_values(self._build_all_histograms(threshold), threshold)
        )

    def are_below(self, threshold: float, log_alphas: Floats) -> Mask:
        if threshold:
            return super().are_below(threshold, log_alphas)
        z = self._build_all_histograms(0)
        repeated_log_alphas = log_alphas.repeat(_SUBINTERVAL_COUNT)
        sums, square_sums = (np.vecdot(z.counts, z.values**power) for power in (1, 2))
        is_significant, is_undecided = screen_means(
            sums, square_sums, int(self.cells[0].sum()), repeated_log_alphas
        )
        is_feasible = (is_significant | is_undecided).reshape(-1, _SUBINTERVAL_COUNT).all(axis=1)
        is_undecided &= is_feasible.repeat(_SUBINTERVAL_COUNT)
        if is_undecided.any():
            is_significant[is_undecided] = (
                dirichlet.compute_upper_bounds(z[is_undecided], repeated_log_alphas[is_undecided])
                < 0
            )
        return np.asarray(is_significant.reshape(-1, _SUBINTERVAL_COUNT).all(axis=1))

    @cached_property
    def _endpoints(self) -> tuple[Floats, Floats]:
        cuts = np.linspace(self.second.lower, self.second.upper, _SUBINTERVAL_COUNT + 1, axis=1)
        return cuts[:, :-1].ravel(), cuts[:, 1:].ravel()

    def _build_all_histograms(self, difference: float) -> Histograms:
        subintervals = np.arange(_SUBINTERVAL_COUNT * len(self.cells))
        return self._build_histograms(np.full(len(subintervals), float(difference)), subintervals)

    def _build_histograms(self, differences: Floats, subintervals: Indices) -> Histograms:
        """Build histograms of Z + g ≤ 1, at the endpoint of each subinterval that maximizes it."""
        g = differences[:, None]
        first, second = map(self.ratio.compute_weights, (_FIRST_ERROR, _SECOND_ERROR))
        endpoint_values = [
            first * (_FIRST_ERROR - r - g) - second * (_SECOND_ERROR - r)
            for r in (endpoints[subintervals, None] for endpoints in self._endpoints)
        ]
        values = np.minimum(np.maximum(*endpoint_values) + g, 1)
        return build_exact_histograms(values, self.cells[subintervals // _SUBINTERVAL_COUNT])


def _maximize_over_subintervals(values: Floats) -> Floats:
    maxima: Floats = values.reshape(-1, _SUBINTERVAL_COUNT).max(axis=1)
    return maxima
