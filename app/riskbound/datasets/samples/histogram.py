"""A histogram in the caller's units, and the constraints on the difference of two."""

from dataclasses import dataclass

import numpy as np

from riskbound.core.arrays import Floats

# Values computed separately, possibly in single precision, agree only to this tolerance.
_TOLERANCE = 1e-6
# Multiples of this, such as 0, 1/2 and 1, are exact in any precision.
_ROUND_UNIT = 2.0**-10
# Above the noise in a mean, and below what one example in 10^12 can add to it.
_MEAN_TOLERANCE = 2e-13
_MAX_VALUE_PAIRS = 10_000


@dataclass(frozen=True)
class Histogram:
    """Sorted distinct values and their counts. Rounding moved a value by at most `max_error`."""

    values: Floats
    counts: Floats
    max_error: float = 0.0

    @classmethod
    def from_counts(cls, values: Floats, counts: Floats, max_error: float) -> Histogram:
        values, counts = values[counts > 0], counts[counts > 0]
        if not (values[1:] > values[:-1]).all():
            values, inverse = np.unique(values, return_inverse=True)
            counts = np.bincount(inverse, counts).astype(np.float64)
        return cls(values, np.asarray(counts, np.float64), max_error)

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    def compute_mean(self) -> float:
        return float(self.values @ self.counts) / self.total

    def bound_mean_error(self) -> float:
        """Return an upper bound on the mean absolute rounding error of the values."""
        inexact = self.counts[self.values % _ROUND_UNIT != 0].sum()
        return self.max_error + _TOLERANCE * float(inexact) / self.total

    def compute_mean_excess(self, thresholds: Floats) -> Floats:
        """Compute the mean of max(value − threshold, 0), for each threshold."""
        above = np.searchsorted(self.values, thresholds, side="right")
        counts, sums = (
            np.append(np.cumsum(terms[::-1])[::-1], 0)[above]
            for terms in (self.counts, self.counts * self.values)
        )
        excess: Floats = (sums - thresholds * counts) / self.total
        return excess


def subtract_by_rank(first: Histogram, second: Histogram, *, reverse: bool = False) -> Histogram:
    """Return the differences of the values paired in the same order, or in opposite orders.

    Of all couplings, these have the minimum and the maximum spread.
    """
    order = slice(None, None, -1 if reverse else 1)
    first_ends, second_ends = np.cumsum(first.counts), np.cumsum(second.counts[order])
    ends = np.union1d(first_ends, second_ends)
    differences = (
        first.values[np.searchsorted(first_ends, ends)]
        - second.values[order][np.searchsorted(second_ends, ends)]
    )
    return Histogram.from_counts(
        differences, np.diff(ends, prepend=0), first.max_error + second.max_error
    )


def is_feasible_difference(difference: Histogram, first: Histogram, second: Histogram) -> bool:
    """Test necessary conditions on `first` − `second` that hold for every coupling."""
    narrowest = subtract_by_rank(first, second)
    widest = subtract_by_rank(first, second, reverse=True)
    tolerance = difference.max_error + narrowest.max_error + _TOLERANCE
    # A mean's error scales with the fraction of inexact values. This matters at n = 10^12.
    error = sum(map(Histogram.bound_mean_error, (difference, first, second))) + _MEAN_TOLERANCE
    return bool(
        abs(difference.compute_mean() - narrowest.compute_mean()) <= error
        and _is_convex_ordered(narrowest, difference, error)
        and _is_convex_ordered(difference, widest, error)
        and widest.values[0] - tolerance <= difference.values[0] <= narrowest.values[0] + tolerance
        and narrowest.values[-1] - tolerance
        <= difference.values[-1]
        <= widest.values[-1] + tolerance
        and _is_support_feasible(difference, first, second, tolerance)
    )


def _is_convex_ordered(narrow: Histogram, wide: Histogram, error: float) -> bool:
    """The convex order. Between two values of `wide`, `narrow` cannot rise above its chord."""
    upper = wide.compute_mean_excess(wide.values) + error
    return bool((narrow.compute_mean_excess(wide.values) <= upper).all())


def _is_support_feasible(
    difference: Histogram, first: Histogram, second: Histogram, tolerance: float
) -> bool:
    if len(first.values) * len(second.values) > _MAX_VALUE_PAIRS:
        return True
    possible = np.sort(np.subtract.outer(first.values, second.values), axis=None)
    below = np.searchsorted(possible, difference.values - tolerance)
    return bool((np.searchsorted(possible, difference.values + tolerance) > below).all())
