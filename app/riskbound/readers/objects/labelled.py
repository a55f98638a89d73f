"""Adds the `labels` argument to a frame of predictions."""

from typing import Any

import numpy as np
import polars as pl

from riskbound.errors import build_field_error
from riskbound.metrics.labels import format_label
from riskbound.readers.objects.arguments import is_pandas_series
from riskbound.readers.tables.raw_table import build_column


def add_label_column(frame: Any, labels: Any) -> tuple[Any, str]:
    """Return the frame with `labels` as a column, and that column's name."""
    cells = np.asanyarray(labels, object)
    if cells.shape != (len(frame),):
        detail = (
            f"`labels` must be a flat list with a label for each of the {len(frame):,} rows. "
            "To name a column of the frame, use `label_column`."
        )
        raise build_field_error("ragged_columns", "labels", detail)
    for name in (getattr(labels, "name", None), "y"):
        # Reuse a column that equals `labels`, or it would be read as a perfect candidate.
        if isinstance(name, str) and name in frame.columns and _are_equal(frame[name], cells):
            return frame, name
    name = "labels"
    while name in {str(column).strip() for column in frame.columns}:
        name += "_"
    if isinstance(frame, pl.DataFrame):
        cells = labels.to_numpy(object, na_value=None) if is_pandas_series(labels) else cells
        return frame.with_columns(build_column(cells.tolist()).alias(name)), name
    if is_pandas_series(labels) and not labels.index.equals(frame.index):
        detail = (
            "`labels` and the frame have different indexes, and are never joined by position. "
            "If the rows are in the same order, pass `labels.to_numpy()`."
        )
        raise build_field_error("different_indexes", "labels", detail)
    return frame.assign(**{name: cells.tolist()}), name


def _are_equal(column: Any, cells: np.ndarray) -> bool:
    return list(map(format_label, np.asanyarray(column, object))) == list(map(format_label, cells))
