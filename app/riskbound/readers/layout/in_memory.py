"""The profile of a raw table in memory."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from riskbound.core.arrays import Floats, Indices
from riskbound.errors import InputError
from riskbound.readers.layout.profile import (
    ROUNDING_ERROR,
    SAMPLE_CELLS,
    SAMPLE_ROWS,
    Kind,
    Profile,
    Repeats,
    describe_columns,
)
from riskbound.readers.layout.vocabulary import SUMMARY, matches_pattern
from riskbound.readers.literals import MISSING_LITERALS, PLACEHOLDER_PATTERN, VALUE_PATTERN
from riskbound.readers.request import ReadRequest
from riskbound.readers.tables.cells import (
    concat_as_floats,
    infer_kind,
    is_numeric,
    is_text,
    read_values,
    to_id_text,
    to_label_text,
)
from riskbound.readers.tables.columns import Columns
from riskbound.readers.tables.factorization import (
    Factorization,
    count_combinations,
    factorize_compact,
)
from riskbound.readers.tables.failures import has_only_failures
from riskbound.readers.tables.raw_table import RawTable

_MAX_SEPARATE = 50
_LAST_ROWS = 8
_ERROR_COLUMN = re.compile(r"(?i)err|exception|fail|status|reason|message|note|comment")
_SPREADSHEET_FORMATS = ("csv", "tsv", "xlsx")


class TableProfile(Profile):
    def __init__(self, table: RawTable, request: ReadRequest) -> None:
        self.table, self.file, self._request = table, table.file, request
        self._rows = table.row_count
        series = table.columns.get_series_outside_block()
        others = {name: column for name, column in series.items() if not is_numeric(column)}
        # Only of the columns whose type does not say that they hold numbers.
        self._kinds = dict(zip(others, _infer_kinds(list(others.values())), strict=True))
        for name, column in others.items() if request.is_partial else ():
            # In a race, this is a candidate whose runs so far have all failed.
            if not _ERROR_COLUMN.search(name) and has_only_failures(column):
                self._kinds[name] = "number"
        self.columns = describe_columns(table.columns, self._kinds, table.indexes)
        self._raw_codes: dict[str, Factorization] = {}
        self._formatted_codes: dict[tuple[str, object], Factorization] = {}
        self._counts: dict[frozenset[str], int] = {}
        self._samples: dict[tuple[str, ...], Floats] = {}

    @property
    def row_count(self) -> int:
        return self._rows

    def factorize(
        self, name: str, format_labels: Callable[[pl.Series], pl.Series] = to_id_text
    ) -> Factorization:
        """Factorize a column's labels. Integers stay numbers, and a missing label is ""."""
        if name not in self._raw_codes:
            self._raw_codes[name] = factorize_compact(self._read_labels(name))
        codes, written = self._raw_codes[name]
        if (name, format_labels) not in self._formatted_codes:
            formatted = written if written.dtype.is_integer() else format_labels(written)
            if not formatted.equals(written):
                numbers, formatted = factorize_compact(formatted)
                codes = numbers[codes]
            self._formatted_codes[name, format_labels] = Factorization(codes, formatted)
        return self._formatted_codes[name, format_labels]

    def count_distinct(self, *names: str, by_file: bool = False) -> int:
        if (key := frozenset(names)) not in self._counts:
            self._counts[key] = count_combinations(list(map(self.factorize, key)), self.row_count)
        return self._counts[key]

    def find_varying(self, keys: Sequence[str], names: Sequence[str]) -> Iterator[str]:
        if len(names) > _MAX_SEPARATE:  # One hash comparison can rule out all the columns.
            _, firsts, group_codes = np.unique(self._encode_groups(keys, slice(None)), True, True)
            frame = self._select(names)
            differs = (frame.hash_rows() != frame[firsts[group_codes]].hash_rows()).any()
            names = names if differs else ()
        return super().find_varying(keys, names)

    def sample(self, names: Sequence[str]) -> Floats:
        if (key := tuple(names)) not in self._samples:
            is_whole = len(self._sample_rows) == self.row_count
            self._samples[key] = self._read_numbers(names, None if is_whole else self._sample_rows)
        return self._samples[key]

    def sample_labels(self, names: Sequence[str]) -> list[set[str]]:
        frame = self._select(names)[self._sample_rows]
        return [set(map(str, column.drop_nulls())) for column in frame]

    def sample_codes(self, name: str) -> Indices:
        return self.factorize(name).codes[self._sample_rows]

    def get_labels(self, name: str) -> set[str]:
        (labels,) = self.sample_labels([name])
        if len(labels) > _MAX_SEPARATE or len(self._sample_rows) == self.row_count:
            return labels
        return set(map(str, self.factorize(name).uniques.head(SAMPLE_ROWS))) - {""}

    def sample_repeats(
        self, ids: Sequence[str], names: Sequence[str], values: Sequence[str]
    ) -> Repeats:
        rows = np.flatnonzero(
            self.factorize(ids[-1]).codes < self.count_sample_examples(ids, values)
        )
        rows = rows[:SAMPLE_CELLS]
        groups = self._encode_groups([*ids, *names], rows), self._encode_groups(names, rows)
        return Repeats(*groups, self._read_numbers(values, rows))

    def find_summary_rows(self, name: str) -> list[int | None]:
        last = self.table.columns[name].tail(_LAST_ROWS)
        labelled = enumerate(last if is_text(last) else (), self.row_count - len(last))
        return [
            self.table.get_row_number(index)
            for index, label in labelled
            if matches_pattern(SUMMARY, label or "")
        ]

    def find_mean_row(self, values: Sequence[str]) -> int | None:
        if self.table.format not in _SPREADSHEET_FORMATS:
            return None
        is_unusual = False
        # A mean is rarely the only value that its column has, so most tables stop index the first.
        for names in filter(None, (values[:1], values[1:])):
            cells = self._read_numbers(names, None)
            if not all(map(_ends_in_its_mean, cells)):
                return None
            is_unusual |= not (cells[:, :-1] == cells[:, -1:]).any(axis=1).all()
        return self.table.get_row_number(self.row_count - 1) if is_unusual else None

    @cached_property
    def _sample_rows(self) -> Indices:
        """Rows from all over the table, which may be sorted or have a period."""
        if self.row_count <= (size := self.sample_row_count):
            return np.arange(self.row_count)
        return np.sort(np.random.default_rng(0).choice(self.row_count, size, replace=False))

    def _read_labels(self, name: str) -> pl.Series:
        column = self.table.columns[name]
        if self.columns[name].kind == "nested":
            message, hint = "A column of this type gives no labels", "Write them as text or numbers"
            raise self.table.build_error("invalid_cell", message, hint, 0, name)
        if column.null_count() or not (column.dtype.is_integer() or is_text(column)):
            return to_label_text(column).fill_null("")
        is_compact = column.dtype.is_integer() or column.dtype == pl.Categorical
        return column if is_compact else column.cast(pl.String)

    def _encode_groups(self, names: Sequence[str], rows: Indices | slice) -> Indices:
        groups = np.zeros(self.row_count if isinstance(rows, slice) else len(rows), np.intp)
        for codes, distinct in map(self.factorize, names):
            groups = np.unique(groups * len(distinct) + codes[rows], return_inverse=True)[1]
        return groups

    def _select(self, names: Sequence[str]) -> pl.DataFrame:
        return pl.DataFrame(
            {str(index): self.table.columns[name] for index, name in enumerate(names)}
        )

    def _read_numbers(self, names: Sequence[str], rows: Indices | None) -> Floats:
        if not names:
            return np.empty((0, self.row_count if rows is None else len(rows)))
        cells = self.table.columns.select_from_block(names)
        is_small = len(names) * self.row_count <= 8 * SAMPLE_CELLS
        if cells is None and is_small and self._kinds.keys().isdisjoint(names):
            columns = [self.table.columns[name] for name in names]
            cells = concat_as_floats(columns).to_numpy().reshape(len(names), self.row_count)
        if cells is not None:
            return cells if rows is None else cells.take(rows, axis=1)
        frame = self._select(names) if rows is None else self._select(names)[rows]
        if all(dtype.is_numeric() or dtype == pl.Boolean for dtype in frame.dtypes):
            return frame.cast(pl.Float64).to_numpy().T
        try:
            table = replace(
                self.table, columns=Columns(dict(zip(names, frame, strict=True))), rows=1
            )
            return read_values(table, names, self._request)
        except InputError:  # If the column is used, the build reports the error.
            text = to_label_text(pl.concat(column.cast(pl.String) for column in frame)).fill_null(
                ""
            )
            numbers = text.cast(pl.Float64, strict=False).fill_null(np.inf).to_numpy()
            is_missing = text.str.to_lowercase().is_in(MISSING_LITERALS).to_numpy()
            return np.where(is_missing, np.nan, numbers).reshape(len(names), -1)


