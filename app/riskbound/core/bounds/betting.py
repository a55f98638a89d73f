"""The betting bound, which also holds for independent, non-identically distributed examples.

Theorem and proof: docs/methods.md. The log of each factor has a negative fourth derivative in the
value, so binning by Lobatto's rule can only decrease the wealth, which widens the bound.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskbound.core.arrays import Floats, Indices, Mask
from riskbound.core.bounds.base import ConfidenceBounds, Estimator, Intervals
from riskbound.core.bounds.roots import find_root_upper_bounds
from riskbound.core.dirichlet.p_values import MIN_P_VALUE
from riskbound.core.dirichlet.screening import SUM_ROUNDING_MARGIN
from riskbound.core.histograms import Histograms
from riskbound.core.sample import (
    HistogramBracket,
    HistogramSample,
    MacroAveragedSample,
    PairedSample,
    compute_squared_distances,
)

_MAX_ODDS = 16
_MAX_THRESHOLD = 1 - 1e-12
_TOLERANCE = 1e-11
_TERMS_PER_BLOCK = 2**17


@dataclass(frozen=True)
class BettingEstimator(Estimator):
    name = "betting"
    upper_bound_formula = (
        "the mean against which bets on the n losses would multiply their stake by 1 / level"
    )
    sample: HistogramSample | MacroAveragedSample

    def bound_risks(self, groups: Indices) -> ConfidenceBounds:
        return _BettingBounds(
            [(stratum.loss_histograms[groups], weight) for stratum, weight in self._strata],
            min_value=0,
        )

    def bound_differences(
        self, groups: Indices, reference: int, intervals: Intervals
    ) -> ConfidenceBounds:
        strata = [
            (stratum.compute_difference_histograms(groups, reference), weight)
            for stratum, weight in self._strata
            if isinstance(stratum, PairedSample)
        ]
        if not strata:
            return super().bound_differences(groups, reference, intervals)
        return _BettingBounds(strata, min_value=-1)

    def compare_pairs(self, log_alphas: Floats, intervals: Intervals) -> Mask:
        if not isinstance(sample := self.sample, MacroAveragedSample):
            return super().compare_pairs(log_alphas, intervals)
        total_weight = sum(stratum.n * weight for stratum, weight in sample.strata)
        gain_sums = -total_weight * np.subtract.outer(sample.means, sample.means)
        square_sums = sum(
            compute_squared_distances(stratum) * weight**2 for stratum, weight in sample.strata
        )
        low, high = _bound_log_wealth(gain_sums, np.asarray(square_sums), sample.n, total_weight)
        is_significant = low >= -log_alphas
        is_undecided = ~is_significant & (high >= -log_alphas)
        return is_significant | self._test_pairs(is_undecided, log_alphas, intervals)

    @property
    def uses_pairs(self) -> bool:
        return isinstance(self.sample, PairedSample | MacroAveragedSample)

    @property
    def _strata(self) -> list[tuple[HistogramSample, float]]:
        return (
            list(self.sample.strata)
            if isinstance(self.sample, MacroAveragedSample)
            else [(self.sample, 1)]
        )


@dataclass(frozen=True)
class _BettingBounds(ConfidenceBounds):
    """Holds each stratum's histograms, of values in [`min_value`, 1], and its example weight."""

    strata: list[tuple[HistogramBracket, float]]
    min_value: float

    def compute_upper(self, log_alphas: Floats) -> Floats:
        return self._build_bets(lambda bracket: bracket.high).compute_upper_bounds(log_alphas)

    def compute_lower(self, log_alphas: Floats) -> Floats:
        mirrored = self._build_bets(
            lambda bracket: bracket.low.replace_values(1 + self.min_value - bracket.low.values)
        )
        return 1 + self.min_value - mirrored.compute_upper_bounds(log_alphas)

    def compute_p_values(self, threshold: float) -> Floats:
        bets = self._build_bets(lambda bracket: bracket.high)
        rows = np.arange(len(bets.values))
        log_wealth = bets.compute_log_wealth(
            np.full(len(rows), min(threshold, _MAX_THRESHOLD)), rows
        )
        return np.clip(np.exp(-np.maximum(log_wealth, 0)) * (1 + 1e-9), MIN_P_VALUE, 1)

    def _build_bets(self, get_side: Callable[[HistogramBracket], Histograms]) -> _Bets:
        strata = [(get_side(bracket), weight) for bracket, weight in self.strata]
        return _Bets(
            np.hstack([histograms.values for histograms, _ in strata]),
            np.hstack([histograms.counts for histograms, _ in strata]),
            np.concatenate(
                [np.full(histograms.values.shape[1], weight) for histograms, weight in strata]
            ),
        )


