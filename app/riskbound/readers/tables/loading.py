"""Loads raw tables into a dataset: profile each, resolve its layout, build it, and join them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from riskbound.datasets.per_example import ExampleDataset
from riskbound.errors import InputError, LayoutSuggestion, quote, quote_all
from riskbound.limits import InputLimits
from riskbound.readers.errors import (
    build_empty_table_error,
    build_file_error,
    translate_parser_errors,
)
from riskbound.readers.file_names import infer_candidates_and_tasks, suggest_overlap_layouts
from riskbound.readers.layout.decision import decide_layout
from riskbound.readers.layout.explicit import check_formats, resolve_explicit_columns
from riskbound.readers.layout.in_memory import TableProfile
from riskbound.readers.layout.metrics import build_mixed_metrics_violation, find_descriptor_columns
from riskbound.readers.layout.roles import Layout
from riskbound.readers.request import ReadRequest, ReadResult
from riskbound.readers.tables import leaderboards
from riskbound.readers.tables.building import build_file_results
from riskbound.readers.tables.joining import FileResults, join_results
from riskbound.readers.tables.predictions import PredictionReader
from riskbound.readers.tables.raw_table import RawTable
from riskbound.schemas.reading import ColumnRole, Reading

OVERLAP_HINT = (
    "Set `files_are` to `tasks` if they are different examples, or to `repeats` if they are the "
    "same one run again. If each file is a candidate, set `named_by` and `value_column`"
)


def load_tables(
    tables: Sequence[RawTable], request: ReadRequest, limits: InputLimits
) -> ReadResult:
    """Consumes `tables`, so that their memory is released before the join."""
    check_formats(request, {table.format for table in tables})
    is_alone = len(tables) == 1 and not tables[0].file_is_name
    row_count = sum(table.row_count for table in tables)
    if request.has_means:
        tables = [
            leaderboards.orient_leaderboard(table, request) if table.row_count else table
            for table in tables
        ]
        limits.check_candidates(sum(table.row_count for table in tables))
        request = request.model_copy(update={"transposed": None})
    if not is_alone:
        resolve_explicit_columns(
            dict.fromkeys(_merge_unique(table.columns for table in tables)), request
        )
    profiles, layouts = [], []
    for table in tables:
        with translate_parser_errors(table.file):
            profiles.append(TableProfile(table, request))
            layouts.append(_resolve_layout(profiles[-1], tables, request, is_alone))
            limits.check_cells(len(layouts[-1].values) * table.row_count)
    if not is_alone:
        layouts = _detect_shared_metric(layouts, request)
        _check_same_metrics(profiles, layouts, request)
    leaderboard_layouts = zip(tables, layouts, strict=True) if request.has_means else ()
    written_decimals = [
        leaderboards.count_written_decimals(table, layout.values, request)
        for table, layout in leaderboard_layouts
    ]

    labels = [(profiles[i], layout.label) for i, layout in enumerate(layouts) if layout.label]
    predictions = PredictionReader(labels, request) if labels else None
    results = []
    for layout in layouts:
        with translate_parser_errors(profiles[0].file):
            results.append(build_file_results(profiles.pop(0), layout, request, predictions))
    if not is_alone:
        results = _apply_file_names(results, layouts, tables, request)

    formats = ", ".join(_merge_unique([table.format] for table in tables))
    reading = build_reading(layouts, formats, len(tables), row_count, 0)
    reading.remarks.extend(_merge_unique(table.remarks for table in tables))
    if request.has_means:
        means, decimals = leaderboards.read_means(results, min(written_decimals))
        return means, reading.model_copy(update={"decimals": decimals, "examples": request.n or 0})
    with translate_parser_errors(tables[0].file if is_alone else ""):
        dataset = _join_results(results, layouts, request, limits)
    if predictions and dataset.labels:
        dataset = replace(dataset, labels=predictions.annotate_labels(dataset.labels, results))
    return dataset, reading.model_copy(update={"examples": dataset.table.n})


def build_reading(
    layouts: Sequence[Layout], format_: str, file_count: int, row_count: int, example_count: int
) -> Reading:
    reasons: dict[str, tuple[ColumnRole, str]] = {}
    for layout in layouts:
        reasons |= layout.reasons
    # Validating dicts in one call is much faster than constructing each model.
    columns: Any = (
        {"name": name, "role": role, "reason": reason} for name, (role, reason) in reasons.items()
    )
    return Reading(
        format=format_,
        id_column=", ".join(_merge_unique(layout.ids for layout in layouts)) or None,
        ignored_columns=_merge_unique(layout.ignored for layout in layouts),
        rows=row_count,
        examples=example_count,
        shape=layouts[0].shape,
        files=file_count,
        name_columns=_merge_unique(layout.names for layout in layouts),
        value_column=", ".join(_get_value_columns(layouts)) or None,
        columns=columns,
    )


def _merge_unique(groups: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(groups)))


def _get_value_columns(layouts: Sequence[Layout]) -> list[str]:
    return _merge_unique(
        layout.values for layout in layouts if layout.reasons[layout.values[0]][0] == "value"
    )


def _resolve_layout(
    profile: TableProfile, tables: Sequence[RawTable], request: ReadRequest, is_alone: bool
) -> Layout:
    if not profile.row_count and not (request.is_partial and profile.columns):
        raise build_empty_table_error(profile.file)
    if profile.table.format == "npy":  # The .npy reader has already applied `transposed`.
        request = request.model_copy(update={"transposed": False})
    decision = decide_layout(profile, request, is_alone=is_alone)
    if (error := decision.error) is None:
        return decision.layout
    suggestions = _filter_suggestions(error.readings, tables)
    raise InputError(error.code, error.detail, error.errors, suggestions)


def _filter_suggestions(
    suggestions: Iterable[LayoutSuggestion], tables: Sequence[RawTable]
) -> Iterator[LayoutSuggestion]:
    """Files of unequal length cannot be joined by position, but with equal headers may be tasks."""
    has_unequal_lengths = len({table.row_count for table in tables}) > 1
    headers = {frozenset(table.columns) for table in tables}
    for suggestion in suggestions:
        options = suggestion.options
        if not has_unequal_lengths or not options.get("join_by_position") or "files_are" in options:
            yield suggestion
        elif len(headers) == 1 and len(tables[0].columns) > 1 and "value_column" not in options:
            description = "Each file has other examples, one in each row"
            yield replace(
                suggestion, description=description, options=options | {"files_are": "tasks"}
            )


def _detect_shared_metric(layouts: list[Layout], request: ReadRequest) -> list[Layout]:
    """If all files have the same single value column, it names a metric, not a candidate."""
    has_no_names = not any(layout.names for layout in layouts) and not request.candidate_columns
    if has_no_names and len(_merge_unique(layout.values for layout in layouts)) == 1:
        return [layout.to_single_candidate() for layout in layouts]
    return layouts


def _check_same_metrics(
    profiles: Sequence[TableProfile], layouts: Sequence[Layout], request: ReadRequest
) -> None:
    """If each file has its own candidates, all files must name the same metrics."""
    seen: dict[str, set[str]] = {}
    for profile, layout in zip(profiles, layouts, strict=True):
        if request.has_means or (layout.is_named_by_file and request.files_are != "tasks"):
            for name in find_descriptor_columns(
                profile, layout.unused, with_tasks=request.has_means
            ):
                if seen.setdefault(name, labels := profile.get_labels(name)) != labels:
                    violation = build_mixed_metrics_violation(name)
                    raise build_file_error(
                        violation.code, violation.message, violation.hint, profile.file, column=name
                    )


def _apply_file_names(
    results: list[FileResults],
    layouts: list[Layout],
    tables: Sequence[RawTable],
    request: ReadRequest,
) -> list[FileResults]:
    measures = _get_value_columns(layouts)
    if len({measure.casefold() for measure in measures}) > 1:
        message = f"The files hold different measures: {quote_all(measures)}"
        hint = "Give the column of values the same name in each"
        raise build_file_error("unclear_value_column", message, hint, field="value_column")
    if request.files_are == "repeats" and not any(layout.is_named_by_file for layout in layouts):
        return results
    files = [result.file for result in results]
    names, tasks = (
        (files, files) if tables[0].file_is_name else infer_candidates_and_tasks(files, request)
    )
    return [
        replace(
            result,
            names=(name,) if layout.is_named_by_file else result.names,
            task=_prefix_task(task, result.task) if request.files_are == "tasks" else result.task,
        )
        for result, layout, name, task in zip(results, layouts, names, tasks, strict=True)
    ]


def _prefix_task(file_task: str, task: str | pl.Series) -> str | pl.Series:
    return file_task if isinstance(task, str) else f"{file_task}/" + task.cast(pl.String)


def _join_results(
    results: list[FileResults], layouts: list[Layout], request: ReadRequest, limits: InputLimits
) -> ExampleDataset:
    if is_by_position := len(results) > 1 and any(result.ids is None for result in results):
        results = _assign_positional_ids(results, request)
    try:
        dataset = join_results(
            results, limits, None if request.files_are == "repeats" else OVERLAP_HINT
        )
    except InputError as error:
        if error.code != "overlapping_files":
            raise
        files = [result.file for result in results]
        suggestions = suggest_overlap_layouts(files, request, layouts[0])
        raise InputError(error.code, error.detail, error.errors, suggestions) from None
    table = dataset.table
    if is_by_position and request.is_partial and not dataset.tasks and table.n == table.row_count:
        # A race checks rows without ids for appended batches, so positions must not pass for ids.
        return replace(dataset, table=replace(table, examples=None))
    return dataset


def _assign_positional_ids(results: list[FileResults], request: ReadRequest) -> list[FileResults]:
    first_by_task: dict[str, FileResults] = {}
    for result in results:
        first = first_by_task.setdefault(
            result.task if isinstance(result.task, str) else "", result
        )
        if result.ids is not None:
            message, hint = "Only some of the files have ids", "Set `no_id_column`, or add the ids"
            raise build_file_error("no_id_column", message, hint, result.file, field="id_column")
        lengths = first.values.shape[1], result.values.shape[1]
        if lengths[0] != lengths[1] and not request.is_partial:
            message = f"{quote(first.file)} has {lengths[0]:,} rows, but another has {lengths[1]:,}"
            hint = "Files that are joined by position need a row for every example, or else ids"
            raise build_file_error(
                "unequal_lengths", message, hint, result.file, field="join_by_position"
            )
    return [replace(result, ids=pl.Series(np.arange(result.values.shape[1]))) for result in results]
