"""Builds a dataset from named columns of predictions and a list of labels."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import count
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from riskbound.core.arrays import Floats, Indices
from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.table import Labels
from riskbound.errors import build_field_error
from riskbound.limits import InputLimits
from riskbound.readers.labels import PredictionEncoder, to_float_type
from riskbound.readers.objects.columns import NotANumberError, build_dataset


class _Categorical(NamedTuple):
    categories: list[Any]
    codes: Indices


def _factorize(cells: list[Any]) -> _Categorical:
    code_by_value: dict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(code_by_value.__getitem__, cells), np.intp, len(cells))
    return _Categorical(list(code_by_value), codes)


def build_predictions[Column](
    columns: Mapping[str, Column],
    labels: Column | None,
    to_floats: Callable[[Column], Floats],
    to_cells: Callable[[Column], list[Any]],
    example_ids: Any,
    limits: InputLimits,
) -> ExampleDataset:
    """`to_cells` converts a non-numeric column to a list of text, numbers, booleans and None."""
    if labels is None:
        detail = "`predictions` need `labels`: the true label or value of each example."
        raise build_field_error("no_labels", "labels", detail)

    def read_column(column: Column) -> Floats | _Categorical:
        try:
            return to_floats(column)
        except NotANumberError as error:
            if error.index is None:
                raise
        return _factorize(to_cells(column))

    try:
        parsed = read_column(labels)
    except NotANumberError:
        detail = "`labels` must be a flat list of finite numbers, booleans or text."
        raise build_field_error("invalid_field", "labels", detail) from None
    encoder = PredictionEncoder(parsed.categories if isinstance(parsed, _Categorical) else ())
    label_values = encoder.true_labels[parsed.codes] if isinstance(parsed, _Categorical) else parsed
    text_columns = set()

    def encode_column(name: str) -> Floats:
        if not isinstance(column := read_column(columns[name]), _Categorical):
            if not encoder.are_labels(column):
                return column
            column = _factorize(column.tolist())
        values, is_text = encoder.encode(name, column.categories)
        if is_text:
            text_columns.add(name)
        return values[column.codes]

    dataset = build_dataset(
        "predictions", {name: name for name in columns}, encode_column, example_ids, limits
    )
    if len(label_values) != dataset.table.row_count:
        detail = (
            f"There are {len(label_values):,} `labels`, but {dataset.table.row_count:,} "
            "predictions per candidate. Give one label per prediction."
        )
        raise build_field_error("ragged_columns", "labels", detail)
    dtypes = {name: _get_float_type(columns[name]) for name in columns if name not in text_columns}
    encoded_labels = Labels(label_values, encoder.categories, frozenset(text_columns), dtypes)
    return replace(dataset, labels=encoded_labels)


def _get_float_type(column: Any) -> str:
    """A list or an array of objects has the dtype of its first number that is not NaN."""
    cells = np.asarray(column) if hasattr(column, "__array__") else column
    if isinstance(cells, np.ndarray) and cells.dtype != object:
        return to_float_type(cells.dtype)
    if not isinstance(cells, np.ndarray | list | tuple):
        return "float64"
    numbers = (cell for cell in cells if isinstance(cell, Real) and cell == cell)
    return to_float_type(getattr(next(numbers, None), "dtype", None))
