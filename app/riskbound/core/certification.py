"""Tests which groups satisfy every hypothesis of a claim. Proof: docs/certify.md."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskbound.core.allocation import COMPARISON, TESTS_ONLY, Allocation, DeltaSplit
from riskbound.core.arrays import Floats, Indices
from riskbound.core.bounds.base import Estimator, Intervals


@dataclass(frozen=True)
class Hypothesis:
    """The hypothesis that the risk, minus that of `baseline` if set, is below `threshold`."""

    estimator: Estimator
    threshold: float
    baseline: int | None = None

    @property
    def needs_interval(self) -> bool:
        return self.baseline is not None and self.estimator.needs_intervals


@dataclass(frozen=True)
class Certification:
    """P-values with a column per `tested` group; `hypothesis_p_values` has a row per hypothesis."""

    tested: Indices
    hypothesis_p_values: Floats
    p_values: Floats
    adjusted_p_values: Floats


def choose_certification_split(hypotheses: Sequence[Hypothesis]) -> DeltaSplit:
    return COMPARISON if any(hypothesis.needs_interval for hypothesis in hypotheses) else TESTS_ONLY


def certify_groups(hypotheses: Sequence[Hypothesis], allocation: Allocation) -> Certification:
    dictionary, group_count = allocation.dictionary, allocation.dictionary.effective_size
    baselines = [
        hypothesis.baseline for hypothesis in hypotheses if hypothesis.baseline is not None
    ]
    tested = np.delete(np.arange(group_count), baselines)
    interval_count = sum(hypothesis.needs_interval for hypothesis in hypotheses)
    hypothesis_p_values = np.array(
        [
            _test_hypothesis(hypothesis, tested, allocation, interval_count)
            for hypothesis in hypotheses
        ]
    )
    # Intersection-union test: the claim is false if any hypothesis is, so the maximum p-value needs
    # no multiplicity correction.
    p_values = hypothesis_p_values.max(axis=0)
    untested_weight = 1 - group_count / dictionary.tried if dictionary.tried else 0.0
    models = tested // dictionary.threshold_count
    adjusted = adjust_holm(p_values, dictionary.weights[tested], untested_weight, models)
    return Certification(tested, hypothesis_p_values, p_values, allocation.scale_p_values(adjusted))


def _test_hypothesis(
    hypothesis: Hypothesis, tested: Indices, allocation: Allocation, interval_count: int
) -> Floats:
    estimator, baseline = hypothesis.estimator, hypothesis.baseline
    group_count = estimator.sample.group_count
    if baseline is None:
        return estimator.bound_risks(tested).compute_p_values(hypothesis.threshold)
    intervals = Intervals(np.zeros(group_count), np.ones(group_count))
    if hypothesis.needs_interval:
        baseline_interval = estimator.bound_risks(np.array([baseline])).compute_intervals(
            *allocation.get_baseline_log_alphas(interval_count)
        )
        intervals.lower[[baseline]], intervals.upper[[baseline]] = baseline_interval
    return estimator.bound_differences(tested, baseline, intervals).compute_p_values(
        hypothesis.threshold
    )


def adjust_holm(
    p_values: Floats, weights: Floats, untested_weight: float, models: Indices | None = None
) -> Floats:
    """Adjust p-values by Holm's weighted step-down. Untested claims are never rejected.

    Adjacent claims with the same entry in `models` are thresholds of one model, and a rejected one
    passes its weight to its neighbours.
    """
    order, step_weights, removed_weights = _run_step_down(
        p_values, weights, np.arange(len(p_values)) if models is None else models
    )
    remaining_weights = np.cumsum(removed_weights[::-1])[::-1] + untested_weight
    adjusted = np.empty_like(p_values)
    with np.errstate(over="ignore"):
        adjusted[order] = np.maximum.accumulate(
            np.minimum(p_values[order] / step_weights * remaining_weights, 1)
        )
    return adjusted.clip(min=p_values)


def _run_step_down(
    p_values: Floats, weights: Floats, models: Indices
) -> tuple[Indices, Floats, Floats]:
    """Remove the claims in ascending order of p-value / weight.

    Returns that order, each claim's weight at its removal, and the weight that each removal takes
    out of the total.
    """
    count, initial_weights, p_value_list = len(p_values), weights.tolist(), p_values.tolist()
    is_same_model = (models[1:] == models[:-1]).tolist()
    left = [index - 1 if index and is_same_model[index - 1] else None for index in range(count)]
    right = [
        index + 1 if index + 1 < count and is_same_model[index] else None for index in range(count)
    ]
    # The summed initial weights of removed claims, up to the nearest remaining one on that side.
    removed_left, removed_right = [0.0] * count, [0.0] * count

    def get_weight(index: int) -> float:
        from_left = removed_left[index] / (1 if left[index] is None else 2)
        from_right = removed_right[index] / (1 if right[index] is None else 2)
        return float(initial_weights[index] + from_left + from_right)

    queue = sorted((p_value_list[index] / initial_weights[index], index) for index in range(count))
    steps: dict[int, tuple[float, float]] = {}
    while queue:
        # Weights only increase, so a claim's newest heap entry is popped before its stale ones.
        if (index := heapq.heappop(queue)[1]) in steps:
            continue
        before, after = left[index], right[index]
        run_weight = removed_left[index] + initial_weights[index] + removed_right[index]
        steps[index] = get_weight(index), run_weight if before is None and after is None else 0
        if before is not None:
            right[before], removed_right[before] = after, run_weight
            heapq.heappush(queue, (p_value_list[before] / get_weight(before), before))
        if after is not None:
            left[after], removed_left[after] = before, run_weight
            heapq.heappush(queue, (p_value_list[after] / get_weight(after), after))
    step_weights, removed_weights = np.array(list(steps.values())).T
    return np.array(list(steps)), step_weights, removed_weights
