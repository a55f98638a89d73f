"""Explains why the candidate with the best sample mean is not the selected or cheapest one."""

import numpy as np

from riskbound.core.selection import Selection
from riskbound.datasets.samples.ragged import RaggedSample
from riskbound.display.numbers import format_significant, format_upper_bound
from riskbound.errors import quote
from riskbound.questions import wording
from riskbound.questions.costs import MemberCost
from riskbound.questions.inputs import Inputs


def explain_penalty(inputs: Inputs, selection: Selection) -> str:
    """Requires that `empirical_best` is not `selected`, which implies a larger penalty."""
    pair = [selection.empirical_best, selection.selected]
    leader_penalty, selected_penalty = inputs.scale.width * selection.assessment.penalties[pair]
    return (
        f"{_describe_leader(inputs, selection)}, but is not selected because its penalty is larger "
        f"({format_upper_bound(leader_penalty)} against {format_upper_bound(selected_penalty)}): "
        f"it has {' and '.join(_find_penalty_causes(inputs, pair))}."
    )


def explain_cheapest(
    inputs: Inputs, selection: Selection, good_enough: list[int], costs: list[MemberCost]
) -> str | None:
    """Return None if the cheapest of `good_enough` also has the best mean."""
    leader, means = selection.empirical_best, inputs.sample.means
    cheapest = min(good_enough, key=lambda group: costs[group].cost)
    if np.isclose(means[cheapest], means[leader], rtol=0, atol=1e-12):
        return None
    if leader not in good_enough:
        reason = "is not shown to be within the tolerance"
    elif costs[leader].cost > costs[cheapest].cost:
        reason = "costs more"
    else:
        reason = "costs the same and has a larger penalty"
    return f"{_describe_leader(inputs, selection)}, but {reason}."


def _describe_leader(inputs: Inputs, selection: Selection) -> str:
    leader, scale = selection.empirical_best, inputs.scale
    name = quote(inputs.dictionary.groups[leader].name)
    mean = format_significant(scale.to_value(float(inputs.sample.means[leader])), scale.width)
    return f"{name} has the best {wording.format_mean(inputs)} on this sample, {mean}"


def _find_penalty_causes(inputs: Inputs, pair: list[int]) -> list[str]:
    """A penalty depends on the sample size, the weight and the distribution of the values."""
    sample, dictionary, causes = inputs.sample, inputs.dictionary, []
    if isinstance(sample, RaggedSample):
        leader_size, selected_size = sample.sizes[pair]
        if leader_size < selected_size:
            causes.append(f"fewer examples ({leader_size:,} against {selected_size:,})")
    leader_weight, selected_weight = dictionary.weights[pair]
    if leader_weight < selected_weight and not np.isclose(leader_weight / selected_weight, 1):
        source = "from its family" if dictionary.families else "in the dictionary"
        causes.append(
            f"a smaller weight {source} ({leader_weight:.3g} against {selected_weight:.3g})"
        )
    return causes or ["a higher variance"]
