"""Runs the selection of `select` and builds its reply, in the units of the data."""

from collections.abc import Iterator

import numpy as np

from riskbound.core.methods.base import Method
from riskbound.core.methods.upper_bound import UpperBoundMethod
from riskbound.core.selection import Selection, select_group
from riskbound.display.numbers import format_count, format_interval, format_upper_bound
from riskbound.errors import quote
from riskbound.questions import caveats, reporting, wording
from riskbound.questions.costs import get_group_costs
from riskbound.questions.inputs import Inputs
from riskbound.questions.methods import choose_method
from riskbound.questions.reporting import Fields
from riskbound.questions.select.leader import explain_penalty
from riskbound.questions.select.present_leader import build_winner_notes
from riskbound.questions.select.schema import SelectOptions, SelectReply
from riskbound.questions.select.tolerance import apply_tolerance
from riskbound.schemas.options import ConfidenceOptions
from riskbound.schemas.parts import Note


def build_reply(options: SelectOptions, inputs: Inputs) -> SelectReply:
    costs = get_group_costs(options.costs, inputs)
    sample, method = inputs.sample, choose_method(options, inputs)
    selection = select_group(sample, method)
    reply = build_selection_reply(options, inputs, method, selection)
    sentences = [reply.summary]
    fields: Fields = {}
    if tie_count := int(np.count_nonzero(sample.means == sample.means[selection.selected])) - 1:
        name, tied = quote(reply.selected), format_count(tie_count, "other")
        sentences.append(f"On this sample {name} ties with {tied}{wording.format_basis(inputs)}.")
    if options.tolerance is not None:
        fields, sentence = apply_tolerance(options.tolerance, costs, inputs, method, selection)
        sentences.append(sentence)
    return reply.model_copy(update=fields | {"summary": " ".join(sentences)})


def build_selection_reply(
    options: ConfidenceOptions, inputs: Inputs, method: Method, selection: Selection
) -> SelectReply:
    sample, width = inputs.sample, inputs.scale.width
    fields, oracle_bounds = reporting.build_penalty_fields(method, inputs, sample.n)
    candidates = _build_candidates(method, inputs, selection, oracle_bounds)
    winner = candidates[0]
    fields |= {
        "selected": winner["name"],
        "estimate": winner["estimate"],
        "empirical_best": inputs.dictionary.groups[selection.empirical_best].name,
        "risk": {
            "empirical": winner["empirical_risk"],
            "lower": winner["lower"],
            "upper": winner["upper"],
        },
        "score": winner["score"],
        "excess_risk_bound": width * selection.excess_risk_bound,
        "best_set": [candidate["name"] for candidate in candidates if candidate["in_best_set"]],
    }
    bounds = {name: fields[name] for name in ("excess_risk_bound", "oracle_bound")}
    bounds |= {"risk": winner["upper"] - winner["lower"], "penalty": winner["penalty"]}
    notes = [*reporting.build_vacuous_notes(bounds, width), *_build_notes(method, inputs)]
    fields["candidates"] = candidates
    summary = _summarize(options, inputs, fields)
    estimate = np.array(list(winner["estimate"].values()))
    for name, derived in inputs.metric.derive_estimates(estimate).items():
        (empirical, lower, upper), noun = (
            format_interval(*derived),
            wording.mark_clipped(inputs, name),
        )
        summary += f" Its {noun} is {empirical}, and truly between {lower} and {upper}."
    if selection.empirical_best != selection.selected:
        summary += f" {explain_penalty(inputs, selection)}"
    for note in build_winner_notes(inputs, selection):
        notes.append(note)
        summary += f" {note.message}"
    return SelectReply(
        summary=summary,
        grid_step=inputs.dataset.grid_step,
        **fields,
        **reporting.build_promise_fields(options, inputs, notes),
    )


def _build_candidates(
    method: Method, inputs: Inputs, selection: Selection, oracle_bounds: list[float] | list[None]
) -> list[Fields]:
    scale, assessment = inputs.scale, selection.assessment
    columns = reporting.build_interval_columns(inputs, assessment.intervals)
    columns |= {
        "penalty": (penalties := scale.width * assessment.penalties),
        "penalized_risk": columns["empirical_risk"] + penalties,
        "excess_if_best": scale.width * selection.excess_if_best,
        "in_best_set": selection.in_best_set,
        "oracle_bound": oracle_bounds,
        "terms": reporting.build_term_rows(method, assessment.terms, scale.width),
    }
    candidates = reporting.to_rows(columns)
    candidates[selection.selected]["excess_if_best"] = None
    return [candidates[group] for group in selection.ranking.tolist()]


def _build_notes(method: Method, inputs: Inputs) -> Iterator[Note]:
    yield from caveats.build_constant_notes(method, inputs)
    is_unpaired = isinstance(method, UpperBoundMethod) and not method.estimator.uses_pairs
    if is_unpaired and inputs.sample.group_count > 1:
        yield caveats.build_note(
            "unpaired",
            "The candidates were compared through their intervals alone. Per-example values, or "
            "`difference_histograms` from the selected one, usually give a much smaller best set.",
        )


def _summarize(options: ConfidenceOptions, inputs: Inputs, fields: Fields) -> str:
    noun = wording.mark_clipped(inputs, inputs.scale.mean_name) + wording.format_scope(inputs)
    size, statistic = inputs.dictionary.effective_size, wording.format_mean(inputs)
    mean, lower, upper = format_interval(**fields["estimate"])
    opening = (
        f"{quote(fields['selected'])} is selected from {wording.format_candidates(inputs)}; its "
        f"{statistic} on {wording.format_examples(inputs)} is {mean}"
        f"{wording.format_preprocessing(inputs)}. "
    )
    subject = f"its true {noun}"
    if wording.format_preprocessing(inputs):
        subject = f"the true {'value' if inputs.metric.name else 'mean'} of that {noun}"
    bounds = f"{wording.format_confidence(options)}, {subject} is between {lower} and {upper}"
    best_set_size, among = len(fields["best_set"]), wording.format_among(options)
    basis = wording.format_basis(inputs)
    if size == 1:
        return f"{opening}{bounds}."
    if best_set_size == 1:
        return f"{opening}{bounds}, and no other candidate{among} is truly better{basis}."
    return (
        f"{opening}{bounds}, it is worse than the true best{among}{basis} by at most "
        f"{format_upper_bound(fields['excess_risk_bound'])}, and that best is one of the "
        f"{best_set_size:,} candidates in the best set."
    )
