"""A wide or a long table, as queries for one value per candidate and example.

Each query that leaves this module has the columns `CANDIDATE`, an index in `names`, and `VALUE`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import narwhals as nw

from riskbound.datasets.preprocessing import PreprocessingOptions
from riskbound.engines.errors import build_frame_changed_error
from riskbound.engines.native import CodeMapping, Frame, Row, fetch_rows, get_engine
from riskbound.engines.raw_table import count_groups

CANDIDATE, VALUE, LABEL = "candidate", "value", "true_label"
# This sentinel candidate counts a wide table's rows, since DuckDB's `unpivot` drops nulls.
ROW_COUNTER = -1

Predicate = Callable[[nw.Expr], nw.Expr]
Conversion = Callable[[nw.Expr, bool, str], nw.Expr]


def get_alias(candidate: int) -> str:
    return f"v{candidate}"


@dataclass(frozen=True)
class Repeats:
    """`row_count` is that of the wide form; `cell_counts` has each candidate's expected cells."""

    example_count: int
    row_count: int
    cell_counts: Sequence[int]


@dataclass
class LazyTable(ABC):
    """`ids` are the columns of `frame` that together identify an example."""

    frame: Frame
    ids: Sequence[str]
    names: Sequence[str]
    preprocessing: PreprocessingOptions

    @abstractmethod
    def query_records(self, *extra_columns: str) -> Frame:
        """Query the raw cells, with `extra_columns` of `frame`."""

    @abstractmethod
    def map_values(
        self, convert: Conversion, flags: Sequence[bool], float_types: Sequence[str]
    ) -> LazyTable:
        """Replace each cell with `convert(cell, its candidate's flag, its source dtype)`."""

    @abstractmethod
    def join_repeats(self, row_count: int) -> Repeats:
        """Group the rows by example. Call this before `query_values` or `query_differences`."""

    @abstractmethod
    def query_values(self, candidates: Sequence[int]) -> Frame:
        """Query the values after filling, clipping and averaging."""

    @abstractmethod
    def query_differences(self, references: Mapping[int, int], *, with_ids: bool = False) -> Frame:
        """Query each candidate's values minus those of its reference."""

    @abstractmethod
    def _filter_rows(self, candidate: int, predicate: Predicate) -> Frame: ...

    def mask_values(
        self, listed: Callable[[bool], Sequence[float]], flags: Sequence[bool]
    ) -> LazyTable:
        """Replace with null each cell that is in `listed(its candidate's flag)`."""

        def convert(cell: nw.Expr, flag: bool, _: str) -> nw.Expr:
            return nw.when(~cell.is_in(listed(flag))).then(cell) if listed(flag) else cell

        return self.map_values(convert, flags, ["float64"] * len(flags))

    def clip(self, value: nw.Expr) -> nw.Expr:
        return value.clip(self.preprocessing.scale.low, self.preprocessing.scale.high)

    def _preprocess(self, value: nw.Expr) -> nw.Expr:
        """Fill and clip as `preprocess_table` does. Other invalid cells are left unchanged."""
        if self.preprocessing.fill:
            value = value.fill_null(self.preprocessing.scale.worst)
        return self.clip(value) if self.preprocessing.clip else value

    def find_example(self, candidate: int, predicate: Predicate) -> Row:
        """Return the id of an example whose cell satisfies `predicate`, or () without ids."""
        return self.fetch_first_id(self._filter_rows(candidate, predicate)) if self.ids else ()

    def find_missing_example(self, candidate: int) -> Row:
        return self.find_example(candidate, nw.Expr.is_null)

    def fetch_first_id(self, rows: Frame) -> Row:
        return next(iter(fetch_rows(rows.select(*self.ids).head(1))), ())


