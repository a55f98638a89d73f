"""Builds a dataset from a dict of columns or a numpy array, without importing polars."""

import math
import sys
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from riskbound.core.arrays import Floats, Mask
from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.table import Table
from riskbound.errors import build_field_error
from riskbound.limits import IN_PROCESS_LIMITS
from riskbound.readers.layout.decision import build_transposed_error
from riskbound.readers.objects.arguments import to_field, to_named_dict, to_names
from riskbound.readers.objects.columns import NotANumberError, add_tasks, build_dataset
from riskbound.readers.objects.indexes import get_shared_index, read_index
from riskbound.readers.objects.predictions import build_predictions


def from_mapping(
    data_kind: str,
    mapping: Mapping[Any, Any],
    auxiliary: Mapping[str, Any],
    *,
    is_partial: bool = False,
) -> ExampleDataset:
    """`auxiliary` holds the optional `example_ids`, `tasks` and `labels`."""
    columns = to_named_dict(mapping, data_kind)
    index = get_shared_index(data_kind, columns, auxiliary)
    ids, tasks = to_field("example_ids", auxiliary.get("example_ids")), None
    if ids is None and index is not None:
        ids, tasks = read_index(index, data_kind)
    if data_kind == "predictions":
        labels = auxiliary.get("labels")
        dataset = build_predictions(columns, labels, _to_floats, _to_cells, ids, IN_PROCESS_LIMITS)
    else:
        dataset = build_dataset(
            data_kind, columns, _to_floats, ids, IN_PROCESS_LIMITS, is_partial=is_partial
        )
    if is_partial:
        failed = _find_failures(dataset.table, list(columns.values()))
        dataset = replace(dataset, table=replace(dataset.table, failed=failed))
    return add_tasks(replace(dataset, tasks=tasks), to_field("tasks", auxiliary.get("tasks")))


def split_array(
    data_kind: str, array: np.ndarray, names: Any, transposed: bool | None
) -> dict[str, np.ndarray]:
    """Rows are examples and columns are candidates, named "0", "1" and so on by default."""
    if array.ndim not in (1, 2) or array.dtype.names:
        detail = (
            f"The array in `{data_kind}` must be 1-D or 2-D with no named fields. Use a row per "
            "example and a column per candidate, or convert it to a DataFrame."
        )
        raise build_field_error("invalid_array", data_kind, detail)
    # Keep a mask, which marks missing values. Convert np.matrix, whose columns are 2-D.
    array = array if np.ma.isMaskedArray(array) else np.asarray(array)
    columns = array[None] if array.ndim == 1 else array if transposed else array.T
    candidate_count, row_count = columns.shape
    if names is None:
        if candidate_count > row_count > 0 and transposed is None:
            raise build_transposed_error("it has more columns than rows", "")
        names = list(range(candidate_count))
    if not isinstance(names, list) or len(names) != candidate_count:
        detail = (
            f"`candidate_names` must list a name for each of the array's {candidate_count:,} "
            f"{'rows' if transposed else 'columns'}. Correct it, or check `transposed`."
        )
        raise build_field_error("invalid_field", "candidate_names", detail)
    return dict(zip(to_names(names, "candidate_names"), columns, strict=True))


def _find_failures(table: Table, columns: list[Any]) -> Mask | None:
    """In a race NaN is a failed run, except in a column that has no other missing value."""
    if not (indices := [index for index, column in enumerate(columns) if _supports_null(column)]):
        return None
    failed = np.zeros(table.values.shape, bool)
    for index in indices:
        column = columns[index]
        if len(rows := np.flatnonzero(np.isnan(table.values[index, : len(column)]))):
            # A masked array lists its masked cells as None.
            cells = column.tolist() if isinstance(column, np.ndarray) else list(column)
            failed[index, rows] = [isinstance(cells[row], Real | Decimal) for row in rows.tolist()]
    return failed


def _supports_null(column: Any) -> bool:
    if isinstance(column, np.ndarray):
        return column.dtype.hasobject or np.ma.isMaskedArray(column)
    is_polars_series = hasattr(column, "null_count")
    return isinstance(column, list | tuple) or is_polars_series


def _to_floats(column: Any) -> Floats:
    """None, NaN, pandas.NA and a masked cell are missing values."""
    if isinstance(column, list) and column and isinstance(column[0], str):
        raise NotANumberError(0)  # numpy would first pad every string to the longest.
    try:
        array = np.asanyarray(column)
    except ValueError:  # A cell holds a list.
        array = np.fromiter(column, object)
    if array.ndim != 1:
        raise NotANumberError(None)
    if array.dtype.kind in "biuf":
        numbers: Floats = np.ma.filled(array.astype(np.float64, copy=False), np.nan)
    elif array.dtype.kind == "U" and len(array):
        raise NotANumberError([isinstance(cell, str) for cell in column].index(True))
    elif len(array) and isinstance(array[0], str):
        raise NotANumberError(0)
    else:
        numbers = np.fromiter(map(_to_float, column), np.float64)
    if (is_invalid := np.isinf(numbers)).any():
        raise NotANumberError(int(is_invalid.argmax()))
    return numbers


def _to_cells(column: Any) -> list[Any]:
    cells = np.asanyarray(column, object).tolist() if hasattr(column, "__array__") else list(column)
    if set(map(type, cells)) == {str}:
        return cells
    for index, cell in enumerate(cells):
        if not isinstance(cell, str):
            if math.isinf(number := _to_float(cell)):
                raise NotANumberError(index)
            cells[index] = None if math.isnan(number) else cell
    return cells


def _to_float(cell: object) -> float:
    """Return infinity for a cell that is not a number, so that one check rejects both."""
    if cell is None or cell is getattr(sys.modules.get("pandas"), "NA", None):
        return math.nan
    if isinstance(cell, np.timedelta64) or not isinstance(cell, Real | Decimal | np.bool_):
        return math.inf
    try:
        return float(cell)
    except OverflowError:
        return math.inf
