"""A sample with every loss in memory."""

from collections import Counter, defaultdict
from functools import cached_property

import numpy as np

from riskbound.core.arrays import Floats, Indices
from riskbound.core.histograms import BIN_GROWTH, Histograms, compress_samples, stack_histograms
from riskbound.core.sample import CompleteSample, HistogramBracket
from riskbound.datasets.samples.binary import BinarySample, pack_bits
from riskbound.threads import map_in_threads

_CELLS_PER_BLOCK = 2**17
_MIN_PARALLEL_BLOCKS = 32
_MAX_PARALLEL_ROW_LENGTH = 2**20


def build_complete_sample(losses: Floats, columns: Indices) -> CompleteSample:
    """`losses` is candidates × examples, and `columns` picks each group's candidate."""
    n, packed = losses.shape[1], []
    for block in _split_into_blocks(columns, n):
        values = losses[block]
        is_one = values == 1
        if np.count_nonzero(is_one) + np.count_nonzero(values == 0) < values.size:
            return ValueSample(losses, columns)
        packed.append(pack_bits(is_one))
    return BinarySample(np.vstack(packed), n)


def _split_into_blocks(rows: Indices, n: int) -> list[Indices]:
    size = max(1, _CELLS_PER_BLOCK // n)
    return [rows[start : start + size] for start in range(0, len(rows), size)]


class ValueSample(CompleteSample):
    is_binary = False

    def __init__(self, losses: Floats, columns: Indices) -> None:
        self._losses, self._columns = losses, columns
        self.n, self.group_count = losses.shape[1], len(columns)

    @cached_property
    def means(self) -> Floats:  # type: ignore[override]
        """Lazy, to skip the sort for a sample that is only split by task."""
        means: Floats = np.clip(self.loss_histograms.high.compute_means(), 0, 1)
        return means

    def compute_loss_histograms(
        self, groups: Indices, growth: float = BIN_GROWTH
    ) -> HistogramBracket:
        return self._compute_histograms(groups, None, growth)

    def compute_difference_histograms(
        self, groups: Indices, reference: int, growth: float = BIN_GROWTH
    ) -> HistogramBracket:
        return self._compute_histograms(groups, self._losses[self._columns[reference]], growth)

    def select_examples(self, examples: Indices) -> CompleteSample:
        return ValueSample(self._losses[np.ix_(self._columns, examples)], self.groups)

    def compute_gram_matrix(self) -> Floats:
        products = np.zeros((self.group_count, self.group_count))
        step = max(1, 16 * _CELLS_PER_BLOCK // self.group_count)
        for start in range(0, self.n, step):
            block = self._losses[self._columns, start : start + step]
            products += block @ block.T
        return products

    def find_identical_groups(self) -> list[list[int]]:
        # Means come from sorted values, so equal columns have exactly equal means.
        means = self.means.tolist()
        mean_counts, by_values = Counter(means), defaultdict(list)
        for group in (group for group, mean in enumerate(means) if mean_counts[mean] > 1):
            # Adding 0 turns −0 into 0.
            by_values[(self._losses[self._columns[group]] + 0.0).tobytes()].append(group)
        return [groups for groups in by_values.values() if len(groups) > 1]

    def _compute_histograms(
        self, groups: Indices, subtrahend: Floats | None, growth: float
    ) -> HistogramBracket:
        def compress_block(rows: Indices) -> Histograms:
            block = self._losses[rows]
            if subtrahend is not None:
                block -= subtrahend
            block.sort(axis=1)
            return compress_samples(block, growth)

        blocks = _split_into_blocks(self._columns[groups], self.n)
        # A second thread helps only with many blocks, and would double a long row's memory.
        is_parallel = len(blocks) >= _MIN_PARALLEL_BLOCKS and self.n <= _MAX_PARALLEL_ROW_LENGTH
        threads = 2 if is_parallel else 1
        histograms = stack_histograms(list(map_in_threads(compress_block, blocks, threads=threads)))
        return HistogramBracket(histograms, histograms)
