"""Builds the fields that several replies share, in the units of the data."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from riskbound.core.arrays import Floats
from riskbound.core.bounds.base import Intervals
from riskbound.core.dictionary import Dictionary, Family
from riskbound.core.methods.base import ClosedFormMethod, Method
from riskbound.errors import InputError
from riskbound.questions import caveats
from riskbound.questions.inputs import Inputs
from riskbound.schemas.options import ConfidenceOptions
from riskbound.schemas.parts import Note
from riskbound.version import __version__

Fields = dict[str, Any]

# Limits on a reply's per-task results: the number of tasks, and of candidates × tasks.
MAX_TASKS = 1000
MAX_TASK_RESULTS = 200_000


def build_answer_fields(inputs: Inputs, notes: Iterable[Note] = ()) -> Fields:
    return {
        "nominal_size": inputs.dictionary.nominal_size,
        "effective_size": inputs.dictionary.effective_size,
        "notes": [*caveats.build_data_notes(inputs), *notes],
        "reading": None,
        "version": __version__,
    }


def build_promise_fields(
    options: ConfidenceOptions, inputs: Inputs, notes: Iterable[Note] = (), *requirements: Inputs
) -> Fields:
    """`requirements` have their own ranges and missing values, and so their own notes."""
    fields = build_answer_fields(inputs, notes)
    assumptions = caveats.build_assumptions(options, inputs)
    for number, requirement in enumerate(requirements, 1):
        prefix = f"In requirement {number}: "
        fields["notes"] += [
            item.model_copy(update={"message": prefix + item.message})
            for item in caveats.build_data_notes(requirement)
            if item.code != "sample_agreement" and item not in fields["notes"]
        ]
        assumptions += [
            item.model_copy(update={"statement": prefix + item.statement})
            for item in caveats.build_assumptions(requirement.options, requirement)
            if item.code == "bounded"
        ]
    return fields | {
        "delta": options.delta,
        "looks": options.looks,
        "tried": options.tried,
        "range": options.range,
        "metric": inputs.metric.name or None,
        "clipped": sum(inputs.preprocessing_summary.clipped.values()),
        "assumptions": assumptions,
    }


def to_rows(columns: Mapping[str, Any]) -> list[Fields]:
    """Convert `columns`, arrays or lists of equal length, into one dict per row."""
    lists = (item.tolist() if isinstance(item, np.ndarray) else item for item in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def build_group_columns(dictionary: Dictionary) -> Fields:
    return {
        "name": [group.name for group in dictionary.groups],
        "aliases": [group.aliases for group in dictionary.groups],
        "families": [group.families for group in dictionary.groups],
        "weight": dictionary.weights,
    }


def build_family_fields(family: Family) -> Fields:
    return {
        "name": family.name,
        "nominal_size": family.nominal_size,
        "effective_size": family.effective_size,
    }


def build_sample_columns(inputs: Inputs) -> Fields:
    """Return the fields of `SampledCandidate` as columns."""
    filled, groups = inputs.preprocessing_summary.filled, inputs.dictionary.groups
    counts = [0] * len(groups)
    if filled:
        counts = [max(filled.get(member.name, 0) for member in group.members) for group in groups]
    return build_group_columns(inputs.dictionary) | {
        "empirical_risk": inputs.scale.to_risk(inputs.sample.means),
        "filled": counts,
    }


def build_interval_columns(inputs: Inputs, intervals: Intervals) -> Fields:
    """Return the fields of `LimitedCandidate` as columns."""
    scale, means = inputs.scale, inputs.sample.means
    lower, upper = map(scale.to_value, reversed(intervals) if scale.holds_scores else intervals)
    estimates = to_rows({"empirical": scale.to_value(means), "lower": lower, "upper": upper})
    return build_sample_columns(inputs) | {
        "estimate": estimates,
        "lower": scale.to_risk(intervals.lower),
        "upper": scale.to_risk(intervals.upper),
        "score": estimates if scale.holds_scores else [None] * len(means),
        "task_means": _compute_task_means(inputs),
    }


def _compute_task_means(inputs: Inputs) -> list[Fields] | list[None]:
    means, task_count = {}, len(inputs.preprocessing_summary.tasks)
    if task_count <= min(MAX_TASKS, MAX_TASK_RESULTS // inputs.sample.group_count):
        for name, task in inputs.split_by_task():
            with suppress(InputError):  # The metric is undefined on this task's classes.
                means[name] = inputs.scale.to_value(task.build_pooled_sample().means)
    return to_rows(means) if means else [None] * inputs.sample.group_count


def build_term_rows(method: Method, terms: Mapping[str, Floats], width: float) -> list[Fields]:
    shares = method.allocation.delta_per_look * method.allocation.dictionary.weights
    return to_rows({"delta_share": shares, "width": [width] * len(shares), **terms})


def build_penalty_fields(
    method: Method, inputs: Inputs, n: int
) -> tuple[Fields, list[float] | list[None]]:
    """Return the fields that `select` and `bounds` share, and each group's oracle bound."""
    dictionary, width = inputs.dictionary, inputs.scale.width
    families = [build_family_fields(family) for family in dictionary.families]
    name, formula = method.get_description()
    fields: Fields = {
        "method": name,
        "n": n,
        "penalty_formula": formula,
        "budget": method.allocation.budget,
        "families": families,
        "oracle_bound": None,
        "unpenalized_oracle_bound": None,
        "nominal_oracle_bound": None,
    }
    if not isinstance(method, ClosedFormMethod):
        return fields, [None] * len(dictionary.weights)

    rounding = inputs.sample.rounding_error if inputs.data_kind else 0.0
    group_bounds = width * method.compute_oracle_bounds(n, rounding)
    fields["oracle_bound"] = float(group_bounds.max())
    for field, log_weight in (
        ("unpenalized_oracle_bound", dictionary.log_equal_weight),
        ("nominal_oracle_bound", dictionary.log_nominal_weight),
    ):
        if log_weight is not None:
            reweighted = method.replace_log_weights(np.array([log_weight]))
            fields[field] = width * float(reweighted.compute_oracle_bounds(n, rounding)[0])

    log_weights = np.array([family.log_weight for family in dictionary.families])
    family_method = method.replace_log_weights(log_weights)
    family_bounds = [float(group_bounds[family.members].max()) for family in dictionary.families]
    family_columns = {
        "penalty": width * family_method.compute_penalties(n),
        "oracle_bound": family_bounds,
        "terms": build_term_rows(family_method, family_method.compute_terms(), width),
    }
    for family, extra_fields in zip(families, to_rows(family_columns), strict=True):
        family |= extra_fields
    return fields, group_bounds.tolist()


def build_vacuous_notes(bounds: Mapping[str, float | None], width: float) -> list[Note]:
    names = [f"`{name}`" for name, bound in bounds.items() if bound is not None and bound >= width]
    if not names:
        return []
    message = f"At least as wide as the range, and so saying nothing: {', '.join(names)}."
    return [caveats.build_note("vacuous", message)]
