"""Divides δ among a reply's statements. Every alpha comes from here, as a logarithm."""

import math
from dataclasses import dataclass

import numpy as np

from riskbound.core.arrays import Floats, Indices
from riskbound.core.dictionary import Dictionary


@dataclass(frozen=True)
class DeltaSplit:
    """The fraction of δ allocated to each kind of statement."""

    upper: float
    lower: float
    comparisons: float


INTERVALS_ONLY = DeltaSplit(1 / 2, 1 / 2, 0)
SELECTION = DeltaSplit(1 / 4, 1 / 4, 1 / 2)
COMPARISON = DeltaSplit(1 / 20, 1 / 20, 9 / 10)
TESTS_ONLY = DeltaSplit(0, 0, 1)


@dataclass(frozen=True)
class Allocation:
    """Divides `delta` by `looks`, then by `split`, then by the dictionary's weights."""

    dictionary: Dictionary
    delta: float
    looks: float
    split: DeltaSplit

    @property
    def delta_per_look(self) -> float:
        return self.delta / self.looks

    @property
    def budget(self) -> dict[str, float]:
        return {kind: self.delta_per_look * share for kind, share in vars(self.split).items()}

    def get_upper_log_alphas(self) -> Floats:
        return self._divide_by_weight(self.split.upper)

    def get_lower_log_alphas(self) -> Floats:
        return self._divide_by_weight(self.split.lower)

    def get_comparison_log_alphas(self) -> Floats:
        """Return log alpha for each group's comparison with one data-independent reference."""
        return self._divide_by_weight(self.split.comparisons)

    def get_log_alphas_against_best(self, groups: Indices | int, best: Indices | int) -> Floats:
        """Return log alpha for comparing `groups` with `best`, assuming `best` is truly best."""
        dictionary, log_total = self.dictionary, math.log(self.budget["comparisons"])
        if tried := dictionary.tried:
            # The best submitted group depends on the data, so the union covers all ordered pairs.
            return np.full(
                np.broadcast(groups, best).shape, log_total - math.log(tried * (tried - 1))
            )
        other_weights = _sum_other_weights(dictionary.weights)[best]
        log_alphas: Floats = log_total + (dictionary.log_weights[groups] - np.log(other_weights))
        return log_alphas

    def get_log_alphas_against_baseline(self, groups: Indices, baseline: int) -> Floats:
        """Return log alpha for each one-sided bound on a group's difference from `baseline`."""
        dictionary, log_one_sided = self.dictionary, math.log(self.budget["comparisons"] / 2)
        if tried := dictionary.tried:
            return np.full(len(groups), log_one_sided - math.log(tried - 1))
        other_weights = _sum_other_weights(dictionary.weights)[baseline]
        return log_one_sided + dictionary.log_weights[groups] - math.log(other_weights)

    def get_pairwise_log_alphas(self) -> Floats:
        """Return a matrix of log alphas, each for the claim that group `row` beats `column`."""
        dictionary, log_total = self.dictionary, math.log(self.budget["comparisons"])
        weights, log_weights = dictionary.weights, dictionary.log_weights
        if tried := dictionary.tried:
            return np.full((len(weights),) * 2, log_total - math.log(tried * (tried - 1)))
        log_pair_weight = math.log(weights @ _sum_other_weights(weights))
        log_alphas: Floats = np.add.outer(log_weights, log_weights) + (log_total - log_pair_weight)
        return log_alphas

    def get_baseline_log_alphas(self, interval_count: int) -> tuple[Floats, Floats]:
        """Return the lower and upper log alpha of one of `interval_count` baseline intervals."""
        lower, upper = (np.log([self.budget[side] / interval_count]) for side in ("lower", "upper"))
        return lower, upper

    def scale_p_values(self, p_values: Floats) -> Floats:
        """Scale `p_values` from the comparisons' budget, so that they compare with `delta`."""
        return np.minimum(p_values * (self.looks / self.split.comparisons), 1)

    def _divide_by_weight(self, share: float) -> Floats:
        return math.log(self.delta_per_look * share) + self.dictionary.log_weights


def _sum_other_weights(weights: Floats) -> Floats:
    """Sum all other weights directly: total − weight cancels when one weight dominates."""
    prefix_sums = np.concatenate([[0], np.cumsum(weights[:-1])])
    suffix_sums = np.concatenate([np.cumsum(weights[:0:-1])[::-1], [0]])
    sums: Floats = prefix_sums + suffix_sums
    return sums
