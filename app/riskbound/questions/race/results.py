"""Aligns a table of partial results with the race's example order."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from riskbound.core.arrays import Floats, Indices, Mask
from riskbound.core.grouping import Group
from riskbound.core.racing import Schedule
from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.preprocessing import (
    PreprocessingOptions,
    PreprocessingSummary,
    count_invalid_cells,
    preprocess_table,
)
from riskbound.datasets.samples.copies import COPY_TOLERANCE, build_refuted_copy_error
from riskbound.datasets.table import Table
from riskbound.errors import (
    ErrorDetail,
    InputError,
    build_conflict_error,
    quote,
    quote_all,
    shorten,
)
from riskbound.questions.race.aliases import SpreadsheetAliases

_IMPORT_HINT = "Fill in the batch again, with its ids imported as text"
_NUMBER_OR_DATE = re.compile(r"[-+0-9.,/: %eE]+|[0-9]+-[A-Za-z]{3}|[A-Za-z]{3}-[0-9]+")


@dataclass(frozen=True)
class PartialResults:
    """`losses` is groups × rows, NaN if pending. `positions` maps each row to the race's order."""

    losses: Floats
    positions: Indices

    @classmethod
    def create_empty(cls, group_count: int) -> PartialResults:
        return cls(np.empty((group_count, 0)), np.empty(0, np.intp))

    def get_contiguous_losses(self) -> Floats:
        """Return the losses of the rows at positions 0, 1, …, up to the first absent position."""
        return self.losses[:, : np.count_nonzero(self.positions == np.arange(len(self.positions)))]

    def find_pending(self, group: int, size: int) -> Indices:
        """Return the positions below `size` at which `group` has no value."""
        rows = np.searchsorted(self.positions, size)
        is_pending: Mask = np.ones(size, dtype=bool)
        is_pending[self.positions[:rows]] = np.isnan(self.losses[group, :rows])
        return np.flatnonzero(is_pending)


def align_results(
    dataset: ExampleDataset,
    preprocessing: PreprocessingOptions,
    groups: Sequence[Group],
    ordered_ids: Sequence[str],
) -> tuple[PartialResults, PreprocessingSummary]:
    table = dataset.table
    if not table.row_count:
        return PartialResults.create_empty(len(groups)), PreprocessingSummary()
    position_by_id = {id_: position for position, id_ in enumerate(ordered_ids)}
    aliases = SpreadsheetAliases(position_by_id)
    positions = _find_positions(dataset, position_by_id, aliases)
    is_evaluated = table.find_evaluated()
    _check_unique_ids(table, is_evaluated, positions, aliases)
    failure_counts = _count_failures(table, preprocessing)
    losses, summary = preprocess_table(table, replace(preprocessing, fill=True))
    losses = _merge_copies(table, np.where(is_evaluated, losses, np.nan), groups)
    if not (table.examples and table.locate):  # A file or a frame has each id in its value's row.
        _check_not_appended(table, ~np.isnan(losses), positions, groups, len(ordered_ids))
    order = np.argsort(positions)
    losses, positions = losses[:, order], positions[order]
    if len(starts := np.flatnonzero(np.diff(positions, prepend=-1))) < len(positions):
        losses, positions = np.fmax.reduceat(losses, starts, axis=1), positions[starts]
    results = PartialResults(losses, positions)
    for ambiguous_ids in aliases.find_ambiguous():
        _check_unambiguous(
            results, sorted(position_by_id[id_] for id_ in ambiguous_ids), ordered_ids
        )
    tasks = sorted(dataset.tasks.names) if dataset.tasks else ()
    return results, PreprocessingSummary(
        filled=failure_counts, clipped=summary.clipped, tasks=tasks
    )


def _count_failures(table: Table, preprocessing: PreprocessingOptions) -> dict[str, int]:
    """Count failed runs per candidate. Raise if there are any and `missing` is not "worst"."""
    if table.failed is None:
        if preprocessing.fill and np.isnan(table.values).any():
            detail = (
                "`missing` cannot apply: JSON, numpy and pandas have one kind of missing value, "
                "which in a race means not evaluated yet. Remove `missing`, and send a failed run "
                f"as the worst value, {preprocessing.scale.worst:.15g}."
            )
            raise build_conflict_error("missing", detail)
        return {}
    failures = count_invalid_cells(table, table.failed)
    if any(failures.counts) and not preprocessing.fill:
        error_details = failures.build_details("has a failed run (error, NaN or `na_values`)")
        detail = (
            f"{error_details[0].message}; failed runs in all: {sum(failures.counts):,}. "
            "A failure is final, since retrying it would favor unreliable candidates. Set "
            f'`missing` to "worst", or send the worst value, {preprocessing.scale.worst:.15g}. '
            "For an example that has not been run, send None, null or an empty cell."
        )
        raise InputError("missing_value", detail, error_details)
    return failures.to_dict(table.names)