class WideTable(LazyTable):
    """Candidate k has the column `get_alias(k)`."""

    _has_repeats = False

    def query_records(self, *extra_columns: str) -> Frame:
        columns = {k: nw.col(get_alias(k)) for k in range(len(self.names))}
        return _unpivot(self.frame, columns | {ROW_COUNTER: nw.lit(0.0, nw.Float64)}, extra_columns)

    def map_values(
        self, convert: Conversion, flags: Sequence[bool], float_types: Sequence[str]
    ) -> LazyTable:
        columns = {
            get_alias(k): convert(nw.col(get_alias(k)), flag, float_types[k])
            for k, flag in enumerate(flags)
        }
        return replace(self, frame=self.frame.with_columns(**columns))

    def join_repeats(self, row_count: int) -> Repeats:
        example_count = count_groups(self.frame, self.ids) if self.ids else row_count
        self._has_repeats = example_count < row_count
        return Repeats(example_count, row_count, [row_count] * len(self.names))

    def query_values(self, candidates: Sequence[int]) -> Frame:
        columns = {k: nw.col(get_alias(k)) for k in candidates}
        return _unpivot(self._query_preprocessed(candidates), columns)

    def query_differences(self, references: Mapping[int, int], *, with_ids: bool = False) -> Frame:
        columns = {
            k: nw.col(get_alias(k)) - nw.col(get_alias(reference))
            for k, reference in references.items()
        }
        prepared = self._query_preprocessed(sorted({*references, *references.values()}))
        return _unpivot(prepared, columns, self.ids if with_ids else ())

    def _query_preprocessed(self, candidates: Sequence[int]) -> Frame:
        columns = nw.col(*map(get_alias, candidates))
        rows = self.frame.select(*self.ids, self._preprocess(columns))
        if not self._has_repeats:
            return rows
        averages = rows.group_by(*self.ids).agg(columns.mean())
        # Rounding can make an average exceed the maximum of its terms.
        return averages.with_columns(self.clip(columns))

    def _filter_rows(self, candidate: int, predicate: Predicate) -> Frame:
        return self.frame.filter(predicate(nw.col(get_alias(candidate))))


