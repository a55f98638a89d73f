"""Accepts a layout only if it passes every check, and otherwise suggests layouts that do.

The decision is a pure function of a `Profile` and the options, and imports no frame library.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from riskbound.errors import InputError, LayoutSuggestion, quote, quote_all
from riskbound.readers.errors import build_file_error
from riskbound.readers.layout import aggregates, candidates, examples, metrics, unused
from riskbound.readers.layout.context import LayoutContext, LayoutViolation, Proposal
from riskbound.readers.layout.profile import Profile
from riskbound.readers.layout.roles import Layout, assign_roles
from riskbound.readers.layout.vocabulary import Role, infer_role
from riskbound.readers.request import ReadRequest
from riskbound.schemas.fields import Range
from riskbound.schemas.reading import ReadOptions

_MAX_SUGGESTIONS = 3
_MAX_TRIALS = 24
_FIELD_BY_CODE = {
    "unclear_id_column": "id_column",
    "no_id_column": "id_column",
    "no_shared_examples": "id_column",
    "unclear_label_column": "label_column",
    "unclear_value_column": "value_column",
    "unclear_shape": "value_column",
    "unclear_column": "ignore_columns",
    "maybe_transposed": "transposed",
    "invalid_field": "n",
}


@dataclass(frozen=True)
class Decision:
    """If `error` is set, `layout` is the rejected layout and must not be built."""

    layout: Layout
    error: InputError | None = None

    def get_layout(self) -> Layout:
        if self.error:
            raise self.error
        return self.layout


def decide_layout(profile: Profile, request: ReadRequest, *, is_alone: bool = True) -> Decision:
    """Raises if the options conflict or name an unknown column."""
    layout = assign_roles(profile, request, is_alone=is_alone)
    context = LayoutContext(profile, request, layout, is_alone)
    with np.errstate(all="ignore"):  # A sample has NaN for a missing cell, and infinity for text.
        if (violation := _find_violation(context)) is None:
            return Decision(layout)
        suggestions = _complete_proposals(context, violation, iter(range(_MAX_TRIALS)))
        readings = list(islice(suggestions, _MAX_SUGGESTIONS))
    code, location = violation.code, (profile.file, violation.row, violation.column)
    field = _FIELD_BY_CODE.get(code)
    error = build_file_error(
        code, violation.message, violation.hint, *location, field=field, readings=readings
    )
    return Decision(layout, error)


def _find_violation(context: LayoutContext) -> LayoutViolation | None:
    """Every check must pass. Their order only selects the most specific message."""
    request = context.request
    checks = [] if request.is_partial else [aggregates.check_not_cross_validation]
    if request.has_means:
        checks += [aggregates.check_not_trials, candidates.check_present, aggregates.check_means]
        checks += [metrics.check_direction, aggregates.check_size_and_scale]
    elif context.layout.shape == "transposed":
        checks += [aggregates.check_per_example, candidates.check_present]
    else:
        row_checks = [examples.check_id, candidates.check_one_value, examples.check_key]
        row_checks += [candidates.check_no_counter]
        if request.data_kind == "predictions":
            checks = [candidates.check_label, candidates.check_present, *row_checks]
            checks += [candidates.check_no_features, unused.check_unused]
        else:
            checks += [aggregates.check_not_trials, aggregates.check_per_example]
            checks += [candidates.check_not_predictions, candidates.check_present, *row_checks]
            checks += [candidates.check_comparable, examples.check_no_summary, unused.check_unused]
            checks += [metrics.check_direction]
        checks += [unused.check_ignored_text]
    return next(chain.from_iterable(check(context) for check in checks), None)


def _complete_proposals(
    context: LayoutContext, violation: LayoutViolation, trials: Iterator[int], prefix: str = ""
) -> Iterator[LayoutSuggestion]:
    """Apply proposals depth first until no violation remains, and drop those that fail."""
    profile = context.profile
    for proposal, _ in zip(violation.proposals, trials, strict=False):
        request = _apply_proposal(context.request, proposal)
        description = prefix + proposal.description
        if request.is_partial and request.data_kind not in ("scores", "losses"):
            continue
        if proposal.needs:  # It cannot be validated without those options.
            yield request.suggest(description, needs=proposal.needs)
            continue
        try:
            layout = assign_roles(profile, request, is_alone=context.is_alone)
        except InputError:
            continue
        keys = {*layout.example, *layout.names} - {*context.layout.example, *context.layout.names}
        if any(map(profile.is_often_blank, keys)):
            continue
        trial = replace(context, request=request, layout=layout)
        is_unknown_id = (
            layout.id and layout.id != context.layout.id and not trial.get_role(layout.id)
        )
        if (
            is_unknown_id
            and not context.layout.id
            and layout.values
            and not examples.could_name_examples(trial, str(layout.id))
        ):
            continue
        if remaining := _find_violation(trial):
            yield from _complete_proposals(trial, remaining, trials, f"{description}; ")
        elif _has_usable_values(trial):
            description += f" ({_describe_result(trial)})"
            yield request.suggest(description, needs=_list_needed_options(trial))


def _apply_proposal(request: ReadRequest, proposal: Proposal) -> ReadRequest:
    changes = proposal.changes
    suggestion = request.suggest("", proposal.data_kind, **changes)
    update: dict[str, object] = {
        "data_kind": suggestion.key,
        "explicit_options": suggestion.options,
    }
    for name in changes.keys() & {*ReadOptions.model_fields, "n"}:
        update[name] = changes[name]
    if "range" in changes:
        update["range"] = Range(**changes["range"] or {})
    return request.model_copy(update=update)


def _has_usable_values(context: LayoutContext) -> bool:
    """A single invalid cell is left to the build, which reports its location."""
    values = context.layout.values
    if context.request.data_kind == "predictions":
        return all(candidates.could_predict(context, name) for name in values)
    return context.request.is_partial or bool(np.isfinite(context.profile.sample(values)).any())


def _describe_result(context: LayoutContext) -> str:
    profile, layout, request = context.profile, context.layout, context.request
    if layout.names:  # The names are cells, which an error must not quote.
        names = f"{profile.count_distinct(*layout.names):,}"
    else:
        is_by_file = layout.is_named_by_file and not context.is_alone
        names = "the files" if is_by_file else quote_all(layout.values)
    n = profile.count_distinct(*layout.example) if layout.id else profile.row_count
    n = len(layout.values) if layout.shape == "transposed" else n
    size = "" if context.is_alone else " in one file"
    size = f"n = {request.n or 'unknown'}" if request.has_means else f"n = {n:,}{size}"
    is_metric = layout.reasons[layout.values[0]][0] == "value"
    metric = f"{quote(layout.values[0])} as " if is_metric else ""
    return f"candidates: {names}; {size}; {metric}{request.data_kind}"


def _list_needed_options(context: LayoutContext) -> list[str]:
    profile, layout, request = context.profile, context.layout, context.request
    if request.data_kind == "predictions":  # Only a regression error has a range.
        return ["metric", *(["range"] if profile.has_fractions(layout.labels) else [])]
    lows, highs = profile.get_ranges(layout.values)
    is_outside = (lows < request.range.low).any() or (highs > request.range.high).any()
    return [*(["n"] if request.has_means else []), *(["range"] if is_outside else [])]


def can_parse_as_float(name: str, options: ReadRequest) -> bool:
    """Whether a numeric column holds no labels, for which 007 and 7 would differ."""
    labels = [options.id_column, options.task_column, *(options.name_columns or ())]
    is_label = any(label is not None and label.casefold() == name.casefold() for label in labels)
    return bool(name) and not is_label and infer_role(name) in (None, Role.VALUE)


def build_transposed_error(reason: str, file: str) -> InputError:
    """Build the error for an array, which has no column names."""
    hint = "Set `transposed` to true if each row is a candidate, or to false if it is an example"
    message = f"The table may be transposed: {reason}"
    return build_file_error("maybe_transposed", message, hint, file, field="transposed")
