"""Reads example ids and tasks from the index of pandas Series."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.table import Examples, Tasks
from riskbound.errors import InputError, build_field_error, quote
from riskbound.limits import IN_PROCESS_LIMITS
from riskbound.readers import ReadRequest
from riskbound.readers.objects.arguments import is_pandas_series
lazy from riskbound.readers.objects.frames import read_frame

_PLACEHOLDER_COLUMN = "the values"


def get_shared_index(
    data_kind: str, columns: Mapping[str, Any], auxiliary: Mapping[str, Any]
) -> Any:
    """Return the index that all the Series share, or None if there is no Series."""
    labelled = [(quote(name), column) for name, column in columns.items()]
    labelled += [(f"`{name}`", column) for name, column in auxiliary.items()]
    indexes = [(label, column.index) for label, column in labelled if is_pandas_series(column)]
    if not indexes:
        return None
    first, index = indexes[0]
    for label, other in indexes[1:]:
        if not index.equals(other):
            detail = (
                f"The Series {label} and {first} have different indexes, and are never joined by "
                "position. Pass `pandas.DataFrame(columns)`, which joins them by index."
            )
            raise build_field_error("different_indexes", data_kind, detail)
    return index


def read_index(index: Any, data_kind: str) -> tuple[Examples | None, Tasks | None]:
    """Read `index` by the rules for a frame's index. An unnamed index must be unique."""
    is_unnamed = all(name is None for name in index.names)
    if is_unnamed and index.dtype.kind in "iu" and index.is_unique:
        is_default = index.equals(sys.modules["pandas"].RangeIndex(len(index)))
        examples = Examples(np.arange(len(index)), len(index), lambda row: str(index[row]))
        return None if is_default else examples, None
    if not len(index):
        return None, None
    frame = sys.modules["pandas"].DataFrame({_PLACEHOLDER_COLUMN: 0.0}, index=index)
    request = ReadRequest(data_kind="scores", candidate_columns=[_PLACEHOLDER_COLUMN])
    try:
        dataset, _ = read_frame(frame, request, IN_PROCESS_LIMITS)
    except InputError as error:
        message = error.errors[0].message if error.errors else error.detail.rstrip(".")
        raise _build_index_error(data_kind, f"cannot be read as example ids. {message}") from error
    assert isinstance(dataset, ExampleDataset)
    table = dataset.table
    if table.row_count != len(index) or (is_unnamed and table.n < table.row_count):
        raise _build_index_error(data_kind, "is unnamed and has duplicate labels")
    return table.examples, dataset.tasks


def _build_index_error(data_kind: str, message: str) -> InputError:
    detail = (
        f"The index of the Series {message}. Pass it, or the level that names the example, as "
        "`example_ids`. If no example was run twice, call `reset_index(drop=True)`."
    )
    return build_field_error("unclear_repeats", data_kind, detail)
