"""Gaffke's bound on a mean of values that are at most 1. Theorem and source: docs/methods.md."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy from scipy.special import betainc

from riskbound.core import dirichlet
from riskbound.core.arrays import Floats, Indices, Mask
from riskbound.core.bounds.base import ConfidenceBounds, Estimator, Intervals
from riskbound.core.dirichlet.screening import screen_means
from riskbound.core.histograms import BIN_GROWTH, Histograms, stack_histograms
from riskbound.core.sample import (
    CompleteSample,
    HistogramBracket,
    HistogramSample,
    PairedSample,
    compute_squared_distances,
)


@dataclass(frozen=True)
class GaffkeEstimator(Estimator):
    name = "gaffke"
    upper_bound_formula = (
        "the (1 − level) quantile of a Dirichlet(1, …, 1) average of the n losses and one worst "
        "loss"
    )
    sample: HistogramSample

    def bound_risks(self, groups: Indices) -> ConfidenceBounds:
        def get_histograms(rows: Indices, growth: float) -> HistogramBracket:
            is_default = growth == BIN_GROWTH
            return (
                self.sample.loss_histograms[rows]
                if is_default
                else self.sample.compute_loss_histograms(rows, growth)
            )

        return _GaffkeBounds(get_histograms, groups, min_value=0)

    def bound_differences(
        self, groups: Indices, reference: int, intervals: Intervals
    ) -> ConfidenceBounds:
        if not isinstance(sample := self.sample, PairedSample):
            return super().bound_differences(groups, reference, intervals)
        return _GaffkeBounds(
            lambda rows, growth: sample.compute_difference_histograms(rows, reference, growth),
            groups,
            min_value=-1,
        )

    def compare_pairs(self, log_alphas: Floats, intervals: Intervals) -> Mask:
        if not isinstance(sample := self.sample, CompleteSample):
            return super().compare_pairs(log_alphas, intervals)
        sums = sample.n * np.subtract.outer(sample.means, sample.means)
        square_sums = compute_squared_distances(sample)
        if sample.is_binary:
            # For binary losses this is McNemar's exact test: a binomial test on discordant pairs.
            row_only_errors = np.rint((square_sums + sums) / 2)
            p_values = betainc(row_only_errors.T, row_only_errors + 1, 0.5)
            return np.asarray((sums < 0) & (p_values * (1 + 1e-12) <= np.exp(log_alphas)))
        is_significant, is_undecided = screen_means(sums, square_sums, sample.n, log_alphas)
        return is_significant | self._test_pairs(is_undecided, log_alphas, intervals)


@dataclass(frozen=True)
class _GaffkeBounds(ConfidenceBounds):
    """`get_histograms(rows, bin_growth)` returns the data, with values in [`min_value`, 1]."""

    get_histograms: Callable[[Indices, float], HistogramBracket]
    rows: Indices
    min_value: float

    def compute_upper(self, log_alphas: Floats) -> Floats:
        return dirichlet.compute_upper_bounds(self._bracket.high, log_alphas)

    def compute_lower(self, log_alphas: Floats) -> Floats:
        return (
            1
            + self.min_value
            - dirichlet.compute_upper_bounds(self._mirror_histograms(), log_alphas)
        )

    def compute_intervals(self, lower_log_alphas: Floats, upper_log_alphas: Floats) -> Intervals:
        # One combined batch costs little more than either half.
        stacked = stack_histograms([self._mirror_histograms(), self._bracket.high])
        log_alphas = np.concatenate([lower_log_alphas, upper_log_alphas])
        mirrored, upper = dirichlet.compute_upper_bounds(stacked, log_alphas).reshape(2, -1)
        return Intervals(1 + self.min_value - mirrored, upper)

    def compute_p_values(self, threshold: float) -> Floats:
        return dirichlet.compute_p_values(
            lambda rows, growth: self.get_histograms(rows, growth).high, self.rows, threshold
        )

    def are_below(self, threshold: float, log_alphas: Floats) -> Mask:
        # A bound costs a quarter as much to compute as a p-value.
        return self.compute_upper(log_alphas) < threshold

    @cached_property
    def _bracket(self) -> HistogramBracket:
        return self.get_histograms(self.rows, BIN_GROWTH)

    def _mirror_histograms(self) -> Histograms:
        return self._bracket.low.replace_values(1 + self.min_value - self._bracket.low.values)
