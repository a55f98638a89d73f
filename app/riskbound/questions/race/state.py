"""A race's fixed plan, and its state given partial results."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskbound.core.arrays import Floats, Indices
from riskbound.core.methods.upper_bound import UpperBoundMethod, choose_selection_split
from riskbound.core.racing import RaceAllocation, Schedule, compute_example_order
from riskbound.core.selection import Selection, select_group
from riskbound.datasets.samples.ragged import RaggedSample
from riskbound.errors import build_field_error, quote
from riskbound.questions.costs import get_group_costs
from riskbound.questions.inputs import Inputs
from riskbound.questions.methods import allocate_delta
from riskbound.questions.race.identity import compute_race_id
from riskbound.questions.race.schema import RaceOptions


@dataclass(frozen=True)
class RaceState:
    sample: RaggedSample
    method: UpperBoundMethod
    shares: Floats
    """The share of δ of each group's look."""
    selection: Selection
    next_sizes: Indices

    @property
    def active_groups(self) -> list[int]:
        """The groups to evaluate next: the selected one, then by descending `excess_if_best`."""
        order = np.argsort(-self.selection.excess_if_best, kind="stable").tolist()
        order.sort(key=lambda group: group != self.selection.selected)
        return [group for group in order if self.next_sizes[group] > self.sample.sizes[group]]


class RacePlan:
    """The parameters fixed before the first result, such as the example order and the looks."""

    def __init__(self, request: RaceOptions, inputs: Inputs) -> None:
        self._request, self._inputs = request, inputs
        self.costs = get_group_costs(request.costs, inputs)
        ids = _parse_pool(request.pool, inputs)
        self.ids = [ids[position] for position in compute_example_order(ids, request.seed)]
        self.schedule = Schedule.from_pool_size(len(ids))

    @cached_property
    def race_id(self) -> str:
        return compute_race_id(self._request, self._inputs, self.ids)

    def compute_state(self, losses: Floats, sizes: Indices) -> RaceState:
        """`losses` is groups × examples in the race's order, complete up to `sizes`."""
        request, inputs = self._request, self._inputs
        sample = RaggedSample(losses, sizes)
        estimator = inputs.metric.build_estimator(sample)
        base_allocation = allocate_delta(
            request, inputs, choose_selection_split(estimator, inputs.dictionary)
        )
        allocation = RaceAllocation.from_allocation(base_allocation, self.schedule, sizes)
        method = UpperBoundMethod(allocation, estimator)
        selection = select_group(sample, method)
        exceeds_tolerance = selection.excess_if_best > request.tolerance / inputs.scale.width
        next_sizes = self.schedule.compute_next_sizes(sizes, selection.selected, exceeds_tolerance)
        return RaceState(sample, method, allocation.shares, selection, next_sizes)


def _parse_pool(pool: int | list[str], inputs: Inputs) -> list[str]:
    size = pool if isinstance(pool, int) else len(pool)
    inputs.limits.check("max_option_values", size, "The size of `pool`", "Race on a sample of it")
    if isinstance(pool, int):
        return list(map(str, range(pool)))
    ((most_common_id, occurrences),) = Counter(pool).most_common(1)
    if occurrences > 1:
        detail = (
            f"The id {quote(most_common_id)} is in `pool` more than once. List each example once."
        )
        raise build_field_error("repeated_id", "pool", detail)
    return pool
