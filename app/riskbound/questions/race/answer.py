"""Builds a race's reply: `select` on the partial results, plus the next batches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from riskbound.core.grouping import Group
from riskbound.datasets.base import Dataset, PreparedSample
from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.preprocessing import PreprocessingOptions, PreprocessingSummary
from riskbound.display.numbers import format_count, format_number
from riskbound.errors import build_field_error
from riskbound.metrics.base import Metric
from riskbound.questions import caveats, wording
from riskbound.questions.inputs import Inputs
from riskbound.questions.race.aliases import restore_names
from riskbound.questions.race.identity import check_race_unchanged
from riskbound.questions.race.results import PartialResults, align_results
from riskbound.questions.race.schema import Batch, Evaluations, RaceOptions, RaceReply
from riskbound.questions.race.state import RacePlan, RaceState
from riskbound.questions.reporting import Fields
from riskbound.questions.select.answer import build_selection_reply
from riskbound.questions.select.schema import SelectReply
from riskbound.questions.select.tolerance import apply_tolerance
from riskbound.schemas.parts import Assumption, Note

# Maps an assumption code of `select` to the code and statement that replace it in a race.
_ASSUMPTIONS = {
    "looks": (
        "one_race",
        "The pool and the seed were chosen before any result was seen, and this is the only race "
        "on these examples.",
    ),
    "same_examples": (
        "final_values",
        "No value was changed, left out or evaluated again because of how it came out. A failed "
        "run is sent as the worst value.",
    ),
}


@dataclass(frozen=True)
class _PreparedDataset(Dataset):
    """Holds the sample at the completed looks, as a substitute for the incomplete table."""

    prepared: PreparedSample

    def build_sample(
        self, groups: Sequence[Group], metric: Metric, preprocessing: PreprocessingOptions
    ) -> PreparedSample:
        return self.prepared


def answer(request: RaceOptions, inputs: Inputs) -> RaceReply:
    inputs = restore_names(request, inputs)
    if isinstance(inputs.dataset, ExampleDataset):
        inputs = replace(inputs, dataset=inputs.dataset.apply_na_values(request.na_values))
    plan, groups = RacePlan(request, inputs), inputs.dictionary.groups
    table = inputs.dataset.table if isinstance(inputs.dataset, ExampleDataset) else None
    evaluation_count = int(np.count_nonzero(table.find_evaluated())) if table else 0
    _check_race_id(request.race_id, plan.race_id, evaluation_count)
    results, preprocessing_summary = (
        PartialResults.create_empty(len(groups)),
        PreprocessingSummary(),
    )
    if table and isinstance(inputs.dataset, ExampleDataset):
        inputs.limits.check_cells(len(groups) * table.row_count)
        results, preprocessing_summary = align_results(
            inputs.dataset, inputs.preprocessing, groups, plan.ids
        )
    losses = results.get_contiguous_losses()
    state = plan.compute_state(losses, plan.schedule.get_completed_sizes(~np.isnan(losses)))

    sample, selection = state.sample, state.selection
    # The summary and the reply's `n` refer to the selected group.
    sample.n = int(sample.sizes[selection.selected])
    dataset = _PreparedDataset(PreparedSample(sample, preprocessing_summary), kind=inputs.data_kind)
    partial_inputs = replace(inputs, dataset=dataset)
    select_reply = build_selection_reply(request, partial_inputs, state.method, selection)
    tolerance_fields, tolerance_summary = apply_tolerance(
        request.tolerance, plan.costs, partial_inputs, state.method, selection
    )

    batches = _build_batches(state, results, plan, inputs)
    evaluations = Evaluations(used=evaluation_count, full=len(groups) * len(plan.ids))
    race_id = request.race_id or plan.race_id
    sentences = [
        select_reply.summary if sample.sizes.any() else "No candidate has reached a look yet.",
        *(
            [tolerance_summary]
            if tolerance_fields["good_enough"] and (request.tolerance or plan.costs)
            else []
        ),
        _format_progress(batches, evaluations, race_id)
        if batches
        else _format_outcome(
            tolerance_fields,
            select_reply.selected,
            evaluations,
            wording.format_basis(partial_inputs),
        ),
    ]
    race_fields = {
        "summary": " ".join(sentences),
        "done": not batches,
        "race_id": race_id,
        "evaluations": evaluations,
        "next": batches,
        "look_sizes": plan.schedule.sizes.tolist(),
        "candidates": _build_candidates(select_reply, state),
        "assumptions": list(map(_adapt_assumption, select_reply.assumptions)),
        "notes": _build_notes(select_reply, state, results),
    }
    return RaceReply(**dict(select_reply) | tolerance_fields | race_fields)


def _check_race_id(request_id: str | None, computed_id: str, evaluation_count: int) -> None:
    if request_id is not None:
        check_race_unchanged(request_id, computed_id)
    elif evaluation_count:
        detail = (
            "`race_id` is required when the request has values. Send the one from the first reply. "
            "To start a race, send `pool` and all the candidates with no values."
        )
        raise build_field_error("missing_race_id", "race_id", detail)


def _build_batches(
    state: RaceState, results: PartialResults, plan: RacePlan, inputs: Inputs
) -> list[Batch]:
    limits, ids = inputs.limits, plan.ids
    # Each requested id costs its UTF-8 bytes and an 8-byte pointer, once per candidate.
    id_bytes = np.array([len(id_.encode()) + 8 for id_ in ids[: state.next_sizes.max()]])
    batches, total_bytes = [], 0
    for group in state.active_groups:
        positions = results.find_pending(group, int(state.next_sizes[group]))
        total_bytes += int(id_bytes[positions].sum())
        hint = "Use shorter ids, or a smaller pool"
        limits.check("max_body_bytes", total_bytes, "The size in bytes of `next`", hint)
        name = inputs.dictionary.groups[group].name
        batches.append(
            Batch(candidate=name, example_ids=[ids[position] for position in positions.tolist()])
        )
    return batches


def _build_candidates(reply: SelectReply, state: RaceState) -> list[Fields]:
    ranking = state.selection.ranking
    sizes, shares = state.sample.sizes[ranking].tolist(), state.shares[ranking].tolist()
    return [
        dict(candidate)
        | {
            "n": n,
            "terms": dict(candidate.terms) | {"delta_share": share * candidate.terms.delta_share},
        }
        for candidate, n, share in zip(reply.candidates, sizes, shares, strict=True)
    ]


def _adapt_assumption(assumption: Assumption) -> Assumption:
    if assumption.code not in _ASSUMPTIONS:
        return assumption
    code, statement = _ASSUMPTIONS[assumption.code]
    return Assumption(code=code, statement=statement, status="trusted")


def _build_notes(reply: SelectReply, state: RaceState, results: PartialResults) -> list[Note]:
    sizes = state.sample.sizes
    notes = [note for note in reply.notes if note.code != "vacuous" or sizes.all()]
    if unused_count := int(np.count_nonzero(~np.isnan(results.losses)) - sizes.sum()):
        message = (
            f"Not used yet: {format_count(unused_count, 'value')}. A candidate's values count "
            "once it has all those of a look, in the race's order."
        )
        notes.append(caveats.build_note("values_waiting", message))
    return notes


def _format_progress(batches: list[Batch], evaluations: Evaluations, race_id: str) -> str:
    requested_count = sum(len(batch.example_ids) for batch in batches)
    return (
        f"The race has used {evaluations.used:,} of "
        f"{format_count(evaluations.full, 'evaluation')}. To go on, make {requested_count:,} more, "
        f"of {format_count(len(batches), 'candidate')}, and send all the results with the race id "
        f"{race_id}."
    )


def _format_outcome(
    tolerance_fields: Fields, selected: str, evaluations: Evaluations, basis: str
) -> str:
    used, full = evaluations.used, evaluations.full
    saving = f", which saved {100 * (full - used) // full}%" if 100 * (full - used) >= full else ""
    text = f"The race is done after {used:,} of {format_count(full, 'evaluation')}{saving}."
    if selected not in tolerance_fields["good_enough"]:
        tolerance = format_number(tolerance_fields["tolerance"])
        text += f" The pool ran out before the bound{basis} came down to {tolerance}."
    return text
