"""The solvers' representation of a histogram."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskbound.core.arrays import Floats, Indices, Mask
from riskbound.core.histograms import Histograms

# Binning is conservative at leading order. This fraction of the distance from the mean covers the
# higher-order error.
BINNING_MARGIN = 2e-4
_POINTS_PER_BATCH = 2**15


def allocate_rows(array_count: int, row_count: int, width: int) -> Floats:
    """Allocate arrays whose longer axis is contiguous, since numpy is fastest along that axis."""
    if row_count > width:
        return np.empty((array_count, width, row_count)).transpose(0, 2, 1)
    return np.empty((array_count, row_count, width))


@dataclass(frozen=True)
class DirichletAverages:
    """One Dirichlet average per row: `counts` weight the `depths`, where depth = 1 − value.

    Every row has a count at depth 0, which is also the depth of its padding. Depths keep their
    precision for values close to 1, which determine the tail.
    """

    depths: Floats
    counts: Floats

    @classmethod
    def from_histograms(cls, histograms: Histograms) -> DirichletAverages:
        """Convert values to depths, and append the value 1 that Gaffke's bound requires."""
        depths, counts = allocate_rows(2, len(histograms), histograms.values.shape[1] + 1)
        depths[:, 0], counts[:, 0] = 0, 1
        counts[:, 1:] = histograms.counts
        depths[:, 1:] = np.where(histograms.counts > 0, np.maximum(1 - histograms.values, 0), 0)
        return cls(depths, counts)

    def __getitem__(self, rows: Indices | Mask) -> DirichletAverages:
        return DirichletAverages(self.depths[rows], self.counts[rows])

    @cached_property
    def total_count(self) -> Floats:
        total_count: Floats = self.counts.sum(axis=1)
        return total_count

    @cached_property
    def max_depth(self) -> Floats:
        max_depth: Floats = self.depths.max(axis=1)
        return max_depth

    def mirror_depths(self) -> DirichletAverages:
        depths = np.where(self.counts > 0, self.max_depth[:, None] - self.depths, 0)
        return DirichletAverages(depths, self.counts)

    def get_beta_parameters(self) -> tuple[Mask, Floats, Floats]:
        """Return which rows have at most two values, and the counts at depth > 0 and depth 0."""
        is_maximum = self.depths == 0
        is_two_valued: Mask = np.asarray(
            (is_maximum | (self.depths == self.max_depth[:, None])).all(1)
        )
        return (
            is_two_valued,
            np.vecdot(self.counts, ~is_maximum),
            np.vecdot(self.counts, is_maximum),
        )

    def iter_batches(self, mask: Mask) -> Iterator[tuple[Indices, DirichletAverages]]:
        """Split the rows in `mask` into batches of similar width that fit in the CPU cache."""
        rows = np.flatnonzero(mask)
        if not len(rows):
            return
        widths = self.counts.shape[1] - np.argmax(self.counts[rows, ::-1] > 0, axis=1)
        order = np.argsort(-widths, kind="stable")
        start = 0
        while start < len(rows):
            width = widths[order[start]]
            batch = rows[order[start : start + max(1, _POINTS_PER_BATCH // width)]]
            depths, counts = allocate_rows(2, len(batch), width)
            depths[:], counts[:] = self.depths[batch, :width], self.counts[batch, :width]
            yield batch, DirichletAverages(depths, counts)
            start += len(batch)