def _check_not_appended(
    table: Table, is_evaluated: Mask, positions: Indices, groups: Sequence[Group], pool_size: int
) -> None:
    """Reject a list that has values for unrequested examples and the length of its first batches.

    `positions` has each row's position in the race's order. No look is reached with fewer values
    than the first look has, and a reply requests at most one batch. So a list that grows by
    appending has a length in `checked_lengths` before any bound is computed from it.
    """
    schedule = Schedule.from_pool_size(pool_size)
    first_look = int(schedule.sizes[0])
    max_length = table.row_count if table.examples else pool_size
    # A lone candidate's first batch is the whole pool.
    batch_size = first_look if len(groups) > 1 else pool_size
    checked_lengths = range(first_look, min(first_look + batch_size, max_length))
    for group, has_value in zip(groups, is_evaluated, strict=True):
        rows = np.flatnonzero(has_value)
        if not len(rows) or int(rows[-1]) + 1 not in checked_lengths:
            continue
        completed_size = schedule.get_completed_sizes(
            np.isin(np.arange(pool_size), positions[rows])[None]
        )[0]
        next_look = schedule.sizes[schedule.sizes > completed_size][0]
        if unrequested_count := np.count_nonzero(positions[rows] >= next_look):
            message = (
                f"Candidate {quote(group.name)} has {len(rows):,} values at the start of its list, "
                f"{unrequested_count:,} of them for examples that the race has not requested"
            )
            detail = (
                f"{message}. This happens when a batch is appended to the list. A position stands "
                "for an example id, so store each value at the position of its id, or send the "
                "ids of just the evaluated examples in `example_ids` or an id column."
            )
            error_detail = ErrorDetail(message, candidate=shorten(group.name))
            raise InputError("misaligned_results", detail, [error_detail])


def _find_positions(
    dataset: ExampleDataset, position_by_id: Mapping[str, int], aliases: SpreadsheetAliases
) -> Indices:
    table = dataset.table
    # Readers prefix ids with the task only given two or more tasks; early results may have one.
    task = f"{dataset.tasks.names[0]}/" if dataset.tasks and len(dataset.tasks.names) == 1 else ""
    ids = map(table.get_example_id, range(table.row_count))
    matches = (position_by_id.get(task + id_, position_by_id.get(id_, -1)) for id_ in ids)
    positions = np.fromiter(matches, np.intp, table.row_count)
    for row in np.flatnonzero(positions < 0).tolist():
        id_ = table.get_example_id(row)
        originals = aliases.find_originals(id_) if table.examples else []
        if len(originals) == 1:
            positions[row] = position_by_id[originals[0]]
            continue
        hint = (
            f"Use the ids of `pool`, such as {quote(next(iter(position_by_id)))}, or remove the row"
        )
        if not table.examples:
            hint = (
                "Rows without ids are 0, 1, …, so name them in `example_ids` or an id column. "
                "Store each value by its id, and never append a batch to a list"
            )
        elif originals:
            hint = (
                f"A spreadsheet may have converted it from {quote_all(originals)}. {_IMPORT_HINT}"
            )
        elif _NUMBER_OR_DATE.fullmatch(id_):
            hint += f". If a spreadsheet converted it to a number or a date, {_IMPORT_HINT.lower()}"
        raise _build_row_error("outside_pool", id_, "is not in `pool`", hint)
    return positions


def _check_unique_ids(
    table: Table, is_evaluated: Mask, positions: Indices, aliases: SpreadsheetAliases
) -> None:
    """Reject repeated ids. Aliases may each have a row, if no candidate has a value in both."""
    shared_rows = np.flatnonzero(np.bincount(positions)[positions] > 1)
    if not len(shared_rows):
        return
    assert table.examples
    is_repeated = (
        np.bincount(table.examples.index_by_row)[table.examples.index_by_row[shared_rows]] > 1
    )
    _, example = np.unique(positions[shared_rows], return_inverse=True)
    for has_value in is_evaluated:
        is_repeated |= np.bincount(example, has_value[shared_rows])[example] > 1
    if is_repeated.any():
        id_ = table.get_example_id(int(shared_rows[is_repeated.argmax()]))
        hint = "A race takes one value per example. Send the first run or the planned runs' mean"
        if len(originals := aliases.find_originals(id_)) > 1:
            hint = f"A spreadsheet may have merged the ids {quote_all(originals)}. {_IMPORT_HINT}"
        raise _build_row_error("repeated_id", id_, "has two rows", hint)


def _check_unambiguous(results: PartialResults, positions: list[int], ids: Sequence[str]) -> None:
    """Reject a value for an id whose earlier alias has none: the race never requests that."""
    rows = np.searchsorted(results.positions, positions).clip(max=len(results.positions) - 1)
    has_value = ~np.isnan(results.losses[:, rows]) & (results.positions[rows] == positions)
    if (is_early := (has_value[:, 1:] > has_value[:, :-1]).any(axis=0)).any():
        earlier, later = (ids[position] for position in positions[int(is_early.argmax()) :][:2])
        message = f"has a value while {quote(earlier)}, which comes first, has none"
        hint = f"A spreadsheet may have converted one to the other. {_IMPORT_HINT}, or send both"
        hint += ", with the worst value for a run that failed"
        raise _build_row_error("unclear_id", later, message, hint)


def _build_row_error(code: str, id_: str, message: str, hint: str) -> InputError:
    error_detail = ErrorDetail(f"The example {quote(id_)} {message}", example=shorten(id_))
    return InputError(code, f"{error_detail.message}. {hint}.", [error_detail])


def _merge_copies(table: Table, losses: Floats, groups: Sequence[Group]) -> Floats:
    """Merge each group's columns. Copies must agree wherever both have a value."""
    column_by_name = {name: column for column, name in enumerate(table.names)}
    merged = np.full((len(groups), table.row_count), np.nan)
    for values, group in zip(merged, groups, strict=True):
        for column in (
            column_by_name[member.name] for member in group.members if member.name in column_by_name
        ):
            if (differs := np.abs(losses[column] - values) > COPY_TOLERANCE).any():
                raise build_refuted_copy_error(
                    table.describe_cell(column, int(differs.argmax()), "differs from a copy")
                )
            np.fmax(values, losses[column], out=values)
    return merged
