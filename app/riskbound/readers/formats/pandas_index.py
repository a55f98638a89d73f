"""Restoring a pandas index from the `pandas` metadata of a Parquet or Arrow schema."""

from dataclasses import replace
from typing import Annotated

import msgspec
import polars as pl

from riskbound.readers.errors import translate_parser_errors
from riskbound.readers.tables.raw_table import RawTable

_BoundedInt = Annotated[int, msgspec.Meta(ge=-(2**60), le=2**60)]


class _RangeIndex(msgspec.Struct):
    name: object
    start: _BoundedInt
    stop: _BoundedInt
    step: _BoundedInt


class _PandasMetadata(msgspec.Struct):
    index_columns: list[str | _RangeIndex] = []


def parse_index_columns(
    metadata: dict[bytes, bytes] | None, file_name: str
) -> list[str | _RangeIndex]:
    pandas_metadata = (metadata or {}).get(b"pandas") or b"{}"
    with translate_parser_errors(
        file_name, (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
    ):
        return msgspec.json.decode(pandas_metadata, type=_PandasMetadata).index_columns


def restore_pandas_index(sheet: RawTable, metadata: dict[bytes, bytes] | None) -> RawTable:
    """Mark the index columns, and materialize a named RangeIndex, which has no stored column."""
    index_names, range_columns = [], {}
    for level in parse_index_columns(metadata, sheet.file):
        if isinstance(level, str):
            index_names.append(level.strip())
        elif level.name is not None and level.step:
            name, bounds = str(level.name).strip(), (level.start, level.stop, level.step)
            # The metadata is stale if the rows were filtered after it was written.
            if name not in sheet.columns and len(range(*bounds)) == sheet.row_count:
                range_columns[name] = pl.int_range(*bounds, eager=True)
    indexes = frozenset([*range_columns, *index_names])
    return replace(sheet, columns=range_columns | sheet.columns, indexes=indexes)
