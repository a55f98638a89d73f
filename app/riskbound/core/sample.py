"""The interfaces through which procedures query data. Every query covers a batch of groups."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from riskbound.core.arrays import Floats, Indices
from riskbound.core.histograms import BIN_GROWTH, Histograms


@dataclass(frozen=True)
class HistogramBracket:
    """Histograms that bound the true one from below and above, and equal it without rounding."""

    low: Histograms
    high: Histograms

    def __getitem__(self, rows: Indices) -> HistogramBracket:
        return HistogramBracket(self.low[rows], self.high[rows])


class Sample:
    """The mean losses of `group_count` groups on `n` examples, with losses in [0, 1]."""

    n: int
    group_count: int
    means: Floats

    @cached_property
    def mean_bracket(self) -> tuple[Floats, Floats]:
        """Lower and upper bounds on the unrounded means."""
        return self.means, self.means

    @property
    def rounding_error(self) -> float:
        """The maximum error that rounding adds to the difference of two means."""
        low, high = self.mean_bracket
        return float((high - self.means).max() + (self.means - low).max())

    @property
    def groups(self) -> Indices:
        return np.arange(self.group_count)

    def get_other_groups(self, group: int) -> Indices:
        return np.delete(self.groups, group)

    def find_identical_groups(self) -> list[list[int]]:
        """Return the sets of groups with equal losses on every example, if that is observable."""
        return []

    def get_reference(self, group: int) -> int:
        """Return `group`, or the fixed reference if differences are available only from that."""
        return group


class HistogramSample(Sample, ABC):
    """A sample that also provides the distribution of each group's losses."""

    @abstractmethod
    def compute_loss_histograms(
        self, groups: Indices, growth: float = BIN_GROWTH
    ) -> HistogramBracket:
        """Return the loss histograms of `groups`, with rank bins that grow by `growth`."""

    @cached_property
    def loss_histograms(self) -> HistogramBracket:
        return self.compute_loss_histograms(self.groups)


class PairedSample(HistogramSample):
    """A sample that also provides per-example differences between groups."""

    @abstractmethod
    def compute_difference_histograms(
        self, groups: Indices, reference: int, growth: float = BIN_GROWTH
    ) -> HistogramBracket:
        """Return the histograms of each group's loss minus the loss of `reference`."""


class CompleteSample(PairedSample):
    """A sample with random access to every loss."""

    is_binary: ClassVar[bool]
    """Whether every loss is 0 or 1."""

    @abstractmethod
    def select_examples(self, examples: Indices) -> CompleteSample: ...

    @abstractmethod
    def compute_gram_matrix(self) -> Floats:
        """Return the dot product of the loss vectors of each pair of groups."""


def compute_squared_distances(sample: CompleteSample) -> Floats:
    """Return the squared Euclidean distance between the loss vectors of each pair of groups."""
    gram = sample.compute_gram_matrix()
    distances: Floats = np.add.outer(gram.diagonal(), gram.diagonal()) - 2 * gram
    return distances


class MacroAveragedSample(Sample):
    """A sample in which every task or class has equal weight, regardless of its size.

    Each of `strata` holds all the tasks of one size, and the weight of each of its examples.
    """

    def __init__(self, sample: CompleteSample, task_indices: Indices) -> None:
        sizes = np.bincount(task_indices)[task_indices]
        self.strata = [
            (sample.select_examples(np.flatnonzero(sizes == size)), float(sizes.min() / size))
            for size in np.unique(sizes)
        ]
        shares = [stratum.n * weight for stratum, weight in self.strata]
        self.means = np.average(
            [stratum.means for stratum, _ in self.strata], axis=0, weights=shares
        )
        self.n, self.group_count, self._pooled_sample = sample.n, sample.group_count, sample

    def find_identical_groups(self) -> list[list[int]]:
        return self._pooled_sample.find_identical_groups()
