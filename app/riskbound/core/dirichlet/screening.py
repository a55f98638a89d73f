"""Two-moment bounds on Gaffke's p-value, which decide most pairs without the solver.

README.md in this directory derives them.
"""

import numpy as np

from riskbound.core.arrays import Floats, Mask

# A margin per example, far above the rounding error of a sum from a matrix product.
SUM_ROUNDING_MARGIN = 1e-12


def screen_means(
    sums: Floats, square_sums: Floats, n: int, log_alphas: Floats
) -> tuple[Mask, Mask]:
    """Return masks of the means that are significantly below 0, and of those still undecided.

    The remaining means are not significant. Each sample has n values in [−1, 1], summarized by
    `sums` and `square_sums`.
    """
    negated_sums, square_sums = (
        -sums - n * SUM_ROUNDING_MARGIN,
        np.maximum(square_sums, 0) + n * SUM_ROUNDING_MARGIN,
    )
    is_significant = bound_log_p_above(negated_sums, square_sums) <= log_alphas
    return is_significant, ~is_significant & (negated_sums > 0) & (
        bound_log_p_below(negated_sums, square_sums) <= log_alphas
    )


def bound_log_p_above(negated_sums: Floats, square_sums: Floats) -> Floats:
    """Chernoff's bound. The appended 1 decreases `negated_sums` and increases `square_sums`."""
    ratio = np.maximum(negated_sums - 1, 0) / (square_sums + 1)
    bound: Floats = -(square_sums + 1) * ratio**2 / (1 + ratio + np.sqrt(1 + 2 * ratio))
    return bound


def bound_log_p_below(negated_sums: Floats, square_sums: Floats) -> Floats:
    """Return the greater of two lower bounds: from the appended 1, and from the values."""
    jensen_bound = -(negated_sums + np.sqrt(negated_sums**2 + square_sums)) / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        z = (
            np.maximum(negated_sums, 0)
            * np.sqrt(square_sums)
            / np.maximum(square_sums - 2 * negated_sums, 0)
        )
    bounds: Floats = np.fmax(jensen_bound, -1 - z * (z + np.e) / 2)
    return bounds
