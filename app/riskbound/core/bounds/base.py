"""The interface for confidence bounds and p-values, which every procedure uses."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from riskbound.core.allocation import Allocation
from riskbound.core.arrays import Floats, Indices, Mask
from riskbound.core.sample import PairedSample, Sample


class Intervals(NamedTuple):
    lower: Floats
    upper: Floats


class ConfidenceBounds(ABC):
    """Confidence bounds on a batch of true means. Numerical error only ever widens a bound."""

    @abstractmethod
    def compute_upper(self, log_alphas: Floats) -> Floats:
        """Return upper bounds, each of which fails with probability at most its alpha."""

    @abstractmethod
    def compute_lower(self, log_alphas: Floats) -> Floats: ...

    @abstractmethod
    def compute_p_values(self, threshold: float) -> Floats:
        """Test "mean < `threshold`": return the minimum alpha whose upper bound shows it."""

    def are_below(self, threshold: float, log_alphas: Floats) -> Mask:
        """Return whether each mean is significantly below `threshold` at its alpha."""
        return self.compute_p_values(threshold) <= np.exp(log_alphas)

    def compute_intervals(self, lower_log_alphas: Floats, upper_log_alphas: Floats) -> Intervals:
        return Intervals(self.compute_lower(lower_log_alphas), self.compute_upper(upper_log_alphas))


class Estimator(ABC):
    """Applies one theorem to a sample, to bound the groups' risks and their differences."""

    name: ClassVar[str]
    upper_bound_formula: ClassVar[str]
    needs_intervals: ClassVar[bool] = False
    """Whether a paired comparison also depends on the reference's confidence interval."""
    sample: Sample

    @abstractmethod
    def bound_risks(self, groups: Indices) -> ConfidenceBounds: ...

    def bound_differences(
        self, groups: Indices, reference: int, intervals: Intervals
    ) -> ConfidenceBounds:
        """Bound each group's risk minus that of `reference`, given that all `intervals` hold."""
        return subtract_intervals(groups, reference, intervals)

    def compare_pairs(self, log_alphas: Floats, intervals: Intervals) -> Mask:
        """Return a mask of whether group `row` has a significantly lower risk than `column`."""
        means = self.sample.means
        return self._test_pairs(means[:, None] < means, log_alphas, intervals)

    def _test_pairs(self, pairs: Mask, log_alphas: Floats, intervals: Intervals) -> Mask:
        beats = np.zeros_like(pairs)
        for reference in np.flatnonzero(pairs.any(axis=0)).tolist():
            groups = np.flatnonzero(pairs[:, reference])
            bounds = self.bound_differences(groups, reference, intervals)
            beats[groups, reference] = bounds.are_below(0, log_alphas[groups, reference])
        return beats

    @property
    def uses_pairs(self) -> bool:
        """Whether `bound_differences` is tighter than the intervals imply, and so consumes δ."""
        return isinstance(self.sample, PairedSample)

    def compute_intervals(self, allocation: Allocation) -> Intervals:
        bounds = self.bound_risks(self.sample.groups)
        return bounds.compute_intervals(
            allocation.get_lower_log_alphas(), allocation.get_upper_log_alphas()
        )


def subtract_intervals(groups: Indices, reference: int, intervals: Intervals) -> ConfidenceBounds:
    lower, upper = intervals
    return _ImpliedBounds(lower[groups] - upper[reference], upper[groups] - lower[reference])


@dataclass(frozen=True)
class _ImpliedBounds(ConfidenceBounds):
    """Bounds implied by other intervals, which therefore hold at any alpha."""

    low: Floats
    high: Floats

    def compute_upper(self, log_alphas: Floats) -> Floats:
        return self.high

    def compute_lower(self, log_alphas: Floats) -> Floats:
        return self.low

    def compute_p_values(self, threshold: float) -> Floats:
        return np.where(self.high < threshold, 0.0, 1.0)
