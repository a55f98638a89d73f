"""Applies `tolerance` and `costs` to a selection, giving reply fields and a summary."""

import numpy as np

from riskbound.core.methods.base import Method
from riskbound.core.selection import Selection
from riskbound.core.tolerance import find_within_tolerance
from riskbound.display.numbers import format_count, format_number, format_upper_bound
from riskbound.errors import quote
from riskbound.questions import wording
from riskbound.questions.costs import MemberCost, find_cheapest
from riskbound.questions.inputs import Inputs
from riskbound.questions.reporting import Fields
from riskbound.questions.select.leader import explain_cheapest


def apply_tolerance(
    tolerance: float,
    costs: list[MemberCost] | None,
    inputs: Inputs,
    method: Method,
    selection: Selection,
) -> tuple[Fields, str]:
    width, ranking = inputs.scale.width, selection.ranking
    ranked_costs = [costs[group].cost if costs else 0 for group in ranking.tolist()]
    preferred = ranking[np.argsort(ranked_costs, kind="stable")]
    result = find_within_tolerance(inputs.sample, method, selection, tolerance / width, preferred)
    groups = ranking[result.is_within_tolerance[ranking]].tolist()
    names = [inputs.dictionary.groups[group].name for group in groups]
    cheapest = find_cheapest(groups, costs)
    fields: Fields = {"tolerance": tolerance, "good_enough": names, "cheapest": cheapest}

    among = " of those sent" if inputs.dictionary.tried else ""
    within = (
        f"within {format_number(tolerance)} of the true best{among}{wording.format_basis(inputs)}"
    )
    if names:
        subject = (
            f"{format_count(len(names), 'candidate')} are" if names[1:] else f"{quote(names[0])} is"
        )
        suffix = f"; the cheapest is {quote(cheapest)}" if cheapest and names != [cheapest] else ""
        summary = f"{subject} {within}{suffix}."
        if costs and (cause := explain_cheapest(inputs, selection, groups, costs)):
            summary += f" {cause}"
    else:
        # Rounded up, so that it still suffices after division by `width`.
        min_tolerance = width * result.min_tolerance * (1 + 1e-12) + 1e-15
        fields["least_tolerance"] = min_tolerance
        sufficient = format_upper_bound(min_tolerance)
        summary = f"None is shown to be {within}; a tolerance of {sufficient} would do."
    if result.unexamined_count:
        summary += (
            f" So many are close that {result.unexamined_count:,} of the rest were judged by their "
            "intervals alone, and may be good enough too."
        )
    rivals, means = np.flatnonzero(selection.in_best_set).tolist(), inputs.sample.means
    is_close = ~result.is_within_tolerance & (width * (means - means.min()) <= tolerance)
    if is_close.any() and any(inputs.sample.get_reference(rival) != rival for rival in rivals):
        summary += (
            " Differences were counted from the selected candidate alone; with the values in "
            "memory, more may be shown to be good enough."
        )
    return fields, summary
