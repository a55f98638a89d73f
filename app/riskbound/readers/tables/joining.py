"""Joins the results of each file by example id into one dataset."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain

import numpy as np
import polars as pl

from riskbound.core.arrays import Floats, Indices, Mask
from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.table import Examples, Labels, Table, Tasks, join_records
from riskbound.errors import ErrorDetail, quote
from riskbound.limits import InputLimits
from riskbound.readers.errors import build_file_error
from riskbound.readers.tables.factorization import (
    Factorization,
    factorize,
    factorize_compact,
    to_strings,
)


@dataclass(frozen=True)
class FileResults:
    """The results in one file.

    `values` has a row per candidate, or a single row whose candidates are `row_candidates`.
    `locate` takes a position in `values`. `task` is the file's task or a task per row, and ids are
    unique only within a task. `failed` and each of `measures` have the shape of `values`, and
    `labels` has the true label of each row.
    """

    file: str
    names: tuple[str, ...]
    ids: pl.Series | Factorization | None
    values: Floats
    locate: Callable[[ErrorDetail, int, int], ErrorDetail]
    row_candidates: Indices | None = None
    task: str | pl.Series = ""
    measures: Mapping[str, Floats] = field(default_factory=dict)
    labels: Floats | None = None
    has_explicit_ids: bool = False
    """An explicit id may group different examples, such as the questions on one passage."""
    failed: Mask | None = None


def join_results(
    results: Sequence[FileResults], limits: InputLimits, overlap_hint: str | None
) -> ExampleDataset:
    """Overlapping files raise an error with `overlap_hint`. If it is None, they are repeats."""
    names = tuple(dict.fromkeys(chain.from_iterable(result.names for result in results)))
    limits.check_candidates(len(names))
    limits.check_names(names)
    limits.check_cells(sum(result.values.size for result in results))
    "".join(names).encode()  # Raises on lone surrogates, which a reply cannot encode.
    first = results[0]
    tasks = _factorize_tasks(results)
    examples = None if first.ids is None else _factorize_examples(results, tasks)
    if examples is None or (len(results) == 1 and first.row_candidates is None):
        table = Table(names, first.values, examples, None, first.locate, first.failed)
        measures = {name: replace(table, values=array) for name, array in first.measures.items()}
        if first.labels is not None and first.has_explicit_ids:
            return ExampleDataset(table, Labels(first.labels), tasks, measures)
        labels = _merge_labels(results, examples)
        return ExampleDataset(table, _expand_labels(labels, table), tasks, measures)
    labels = _merge_labels(results, examples)
    if not examples.count:
        return ExampleDataset(Table(names, np.empty((len(names), 0)), examples))

    limits.check_cells(len(names) * examples.count)
    name_to_index = {name: index for index, name in enumerate(names)}
    row_ends = np.cumsum([result.values.shape[1] for result in results])
    candidates, example_codes = [], []
    for result, codes in zip(results, np.split(examples.index_by_row, row_ends[:-1]), strict=True):
        indices: Indices = np.array(
            [name_to_index[name] for name in result.names], np.min_scalar_type(len(names))
        )
        is_wide = result.row_candidates is None
        candidates.append(indices.repeat(len(codes)) if is_wide else indices[result.row_candidates])
        example_codes.append(np.tile(codes, len(result.values)) if is_wide else codes)
    if overlap_hint and len(results) > 1:
        _check_no_overlap(results, names, candidates, example_codes, examples, overlap_hint)

    starts = np.cumsum([0, *(result.values.size for result in results)])
    locators = [(result.locate, result.values.shape[1]) for result in results]  # Retains no values.

    def locate(detail: ErrorDetail, record: int) -> ErrorDetail:
        index = int(np.searchsorted(starts, record, side="right")) - 1
        locate_cell, row_count = locators[index]
        return locate_cell(detail, *divmod(record - int(starts[index]), row_count))

    record_examples = Examples(_concatenate(example_codes), examples.count, examples.get_id)
    candidate_codes = _concatenate(candidates)

    def build_table(arrays: Iterable[Floats]) -> Table:
        values = _concatenate([array.ravel() for array in arrays])
        return join_records(names, candidate_codes, record_examples, values, limits, locate)

    table = build_table(result.values for result in results)
    if any(result.failed is not None for result in results):
        masks = ((result.failed, result.values.shape) for result in results)
        flags = (np.zeros(shape) if mask is None else 1.0 * mask for mask, shape in masks)
        has_failures = any(result.failed is not None and result.failed.any() for result in results)
        failed = (
            build_table(flags).values == 1 if has_failures else np.zeros_like(table.values, bool)
        )
        table = replace(table, failed=failed)
    measures = {
        name: build_table(result.measures[name] for result in results) for name in first.measures
    }
    if tasks and table.examples:
        task_codes = np.empty(examples.count, np.intp)
        task_codes[examples.index_by_row] = tasks.index_by_row
        tasks = Tasks(tasks.names, task_codes[table.examples.index_by_row])
    return ExampleDataset(table, _expand_labels(labels, table), tasks, measures)


def _merge_labels(results: Sequence[FileResults], examples: Examples | None) -> Floats | None:
    """Return the label of each example. All of its rows must agree."""
    columns = [result.labels for result in results if result.labels is not None]
    if not columns or examples is None:
        return next(iter(columns), None)
    row_labels = _concatenate(columns)
    has_label = ~np.isnan(row_labels)
    labels = np.full(examples.count, np.nan)
    labels[examples.index_by_row[has_label]] = row_labels[has_label]
    if (rows := np.flatnonzero(has_label & (labels[examples.index_by_row] != row_labels))).size:
        example = examples.get_id(int(examples.index_by_row[rows[0]]))
        result = results[bisect_right(list(accumulate(map(len, columns))), rows[0])]
        message = f"Example {quote(example)} has different labels in different rows"
        hint = "Check that the ids mean the same examples throughout, and check `label_column`"
        raise build_file_error(
            "conflicting_labels", message, hint, result.file, field="label_column"
        )
    return labels


def _expand_labels(labels: Floats | None, table: Table) -> Labels | None:
    if labels is None:
        return None
    return Labels(labels[table.examples.index_by_row] if table.examples else labels)


def _concatenate[Array: (Floats, Indices)](arrays: Sequence[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _factorize_tasks(results: Sequence[FileResults]) -> Tasks | None:
    """Return the task of each row of the concatenated `results`."""
    is_unnamed = all(isinstance(result.task, str) and not result.task for result in results)
    if is_unnamed or not any(result.values.shape[1] for result in results):
        return None
    columns = [
        pl.Series([result.task]).new_from_index(0, result.values.shape[1])
        if isinstance(result.task, str)
        else result.task.cast(pl.String)
        for result in results
    ]
    codes, uniques = factorize(pl.concat(columns))
    return Tasks(tuple(to_strings(uniques)), codes)


def _factorize_examples(results: Sequence[FileResults], tasks: Tasks | None) -> Examples:
    columns = [result.ids for result in results if result.ids is not None]
    factorized = [
        ids if isinstance(ids, Factorization) else factorize_compact(ids) for ids in columns
    ]
    codes, uniques = factorized[0]
    if len(results) > 1:
        indices, uniques = factorize_compact(
            pl.concat(ids.cast(pl.String) for _, ids in factorized)
        )
        mappings = np.split(indices, np.cumsum([len(ids) for _, ids in factorized])[:-1])
        codes = np.concatenate(
            [mapping[ids.codes] for mapping, ids in zip(mappings, factorized, strict=True)]
        )
    if len(results) == 1 and results[0].row_candidates is None:
        codes = codes.astype(np.intp)  # The table stores these codes.
    if tasks is None or len(tasks.names) == 1:
        return Examples(codes, len(uniques), lambda example: str(uniques[example]))
    # Factorize pairs, since joined text would confuse (a/b, c) with (a, b/c).
    codes, pairs = factorize(pl.Series(tasks.index_by_row * len(uniques) + codes))
    names = tasks.names

    def get_id(example: int) -> str:
        task, id_ = divmod(pairs[example], len(uniques))
        return f"{names[task]}/{uniques[id_]}"

    return Examples(codes, len(pairs), get_id)


def _check_no_overlap(
    results: Sequence[FileResults],
    names: tuple[str, ...],
    candidates: Sequence[Indices],
    example_codes: Sequence[Indices],
    examples: Examples,
    hint: str,
) -> None:
    file_indices = np.full((len(names), examples.count), -1, np.int32)
    for index, cells in enumerate(zip(candidates, example_codes, strict=True)):
        earlier = file_indices[cells]
        if (overlaps := np.flatnonzero(earlier >= 0)).size:
            record = overlaps[0]
            message = (
                f"Candidate {quote(names[cells[0][record]])} has example "
                f"{quote(examples.get_id(int(cells[1][record])))} in "
                f"{quote(results[earlier[record]].file)} and again in another file"
            )
            file = results[index].file
            raise build_file_error("overlapping_files", message, hint, file, field="files_are")
        file_indices[cells] = index
