"""Checks that the key (task, id, candidate, repeat) is certain, so that n is right."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from riskbound.datasets import retries
from riskbound.errors import quote, quote_all
from riskbound.readers.layout import aggregates, vocabulary
from riskbound.readers.layout.context import (
    LayoutContext,
    LayoutViolation,
    Proposal,
    propose_candidates,
    propose_id,
)
from riskbound.readers.layout.profile import MIN_INFORMATIVE_ROWS, ROUNDING_ERROR
from riskbound.readers.layout.roles import find_repeat_counter
from riskbound.readers.layout.vocabulary import ID_ROLES, Role, matches_pattern, most_match

_MAX_POSSIBLE_IDS = 8
_SERIAL_NUMBER = re.compile(r"\D{0,4}\d{4,}\w{0,4}")
REPEATS_HINT = (
    "Name that column in `name_columns` if it distinguishes candidates, in `task_column` if it "
    "distinguishes examples, or in `ignore_columns` to average the rows"
)


def _build_id_violation(reason: str, proposals: Iterable[Proposal]) -> LayoutViolation:
    hint = (
        "If each row is an example, set `id_column`, or `no_id_column` if no example repeats. "
        "If the rows are whole runs, such as a tuner's trials, export results per example instead"
    )
    message = f"It is unclear which column identifies the example: {reason}"
    return LayoutViolation("unclear_id_column", message, hint, proposals)


def _list_possible_ids(context: LayoutContext) -> list[str]:
    """List the unused columns that could be ids. Timestamps and fractions are never ids."""
    profile = context.profile
    names = context.get_unused(*ID_ROLES, Role.OTHER_ID, Role.PROMPT, None)[:_MAX_POSSIBLE_IDS]
    return [
        name
        for name in names
        if not profile.has_fractions([name]) and not profile.has_timestamps(name)
    ]


def _propose_grid_ids(context: LayoutContext, *keys: str) -> Iterator[Proposal]:
    """Propose the columns that complete a unique key with the candidate and `keys`."""
    profile, keys = context.profile, (*context.layout.names, *keys)
    candidate_count, row_count = profile.count_distinct(*context.layout.names), profile.row_count
    for name in sorted(_list_possible_ids(context), key=profile.count_distinct, reverse=True):
        count = profile.count_distinct(name)
        is_shared = profile.count_distinct(name, *context.layout.names) == count * candidate_count
        # Any column would complete a key that is already unique.
        is_key = profile.count_distinct(*keys) < profile.count_distinct(name, *keys) == row_count
        if 2 <= 2 * count <= row_count and (is_key or (is_shared and count**2 > row_count)):
            yield propose_id(name)


def check_id(context: LayoutContext) -> Iterator[LayoutViolation]:
    profile, layout, request = context.profile, context.layout, context.request
    repeats = context.get_unused(Role.REPEAT)
    if len(layout.ids) > 1:
        coarsest = min(layout.ids[:_MAX_POSSIBLE_IDS], key=profile.count_distinct)
        yield _build_id_violation(
            f"it could be any of {quote_all(layout.ids)}", [propose_id(coarsest)]
        )
    is_index = context.get_role(layout.id) is Role.INDEX and not request.id_column
    if not layout.id or (is_index and not context.is_alone and profile.is_row_counter(layout.id)):
        message = "No column identifies the example, and rows are not joined by position"
        hint = "Add a column `example_id`, or set `id_column`"
        if layout.names:
            yield LayoutViolation(
                "no_id_column", message, hint, _propose_grid_ids(context, *repeats)
            )
        elif not context.is_alone and not request.join_by_position:
            hint += ". If all files list the examples in one order, set `join_by_position`"
            unique = [name for name in _list_possible_ids(context) if profile.is_unique(name)]
            by_position = Proposal(
                "The files list the examples in one order", {"join_by_position": True}
            )
            code = "unclear_id_column" if layout.id else "no_id_column"
            yield LayoutViolation(
                code, message, hint, [*map(propose_id, unique[:1])] or [by_position]
            )
    if request.id_column or request.no_id_column:
        return
    if layout.id:
        yield from _check_inferred_id(context, layout.id)
    is_repeated = layout.id and context.has_duplicate_keys()
    for name in (
        () if is_repeated or request.is_partial else profile.find_varying(layout.names, repeats)
    ):
        proposals = list(_propose_grid_ids(context, name))
        is_row_number = (
            layout.id and profile.count_distinct(name, *layout.names) == profile.row_count
        )
        if not proposals and (is_row_number or matches_pattern(vocabulary.FOLD, name)):
            proposals = [context.propose_ignoring([name], "marks no repeats")]
        yield _build_id_violation(f"{quote(name)} suggests repeats, but no id repeats", proposals)
    is_other_id = context.get_role(layout.id) is Role.OTHER_ID and str(layout.id).lower().endswith(
        "id"
    )
    is_wide = not layout.names and context.is_alone and request.data_kind != "predictions"
    if is_wide and request.transposed is None and (is_index or is_other_id or not layout.id):
        for name in [*layout.ids, *context.get_unused(None)]:
            if profile.columns[name].kind == "text" and profile.is_unique(name):
                yield from _check_row_labels(context, name)
                break


def _check_row_labels(context: LayoutContext, name: str) -> Iterator[LayoutViolation]:
    """Unique labels under an unknown name may name examples, or the rows of a leaderboard."""
    profile, layout = context.profile, context.layout
    yield from _check_summary_labels(context, name)
    labels = profile.get_labels(name)
    are_likely_examples = could_name_examples(context, name)
    are_examples = profile.has_free_text(name) or most_match(vocabulary.EXAMPLE_LABEL, labels)
    has_invalid_cell = np.isinf(profile.sample(layout.values)).any()  # The build reports it.
    if are_examples or has_invalid_cell or (name == layout.id and are_likely_examples):
        return
    proposals = [propose_id(name)]
    if profile.has_timestamps(name):
        proposals = [Proposal("Each row is an independent example", {"no_id_column": True})]
    elif not are_likely_examples and not most_match(_SERIAL_NUMBER, labels):
        proposals = list(aggregates.propose_means(context, layout.values))
    yield _build_id_violation(f"{quote(name)} may name examples or candidates", proposals)


def could_name_examples(context: LayoutContext, name: str) -> bool:
    """False for a few arbitrary labels beside what could be means, as for models or datasets."""
    profile, values = context.profile, context.layout.values
    labels = profile.get_labels(name)
    is_numbered = len({re.sub(r"\d+", "", label) for label in labels}) == 1
    return (
        (is_numbered and not most_match(vocabulary.NUMBERED_RUN, labels))
        or profile.row_count > aggregates.MAX_LEADERBOARD_ROWS
        or profile.has_free_text(name)
        or not (profile.has_fractions(values) or (profile.get_ranges(values)[1] > 10).any())
    )


def _check_summary_labels(context: LayoutContext, name: str) -> Iterator[LayoutViolation]:
    for row in context.profile.find_summary_rows(name):
        hint = "Remove it, or set `id_column` to confirm that it is an example"
        message = "A row looks like a summary of the others"
        yield LayoutViolation("summary_row", message, hint, (), name, row)


def _check_inferred_id(context: LayoutContext, name: str) -> Iterator[LayoutViolation]:
    profile, layout, role = context.profile, context.layout, context.get_role(name)
    yield from _check_summary_labels(context, name)
    if role is Role.EXAMPLE_ID:
        return
    # Two examples may be called 0 and 1, but `test_id` may also be a candidate beside `test_ood`.
    repeats = context.get_unused(Role.REPEAT)
    is_certain = role is Role.ID and (name.casefold() == "id" or layout.names or repeats)
    if not is_certain and not context.request.is_partial and profile.is_within(name, 0, 1):
        proposal = propose_candidates([name, *layout.values], f"{quote(name)} is a candidate")
        yield _build_id_violation(f"{quote(name)} holds what could be results", [proposal])
    for other in context.get_unused(*ID_ROLES):
        is_coarser = 2 * profile.count_distinct(other) <= profile.count_distinct(name)
        if is_coarser and not profile.is_within(other, 0, 1):
            reason = f"{quote(other)} repeats where {quote(name)} does not"
            yield _build_id_violation(reason, [propose_id(other)])
    if role not in ID_ROLES and context.has_duplicate_keys(*repeats):
        proposals = [propose_id(name)] if profile.count_distinct(name) > 1 else []
        if matches_pattern(vocabulary.TASK, name):
            changes = {"task_column": name, "no_id_column": True}
            proposals.append(Proposal(f"{quote(name)} is a set of examples, one per row", changes))
        yield _build_id_violation(f"{quote(name)} has the same entry in several rows", proposals)


def check_key(context: LayoutContext) -> Iterator[LayoutViolation]:
    """Candidates share examples, and an example's repeats do not depend on their results."""
    profile, layout, request = context.profile, context.layout, context.request
    if not layout.id:
        return
    if layout.names and not request.is_partial and profile.count_distinct(*layout.names) > 1:
        pair_count = profile.count_distinct(*layout.example, *layout.names)
        if pair_count == profile.count_distinct(*layout.example):
            message = f"No two candidates share an example, if {quote(layout.id)} identifies it"
            hint = "Set `id_column` to the column that does, or evaluate them on the same examples"
            proposals = _propose_grid_ids(context, *context.get_unused(Role.REPEAT))
            yield LayoutViolation("no_shared_examples", message, hint, proposals)
    if not context.has_duplicate_keys():
        return
    inferred = layout.values if layout.shape == "wide" and not context.has_explicit_values else ()
    if name := find_repeat_counter(profile, layout.example, layout.names, inferred):
        message = "A column numbers the rows of each example, so it holds no results"
        proposal = context.propose_ignoring([name], "numbers the repeats")
        proposal = context.propose_name(name) if profile.has_fractions([name]) else proposal
        yield LayoutViolation("unclear_repeats", message, REPEATS_HINT, [proposal], name)
    if request.data_kind != "predictions" and not request.is_partial and _has_retries(context):
        yield LayoutViolation("dependent_repeats", f"The repeats {retries.MESSAGE}", retries.HINT)


