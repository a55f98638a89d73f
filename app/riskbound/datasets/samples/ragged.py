"""A sample in which each group has a prefix, of its own length, of one example sequence."""

import numpy as np

from riskbound.core.arrays import Floats, Indices
from riskbound.core.histograms import (
    BIN_GROWTH,
    Histograms,
    build_exact_histograms,
    compress_samples,
    stack_histograms,
)
from riskbound.core.sample import HistogramBracket, PairedSample


class RaggedSample(PairedSample):
    """A pair uses the examples that both groups have. With none, the mean loss is the worst."""

    def __init__(self, losses: Floats, sizes: Indices) -> None:
        """`losses` is groups × examples, and only the first `sizes` of each row are read."""
        self._losses = losses
        self.sizes = sizes
        self.n = int(sizes.max())
        self.group_count = len(sizes)
        self.means = np.clip(self.loss_histograms.high.compute_means(), 0, 1)

    def compute_loss_histograms(
        self, groups: Indices, growth: float = BIN_GROWTH
    ) -> HistogramBracket:
        return self._compute_histograms(groups, self.sizes[groups], None, growth)

    def compute_difference_histograms(
        self, groups: Indices, reference: int, growth: float = BIN_GROWTH
    ) -> HistogramBracket:
        sizes = np.minimum(self.sizes[groups], self.sizes[reference])
        return self._compute_histograms(groups, sizes, reference, growth)

    def _compute_histograms(
        self, groups: Indices, sizes: Indices, reference: int | None, growth: float
    ) -> HistogramBracket:
        parts = []
        for size in np.unique(sizes[sizes > 0]).tolist():
            block = self._losses[groups[sizes == size], :size]
            if reference is not None:
                block -= self._losses[reference, :size]
            block.sort(axis=1)
            parts.append(compress_samples(block, growth))
        inverse_order = np.argsort(np.argsort(sizes, kind="stable"))
        placeholders = np.ones((np.count_nonzero(sizes == 0), 1))

        def stack_with_placeholder(endpoint: float) -> Histograms:
            # A single value at an endpoint makes that endpoint the bound, at any alpha.
            return stack_histograms(
                [build_exact_histograms(endpoint * placeholders, placeholders), *parts]
            )[inverse_order]

        high = stack_with_placeholder(1)
        low = stack_with_placeholder(0 if reference is None else -1) if len(placeholders) else high
        return HistogramBracket(low, high)
