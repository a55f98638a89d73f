"""A table of results in the caller's units, with its missing values and repeats."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from riskbound.core.arrays import Floats, Indices, Mask
from riskbound.errors import ErrorDetail, quote, shorten
from riskbound.limits import InputLimits

NARROW_FLOAT_TYPES = ("float16", "float32")
FLOAT_TYPES = (*NARROW_FLOAT_TYPES, "float64")
_CHUNK_SIZE = 2**18


@dataclass(frozen=True)
class Examples:
    """The example of each row. Every index below `count` occurs in `index_by_row`."""

    index_by_row: Indices
    count: int
    get_id: Callable[[int], str]


@dataclass(frozen=True)
class Tasks:
    """The task of each row. Every name occurs, and an example belongs to one task."""

    names: tuple[str, ...]
    index_by_row: Indices

    def select_rows(self, rows: Indices) -> Tasks:
        kept, index_by_row = np.unique(self.index_by_row[rows], return_inverse=True)
        return Tasks(tuple(self.names[task] for task in kept), index_by_row)


@dataclass(frozen=True)
class Labels:
    """The true label or value of each row, or NaN. True and false are 1 and 0.

    For text labels, `values` holds indices in `categories`, as do the predictions of the
    `text_candidates`; the others' are numbers, such as probabilities. `categories` then also lists
    predicted values that are not labels. `float_types` has the dtype of each candidate's
    predictions before they were widened to float64, which is the default.
    """

    values: Floats
    categories: tuple[str, ...] = ()
    text_candidates: frozenset[str] = frozenset()
    float_types: Mapping[str, str] = field(default_factory=dict)

    def get_float_type(self, candidate_name: str) -> str:
        return self.float_types.get(candidate_name, "float64")


@dataclass(frozen=True)
class Table:
    """`values` is candidates × rows. It is never written to, so it may be the caller's memory.

    NaN marks a missing value, and nothing else: readers reject a NaN that the input gives
    as a number. `unused` marks the cells of a candidate that was run fewer times than another
    on every example; they are not missing. Without `examples`, each row is an example.
    `locate(detail, candidate, row)` adds the file, row and column that a cell came from.

    In a race, `failed` marks the missing values that are failed runs, and the others are pending.
    It is None if the source has no way to mark a failure.
    """

    names: tuple[str, ...]
    values: Floats
    examples: Examples | None = None
    unused: Mask | None = None
    locate: Callable[[ErrorDetail, int, int], ErrorDetail] | None = None
    failed: Mask | None = None

    @property
    def row_count(self) -> int:
        return int(self.values.shape[1])

    @property
    def n(self) -> int:
        return self.examples.count if self.examples else self.row_count

    def find_evaluated(self) -> Mask:
        """Mask the cells of a race that are final: those with a value, and failed runs."""
        has_value: Mask = ~np.isnan(self.values)
        return has_value if self.failed is None else has_value | self.failed

    def mask_values(self, is_missing: Mask) -> Table:
        """Make the cells of `is_missing` missing values, which in a race are failed runs."""
        failed = is_missing if self.failed is None else self.failed | is_missing
        return replace(self, values=np.where(is_missing, np.nan, self.values), failed=failed)

    def select_rows(self, rows: Indices) -> Table:
        """Keep `rows`. Errors still give each cell's original id and location."""
        examples = self.examples or Examples(np.arange(self.row_count), self.row_count, str)
        kept, index_by_row = np.unique(examples.index_by_row[rows], return_inverse=True)
        locate = self.locate
        return Table(
            self.names,
            self.values[:, rows],
            Examples(index_by_row, len(kept), lambda index: examples.get_id(int(kept[index]))),
            None if self.unused is None else self.unused[:, rows],
            locate and (lambda detail, candidate, row: locate(detail, candidate, int(rows[row]))),
        )

    def get_example_id(self, row: int) -> str:
        """Return the id of a row's example, or the row index if there are no ids."""
        return (
            self.examples.get_id(int(self.examples.index_by_row[row]))
            if self.examples
            else str(row)
        )

    def describe_cell(self, candidate: int, row: int, message: str) -> ErrorDetail:
        """Describe an invalid cell, as in "Candidate 'a' <message> for example 'q7'"."""
        name, example = self.names[candidate], self.get_example_id(row)
        location = f"example {quote(example)}" if self.examples else f"the example at index {row}"
        message = f"Candidate {quote(name)} {message} for {location}"
        detail = ErrorDetail(message, candidate=shorten(name), example=shorten(example))
        return self.locate(detail, candidate, row) if self.locate else detail


