"""Conversion of a pyarrow table, read from Parquet or Arrow IPC, to a `RawTable`.

polars panics on invalid arrays and on some valid types, and prints the panic before it can be
caught. It therefore receives only validated arrays of supported types, without field metadata.
"""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import count
from typing import Any

import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from riskbound.core.arrays import Indices
from riskbound.readers.errors import STRUCTURE_ERRORS, build_file_error, translate_parser_errors
from riskbound.readers.formats.pandas_index import restore_pandas_index
from riskbound.readers.formats.typed import build_typed_columns, count_text_bytes, normalize_column
from riskbound.readers.limit_tracker import LimitTracker
from riskbound.readers.request import ReadRequest
from riskbound.readers.tables.columns import (
    MAX_BLOCK_ROWS,
    Block,
    Columns,
    clear_name,
    stack_columns,
)
from riskbound.readers.tables.raw_table import (
    RawTable,
    build_nested_column,
    check_distinct,
    normalize_columns,
)

PYARROW_ERRORS = (
    pa.ArrowException,
    OSError,
    EOFError,
    struct.error,
    AssertionError,
    *STRUCTURE_ERRORS,
)
"""Raised for a corrupt file. pandas' extension types assert on their metadata."""

# pyarrow reports these allocation failures with the exception types that it uses for corruption.
_ALLOCATION_FAILURE = re.compile("Failed to launch worker thread|bad_alloc|Allocation error")
_COLUMNS_PER_CONVERSION = 512
_MAX_DECIMAL_PRECISION = 38
_EXTENSION_NAME_KEY = b"ARROW:extension:name"
_INTERVAL_TYPE_IDS = frozenset(
    (
        pa.lib.Type_INTERVAL_MONTHS,
        pa.lib.Type_INTERVAL_DAY_TIME,
        pa.lib.Type_INTERVAL_MONTH_DAY_NANO,
    )
)
_TENSOR_TYPE_IDS = frozenset(
    pa.type_for_alias(alias).id for alias in ("f4", "f8", "i1", "i2", "i4", "i8", "u1")
)
_NUMERIC_TYPE_IDS = _TENSOR_TYPE_IDS | {
    pa.type_for_alias(alias).id for alias in ("bool", "f2", "u2", "u4", "u8")
}


@contextmanager
def translate_errors(file_name: str) -> Iterator[None]:
    """Raise a pyarrow error as a MemoryError if an allocation failed, else as a corrupt file."""
    with translate_parser_errors(file_name, PYARROW_ERRORS):
        try:
            yield
        except (pa.ArrowException, OSError) as error:
            if _ALLOCATION_FAILURE.search(str(error)):
                raise MemoryError from error
            raise


def validate_schema(
    schema: pa.Schema, file_name: str, options: ReadRequest, usage: LimitTracker
) -> None:
    """Check the column count, the nesting depth, duplicate names and unsupported decimals."""
    usage.check_columns(len(schema))
    check_distinct(names := schema.names, file_name)
    for name, data_type in zip(names, schema.types, strict=True):
        if data_type.id in _NUMERIC_TYPE_IDS:
            continue
        for _, depth in iter_nested_types(data_type):
            usage.check_depth(depth)
        is_decimal = pa.types.is_decimal(_get_value_type(data_type))
        if is_decimal and not is_convertible(data_type) and _may_hold_results(name, options):
            message = f"The decimal type {data_type} is not supported"
            hint = "Cast the column to a float, or list it in `ignore_columns`"
            raise build_file_error("invalid_cell", message, hint, file_name, column=name)


def _may_hold_results(name: str, options: ReadRequest) -> bool:
    value_columns = options.candidate_columns or [options.value_column or name]
    return name in value_columns and name not in (options.ignore_columns or ())


def iter_nested_types(root_type: pa.DataType) -> Iterator[tuple[pa.DataType, int]]:
    """Yield `root_type` at depth 1, then each type nested in it with its depth."""
    stack = [(root_type, 1)]
    while stack:
        data_type, depth = stack.pop()
        data_type = _get_value_type(data_type)
        yield data_type, depth
        stack += ((data_type.field(index).type, depth + 1) for index in range(data_type.num_fields))


def _get_value_type(data_type: pa.DataType) -> pa.DataType:
    """Unwrap extension types and dictionary encoding."""
    if isinstance(data_type, pa.BaseExtensionType):
        return _get_value_type(data_type.storage_type)
    if pa.types.is_dictionary(data_type):
        return _get_value_type(data_type.value_type)
    return data_type


