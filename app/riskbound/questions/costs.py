"""Finds the cheapest qualifying candidate. The guarantee covers any choice among them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from riskbound.errors import build_field_error, quote_all
from riskbound.questions.inputs import Inputs


class MemberCost(NamedTuple):
    """The name and cost of a group's cheapest member, which may be an alias."""

    name: str
    cost: float


def get_group_costs(costs: Mapping[str, float] | None, inputs: Inputs) -> list[MemberCost] | None:
    """Return each group's cheapest member. Every threshold of a model has the model's cost."""
    if costs is None:
        return None
    minima, missing = [], []
    for model in inputs.models:
        names = (member.name for member in model.members)
        if entries := [(costs[name], index) for index, name in enumerate(names) if name in costs]:
            minima += [min(entries)] * inputs.dictionary.threshold_count
        else:
            missing.append(model.name)
    if missing:
        message = f"`costs` has no entry for {quote_all(missing)}. Give every candidate a cost."
        raise build_field_error("incomplete_costs", "costs", message)
    return [
        MemberCost(group.members[index].name, cost)
        for group, (cost, index) in zip(inputs.dictionary.groups, minima, strict=True)
    ]


def find_cheapest(ranked_groups: Iterable[int], costs: list[MemberCost] | None) -> str | None:
    """Return the name of the cheapest of `ranked_groups`. A tie goes to the first."""
    members = [costs[group] for group in ranked_groups] if costs else []
    return min(members, key=lambda member: member.cost).name if members else None
