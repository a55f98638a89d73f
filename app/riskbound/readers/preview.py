"""Previews the first rows of files and each column's role, even if the layout is rejected."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.table import Labels
from riskbound.display.numbers import format_count
from riskbound.errors import InputError, LimitError
from riskbound.limits import InputLimits
from riskbound.metrics.labels import format_label
from riskbound.readers import files
from riskbound.readers.errors import translate_parser_errors
from riskbound.readers.layout.in_memory import TableProfile
from riskbound.readers.layout.roles import assign_roles
from riskbound.readers.logs import Log
from riskbound.readers.logs.choices import list_metrics
from riskbound.readers.request import ReadRequest
from riskbound.readers.source import Source
from riskbound.readers.tables import leaderboards
from riskbound.readers.tables.cells import infer_kind, to_label_text
from riskbound.readers.tables.raw_table import RawTable
from riskbound.schemas.preview import Excerpt, Preview, PreviewRefusal
from riskbound.schemas.reading import ColumnReading, ColumnRole

_EXCERPT_ROWS = 5
_MAX_CELL_LENGTH = 60
_MAX_EXCERPTS = 10
_MAX_LABELS = 100
_Roles = dict[str, tuple[ColumnRole, str]]


def preview_files(sources: Sequence[Source], request: ReadRequest, limits: InputLimits) -> Preview:
    """A parse error or an exceeded limit raises, as it does for a question."""
    parsed, parse_error = _parse_with_fallback(sources, request, limits)
    logs = [content for content in parsed.contents if isinstance(content, Log) and content.entries]
    tables = [content for content in parsed.contents if isinstance(content, RawTable)]
    # The join consumes the raw tables, so take the excerpts first.
    excerpts, roles = (
        _preview_logs(logs, request.filter) if logs else _preview_tables(tables, request)
    )
    filters = dict.fromkeys(entry.filter for log in logs for entry in log.entries if entry.filter)
    fields: dict[str, Any] = {
        "formats": list(dict.fromkeys(content.format for content in parsed.contents)),
        "are_logs": not tables,
        "excerpts": excerpts,
        "metrics": list(list_metrics(logs)),
        "filters": list(filters),
    }
    try:
        if parse_error:
            raise parse_error
        data, reading = files.join_files(parsed, request, limits)
    except LimitError:
        raise
    except InputError as error:
        summary = "They cannot be read as they are."
        error_reply, columns = _build_error_reply(error), _describe_columns(roles)
        return Preview(summary=summary, refusal=error_reply, columns=columns, **fields)

    read_metrics = {reading.value_column, *request.measures} if logs else set()
    roles |= {name: ("value", "this metric is read") for name in roles if name in read_metrics}
    dataset = data if isinstance(data, ExampleDataset) else None
    names = list(data.table.names if isinstance(data, ExampleDataset) else data)
    task_count = len(dataset.tasks.names) if dataset and dataset.tasks else 0
    summary = format_count(len(names), "candidate")
    summary += (
        f" on {format_count(reading.examples, 'example')}" if dataset else ", each with a mean"
    )
    return Preview(
        summary=f"{summary} in {task_count:,} tasks." if task_count > 1 else f"{summary}.",
        reading=reading,
        columns=reading.columns or _describe_columns(roles),
        candidates=names,
        tasks=task_count,
        labels=_list_classes(dataset.labels) if dataset and dataset.labels else [],
        **fields,
    )


def _parse_with_fallback(
    sources: Sequence[Source], request: ReadRequest, limits: InputLimits
) -> tuple[files.ParsedFiles, InputError | None]:
    """If parsing is ambiguous, parse with the first suggestion and also return the error."""
    try:
        return files.parse_files(sources, request, limits), None
    except InputError as error:
        if not error.readings:
            raise
        # Its traceback would keep the first attempt in memory.
        parse_error = InputError(error.code, error.detail, error.errors, error.readings)
    fallback = request.apply_suggestion(replace(parse_error.readings[0], key=request.data_kind))
    try:
        return files.parse_files(sources, fallback, limits), parse_error
    except InputError:
        raise parse_error from None


def _preview_tables(
    tables: Sequence[RawTable], request: ReadRequest
) -> tuple[list[Excerpt], _Roles]:
    groups: dict[frozenset[str], list[RawTable]] = {}
    for table in tables:
        groups.setdefault(frozenset(table.columns), []).append(table)
    excerpts: list[Excerpt] = []
    roles: _Roles = {}
    for table, *others in groups.values():
        with translate_parser_errors(table.file):
            oriented, table_roles = _assign_roles(table, request, is_alone=len(tables) == 1)
            roles |= table_roles
            if len(excerpts) < _MAX_EXCERPTS:
                rows = zip(*map(_get_first_cells, oriented.columns.values()), strict=True)
                excerpts.append(_build_excerpt(table.file, 1 + len(others), oriented.columns, rows))
    return excerpts, roles


def _assign_roles(
    table: RawTable, request: ReadRequest, *, is_alone: bool
) -> tuple[RawTable, _Roles]:
    """Fall back to default options if `request` does not fit. The join reports that error."""
    for attempt in (request, ReadRequest(data_kind=request.data_kind)):
        try:
            oriented, adjusted = table, attempt
            if attempt.has_means and table.row_count:
                oriented = leaderboards.orient_leaderboard(table, attempt)
                adjusted = attempt.model_copy(update={"transposed": None})
            layout = assign_roles(TableProfile(oriented, adjusted), adjusted, is_alone=is_alone)
            return oriented, layout.reasons
        except InputError:
            continue
    return table, dict.fromkeys(table.columns, ("ignored", "the table cannot be read"))


def _get_first_cells(column: pl.Series) -> list[object]:
    head = column.head(_EXCERPT_ROWS)
    if head.dtype.is_integer() or head.dtype in (pl.String, pl.Float64):
        return head.to_list()  # Much faster in a wide table.
    return [None] * len(head) if infer_kind(head) == "nested" else to_label_text(head).to_list()


def _preview_logs(logs: Sequence[Log], filter_name: str | None) -> tuple[list[Excerpt], _Roles]:
    groups: dict[tuple[str, ...], list[Log]] = {}
    for log in logs:
        groups.setdefault(tuple(list_metrics([log])), []).append(log)
    excerpts: list[Excerpt] = []
    roles: _Roles = dict.fromkeys(list_metrics(logs), ("ignored", "this metric is not read"))
    for metrics, (log, *others) in list(groups.items())[:_MAX_EXCERPTS]:
        filtered = [entry for entry in log.entries if entry.filter == filter_name] or log.entries
        entries, is_mixed = filtered[:_EXCERPT_ROWS], len({entry.filter for entry in filtered}) > 1
        labels: dict[str, tuple[ColumnRole, list[str]]] = {
            log.id_column: ("id", [entry.title or entry.example for entry in entries]),
            "candidate": ("name", [entry.candidate for entry in entries]),
            "filter": ("ignored", [entry.filter for entry in entries if is_mixed]),
        }
        cells: dict[str, Sequence[object]] = {}
        for name, (role, texts) in labels.items():
            if any(texts) and name not in metrics:
                cells[name], roles[name] = texts, (role, "the log says so")
        cells |= {name: [entry.metrics.get(name) for entry in entries] for name in metrics}
        rows = zip(*cells.values(), strict=True)
        excerpts.append(_build_excerpt(log.file, 1 + len(others), cells, rows))
    return excerpts, roles


def _build_excerpt(
    file: str, file_count: int, columns: Iterable[str], rows: Iterable[Iterable[object]]
) -> Excerpt:
    texts = [list(map(_format_cell, row)) for row in rows]
    return Excerpt(file=file, alike=file_count, columns=list(columns), rows=texts)


def _format_cell(cell: object) -> str | None:
    if cell is None or isinstance(cell, list | dict):
        return None
    text = cell if isinstance(cell, str) else format_label(cell)
    text = text if len(text) <= _MAX_CELL_LENGTH else f"{text[: _MAX_CELL_LENGTH - 1]}…"
    return text.encode(errors="replace").decode()  # JSON allows lone surrogates.


def _describe_columns(roles: _Roles) -> list[ColumnReading]:
    return [
        ColumnReading(name=name, role=role, reason=reason) for name, (role, reason) in roles.items()
    ]


def _list_classes(labels: Labels) -> list[str]:
    codes = np.unique(labels.values[~np.isnan(labels.values)])
    if len(codes) > _MAX_LABELS:
        return []
    return [
        labels.categories[int(code)] if labels.categories else format_label(code)
        for code in codes.tolist()
    ]


def _build_error_reply(error: InputError) -> PreviewRefusal:
    return PreviewRefusal(
        code=error.code,
        detail=error.detail,
        errors=[vars(detail) for detail in error.errors],
        readings=[vars(suggestion) for suggestion in error.readings],
    )
