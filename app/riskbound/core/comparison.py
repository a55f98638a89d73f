"""Pairwise rankings, and bounds on differences from a baseline. Proof: docs/compare.md."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from riskbound.core.allocation import Allocation
from riskbound.core.arrays import Indices, Mask
from riskbound.core.bounds.base import Estimator, Intervals, subtract_intervals

Verdict = Literal["better", "worse", "no_worse", "undecided"]


@dataclass(frozen=True)
class Ranking:
    """`beats[j, k]` is true if group j is shown to have a lower risk than group k."""

    beats: Mask

    @property
    def best_ranks(self) -> Indices:
        ranks: Indices = 1 + self.beats.sum(axis=0)
        return ranks

    @property
    def worst_ranks(self) -> Indices:
        ranks: Indices = len(self.beats) - self.beats.sum(axis=1)
        return ranks


def rank_pairwise(estimator: Estimator, allocation: Allocation, intervals: Intervals) -> Ranking:
    if not allocation.split.comparisons:
        return Ranking(intervals.upper[:, None] < intervals.lower)
    return Ranking(estimator.compare_pairs(allocation.get_pairwise_log_alphas(), intervals))


def compute_baseline_differences(
    estimator: Estimator, allocation: Allocation, intervals: Intervals, baseline: int
) -> Intervals:
    """Bound each other group's risk minus the risk of `baseline`."""
    others = estimator.sample.get_other_groups(baseline)
    if not allocation.split.comparisons:
        return subtract_intervals(others, baseline, intervals).compute_intervals(
            *np.zeros((2, len(others)))
        )
    log_alphas = allocation.get_log_alphas_against_baseline(others, baseline)
    return estimator.bound_differences(others, baseline, intervals).compute_intervals(
        log_alphas, log_alphas
    )


def decide_verdict(lower: float, upper: float, tolerance: float) -> Verdict:
    if upper < 0:
        return "better"
    if lower > tolerance:
        return "worse"
    return "no_worse" if upper <= tolerance else "undecided"
