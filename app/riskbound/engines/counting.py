"""Histograms of bounded size: exact where the values are few, and on a fixed grid otherwise."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import narwhals as nw
import numpy as np
import polars as pl

from riskbound.core.arrays import Floats, Indices
from riskbound.datasets.samples.histogram import Histogram
from riskbound.engines.errors import build_frame_changed_error
from riskbound.engines.native import Frame, fetch_rows
from riskbound.engines.tables import CANDIDATE, VALUE

# Round numbers, so that values with few decimals lie on the grid.
_INTERVALS = [digit * 10**power for power in range(2, 7) for digit in (1, 2, 5)]
_MIN_INTERVALS = 1000
# A penalty is proportional to 1/√n, and so is the step.
_INTERVALS_PER_SQRT_N = 100
_MAX_TOTAL_INTERVALS = 3_000_000
# Values closer than this fraction of the range differ only by rounding: 0.3 − 0.1 and 0.2.
_RESOLUTION = 2.0**-45
_MAX_EXACT_VALUES = 256
# A prime near twice `_MAX_EXACT_VALUES`.
_HASH_BIN_COUNT = 521
_ROWS_PER_BATCH = 2**18


@dataclass(frozen=True)
class Grid:
    low: float
    high: float
    intervals: int

    @classmethod
    def from_range(cls, low: float, high: float, example_count: int, candidate_count: int) -> Grid:
        """The grid depends on the range and the table's size, never on its values."""
        target = max(_MIN_INTERVALS, _INTERVALS_PER_SQRT_N * math.sqrt(example_count))
        affordable = [size for size in _INTERVALS if size * candidate_count <= _MAX_TOTAL_INTERVALS]
        choices = affordable or _INTERVALS[:1]
        return cls(low, high, next((size for size in choices if size >= target), choices[-1]))

    def to_difference_grid(self) -> Grid:
        return Grid(-self.width, self.width, 2 * self.intervals)

    @property
    def width(self) -> float:
        return self.high - self.low

    def round_to_index(self, value: nw.Expr) -> nw.Expr:
        return ((value - self.low) * (self.intervals / self.width) + 0.5).floor()

    def compute_points(self, indices: Indices) -> Floats:
        points = (self.low * (self.intervals - indices) + self.high * indices) / self.intervals
        return np.clip(points, self.low, self.high)


@dataclass(frozen=True)
class _Bins:
    """One candidate's non-empty bins, with the count, minimum and maximum of each."""

    indices: Indices
    counts: Indices
    minimum: Floats
    maximum: Floats


def hash_values(value: nw.Expr, low: float, width: float, bin_count: int) -> nw.Expr:
    """Hash the values, however close they are, to a prime number of bins."""
    return _quantize(value, low, width).cast(nw.Int64) % bin_count


def compute_histograms(
    query: Callable[[Sequence[int]], Frame], candidates: Sequence[int], grid: Grid, n: int
) -> dict[int, Histogram]:
    """Compute each candidate's histogram of the `n` values of `query`, in one to three passes."""
    if not candidates:
        return {}

    def query_valid(indices: Sequence[int]) -> Frame:
        """Drop values that an earlier pass excluded, so that a change shows in the totals."""
        return query(indices).filter(nw.col(VALUE).is_between(grid.low, grid.high))

    bins = _fetch_bins(query_valid(candidates), candidates, grid.round_to_index, grid.intervals + 1)
    histograms = {k: _build_histogram(bins[k], grid) for k in candidates}
    # Few bins hold either a few values, some of them close, or a narrow continuum. Hashing
    # distinguishes these, without making the engine store every value of a continuum.
    if narrow := [k for k in _find_sparse(bins) if histograms[k].max_error]:
        get_bin = partial(hash_values, low=grid.low, width=grid.width, bin_count=_HASH_BIN_COUNT)
        hashed = _fetch_bins(query_valid(narrow), narrow, get_bin, _HASH_BIN_COUNT)
        if discrete := _find_sparse(hashed):
            histograms |= _fetch_exact_histograms(query_valid(discrete), discrete, grid)
    if any(histogram.total != n for histogram in histograms.values()):
        raise build_frame_changed_error()
    return histograms


