"""Vectorized root finding, with each root rounded in the direction that widens a bound.

scipy's solver would work, but importing it takes longer than nearly any of these searches.
"""

from collections.abc import Callable

import numpy as np

from riskbound.core.arrays import Floats, Indices

_MAX_STEPS = 100
_MIN_PROGRESS = 0.1
_MIN_DIVISOR = 1e-300


def find_root_upper_bounds(
    function: Callable[[Floats, Indices], Floats],
    low: Floats,
    high: Floats,
    tolerance: float,
    guess: Floats | None = None,
) -> Floats:
    """For each row, find a point in [`low`, `high`] beyond which `function` is negative.

    `function(points, rows)` must be decreasing. This is the Anderson–Björck method of false
    position, which tries `guess` first. The right endpoint moves only to points where the function
    is negative, so the result is conservative even without convergence.
    """
    rows = np.arange(len(low))
    left_values, right_values = function(low, rows), function(high, rows)
    left, right = low.astype(np.float64), np.where(left_values <= 0, low, high).astype(np.float64)
    moved_right = np.zeros(len(low), bool)
    for step in range(_MAX_STEPS):
        if not len(rows := np.flatnonzero((right - left > tolerance) & (right_values < 0))):
            break
        fraction = left_values[rows] / (left_values - right_values)[rows]
        crossing = left[rows] + fraction * (right - left)[rows]
        if guess is not None and not step:
            crossing = guess[rows]
        points = crossing.clip(left[rows] + tolerance / 2, right[rows] - tolerance / 2)
        values = function(points, rows)
        is_negative = values < 0
        # An endpoint retained twice in a row is downweighted, which moves the next point toward it.
        is_retained = is_negative == moved_right[rows]
        progress = 1 - values / np.where(
            is_negative, right_values[rows], np.maximum(left_values[rows], _MIN_DIVISOR)
        )
        weight = np.where(progress > _MIN_PROGRESS, progress, 0.5)[is_retained]
        left_values[rows[is_retained]] *= weight
        right_values[rows[is_retained]] *= weight
        left[rows[~is_negative]] = points[~is_negative]
        left_values[rows[~is_negative]] = values[~is_negative]
        right[rows[is_negative]] = points[is_negative]
        right_values[rows[is_negative]] = values[is_negative]
        moved_right[rows] = is_negative
    return right
