"""A frame in pandas' split orientation, which MLflow also writes, without the index."""

from typing import Any

import polars as pl

from riskbound.readers.errors import build_file_error
from riskbound.readers.json.text import Record
from riskbound.readers.limit_tracker import LimitTracker
from riskbound.readers.request import ReadRequest
from riskbound.readers.tables.raw_table import (
    RawTable,
    build_column,
    build_columns,
    format_column_name,
    format_index_name,
)


def is_split(document: Record) -> bool:
    has_lists = all(isinstance(part, list) for part in document.values())
    return document.keys() - {"index"} == {"columns", "data"} and has_lists


def read_split_json(
    document: Record, file: str, options: ReadRequest, usage: LimitTracker
) -> RawTable:
    names, rows = list(map(format_column_name, document["columns"])), document["data"]
    usage.add_table(len(rows), len(names))
    levels = _read_index_levels(document.get("index"), len(rows), file)
    columns = zip(
        names, _transpose_rows(rows, len(names), file, keeps_nan=options.is_partial), strict=True
    )
    all_columns = build_columns([*levels.items(), *columns], options, file)
    return RawTable(file, "json", all_columns, indexes=frozenset(levels))


def _read_index_levels(index: list[Any] | None, row_count: int, file: str) -> dict[str, pl.Series]:
    """Skip the default range index. pandas does not write the names of the levels."""
    if index is None or index == list(range(row_count)):
        return {}
    if len(index) != row_count:
        message = f"The index has {len(index):,} labels for {row_count:,} rows"
        raise build_file_error("invalid_json", message, "Export it again", file)
    is_multi_index = isinstance(index[0], list)
    levels = (
        _transpose_rows(index, len(index[0]), file) if is_multi_index else [build_column(index)]
    )
    return {format_index_name(level): column for level, column in enumerate(levels)}


def _transpose_rows(
    rows: list[Any], column_count: int, file: str, *, keeps_nan: bool = False
) -> list[pl.Series]:
    for row_number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != column_count:
            message = f"A row is not a list of {column_count:,} cells"
            hint = "Write null for a missing one"
            raise build_file_error("invalid_json", message, hint, file, row_number)
    columns = zip(*rows, strict=True) if rows else [()] * column_count
    return [build_column(cells, keeps_nan=keeps_nan) for cells in columns]