def _quantize(value: nw.Expr, low: float, width: float) -> nw.Expr:
    return ((value - low) * (1 / (width * _RESOLUTION))).floor()


def _find_sparse(bins_by_index: dict[int, _Bins]) -> list[int]:
    return [k for k, bins in bins_by_index.items() if len(bins.indices) <= _MAX_EXACT_VALUES]


def _build_histogram(bins: _Bins, grid: Grid) -> Histogram:
    points, tolerance = grid.compute_points(bins.indices), _RESOLUTION * grid.width
    counts = bins.counts.astype(np.float64)
    if (bins.maximum - bins.minimum <= tolerance).all():
        return Histogram(np.clip(points, bins.minimum, bins.maximum), counts)
    # Where the range is far from 0, floats cannot hold the grid's points exactly.
    max_shift = float(np.maximum(bins.maximum - points, points - bins.minimum).max())
    step = grid.width / grid.intervals
    step = step if max_shift <= step / 2 + tolerance else 2 * max_shift
    return Histogram(points, counts, step / 2)


def _fetch_exact_histograms(
    frame: Frame, candidates: Sequence[int], grid: Grid
) -> dict[int, Histogram]:
    """Return {} if there are more values than hashing predicted, so that the grid is kept."""
    value, max_rows = nw.col(VALUE), 2 * _MAX_EXACT_VALUES * len(candidates)
    binned = frame.with_columns(bin=_quantize(value, grid.low, grid.width))
    rows = fetch_rows(binned.group_by(CANDIDATE, "bin").agg(nw.len(), value.min()).head(max_rows))
    pairs_by_index = defaultdict(list)
    for candidate, _, size, minimum in sorted(rows) if len(rows) < max_rows else ():
        pairs_by_index[candidate].append((minimum, size))
    return {k: Histogram(*np.array(pairs, np.float64).T) for k, pairs in pairs_by_index.items()}


def _fetch_bins(
    frame: Frame, candidates: Sequence[int], get_bin: Callable[[nw.Expr], nw.Expr], bin_count: int
) -> dict[int, _Bins]:
    value = nw.col(VALUE)
    keyed = frame.select(value, key=nw.col(CANDIDATE) * bin_count + get_bin(value).cast(nw.Int64))
    shape = (max(candidates) + 1, bin_count)
    counts = np.zeros(shape, np.intp)
    minimum, maximum = np.full(shape, np.inf), np.full(shape, -np.inf)
    for keys, sizes, minima, maxima in _iter_partial_bins(keyed):
        np.add.at(counts.ravel(), keys, sizes)
        np.minimum.at(minimum.ravel(), keys, minima)
        np.maximum.at(maximum.ravel(), keys, maxima)
    bins = {}
    for k in candidates:
        indices = np.flatnonzero(counts[k])
        bins[k] = _Bins(indices, counts[k, indices], minimum[k, indices], maximum[k, indices])
    return bins


def _iter_partial_bins(keyed: Frame) -> Iterator[tuple[Indices, Indices | int, Floats, Floats]]:
    native = keyed.to_native()
    if isinstance(native, pl.LazyFrame):
        # With many groups, polars buffers every row until the query ends. It runs in this process,
        # so its rows can be merged as they are streamed.
        for batch in native.collect_batches(chunk_size=_ROWS_PER_BATCH, maintain_order=False):
            values = batch[VALUE].to_numpy()
            yield batch["key"].to_numpy(), 1, values, values
        return
    value = nw.col(VALUE)
    query = keyed.group_by("key").agg(nw.len(), minimum=value.min(), maximum=value.max())
    if rows := fetch_rows(query):
        keys, sizes, minima, maxima = np.array(rows, np.float64).T
        yield keys.astype(np.intp), sizes.astype(np.intp), minima, maxima
