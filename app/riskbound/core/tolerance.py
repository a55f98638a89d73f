"""Finds the groups that are provably within a tolerance of the best. Proof: docs/methods.md."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from riskbound.core.arrays import Indices, Mask
from riskbound.core.methods.base import Method
from riskbound.core.sample import Sample
from riskbound.core.selection import Selection

# The maximum number of paired comparisons per batch of competitors: a few seconds of work.
MAX_PAIRS = 50_000
_BATCH_GROWTH = 4


@dataclass(frozen=True)
class ToleranceResult:
    is_within_tolerance: Mask
    min_tolerance: float
    """If no group is within the tolerance, the minimum tolerance at which one would be."""
    unexamined_count: int
    """The number of groups bounded only by their intervals, because of `MAX_PAIRS`."""


def find_within_tolerance(
    sample: Sample, method: Method, selection: Selection, tolerance: float, priority_order: Indices
) -> ToleranceResult:
    """Bound each group's excess risk by its maximum excess over any member of the best set.

    If there are more than `MAX_PAIRS` pairs, groups are examined in `priority_order`.
    """
    selected, (lower, upper) = selection.selected, selection.assessment.intervals
    competitors = selection.ranking[selection.in_best_set[selection.ranking]]
    compute_excess = partial(method.bound_excess, sample, selection.assessment)
    bounds, unexamined_count = np.zeros(sample.group_count), 0
    bounds[selected] = max(0, np.minimum(selection.excess_if_best, upper[selected] - lower).max())
    # A bound above the cutoff is neither within `tolerance` nor the minimum.
    cutoff = max(tolerance, bounds[selected])
    groups = priority_order[priority_order != selected]
    for batch in _iter_batches(competitors):
        groups = groups[bounds[groups] <= cutoff]
        # Once sorted, the competitors that a group's interval cannot rule out form a prefix.
        batch = batch[np.argsort(lower[batch], kind="stable")]
        prefix_lengths = np.searchsorted(lower[batch], upper[groups] - tolerance)
        preceding_pairs = prefix_lengths.cumsum() - prefix_lengths
        is_examined = (preceding_pairs < MAX_PAIRS) | (prefix_lengths == 0)
        bounds[groups[~is_examined]] = upper[groups[~is_examined]] - lower[competitors].min()
        unexamined_count += int(np.count_nonzero(~is_examined))
        groups, prefix_lengths = groups[is_examined], prefix_lengths[is_examined]
        for chosen, best in _iter_pairs(groups, batch, prefix_lengths):
            excess = np.minimum(compute_excess(chosen, best), upper[chosen] - lower[best])
            np.maximum.at(bounds, np.broadcast_to(chosen, excess.shape), excess)
    return ToleranceResult(bounds <= tolerance, float(bounds.min()), unexamined_count)


def _iter_batches(competitors: Indices) -> Iterator[Indices]:
    """Yield growing batches: the first competitors eliminate most groups, which skip the rest."""
    start = 0
    while start < len(competitors):
        yield competitors[start : (start := _BATCH_GROWTH * start + 1)]


def _iter_pairs(
    groups: Indices, competitors: Indices, prefix_lengths: Indices
) -> Iterator[tuple[Indices | int, Indices | int]]:
    """Pair each group with its first `prefix_lengths` competitors, in the fewest batches.

    Each batch has a single index on one side, and an array on the other.
    """
    if prefix_lengths.max(initial=0) <= np.count_nonzero(prefix_lengths):
        for index, best in enumerate(competitors[: prefix_lengths.max(initial=0)].tolist()):
            if len(paired_groups := groups[(prefix_lengths > index) & (groups != best)]):
                yield paired_groups, best
    else:
        for group, count in zip(groups.tolist(), prefix_lengths.tolist(), strict=True):
            if len(paired_competitors := competitors[:count][competitors[:count] != group]):
                yield group, paired_competitors
