"""Batches of histograms, and moment-preserving compression of large samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from riskbound.core.arrays import Floats, Indices, Mask

# Rank bins start as single values at both ends of a sample, and grow by this factor.
BIN_GROWTH = 1.2


@dataclass(frozen=True)
class Histograms:
    """One histogram per row, right-padded with counts of 0. Counts may be fractional.

    A row with `is_binned` approximates a sample with more distinct values, and preserves its count,
    mean, variance and skew.
    """

    values: Floats
    counts: Floats
    is_binned: Mask

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Indices | Mask | slice) -> Histograms:
        return Histograms(self.values[rows], self.counts[rows], self.is_binned[rows])

    def replace_values(self, values: Floats) -> Histograms:
        return Histograms(values, self.counts, self.is_binned)

    def compute_means(self) -> Floats:
        means: Floats = np.vecdot(self.counts, self.values) / self.counts.sum(axis=1)
        return means

    def compute_variances(self) -> Floats:
        return self.replace_values(
            (self.values - self.compute_means()[:, None]) ** 2
        ).compute_means()


def build_exact_histograms(values: Floats, counts: Floats) -> Histograms:
    return Histograms(values, counts, np.zeros(len(values), dtype=bool))


def stack_histograms(batches: Sequence[Histograms]) -> Histograms:
    if len(batches) == 1:
        return batches[0]
    row_count = sum(len(batch) for batch in batches)
    width = max((batch.values.shape[1] for batch in batches), default=1)
    stacked = build_exact_histograms(np.zeros((row_count, width)), np.zeros((row_count, width)))
    start = 0
    for batch in batches:
        rows = slice(start, start + len(batch))
        stacked.values[rows, : batch.values.shape[1]] = batch.values
        stacked.counts[rows, : batch.values.shape[1]] = batch.counts
        stacked.is_binned[rows] = batch.is_binned
        start += len(batch)
    return stacked


def compress_samples(sorted_values: Floats, growth: float) -> Histograms:
    """Build a histogram per row of `sorted_values`, binning rows with many distinct values."""
    ranks = _compute_edge_ranks(sorted_values.shape[1], growth)
    if (step := sorted_values.shape[1] // (4 * len(ranks))) > 4:
        # A strided subsample usually suffices to show that there are too many distinct values.
        subsample = sorted_values[:, ::step]
        change_counts = np.count_nonzero(subsample[:, 1:] != subsample[:, :-1], axis=1)
        if (change_counts >= 2 * len(ranks)).all():
            return _bin_values(sorted_values, None, ranks)
    starts_run = np.ones(sorted_values.shape, dtype=bool)
    np.not_equal(sorted_values[:, 1:], sorted_values[:, :-1], out=starts_run[:, 1:])
    distinct_counts = np.atleast_2d(
        np.count_nonzero(starts_run, axis=1 if len(sorted_values) > 1 else None, keepdims=True)
    )
    needs_binning = distinct_counts[:, 0] > 2 * len(ranks)
    if needs_binning.all():
        return _bin_values(sorted_values, None, ranks)
    if not needs_binning.any():
        return _count_runs(sorted_values, starts_run, distinct_counts)
    unbinned = _count_runs(
        sorted_values[~needs_binning], starts_run[~needs_binning], distinct_counts[~needs_binning]
    )
    stacked = stack_histograms([unbinned, _bin_values(sorted_values[needs_binning], None, ranks)])
    return stacked[np.argsort(np.argsort(needs_binning, kind="stable"))]


def compress_histogram(values: Floats, counts: Floats, growth: float) -> Histograms:
    """Equivalent to `compress_samples`, given distinct ascending `values` and their `counts`."""
    cumulative = np.cumsum(counts)
    ranks = _compute_edge_ranks(int(cumulative[-1]), growth)
    if len(values) <= 2 * len(ranks):
        return build_exact_histograms(values[None], counts[None])
    edges = np.unique(np.searchsorted(cumulative, ranks, side="right"))
    return _bin_values(values[None], counts, edges)


@lru_cache(maxsize=64)
def _compute_edge_ranks(n: int, growth: float) -> Indices:
    ranks = [0]
    while (next_rank := max(ranks[-1] + 1, int(ranks[-1] * growth))) < n / 2:
        ranks.append(next_rank)
    lower_half = np.array(ranks, dtype=np.intp)
    return np.unique(np.concatenate([lower_half, [n // 2], n - 1 - lower_half]))


def _count_runs(sorted_values: Floats, starts_run: Mask, distinct_counts: Indices) -> Histograms:
    starts = np.flatnonzero(starts_run)
    is_used = np.arange(distinct_counts.max()) < distinct_counts
    histograms = build_exact_histograms(np.zeros(is_used.shape), np.zeros(is_used.shape))
    histograms.values[is_used] = sorted_values.ravel()[starts]
    histograms.counts[is_used] = np.concatenate([starts[1:], [sorted_values.size]]) - starts
    return histograms


def _bin_values(sorted_values: Floats, counts: Floats | None, edges: Indices) -> Histograms:
    """Move each bin's mass to its two edges and one inner point, preserving three moments.

    This is Lobatto's rule. It can only increase the fourth moment, and with it the moment
    generating function, so it is conservative in the far tail. Two inner points would be
    anti-conservative.
    """
    sizes = np.diff(edges, append=sorted_values.shape[1])
    left = sorted_values[:, edges]
    width = np.diff(left, axis=1, append=left[:, -1:])
    offset = np.repeat(left, sizes, axis=1)
    np.subtract(sorted_values, offset, out=offset)
    power = offset if counts is None else offset * counts
    first_moment = np.add.reduceat(power, edges, axis=1)
    power = power * offset
    second_moment = np.add.reduceat(power, edges, axis=1)
    power *= offset
    third_moment = np.add.reduceat(power, edges, axis=1)
    mass = sizes if counts is None else np.add.reduceat(counts, edges)

    spread = width * first_moment - second_moment
    with np.errstate(all="ignore"):
        inner = (width * second_moment - third_moment) / spread
        has_inner = (spread > 0) & (inner > 0) & (inner < width)
        inner = np.where(has_inner, inner, 0)
        # The cap applies only when rounding error dominates a bin whose values are next to an edge.
        cap = np.minimum(first_moment / inner, (mass * width - first_moment) / (width - inner))
        inner_mass = np.where(has_inner, np.fmin(spread / (inner * (width - inner)), cap), 0)
        right_mass = np.where(width > 0, (first_moment - inner_mass * inner) / width, 0)
    edge_mass = mass - inner_mass - right_mass
    edge_mass[:, 1:] += right_mass[:, :-1]

    is_wide = sizes > 1
    return Histograms(
        np.hstack([left, (left + inner)[:, is_wide]]),
        np.maximum(np.hstack([edge_mass, inner_mass[:, is_wide]]), 0),
        np.ones(len(sorted_values), dtype=bool),
    )
