"""Converts columns to numbers and to labels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from operator import attrgetter

import numpy as np
import polars as pl

from riskbound.core.arrays import Floats
from riskbound.datasets.table import iter_slices
from riskbound.readers.layout.profile import Kind
from riskbound.readers.literals import (
    GRADE_PATTERN,
    MISSING_LITERALS,
    PLACEHOLDER_PATTERN,
    VALUE_PATTERN,
    is_placeholder,
    is_value,
)
from riskbound.readers.request import ReadRequest
from riskbound.readers.tables import verdicts
from riskbound.readers.tables.number_parsing import (
    INVALID_CELL_HINT,
    NumberParser,
    get_percent_scale,
)
from riskbound.readers.tables.raw_table import RawTable

# These formats have null, so NaN is invalid. In text and .npy, NaN is a missing value.
_FORMATS_WITHOUT_NAN = ("parquet", "arrow", "polars")
_BATCH_CELLS = 2**17
_TEXT_TYPES = frozenset((pl.String, pl.Categorical, pl.Enum))
_UNNORMALIZED_PATTERN = r"^\s|\s$|[^\x00-\x7f]"
INTEGRAL_FLOAT_PATTERN = r"^(0|-?[1-9][0-9]*)\.0+$"


def is_text(column: pl.Series) -> bool:
    return type(column.dtype) in _TEXT_TYPES


def is_numeric(column: pl.Series) -> bool:
    """Whether the dtype alone makes the column numeric."""
    return _is_numeric_dtype(type(column.dtype))


@cache
def _is_numeric_dtype(dtype: type[pl.DataType]) -> bool:
    return dtype.is_numeric() or dtype in (pl.Boolean, pl.Null)


def infer_kind(column: pl.Series) -> Kind:
    """One value makes a column numeric, so a typo raises instead of dropping a candidate."""
    if is_numeric(column) or column.is_empty():
        return "number"
    if not is_text(column):
        return "text" if column.dtype.is_temporal() else "nested"
    if is_value(first := (column[0] or "").strip()):
        return "number"
    text = column.cast(pl.String)
    # One combined scan suffices for a label column; each call has a high fixed cost.
    if text.str.contains(f"{VALUE_PATTERN}|{GRADE_PATTERN}").any() and (
        text.str.contains(VALUE_PATTERN).any() or verdicts.is_grade_column(text)
    ):
        return "number"
    return "number" if is_placeholder(first) and _has_only_placeholders(text) else "text"


def _has_only_placeholders(text: pl.Series) -> bool:
    cells = text.str.strip_chars().str.to_lowercase()
    # A column of error messages is null wherever a run succeeded.
    is_placeholder_cell = cells.str.contains(PLACEHOLDER_PATTERN).fill_null(False)
    return cells.is_in(MISSING_LITERALS).all() or is_placeholder_cell.all()


def to_label_text(column: pl.Series) -> pl.Series:
    """Normalize labels across formats: the float 7.0 is "7", and the text "007" is unchanged."""
    if column.dtype.is_float():
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = column.cast(pl.String)
    # Trimming and normalising copy the text, and most labels need neither.
    if text.str.contains(_UNNORMALIZED_PATTERN).any():
        return text.str.strip_chars().str.normalize("NFC")
    return text


def to_id_text(column: pl.Series) -> pl.Series:
    """Normalize ids like other labels, and also convert the text "7.0" to "7".

    pandas writes integers that way once their column has had a missing value. Candidate names keep
    the decimal point, since merging two candidates is never safe.
    """
    text = column.cast(pl.String)
    if (
        not column.dtype.is_float()
        and not text.str.contains(rf"{_UNNORMALIZED_PATTERN}|\.0+$").any()
    ):
        return text
    return to_label_text(column).str.replace(INTEGRAL_FLOAT_PATTERN, "${1}")


def read_labels(table: RawTable, names: Sequence[str], entity: str) -> pl.Series:
    """Read the columns that jointly identify an example or a candidate, keeping integers."""
    joined, normalize = None, to_id_text if entity == "example" else to_label_text
    for name in names:
        column = table.columns[name]
        labels = column if column.dtype.is_integer() else normalize(column)
        is_blank = labels.is_null() if column.dtype.is_integer() else (labels == "").fill_null(True)
        if is_blank.any():
            message, hint = f"The row names no {entity}", "Fill in the cell, or remove the row"
            row = is_blank.arg_true()[0]
            if all(cells[row] is None for cells in table.columns.values()):
                hint += ". In a text file or a workbook, `skip_blank_rows` leaves such rows out"
            if table.format == "xlsx":
                hint += ". A merged cell fills only its first row (in pandas, `merge_cells=False`)"
            raise table.build_error("missing_label", message, hint, row, name)
        joined = labels if joined is None else joined.cast(pl.String) + "/" + labels.cast(pl.String)
    assert joined is not None
    return joined


def read_values(table: RawTable, names: Sequence[str], request: ReadRequest) -> Floats:
    """Return a columns × rows array of finite numbers, with NaN for missing values."""
    if (values := table.columns.select_from_block(names)) is not None:
        rejects_nan = table.format in _FORMATS_WITHOUT_NAN
        # Only a column in its original dtype distinguishes NaN from null.
        if np.isfinite(values).all() if rejects_nan else not np.isinf(values).any():
            return values
    columns = [table.columns[name] for name in names]
    unparsed = [index for index, column in enumerate(columns) if not is_numeric(column)]
    text_names = [] if request.data_kind == "predictions" else [names[index] for index in unparsed]
    if encoded := _encode_verdict_columns(table, text_names):
        values = read_values(replace(table, columns=table.columns | encoded), names, request)
        present = (name for name, row in zip(names, values, strict=True) if not np.isnan(row).all())
        numeric_names = [name for name in present if name not in encoded]
        verdicts.check_verdicts(table, list(encoded), numeric_names, request)
        return values
    if get_percent_scale(request) == "points" and any(map(_has_percent, columns)):
        unparsed = list(range(len(names)))  # All columns must then share one scale.
    if unparsed:
        # One concatenated column needs far fewer calls than thousands of short ones.
        unparsed_names = [names[index] for index in unparsed]
        text = pl.concat([_get_cell_text(table, name) for name in unparsed_names])
        parsed = NumberParser(table, unparsed_names, request).parse(text)
        for position, index in enumerate(unparsed):
            columns[index] = parsed.slice(position * table.row_count, table.row_count)
    values = np.empty((len(columns), table.row_count))
    # Convert and check a few columns at a time, while they are in the CPU cache.
    batch_size = max(1, _BATCH_CELLS // max(1, table.row_count))
    for start in range(0, len(columns), batch_size):
        cells = concat_as_floats(columns[start : start + batch_size])
        block = values[start : start + batch_size]
        for chunk in iter_slices(len(cells)):
            block.ravel()[chunk] = cells[chunk].to_numpy()
        if not np.isfinite(block).all():
            _check_finite(table, names[start : start + batch_size], cells)
    if (
        table.format == "xlsx"
        and request.percent_as is None
        and get_percent_scale(request) == "points"
    ):
        _check_not_percent_format(table, names[0], values)
    return values


def concat_as_floats(columns: Sequence[pl.Series]) -> pl.Series:
    """Concatenate numeric columns as Float64, with one cast per run of equal dtypes."""
    runs = [list(run) for _, run in groupby(columns, attrgetter("dtype"))]
    return pl.concat([pl.concat(run).cast(pl.Float64) for run in runs])


def _encode_verdict_columns(table: RawTable, names: Sequence[str]) -> dict[str, pl.Series]:
    texts = {name: table.columns[name] for name in names if is_text(table.columns[name])}
    encoded = (
        verdicts.encode_verdicts(column, table.default_decimal_mark) for column in texts.values()
    )
    return {name: column for name, column in zip(texts, encoded, strict=True) if column is not None}


def _get_cell_text(table: RawTable, name: str) -> pl.Series:
    column = table.columns[name]
    if not is_text(column) and not is_numeric(column):
        raise table.build_error(
            "invalid_cell", "A cell is not a number", INVALID_CELL_HINT, 0, name
        )
    if column.dtype.is_float():  # Already parsed, so restore the file's decimal mark.
        return to_label_text(column).str.replace(".", table.default_decimal_mark, literal=True)
    return column.cast(pl.String)


def _has_percent(column: pl.Series) -> bool:
    return is_text(column) and column.cast(pl.String).str.contains("[%％]").any()


def _check_finite(table: RawTable, names: Sequence[str], cells: pl.Series) -> None:
    checks = [(cells.is_infinite(), "A cell is infinite", INVALID_CELL_HINT)]
    if table.format in _FORMATS_WITHOUT_NAN:
        hint = "Write null for a missing value (in polars, `fill_nan(None)`)"
        checks.append((cells.is_nan(), "A cell is NaN", hint))
    for is_invalid, message, hint in checks:
        if is_invalid.any():
            column, row = divmod(is_invalid.arg_true()[0], table.row_count)
            raise table.build_error("invalid_cell", message, hint, row, names[column])


def _check_not_percent_format(table: RawTable, name: str, values: Floats) -> None:
    if not (values > 1).any() and (values > 0).any():
        message = "`range` ends at 100, but no value is above 1: a cell that shows 85% holds 0.85"
        hint = "Leave `range` at 0 to 1, or set `percent_as` to read the cells as they are stored"
        raise table.build_error("unclear_percent", message, hint, 0, name)