def is_convertible(data_type: pa.DataType) -> bool:
    """Whether the type is a scalar type that polars supports."""
    data_type = _get_value_type(data_type)
    if pa.types.is_decimal(data_type):
        is_in_range = 0 <= data_type.scale <= data_type.precision <= _MAX_DECIMAL_PRECISION
        return is_in_range and not pa.types.is_decimal256(data_type)
    return not (data_type.id in _INTERVAL_TYPE_IDS or pa.types.is_nested(data_type))


def build_sheet(
    table: pa.Table,
    file_schema: pa.Schema,
    file_name: str,
    format_name: str,
    options: ReadRequest,
    usage: LimitTracker,
) -> RawTable:
    """Columns of `file_schema` that are not in `table`, or not convertible, become placeholders."""
    with translate_errors(file_name):
        numeric_indices, numeric_type_ids, other_columns = [], [], {}
        for index, field in enumerate(table.schema):
            name, type_id = field.name, field.type.id
            # The Arrow C interface truncates a name at a NUL, and polars replaces an empty name.
            if type_id in _NUMERIC_TYPE_IDS and name and "\0" not in name and not field.metadata:
                numeric_indices.append(index)
                numeric_type_ids.append(type_id)
            elif is_convertible(field.type):
                other_columns[name] = _convert_column(table.column(index), field)
        numeric_table = table.select(numeric_indices).replace_schema_metadata()
        numeric_table.validate(full=True)
    usage.check_bytes(sum(map(count_text_bytes, other_columns.values())))
    placeholders = dict.fromkeys(file_schema.names, build_nested_column(table.num_rows))
    columns = (
        placeholders | _convert_numeric_columns(numeric_table, numeric_type_ids) | other_columns
    )
    sheet = RawTable(file_name, format_name, normalize_columns(columns, options, file_name))
    return restore_pandas_index(sheet, file_schema.metadata)


def _convert_numeric_columns(table: pa.Table, type_ids: list[int]) -> Columns:
    """Convert in bulk. A short table goes straight to a block, and to polars only on demand."""
    is_short = 0 < table.num_rows <= MAX_BLOCK_ROWS
    if not (type_ids and is_short and _TENSOR_TYPE_IDS.issuperset(type_ids)):
        return build_typed_columns(pl.DataFrame(table.to_reader()))

    def convert_to_array(indices: Indices) -> NDArray[Any]:
        subset = table if len(indices) == len(type_ids) else table.select(indices.tolist())
        array: NDArray[Any] = subset.to_tensor(null_to_nan=True, row_major=False).to_numpy()
        return array.T

    @cache
    def convert_to_frame(start: int) -> pl.DataFrame:
        indices = range(start, min(start + _COLUMNS_PER_CONVERSION, len(type_ids)))
        return pl.DataFrame(table.select(indices).to_reader())

    def get_series(index: int) -> pl.Series:
        offset = index % _COLUMNS_PER_CONVERSION
        return clear_name(convert_to_frame(index - offset).to_series(offset))

    block = Block(stack_columns(type_ids, table.num_rows, convert_to_array), get_series)
    return Columns(dict(zip(table.schema.names, count())), block)


def _convert_column(column: pa.ChunkedArray, field: pa.Field) -> pl.Series:
    column.validate()
    series = pl.concat(map(_convert_array, column.chunks or [pa.nulls(0, field.type)]))
    if isinstance(field.type, pa.BaseExtensionType):
        return normalize_column(series, field.type.extension_name)
    # An extension type that is not registered with pyarrow is named only in the metadata.
    extension_name = (field.metadata or {}).get(_EXTENSION_NAME_KEY, b"")
    return normalize_column(series, extension_name.decode(errors="replace"))


def _convert_array(array: pa.Array) -> pl.Series:
    if isinstance(array.type, pa.BaseExtensionType):
        return _convert_array(array.storage)
    if has_local_time_zone(array.type):
        array = array.view(pa.timestamp(array.type.unit, "UTC"))
    elif pa.types.is_date64(array.type):
        # Some writers store a time of day in it, which fails validation.
        array = array.view(pa.timestamp("ms"))
    array.validate(full=True)
    if pa.types.is_dictionary(array.type):
        # The cells share the dictionary's strings, so repeated text is not expanded.
        return _convert_array(array.dictionary).gather(_convert_array(array.indices))
    return pl.Series(array)


def has_local_time_zone(data_type: pa.DataType) -> bool:
    """polars supports only some time zones, so the others are read as UTC."""
    if not pa.types.is_timestamp(data_type):
        return False
    return data_type not in (pa.timestamp(data_type.unit), pa.timestamp(data_type.unit, "UTC"))
