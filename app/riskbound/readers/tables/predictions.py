"""Encodes the true labels and the predictions in raw tables as floats."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np
import polars as pl

from riskbound.core.arrays import Floats, Indices, Mask
from riskbound.datasets.table import Labels
from riskbound.errors import quote
from riskbound.readers.errors import build_file_error
from riskbound.readers.labels import LabelEncoder, to_float_type
from riskbound.readers.layout.in_memory import TableProfile
from riskbound.readers.layout.roles import Layout
from riskbound.readers.literals import is_missing, is_value
from riskbound.readers.request import ReadRequest
from riskbound.readers.tables.cells import read_values
from riskbound.readers.tables.columns import Columns
from riskbound.readers.tables.factorization import to_strings
from riskbound.readers.tables.joining import FileResults

# These formats have a native null, so the string "NA" is an ordinary class.
_FORMATS_WITH_NULL = ("parquet", "arrow", "polars", "pandas")


class PredictionReader:
    """Reads all files of a request, so that a category has the same code in each."""

    def __init__(self, labels: Sequence[tuple[TableProfile, str]], request: ReadRequest) -> None:
        self._request, self._encoder = request, LabelEncoder()
        self._categorical_masks: list[Mask] = []
        self._float_types: list[list[str]] = []
        self._has_categories = any(
            any(map(_is_category, _factorize_cells(profile, name)[1]))
            for profile, name in labels
            if not profile.table.columns[name].dtype.is_numeric()
        )
        for profile, name in labels if self._has_categories else ():
            self._encoder.encode(_factorize_cells(profile, name)[1])
        self._labels = frozenset(self._encoder.categories) | {""}

    def read(
        self, profile: TableProfile, layout: Layout, row_candidates: Indices | None
    ) -> tuple[Floats, Floats]:
        """Return each row's label, and the prediction columns."""
        table, label = profile.table, layout.labels[0]
        self._float_types.append(
            [to_float_type(table.columns[name].dtype) for name in layout.values]
        )
        if not self._has_categories:
            labels = read_values(table, [label], self._request)[0]
            return labels, read_values(table, layout.values, self._request)
        codes, cells = _factorize_cells(profile, label)
        labels = self._encoder.encode(cells)[codes]
        if row_candidates is None:
            row_candidates = np.zeros(profile.row_count, np.intp)
        columns = [self._read_column(profile, name, row_candidates) for name in layout.values]
        self._categorical_masks.append(np.concatenate([mask for mask, _ in columns]))
        return labels, np.array([values for _, values in columns])

    def annotate_labels(self, labels: Labels, results: Sequence[FileResults]) -> Labels:
        """Add the categories and dtypes, once `results` have their final candidate names."""
        kinds: dict[str, bool] = {}
        for result, mask in zip(results, self._categorical_masks, strict=False):
            for name, is_categorical in zip(result.names, mask, strict=True):
                if kinds.setdefault(name, is_categorical) != is_categorical:
                    message = f"Candidate {quote(name)} predicts both labels and numbers"
                    raise build_file_error("invalid_cell", message, "Use only one", result.file)
        float_types: dict[str, str] = {}
        for result, column_types in zip(results, self._float_types, strict=True):
            # A long table has one column for all candidates. Of several files' dtypes, the
            # narrowest applies, and its name sorts first.
            for name, float_type in zip(result.names, cycle(column_types)):
                float_types[name] = min(float_type, float_types.get(name, float_type))
        categorical = frozenset(filter(kinds.__getitem__, kinds))
        return Labels(labels.values, self._encoder.categories, categorical, float_types=float_types)

    def _read_column(
        self, profile: TableProfile, name: str, row_candidates: Indices
    ) -> tuple[Mask, Floats]:
        column, count = profile.table.columns[name], int(row_candidates.max()) + 1
        if column.dtype.is_numeric() and not any(map(is_value, self._labels)):
            return np.zeros(count, bool), read_values(profile.table, [name], self._request)[0]
        codes, cells = _factorize_cells(profile, name)

        def any_per_candidate(flags: list[bool]) -> Mask:
            if count == 1 or not any(flags) or all(flags):
                return np.full(count, any(flags))
            return np.bincount(row_candidates, np.array(flags)[codes]) > 0

        has_unknown = any_per_candidate([cell not in self._labels for cell in cells])
        is_categorical = any_per_candidate(list(map(_is_category, cells))) | ~has_unknown
        if is_categorical.all():
            return is_categorical, self._encoder.encode(cells)[codes]
        rows = is_categorical[row_candidates]
        numbers = column.zip_with(pl.Series(~rows), column.clear(len(column)))
        table = replace(profile.table, columns=Columns({name: numbers}))
        values = read_values(table, [name], self._request)[0]
        used_codes, inverse = np.unique(codes[rows], return_inverse=True)
        values[rows] = self._encoder.encode(cells[code] for code in used_codes)[inverse]
        return is_categorical, values


def _factorize_cells(profile: TableProfile, name: str) -> tuple[Indices, list[str]]:
    """Return each row's code and the unique cells. `none` is kept: it is a common class."""
    codes, uniques = profile.factorize(name)
    cells = to_strings(uniques)
    if profile.table.format in _FORMATS_WITH_NULL:
        return codes, cells
    return codes, ["" if is_missing(cell) and cell.lower() != "none" else cell for cell in cells]


def _is_category(cell: str) -> bool:
    return not is_missing(cell) and not is_value(cell)
