"""A sample of a table in an engine, which computes each batch of histograms on demand."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from riskbound.core.arrays import Indices
from riskbound.core.grouping import Group
from riskbound.core.histograms import BIN_GROWTH
from riskbound.core.sample import HistogramBracket
from riskbound.datasets.samples.copies import choose_columns
from riskbound.datasets.samples.counted import Differences, PairedCountedSample
from riskbound.engines.counting import Grid, compute_histograms
from riskbound.engines.errors import build_frame_changed_error
from riskbound.engines.tables import LazyTable
from riskbound.errors import InputError


class EngineSample(PairedCountedSample):
    """Caches its histograms, in the caller's units, so that a client can send them."""

    def __init__(self, table: LazyTable, groups: Sequence[Group], n: int) -> None:
        scale, names = table.preprocessing.scale, table.names
        self._table, self._columns = table, choose_columns(groups, names)
        self._grid = Grid.from_range(scale.low, scale.high, n, len(names))
        by_index = compute_histograms(table.query_values, range(len(names)), self._grid, n)
        self.histograms = {name: by_index[index] for index, name in enumerate(names)}
        # A single group has no differences to compute.
        self.differences = Differences(names[self._columns[0]], {}) if len(groups) == 1 else None
        with _translate_inconsistency():
            super().__init__(self.histograms, scale, groups)

    def compute_difference_histograms(
        self, groups: Indices, reference: int, growth: float = BIN_GROWTH
    ) -> HistogramBracket:
        if self.differences is None:
            table, column = self._table, int(self._columns[reference])
            by_index = compute_histograms(
                lambda candidates: table.query_differences(dict.fromkeys(candidates, column)),
                self._columns[self.get_other_groups(reference)].tolist(),
                self._grid.to_difference_grid(),
                self.n,
            )
            histograms = {table.names[index]: histogram for index, histogram in by_index.items()}
            self.differences = Differences(table.names[column], histograms)
            with _translate_inconsistency():
                self.set_differences(self.differences)
        return super().compute_difference_histograms(groups, reference, growth)


@contextmanager
def _translate_inconsistency() -> Iterator[None]:
    """The cells are validated, so inconsistent histograms imply that the table changed."""
    try:
        yield
    except InputError as error:
        raise build_frame_changed_error() from error