def describe_candidate(name: str, message: str, field: str | None = None) -> ErrorDetail:
    return ErrorDetail(f"Candidate {quote(name)} {message}", field, shorten(name))


def join_records(
    names: tuple[str, ...],
    candidate_indices: Indices,
    examples: Examples,
    values: Floats,
    limits: InputLimits,
    locate_record: Callable[[ErrorDetail, int], ErrorDetail] | None = None,
) -> Table:
    """Join (candidate, example, value) records by example.

    An example gets as many rows as any candidate has records for it. A candidate with fewer is
    missing those rows, unless it has the same number for every example.
    """
    count = examples.count
    limits.check_cells(len(names) * count)
    counts = np.zeros((len(names), count), np.int32)
    for chunk in iter_slices(len(values)):
        pair = candidate_indices[chunk].astype(np.intp) * count + examples.index_by_row[chunk]
        np.add.at(counts.ravel(), pair, np.int32(1))
    repeat_counts = counts.max(axis=0, initial=0)
    row_count = int(repeat_counts.sum())
    limits.check_cells(len(names) * row_count)
    min_counts = counts.min(axis=1)
    is_regular = (min_counts == counts.max(axis=1)) & (min_counts > 0)
    key_counts = np.zeros(counts.size, np.int32) if row_count > count else None
    del counts

    first_row = np.cumsum(repeat_counts) - repeat_counts
    matrix = np.full((len(names), row_count), np.nan)
    for chunk in iter_slices(len(values)):
        candidate, example = candidate_indices[chunk].astype(np.intp), examples.index_by_row[chunk]
        row = first_row[example]
        if key_counts is not None:
            row += _count_previous_occurrences(candidate * count + example, key_counts)
        matrix[candidate, row] = values[chunk]

    example_by_row = np.repeat(np.arange(count), repeat_counts)
    unused = None
    if (is_regular & (min_counts < repeat_counts.max())).any():
        repeat_by_row = np.arange(row_count) - first_row[example_by_row]
        unused = is_regular[:, None] & (repeat_by_row >= min_counts[:, None])

    def locate(detail: ErrorDetail, candidate: int, row: int) -> ErrorDetail:
        example = example_by_row[row]
        records = np.flatnonzero(
            (candidate_indices == candidate) & (examples.index_by_row == example)
        )
        records = records[row - first_row[example] :]
        return locate_record(detail, int(records[0])) if locate_record and len(records) else detail

    return Table(names, matrix, replace(examples, index_by_row=example_by_row), unused, locate)


def iter_slices(length: int, min_size: int = 0) -> Iterator[slice]:
    """Split a long column into slices, to bound the size of temporary arrays."""
    size = max(_CHUNK_SIZE, min_size)
    for start in range(0, length, size):
        yield slice(start, start + size)


def _count_previous_occurrences(keys: Indices, key_counts: NDArray[np.int32]) -> Indices:
    """Count each key's earlier occurrences, in `keys` and in `key_counts`, which is updated."""
    order = np.argsort(keys, kind="stable")
    ordered, indices = keys[order], np.arange(len(keys))
    starts = np.maximum.accumulate(np.where(np.diff(ordered, prepend=-1), indices, 0))
    earlier = np.empty_like(keys)
    earlier[order] = key_counts[ordered] + indices - starts
    np.add.at(key_counts, keys, np.int32(1))
    return earlier