def _has_retries(context: LayoutContext) -> bool:
    layout, request = context.layout, context.request
    group_codes, candidate_codes, values = context.profile.sample_repeats(
        layout.example, layout.names, layout.values
    )
    best = request.range.high if request.data_kind == "scores" else request.range.low
    by_candidate = np.argsort(candidate_codes, kind="stable")
    for rows in np.split(by_candidate, np.cumsum(np.bincount(candidate_codes))[:-1]):
        groups = np.unique(group_codes[rows], return_inverse=True)[1]
        if any(retries.are_retries(groups, cells, best) for cells in values[:, rows]):
            return True
    return False


def check_no_summary(context: LayoutContext) -> Iterator[LayoutViolation]:
    """Neither the last row nor a column may aggregate the others."""
    profile, layout, request = context.profile, context.layout, context.request
    if layout.names or profile.row_count < MIN_INFORMATIVE_ROWS:
        return
    if (row := profile.find_mean_row(layout.values)) is not None:
        is_explicit = request.id_column or request.no_id_column
        if not is_explicit or (layout.id and row in profile.find_summary_rows(layout.id)):
            hint = (
                "Remove it, or set `id_column` or `no_id_column` to confirm that it is an example"
            )
            message = "The last row holds the means of the others"
            yield LayoutViolation(
                "summary_row", message, "Remove it" if is_explicit else hint, row=row
            )
    names = [
        name for name in profile.filter_notable(layout.values) if profile.columns[name].is_summary
    ]
    if context.has_explicit_values or not names or len(layout.values) - len(names) < 2:
        return
    others = profile.sample([name for name in layout.values if name not in names])
    for name, cells in zip(names, profile.sample(names), strict=True):
        is_copy = (others == cells).all(axis=1).any()
        for aggregate in () if is_copy else (np.mean, np.sum, np.max, np.min):
            errors = abs(aggregate(others, axis=0) - cells)
            if (errors <= ROUNDING_ERROR).any() and not (errors > ROUNDING_ERROR).any():
                message = "A column aggregates the others, so it is not a candidate"
                proposal = context.propose_ignoring([name], "aggregates the others")
                hint = "Name it in `ignore_columns`"
                yield LayoutViolation("unclear_column", message, hint, [proposal], name)
