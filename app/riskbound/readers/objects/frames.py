"""Reads polars and pandas frames. pandas is taken from `sys.modules`, and never imported."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskbound.core.arrays import Indices
from riskbound.datasets.table import NARROW_FLOAT_TYPES
from riskbound.errors import UnsupportedFormatError
from riskbound.limits import InputLimits
from riskbound.readers.errors import build_file_error, translate_parser_errors
from riskbound.readers.formats.typed import build_typed_columns
from riskbound.readers.labels import to_float_type
from riskbound.readers.limit_tracker import LimitTracker
from riskbound.readers.objects.arguments import to_named_dict
from riskbound.readers.objects.columns import check_candidate_names
from riskbound.readers.request import ReadRequest, ReadResult
from riskbound.readers.tables.columns import (
    MAX_BLOCK_ROWS,
    Block,
    ColumnEntry,
    Columns,
    stack_columns,
)
from riskbound.readers.tables.loading import load_tables
from riskbound.readers.tables.raw_table import (
    RawTable,
    build_column,
    format_column_name,
    format_index_name,
    normalize_column_names,
    normalize_columns,
)


def read_frame(data: Any, request: ReadRequest, limits: InputLimits) -> ReadResult:
    tracker = LimitTracker(limits)
    if isinstance(data, Mapping):
        frames = to_named_dict(data, request.data_kind)
        check_candidate_names(request.data_kind, frames)
        tables = [
            replace(_to_raw_table(frame, name, request, tracker), file_is_name=True)
            for name, frame in frames.items()
        ]
    else:
        tables = [_to_raw_table(data, "", request, tracker)]
    dataset, reading = load_tables(tables, request, limits)
    return dataset, reading.model_copy(update={"files": 0})


def _to_raw_table(frame: Any, name: str, request: ReadRequest, tracker: LimitTracker) -> RawTable:
    pandas = sys.modules.get("pandas")
    is_polars = isinstance(frame, pl.DataFrame)
    if not is_polars and not (pandas and isinstance(frame, pandas.DataFrame)):
        message = "The data is not a polars or pandas DataFrame"
        hint = "Collect or convert it first"
        raise build_file_error(
            "unsupported_format", message, hint, name, error_class=UnsupportedFormatError
        )
    tracker.add_table(*frame.shape)
    if not is_polars:
        with translate_parser_errors(name):
            return _from_pandas(frame, name, request)
    return RawTable(name, "polars", normalize_columns(build_typed_columns(frame), request, name))


def _from_pandas(frame: Any, file: str, request: ReadRequest) -> RawTable:
    labels = list(map(format_column_name, frame.columns.tolist()))
    index, levels = frame.index, []
    # Skip the default RangeIndex, and levels that `set_index(drop=False)` kept as columns.
    if index.name is not None or not isinstance(index, sys.modules["pandas"].RangeIndex):
        for level, label in enumerate(index.names):
            name = format_index_name(level) if label is None else format_column_name(label)
            if name not in labels:
                levels.append((name, _to_series(index.get_level_values(level))))
    names = normalize_column_names([*(name for name, _ in levels), *labels], request, file)
    data_columns, block = _convert_columns(frame)
    columns = dict(zip(names, [*(column for _, column in levels), *data_columns], strict=True))
    return RawTable(
        file, "pandas", Columns(columns, block), indexes=frozenset(names[: len(levels)])
    )


def _convert_columns(frame: Any) -> tuple[list[ColumnEntry], Block | None]:
    dtypes = frame.dtypes.tolist()
    is_short = len(frame) <= MAX_BLOCK_ROWS
    indices = [
        index
        for index, dtype in enumerate(dtypes if is_short else ())
        if isinstance(dtype, np.dtype) and dtype.kind in "biuf"
    ]
    block_indices = dict(zip(indices, count()))
    columns = [
        block_indices[index] if index in block_indices else _to_series(frame.iloc[:, index])
        for index in range(len(dtypes))
    ]
    return columns, _build_block(frame, indices, dtypes) if indices else None


def _build_block(frame: Any, indices: list[int], dtypes: list[np.dtype]) -> Block:
    # The block is float64, so only the other columns are kept in their own type.
    originals: dict[int, NDArray[Any]] = {}

    def read_columns(group: Indices) -> NDArray[Any]:
        has_all_columns = len(group) == frame.shape[1]
        subset = frame if has_all_columns else frame.take(np.take(indices, group), axis=1)
        numbers: NDArray[Any] = subset.to_numpy().T
        if numbers.dtype.kind != "f" or numbers.dtype.name in NARROW_FLOAT_TYPES:
            originals.update(zip(group.tolist(), numbers, strict=True))
        return numbers

    def get_series(index: int) -> pl.Series:
        return pl.Series(np.ascontiguousarray(originals.get(index, cells[index])), nan_to_null=True)

    cells = stack_columns([dtypes[index] for index in indices], len(frame), read_columns)
    return Block(cells, get_series)


def _to_series(values: Any) -> pl.Series:
    """Convert without pyarrow. In pandas, NaN is a missing value."""
    if values.dtype.kind in "biu" and (isinstance(values.dtype, np.dtype) or not values.hasnans):
        return pl.Series(np.ascontiguousarray(values.to_numpy()))
    if values.dtype.kind in "biuf":
        float_type = to_float_type(getattr(values.dtype, "numpy_dtype", values.dtype))
        return pl.Series(values.to_numpy(float_type, na_value=np.nan), nan_to_null=True)
    cells = values.to_numpy(object, copy=True)
    cells[np.asarray(values.isna())] = None
    return build_column(cells.tolist())
