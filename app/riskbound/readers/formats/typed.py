"""Normalization of typed columns (Parquet, Arrow, polars) to numbers and text."""

from collections.abc import Sequence
from itertools import accumulate, compress
from operator import not_
from typing import Any

import polars as pl
from numpy.typing import NDArray

from riskbound.core.arrays import Indices
from riskbound.datasets.table import iter_slices
from riskbound.readers.tables.columns import (
    MAX_BLOCK_ROWS,
    Block,
    ColumnEntry,
    Columns,
    clear_name,
    stack_columns,
)
from riskbound.readers.tables.raw_table import build_column

_BLOCK_TYPES = frozenset(
    (pl.Boolean, pl.Float32, pl.Float64, pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8)
)
_UUID_BYTES = 16
_UUID_GROUPS = ((0, 8), (8, 4), (12, 4), (16, 4), (20, 12))
_MAX_DIGEST_BYTES = 64
_TICKS_PER_DAY = {"ms": 864 * 10**5, "us": 864 * 10**8, "ns": 864 * 10**11}
# polars panics when it formats a date some 262,000 years from the epoch, such as DuckDB's infinity.
_MAX_EPOCH_DAYS = 9 * 10**7


def build_typed_columns(frame: pl.DataFrame) -> Columns:
    """Put short numeric columns in a block, and normalize the other columns."""
    names, dtypes = frame.columns, list(map(type, frame.dtypes))
    block_types = _BLOCK_TYPES if frame.height <= MAX_BLOCK_ROWS else frozenset()
    is_in_block = list(map(block_types.__contains__, dtypes))
    # A column's index in the block is the number of block columns before it.
    entries: dict[str, ColumnEntry] = dict(
        zip(names, accumulate(is_in_block, initial=0), strict=False)
    )
    for name in compress(names, map(not_, is_in_block)):
        entries[name] = normalize_column(clear_name(frame[name]))
    block_names, block_dtypes = compress(names, is_in_block), compress(dtypes, is_in_block)
    return Columns(entries, _build_block(frame, list(block_names), list(block_dtypes)))


def _build_block(frame: pl.DataFrame, names: list[str], dtypes: Sequence[type]) -> Block | None:
    def convert_columns(indices: Indices) -> NDArray[Any]:
        is_all = len(indices) == len(names)
        subset = frame[names if is_all else [names[index] for index in indices.tolist()]]
        # Booleans with nulls would become Python objects.
        return (subset.cast(pl.UInt8) if dtypes[indices[0]] is pl.Boolean else subset).to_numpy().T

    if not names:
        return None
    cells = stack_columns(dtypes, frame.height, convert_columns)
    return Block(cells, lambda index: clear_name(frame[names[index]]))


def normalize_column(column: pl.Series, extension_name: str = "") -> pl.Series:
    """Convert a column that could hold labels to a dtype that can be cast to text.

    `extension_name` is given if `column` is the storage of an Arrow extension type.
    """
    dtype = column.dtype
    if isinstance(dtype, pl.BaseExtension):
        return normalize_column(column.ext.storage(), dtype.ext_name())
    if extension_name and dtype.is_numeric():
        # In other extension types, such as pandas' periods, the number is a code, not a value.
        return column != 0 if extension_name == "arrow.bool8" else _format_as_labels(column)
    if isinstance(dtype, pl.Binary):
        return _decode_binary(column)
    if isinstance(dtype, pl.Object):
        return build_column(column.to_list())
    if isinstance(dtype, pl.Duration) or _has_out_of_range_dates(column):
        return _format_as_labels(column.to_physical())
    return column


def count_text_bytes(column: pl.Series) -> int:
    """Return the size of a column's text if no two cells shared a string."""
    if column.dtype != pl.String:
        return 0
    lengths = (column[chunk].str.len_bytes() for chunk in iter_slices(len(column)))
    return sum(int(chunk_lengths.cast(pl.Int64).sum()) for chunk_lengths in lengths)


def _format_as_labels(numbers: pl.Series) -> pl.Series:
    """Add a prefix, so that the numbers are not parsed as results."""
    return "#" + numbers.cast(pl.String)


def _has_out_of_range_dates(column: pl.Series) -> bool:
    dtype = column.dtype
    if not isinstance(dtype, pl.Date | pl.Datetime):
        return False
    ticks_per_day = _TICKS_PER_DAY[dtype.time_unit] if isinstance(dtype, pl.Datetime) else 1
    epoch_days = column.to_physical() / ticks_per_day
    return not epoch_days.is_between(-_MAX_EPOCH_DAYS, _MAX_EPOCH_DAYS).all()


def _decode_binary(column: pl.Series) -> pl.Series:
    """Decode bytes as UTF-8 text, a UUID or a hex digest. Longer values stay binary."""
    sizes = column.bin.size()
    if (sizes > _MAX_DIGEST_BYTES).any():
        return column
    try:
        text = column.cast(pl.String)
        if not text.str.contains(r"[\x00-\x1f]").any():
            return text
    except pl.exceptions.ComputeError:
        pass  # The bytes are not UTF-8.
    hex_digits = column.bin.encode("hex")
    if not (sizes == _UUID_BYTES).all():
        return "0x" + hex_digits
    groups = (pl.lit(hex_digits).str.slice(*group) for group in _UUID_GROUPS)
    return pl.select(pl.concat_str(groups, separator="-")).to_series()
