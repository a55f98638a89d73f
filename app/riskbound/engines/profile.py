"""The profile of a table in an engine. Counts are queries, and samples are loaded into memory."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import narwhals as nw
import numpy as np

from riskbound.core.arrays import Floats, Indices
from riskbound.engines.errors import build_frame_changed_error
from riskbound.engines.native import Frame, fetch_rows
from riskbound.engines.raw_table import LazyRawTable, count_where
from riskbound.readers.layout.explicit import resolve_explicit_columns
from riskbound.readers.layout.in_memory import TableProfile
from riskbound.readers.layout.profile import SAMPLE_CELLS, SAMPLE_ROWS, Profile, Repeats
from riskbound.readers.layout.vocabulary import SUMMARY
from riskbound.readers.tables.columns import Columns
from riskbound.readers.tables.raw_table import RawTable, build_column

ValueRanges = Mapping[str, tuple[float | None, float | None]]


class EngineProfile(Profile):
    def __init__(self, raw_table: LazyRawTable) -> None:
        self._raw_table, self.file = raw_table, raw_table.file
        resolve_explicit_columns(raw_table.aliases, raw_table.request, self.file)  # Needs no pass.
        self.columns = raw_table.describe_columns()
        self._row_count: int | None = None
        self._value_ranges: ValueRanges = {}

    def set_statistics(self, row_count: int, value_ranges: ValueRanges) -> None:
        """Cache the results of the statistics pass, so a plain table needs no further query."""
        self._row_count, self._value_ranges = row_count, value_ranges

    @property
    def row_count(self) -> int:
        if self._row_count is None:
            self._row_count = count_where(self._raw_table.frame, [])[0]
        return self._row_count

    def count_distinct(self, *names: str, by_file: bool = False) -> int:
        is_split = by_file and len(self._raw_table.files) > 1
        count = self._raw_table.count_distinct(*names, by_file=by_file) if names or is_split else 1
        if self._row_count and not 0 < count <= self._row_count:
            raise build_frame_changed_error()
        return count

    def get_ranges(self, names: Sequence[str]) -> tuple[Floats, Floats]:
        if not all(name in self._value_ranges for name in names):
            return super().get_ranges(names)
        bounds = np.array([self._value_ranges[name] for name in names], np.float64).reshape(-1, 2)
        return bounds[:, 0], bounds[:, 1]

    def sample(self, names: Sequence[str]) -> Floats:
        return self._head_profile.sample(names)

    def sample_labels(self, names: Sequence[str]) -> list[set[str]]:
        return self._head_profile.sample_labels(names)

    def sample_codes(self, name: str) -> Indices:
        return self._head_profile.sample_codes(name)

    def get_labels(self, name: str) -> set[str]:
        key = self._raw_table.get_label_alias(name)
        groups = self._raw_table.add_label_columns([name]).group_by(key).agg(nw.len())
        rows = fetch_rows(groups.head(SAMPLE_ROWS))
        return {str(label) for label, _ in rows if label is not None}

    def sample_repeats(
        self, ids: Sequence[str], names: Sequence[str], values: Sequence[str]
    ) -> Repeats:
        frame = self._raw_table.add_label_columns(ids[-1:])
        key, count = (
            self._raw_table.get_label_alias(ids[-1]),
            self.count_sample_examples(ids, values),
        )
        sampled_ids = frame.select(key).unique().sort(key).head(count)
        rows = frame.join(sampled_ids, on=key, how="semi").head(SAMPLE_CELLS)
        return self._profile_in_memory(rows, [*ids, *names], values).sample_repeats(
            ids, names, values
        )

    def find_summary_rows(self, name: str) -> list[int | None]:
        if not self._raw_table.is_text(name):
            return []
        lowercase = self._raw_table.select_text(name).str.to_lowercase()
        normalized = lowercase.str.replace_all(r"[^\p{L}\p{N}]", "")
        is_summary = normalized.str.contains(f"^(?:{SUMMARY.pattern})$")
        return [None] if count_where(self._raw_table.frame, [is_summary])[1][0] else []

    @cached_property
    def _head_profile(self) -> TableProfile:
        names = [name for name, column in self.columns.items() if column.kind != "nested"]
        return self._profile_in_memory(self._raw_table.frame.head(self.sample_row_count), [], names)

    def _profile_in_memory(
        self, frame: Frame, labels: Sequence[str], values: Sequence[str]
    ) -> TableProfile:
        raw_table = self._raw_table
        names = list(dict.fromkeys([*labels, *values]))
        numeric = set(filter(raw_table.is_numeric, values))
        cells = [
            raw_table.select_values(name) if name in numeric else nw.col(raw_table.aliases[name])
            for name in names
        ]
        rows = fetch_rows(frame.select(*cells))
        columns = {name: build_column([row[k] for row in rows]) for k, name in enumerate(names)}
        return TableProfile(
            RawTable(self.file, raw_table.format, Columns(columns)), raw_table.request
        )
