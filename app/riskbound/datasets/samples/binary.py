"""A sample of 0/1 losses stored as bits, whose histograms need only population counts."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from riskbound.core.arrays import Floats, Indices, Mask
from riskbound.core.histograms import BIN_GROWTH, build_exact_histograms
from riskbound.core.sample import CompleteSample, HistogramBracket

Bits = NDArray[np.uint64]
_WORD_BITS = 64
_CELLS_PER_BLOCK = 2**22


def pack_bits(errors: Mask) -> Bits:
    """Pack each row into 64-bit words, padded with zeros."""
    packed = np.zeros((len(errors), -(-errors.shape[1] // _WORD_BITS)), np.uint64)
    as_bytes = np.packbits(errors, axis=1)
    packed.view(np.uint8)[:, : as_bytes.shape[1]] = as_bytes
    return packed


class BinarySample(CompleteSample):
    is_binary = True

    def __init__(self, bits: Bits, n: int) -> None:
        self._bits, self._error_counts = bits, _count_bits(bits)
        self.n, self.group_count, self.means = n, len(bits), self._error_counts / max(n, 1)

    def compute_loss_histograms(
        self, groups: Indices, growth: float = BIN_GROWTH
    ) -> HistogramBracket:
        error_counts = self._error_counts[groups]
        return _build_histograms({0: self.n - error_counts, 1: error_counts})

    def compute_difference_histograms(
        self, groups: Indices, reference: int, growth: float = BIN_GROWTH
    ) -> HistogramBracket:
        both = _count_bits(self._bits[groups] & self._bits[reference])
        worse, better = self._error_counts[groups] - both, self._error_counts[reference] - both
        return _build_histograms({-1: better, 0: self.n - better - worse, 1: worse})

    def select_examples(self, examples: Indices) -> CompleteSample:
        # Only the bytes that hold those examples are read, so many small subsets stay cheap.
        as_bytes, masks = self._bits.view(np.uint8), (128 >> examples % 8).astype(np.uint8)
        step = max(1, _CELLS_PER_BLOCK // max(1, len(examples)))
        blocks = (as_bytes[start : start + step] for start in range(0, self.group_count, step))
        packed = [pack_bits(block.take(examples // 8, axis=1) & masks > 0) for block in blocks]
        return BinarySample(np.vstack(packed), len(examples))

    def compute_gram_matrix(self) -> Floats:
        products = np.zeros((self.group_count, self.group_count))
        as_bytes = self._bits.view(np.uint8)
        step = max(1, _CELLS_PER_BLOCK // (8 * self.group_count))
        for start in range(0, as_bytes.shape[1], step):
            # A block's counts are below 2^24, and so exact in single precision.
            block = np.unpackbits(as_bytes[:, start : start + step], axis=1).astype(np.float32)
            products += block @ block.T
        return products

    def find_identical_groups(self) -> list[list[int]]:
        by_values = defaultdict(list)
        for group, row in enumerate(self._bits):
            by_values[row.tobytes()].append(group)
        return [groups for groups in by_values.values() if len(groups) > 1]


def _count_bits(bits: Bits) -> Floats:
    counts: Floats = np.bitwise_count(bits).sum(axis=1).astype(np.float64)
    return counts


def _build_histograms(counts: dict[int, Floats]) -> HistogramBracket:
    by_group = np.array(list(counts.values())).T
    histograms = build_exact_histograms(np.full(by_group.shape, list(counts), float), by_group)
    return HistogramBracket(histograms, histograms)