def _infer_kinds(columns: Sequence[pl.Series]) -> list[Kind]:
    """Many short columns of text are tested end to end, since the calls would cost the most."""
    texts = [index for index, column in enumerate(columns) if is_text(column) and len(column)]
    text_indices: set[int] = set()
    if len(texts) > _MAX_SEPARATE and len(columns[0]) <= SAMPLE_ROWS:
        cells = pl.concat([columns[index].cast(pl.String) for index in texts]).fill_null("")
        cells = cells.str.strip_chars().str.to_lowercase()
        is_mark = cells.is_in(MISSING_LITERALS) | cells.str.contains(PLACEHOLDER_PATTERN)
        has_value, has_word = (
            test.to_numpy().reshape(len(texts), -1).any(axis=1)
            for test in (cells.str.contains(VALUE_PATTERN), ~is_mark & (cells.str.len_chars() > 1))
        )
        text_indices = set(np.array(texts)[has_word & ~has_value].tolist())
    return [
        "text" if index in text_indices else infer_kind(column) if len(column) else "number"
        for index, column in enumerate(columns)
    ]


def _ends_in_its_mean(column: Floats) -> bool:
    above = column[:-1][~np.isnan(column[:-1])]
    error = abs(above.sum() / len(above) - column[-1])
    # Among whole numbers, even a rounded mean stands out.
    return bool(
        error <= ROUNDING_ERROR and (error <= 1e-9 or (column[-1] % 1 and not (above % 1).any()))
    )
