"""A table as stored in its file: named columns that have no roles yet."""

import json
import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from riskbound.core.arrays import Indices
from riskbound.errors import ErrorDetail, InputError, LayoutSuggestion
from riskbound.readers.errors import add_location, build_file_error
from riskbound.readers.request import ReadRequest
from riskbound.readers.tables.columns import Columns


@dataclass(frozen=True)
class RawTable:
    """`columns` have equal lengths. `rows` is the source row number of each row, or the first."""

    file: str
    format: str
    columns: Columns
    rows: Indices | int = 1
    indexes: frozenset[str] = frozenset()
    default_decimal_mark: str = "."
    """The decimal mark that is usual for the file's format and delimiter."""
    remarks: list[str] = field(default_factory=list)
    file_is_name: bool = False
    """True if `file` is the candidate's name rather than a path, as in a dict of frames."""
    partitions: tuple[tuple[int, str], ...] = ()
    """If `file` is a partitioned directory: each partition's first row index and file name."""
    nested_names: tuple[str, ...] = ()
    """The dotted names of nested values, which become columns only if an option names them."""

    @property
    def row_count(self) -> int:
        return self.columns.row_count

    def get_row_number(self, row: int) -> int:
        return self.rows + row if isinstance(self.rows, int) else int(self.rows[row])

    def get_row_numbers(self) -> Indices:
        return self.rows + np.arange(self.row_count) if isinstance(self.rows, int) else self.rows

    def get_file(self, row: int) -> str:
        return next((file for start, file in reversed(self.partitions) if start <= row), self.file)

    def add_location(self, detail: ErrorDetail, row: int, column: str | None = None) -> ErrorDetail:
        """Add the file and the source row number to `detail`. This does not access `columns`."""
        return add_location(detail, self.get_file(row), self.get_row_number(row), column)

    def build_error(
        self,
        code: str,
        message: str,
        hint: str,
        row: int,
        column: str | None,
        suggestions: Iterable[LayoutSuggestion] = (),
    ) -> InputError:
        location = self.get_file(row), self.get_row_number(row), column
        return build_file_error(code, message, hint, *location, readings=suggestions)


def build_columns(
    columns: Iterable[tuple[str, pl.Series]],
    request: ReadRequest,
    file: str,
    header_row: int | None = None,
) -> Columns:
    pairs = list(columns)
    names = normalize_column_names([name for name, _ in pairs], request, file, header_row)
    return Columns({name: column for name, (_, column) in zip(names, pairs, strict=True)})


def normalize_columns(columns: Columns, request: ReadRequest, file: str) -> Columns:
    names = normalize_column_names(original := list(columns), request, file)
    return columns if names == original else columns.rename(names)


def normalize_column_names(
    names: Sequence[str], request: ReadRequest, file: str, header_row: int | None = None
) -> list[str]:
    """Strip `names`, name empty ones as pandas does, and reject duplicates."""
    exact = set(request.candidate_columns or ())
    normalized = [
        name if name in exact else name.strip() or format_unnamed(index)
        for index, name in enumerate(names)
    ]
    check_distinct(normalized, file, header_row)
    return normalized


def format_unnamed(index: int) -> str:
    return f"Unnamed: {index}"


def format_index_name(level: int) -> str:
    return f"__index_level_{level}__"


def format_column_name(label: object) -> str:
    """Format the label of a pandas column, which may have several levels."""
    if isinstance(label, tuple | list):
        return "/".join(str(level) for level in label if level != "")
    return str(label)


def check_distinct(names: Sequence[str], file: str, row: int | None = None) -> None:
    if len(set(names)) == len(names) and "".join(names).isascii():
        return
    seen = set()
    for name in names:
        composed = unicodedata.normalize("NFC", name)
        if composed in seen:
            message, hint = "Two columns have the same name", "Rename or remove one"
            raise build_file_error("duplicate_column", message, hint, file, row, name)
        seen.add(composed)


def build_nested_column(row_count: int) -> pl.Series:
    """Build a placeholder for a column of lists or objects, which holds no results."""
    return pl.Series([None], dtype=pl.List(pl.Null)).new_from_index(0, row_count)


def build_column(cells: Sequence[object], *, keeps_nan: bool = False) -> pl.Series:
    """Build a column from Python objects. Mixed types become text, so nothing is coerced.

    NaN becomes null, unless `keeps_nan` is set because it marks a failed run.
    """
    if keeps_nan:
        cells = ["NaN" if isinstance(cell, float) and math.isnan(cell) else cell for cell in cells]
    types = set(map(type, cells)) - {type(None)}
    if types and types <= {list, dict}:
        return build_nested_column(len(cells))
    if types <= {float}:
        return pl.Series(cells, dtype=pl.Float64).fill_nan(None)
    if types == {int}:
        cells = [None if cell is None else str(cell) for cell in cells]
    elif types != {str}:
        cells = [_format_cell(cell) for cell in cells]
    return pl.Series(cells, dtype=pl.String)


def _format_cell(cell: object) -> str | None:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, float) and math.isnan(cell):
        return None
    if isinstance(cell, str):
        return str.__str__(cell)  # `str` would return an enum member's name.
    if isinstance(cell, list | dict):
        return json.dumps(cell, default=str)
    return None if cell is None else str(cell)
