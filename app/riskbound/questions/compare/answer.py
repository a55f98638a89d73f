"""Runs the comparisons of `compare` and builds its reply, in the units of the data."""

import numpy as np

from riskbound.core.allocation import COMPARISON, INTERVALS_ONLY
from riskbound.core.arrays import Indices
from riskbound.core.bounds.base import Intervals
from riskbound.core.comparison import (
    Ranking,
    compute_baseline_differences,
    decide_verdict,
    rank_pairwise,
)
from riskbound.datasets.per_example import ExampleDataset
from riskbound.errors import LimitError
from riskbound.questions import caveats, reporting
from riskbound.questions.baseline import find_baseline
from riskbound.questions.compare.schema import CompareOptions, CompareReply
from riskbound.questions.compare.summary import summarize
from riskbound.questions.costs import find_cheapest, get_group_costs
from riskbound.questions.inputs import Inputs
from riskbound.questions.methods import allocate_delta
from riskbound.questions.reporting import Fields

MAX_CANDIDATES = 1000
# A name is repeated for each candidate that beats it.
_MAX_NAME_CHARACTERS = 200 * MAX_CANDIDATES**2 // 2
_UNPAIRED_NOTE = caveats.build_note(
    "unpaired",
    "The candidates were compared through their intervals alone. Per-example values usually decide "
    "many more comparisons.",
)


def build_reply(options: CompareOptions, inputs: Inputs) -> CompareReply:
    group_count, costs = inputs.dictionary.effective_size, get_group_costs(options.costs, inputs)
    if options.baseline is None:
        inputs.dataset.require_memory("compare", "Comparing all pairs", "Name a `baseline`")
        _check_size(inputs)
    baseline = None if options.baseline is None else find_baseline(options.baseline, inputs)
    estimator = inputs.metric.build_estimator(inputs.sample)
    # Histograms of differences come from one reference, and so never cover all pairs.
    has_pairs = estimator.uses_pairs and (
        baseline is not None or isinstance(inputs.dataset, ExampleDataset)
    )
    split = COMPARISON if has_pairs and group_count > 1 else INTERVALS_ONLY
    allocation = allocate_delta(options, inputs, split)
    intervals = estimator.compute_intervals(allocation)

    candidates = reporting.to_rows(reporting.build_interval_columns(inputs, intervals))
    order = np.argsort(inputs.sample.means, kind="stable")
    if baseline is None:
        _add_ranks(candidates, rank_pairwise(estimator, allocation, intervals), order)
    else:
        differences = compute_baseline_differences(estimator, allocation, intervals, baseline)
        _add_differences(candidates, inputs, baseline, differences, options.tolerance)
    ranked = [candidates[group] for group in order.tolist()]
    eligible = [k for k in order.tolist() if candidates[k].get("verdict") in ("better", "no_worse")]
    cheapest = find_cheapest(eligible, costs)
    worse = [row["name"] for row in ranked if row.get("verdict") == "worse"]
    notes = [] if has_pairs or group_count == 1 else [_UNPAIRED_NOTE]
    return CompareReply(
        passed=None if baseline is None else not worse,
        baseline=None if baseline is None else candidates[baseline]["name"],
        worse=worse,
        cheapest=cheapest,
        summary=summarize(options, inputs, ranked, baseline, cheapest),
        n=inputs.sample.n,
        tolerance=options.tolerance,
        method=estimator.name,
        budget=allocation.budget,
        grid_step=inputs.dataset.grid_step,
        candidates=ranked,
        **reporting.build_promise_fields(options, inputs, notes),
    )


def _check_size(inputs: Inputs) -> None:
    groups, group_count = inputs.dictionary.groups, inputs.dictionary.effective_size
    if group_count > MAX_CANDIDATES:
        message = (
            f"All pairs are compared among up to {MAX_CANDIDATES:,} candidates, and there are "
            f"{group_count:,}. Send the leading ones and set `tried`, or name a `baseline`."
        )
        raise LimitError("too_many_pairs", message)
    if group_count * sum(len(group.name) for group in groups) // 2 > _MAX_NAME_CHARACTERS:
        message = (
            f"With names this long, the `beats` lists could exceed {_MAX_NAME_CHARACTERS:,} "
            "characters. Shorten the names, or name a `baseline`."
        )
        raise LimitError("too_many_pairs", message)


def _add_ranks(candidates: list[Fields], ranking: Ranking, order: Indices) -> None:
    names = np.array([row["name"] for row in candidates], object)[order]
    ranks = np.column_stack([ranking.best_ranks, ranking.worst_ranks]).tolist()
    beats_matrix = ranking.beats[:, order]
    for candidate, beats, (best, worst) in zip(candidates, beats_matrix, ranks, strict=True):
        candidate |= {"rank": {"best": best, "worst": worst}, "beats": names[beats].tolist()}


def _add_differences(
    candidates: list[Fields], inputs: Inputs, baseline: int, bounds: Intervals, tolerance: float
) -> None:
    scale, means = inputs.scale, inputs.sample.means
    others = inputs.sample.get_other_groups(baseline)
    risk_differences = scale.width * np.column_stack([means[others] - means[baseline], *bounds])
    for group, (mean, lower, upper) in zip(others.tolist(), risk_differences.tolist(), strict=True):
        candidates[group]["verdict"] = decide_verdict(lower, upper, tolerance)
        if scale.holds_scores:
            mean, lower, upper = 0 - mean, 0 - upper, 0 - lower
        candidates[group]["difference"] = {"empirical": mean, "lower": lower, "upper": upper}
