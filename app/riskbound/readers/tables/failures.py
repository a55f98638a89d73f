"""Cells that mark a failed run. A race must not take them for results that are still pending."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from riskbound.core.arrays import Mask
from riskbound.readers.literals import FAILURE_PATTERN
from riskbound.readers.tables.cells import is_text
from riskbound.readers.tables.raw_table import RawTable

# In these, NaN is the only missing value, so it means "pending".
_FORMATS_WITHOUT_NULL = ("pandas", "npy")


def has_only_failures(column: pl.Series) -> bool:
    """Whether a text column has at least one failure marker and no other non-null cell."""
    return is_text(column) and (is_failure := _find_markers(column)).any() and is_failure.all()


def _find_markers(column: pl.Series) -> pl.Series:
    return column.cast(pl.String).str.contains(FAILURE_PATTERN)


def extract_failures(table: RawTable, names: Sequence[str]) -> Mask | None:
    """Replace each failure in the columns `names` with null, and return `Table.failed`."""
    failed = np.zeros((len(names), table.row_count), bool)
    has_null = table.format not in _FORMATS_WITHOUT_NULL
    for index, name in enumerate(names):
        column = table.columns[name]
        if is_text(column):
            column = column.cast(pl.String)
            is_failure = _find_markers(column).fill_null(False)
        elif has_null and column.dtype.is_float():
            is_failure = column.is_nan().fill_null(False)
        else:
            continue
        if is_failure.any():
            failed[index] = is_failure.to_numpy()
            table.columns[name] = column.set(is_failure, None)
    return failed if has_null or failed.any() else None
