"""Per-candidate statistics from one pass, and the checks of `datasets.preprocessing` on them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import narwhals as nw
import numpy as np

from riskbound.core.arrays import Floats
from riskbound.datasets.preprocessing import (
    InvalidCells,
    PreprocessingSummary,
    check_range_is_a_priori,
)
from riskbound.engines.counting import hash_values
from riskbound.engines.errors import build_frame_changed_error
from riskbound.engines.native import Frame, Row, fetch_rows
from riskbound.engines.tables import CANDIDATE, ROW_COUNTER, VALUE, LazyTable, Repeats
from riskbound.errors import MAX_ERROR_DETAILS, ErrorDetail, InputError, quote, shorten

# A sum of 10^12 digests below this fits in 64 bits.
_CHECKSUM_PRIME = 1_000_003


class CandidateStatistics(NamedTuple):
    """The statistics of one candidate's cells. `checksum` is independent of the row order."""

    present: int = 0
    finite: int = 0
    in_range: int = 0
    minimum: float | None = None
    maximum: float | None = None
    checksum: int = 0


@dataclass(frozen=True)
class ColumnStatistics:
    row_count: int
    candidates: list[CandidateStatistics]


def compute_statistics(table: LazyTable) -> ColumnStatistics:
    scale, value = table.preprocessing.scale, nw.col(VALUE)
    finite = nw.when(value.is_finite()).then(table.clip(value))
    records = table.query_records().with_columns(
        digest=hash_values(finite, scale.low, scale.width, _CHECKSUM_PRIME).cast(nw.Int64),
        in_range=value.is_between(scale.low, scale.high).cast(nw.Int64),
    )
    query = records.group_by(CANDIDATE).agg(
        nw.len(),
        present=value.count(),
        finite=nw.col("digest").count(),
        in_range=nw.col("in_range").sum(),
        minimum=value.min(),
        maximum=value.max(),
        checksum=nw.col("digest").sum(),
    )
    sizes, columns = {}, [CandidateStatistics()] * len(table.names)
    for candidate, size, *values in fetch_rows(query):
        if candidate is None:
            raise build_frame_changed_error()
        sizes[candidate] = size
        if candidate != ROW_COUNTER:
            columns[candidate] = CandidateStatistics(*values)
    return ColumnStatistics(sizes.get(ROW_COUNTER, sum(sizes.values())), columns)


def check_finite(table: LazyTable, statistics: ColumnStatistics) -> None:
    counts = [column.present - column.finite for column in statistics.candidates]
    if any(counts):
        find_id = partial(table.find_example, predicate=lambda cell: ~cell.is_finite())
        invalid = _build_invalid_cells(table, counts, find_id)
        details = invalid.build_details("has a value that is NaN or infinite")
        hint = "Write a finite number, or null for a missing value"
        raise InputError("invalid_cell", f"{details[0].message}. {hint}.", details)


def summarize_cells(
    table: LazyTable, statistics: ColumnStatistics, repeats: Repeats
) -> PreprocessingSummary:
    """Count the cells to fill and to clip. Raise if `fill` or `clip` does not allow it."""
    preprocessing, names, columns = table.preprocessing, table.names, statistics.candidates
    scale, cell_counts = preprocessing.scale, repeats.cell_counts
    missing_counts = [n - column.present for n, column in zip(cell_counts, columns, strict=True)]
    if min(missing_counts) < 0:
        raise build_frame_changed_error()
    extremes = (bound for column in columns for bound in (column.minimum, column.maximum))
    bounds = [bound for bound in extremes if bound is not None] or [scale.worst]
    minimum, maximum = min(bounds), max(bounds)
    preprocessing.check_sentinel(
        minimum,
        lambda: fetch_extremes(
            table.query_records().filter(nw.col(CANDIDATE) != ROW_COUNTER), VALUE, minimum, maximum
        ),
        lambda: _build_invalid_cells(
            table,
            [int(column.minimum == minimum) for column in columns],
            partial(table.find_example, predicate=lambda cell: cell == minimum),
        ),
    )
    missing = _build_invalid_cells(table, missing_counts, table.find_missing_example)
    preprocessing.check_missing(missing, repeats.row_count)

    def get_max_count(bound: float) -> int:
        is_at_bound = (nw.col(VALUE) == bound) & (nw.col(CANDIDATE) != ROW_COUNTER)
        query = table.query_records().filter(is_at_bound).group_by(CANDIDATE).agg(nw.len())
        return max((size for _, size in fetch_rows(query)), default=0)

    check_range_is_a_priori(scale, minimum, maximum, get_max_count)
    counts = [column.present - column.in_range for column in columns]
    find_id = partial(table.find_example, predicate=lambda x: ~x.is_between(scale.low, scale.high))
    out_of_range = _build_invalid_cells(table, counts, find_id)
    value_counts = dict(zip(names, cell_counts, strict=True))
    preprocessing.check_out_of_range(out_of_range, value_counts, minimum, maximum)
    return PreprocessingSummary(
        repeats.row_count, missing.to_dict(names), out_of_range.to_dict(names)
    )


def fetch_extremes(frame: Frame, column: str, minimum: float, maximum: float) -> Floats:
    """Return the values that sentinel detection needs: two at each end, and the least positive."""
    value = nw.col(column)
    subsets = frame.select(
        above=nw.when(value > minimum).then(value),
        positive=nw.when(value > 0).then(value),
        below=nw.when(value < maximum).then(value),
    )
    [row] = fetch_rows(subsets.select(nw.col("above", "positive").min(), nw.col("below").max()))
    return np.array([minimum, maximum, *(item for item in row if item is not None)], np.float64)


def build_error_detail(name: str, message: str, example_id: Row) -> ErrorDetail:
    example = "/".join(map(str, example_id))
    location = f"example {quote(example)}" if example_id else "some example"
    message = f"Candidate {quote(name)} {message} for {location}"
    return ErrorDetail(message, candidate=shorten(name), example=shorten(example) or None)


def _build_invalid_cells(
    table: LazyTable, counts: list[int], find_id: Callable[[int], Row]
) -> InvalidCells:
    def build_details(message: str) -> list[ErrorDetail]:
        indices = [candidate for candidate, count in enumerate(counts) if count][:MAX_ERROR_DETAILS]
        # Finding an example costs a pass, so only the first candidate gets one.
        ids = {k: find_id(k) for k in indices[:1]}
        return [build_error_detail(table.names[k], message, ids.get(k, ())) for k in indices]

    return InvalidCells(counts, build_details)