class LongTable(LazyTable):
    """Joined like `datasets.table.join_records`, in time linear in the number of rows."""

    _irregular: Sequence[int] = ()

    def query_records(self, *extra_columns: str) -> Frame:
        return self.frame.select(*extra_columns, CANDIDATE, VALUE)

    def map_values(
        self, convert: Conversion, flags: Sequence[bool], float_types: Sequence[str]
    ) -> LazyTable:
        float_type = float_types[0]
        cells = convert(nw.col(VALUE), all(flags), float_type)
        if any(flags) and not all(flags):
            is_flagged = nw.col(CANDIDATE).is_in([k for k, flag in enumerate(flags) if flag])
            flagged_cells = convert(nw.col(VALUE), True, float_type)
            cells = nw.when(is_flagged).then(flagged_cells).otherwise(cells)
        return replace(self, frame=self.frame.with_columns(cells.alias(VALUE)))

    def join_repeats(self, row_count: int) -> Repeats:
        totals = self._count_repeats(self.ids).select(
            nw.len(), nw.col("max_repeats", "records").sum()
        )
        [(example_count, wide_row_count, record_count)] = fetch_rows(totals)
        counts = fetch_rows(self._count_repeats([CANDIDATE]))
        if not row_count == record_count == sum(total for k, _, total in counts if k is not None):
            raise build_frame_changed_error()
        regular = {k: total for k, maximum, total in counts if total == example_count * maximum}
        candidates = range(len(self.names))
        self._irregular = [k for k in candidates if k not in regular]
        expected = [regular.get(k) or wide_row_count for k in candidates]
        return Repeats(example_count, wide_row_count, expected)

    def query_values(self, candidates: Sequence[int]) -> Frame:
        return self._query_preprocessed(candidates).select(CANDIDATE, VALUE)

    def query_differences(self, references: Mapping[int, int], *, with_ids: bool = False) -> Frame:
        reference = Encoding(nw.col(CANDIDATE), references)
        values = reference.add_column(self._query_preprocessed(list(references)), "reference")
        reference_values = self._query_preprocessed(sorted(set(references.values()))).select(
            *self.ids, reference=nw.col(CANDIDATE), subtracted=nw.col(VALUE)
        )
        return values.join(reference_values, on=[*self.ids, "reference"]).select(
            *(self.ids if with_ids else ()),
            CANDIDATE,
            (nw.col(VALUE) - nw.col("subtracted")).alias(VALUE),
        )

    def find_missing_example(self, candidate: int) -> Row:
        has_missing = nw.col("present") < nw.col("repeats")
        cells = self._query_all_cells().filter(nw.col(CANDIDATE) == candidate, has_missing)
        return self.fetch_first_id(cells)

    def _query_cells(self) -> Frame:
        value = nw.col(VALUE)
        cells = self.frame.with_columns(self._preprocess(value)).group_by(*self.ids, CANDIDATE)
        counts = cells.agg(total=value.sum(), present=value.count(), repeats=nw.len())
        return counts.with_columns(nw.col("present", "repeats").cast(nw.Int64))

    def _count_repeats(self, keys: Sequence[str]) -> Frame:
        repeats, groups = nw.col("repeats"), self._query_cells().group_by(*keys)
        return groups.agg(max_repeats=repeats.max(), records=repeats.sum())

    def _query_all_cells(self) -> Frame:
        """Query a row per candidate and example, in which `repeats` counts absent rows too."""
        if not self._irregular:
            return self._query_cells()
        candidates = self.frame.group_by(CANDIDATE).agg(nw.len()).select(CANDIDATE)
        all_cells = self._count_repeats(self.ids).join(candidates, how="cross")
        is_irregular = nw.col(CANDIDATE).is_in(self._irregular)
        joined = all_cells.join(self._query_cells(), on=[*self.ids, CANDIDATE], how="left")
        return joined.with_columns(
            nw.col("total", "present").fill_null(0),
            repeats=nw.when(is_irregular).then(nw.col("max_repeats")).otherwise(nw.col("repeats")),
        )

    def _query_preprocessed(self, candidates: Sequence[int]) -> Frame:
        missing_count = (nw.col("repeats") - nw.col("present")).cast(nw.Float64)
        total = nw.col("total") + missing_count * self.preprocessing.scale.worst
        average = self.clip(total / nw.col("repeats"))
        selected = self._query_all_cells().filter(nw.col(CANDIDATE).is_in(candidates))
        selected = selected if self.preprocessing.fill else selected.filter(missing_count == 0)
        return selected.select(*self.ids, CANDIDATE, average.alias(VALUE))

    def _filter_rows(self, candidate: int, predicate: Predicate) -> Frame:
        return self.frame.filter(nw.col(CANDIDATE) == candidate, predicate(nw.col(VALUE)))


@dataclass(frozen=True)
class Encoding:
    """Maps each row's label to a code. A label that an earlier pass did not see maps to null."""

    labels: nw.Expr
    mapping: CodeMapping

    def add_column(self, frame: Frame, column: str) -> Frame:
        return add_code_columns(frame, {column: self})


def add_code_columns(frame: Frame, columns: Mapping[str, Encoding]) -> Frame:
    labels = {name: encoding.labels for name, encoding in columns.items()}
    native = frame.with_columns(**labels).to_native()
    mappings = {name: encoding.mapping for name, encoding in columns.items()}
    encoded: Frame = nw.from_native(get_engine(native).encode_labels(native, mappings))
    return encoded


def _unpivot(frame: Frame, columns: Mapping[int, nw.Expr], ids: Sequence[str] = ()) -> Frame:
    named = {str(candidate): column for candidate, column in columns.items()}
    stacked = frame.select(*ids, **named).unpivot(
        list(named), index=list(ids), variable_name=CANDIDATE, value_name=VALUE
    )
    return stacked.with_columns(nw.col(CANDIDATE).cast(nw.Int64))