@dataclass(frozen=True)
class _Bets:
    """One row of `values` and `counts` per mean; `weights` holds the weight v of each column."""

    values: Floats
    counts: Floats
    weights: Floats

    def compute_upper_bounds(self, log_alphas: Floats) -> Floats:
        def compute_shortfall(thresholds: Floats, rows: Indices) -> Floats:
            # The square root of the log wealth is nearly linear in the threshold.
            shifted_log_wealth = np.maximum(self.compute_log_wealth(thresholds, rows) + 10, 0)
            return np.sqrt(10 - log_alphas[rows]) - np.sqrt(shifted_log_wealth)

        weighted_counts = self.counts * self.weights
        totals = weighted_counts.sum(axis=1)
        means = np.minimum(np.vecdot(weighted_counts, self.values) / totals, _MAX_THRESHOLD)
        # The initial guess is Bernstein's bound, plus the cost of averaging over the stakes.
        log_targets = math.log(len(self._stakes)) - log_alphas
        square_sums = np.vecdot(weighted_counts * self.weights, (self.values - means[:, None]) ** 2)
        guess = means + (np.sqrt(2 * log_targets * square_sums) + log_targets) / totals
        max_thresholds = np.full_like(means, _MAX_THRESHOLD)
        bounds = find_root_upper_bounds(compute_shortfall, means, max_thresholds, _TOLERANCE, guess)
        return np.where(bounds >= _MAX_THRESHOLD, 1, bounds)

    def compute_log_wealth(self, thresholds: Floats, rows: Indices) -> Floats:
        """Return log E(t): the wealth of bets on "mean < t", averaged over the stakes."""
        by_stake = np.empty((len(rows), len(self._stakes)))
        block_size = max(1, _TERMS_PER_BLOCK // (self.values.shape[1] * len(self._stakes)))
        for start in range(0, len(rows), block_size):
            block = slice(start, start + block_size)
            t = thresholds[block, None]
            gains = self.weights * (t - np.minimum(self.values[rows[block]], 1)) / (1 - t)
            logs = np.log1p(self._stakes[:, None] * gains[:, None])
            by_stake[block] = np.vecdot(logs, self.counts[rows[block], None])
        log_wealth: Floats = np.logaddexp.reduce(by_stake, axis=1) - math.log(len(self._stakes))
        return log_wealth

    @cached_property
    def _stakes(self) -> Floats:
        return _compute_stakes(float(self.counts[0] @ self.weights))


def _compute_stakes(total_weight: float) -> Floats:
    odds = _MAX_ODDS / 2.0 ** np.arange((_MAX_ODDS * round(total_weight)).bit_length())
    stakes: Floats = odds / (1 + odds)
    return stakes


def _bound_log_wealth(
    gain_sums: Floats, square_sums: Floats, n: int, total_weight: float
) -> tuple[Floats, Floats]:
    """Bound log E(0), given the sum of n gains in [−1, 1] and the sum of their squares.

    (u − log(1 + u))/u² decreases in u, so at a stake λ it lies between its values at ±λ.
    """
    stakes, slack = _compute_stakes(total_weight), n * SUM_ROUNDING_MARGIN
    low, high = np.full((2, *gain_sums.shape), -np.inf)
    for stake in stakes.tolist():
        linear_term = stake * gain_sums
        low = np.logaddexp(low, linear_term + (stake + math.log1p(-stake)) * square_sums)
        high = np.logaddexp(high, linear_term - (stake - math.log1p(stake)) * square_sums)
    return low - math.log(len(stakes)) - slack, high - math.log(len(stakes)) + slack
