"""A slow reference implementation of Gaffke's tail and bound, and edge-case sample generators."""

import numpy as np
from scipy.optimize import brentq


def compute_exact_tail(sample, threshold):
    """Compute P(Dirichlet average of `sample` and an appended 1 ≥ `threshold`).

    The recursion compares the positive with the negative exponential terms, by antidiagonals. It
    uses no subtraction, so nothing cancels.
    """
    offsets = np.append(np.asarray(sample, dtype=float), 1.0) - threshold
    above, below = offsets[offsets > 0], -offsets[offsets < 0]
    if not len(below):
        return 1.0
    if not len(above):
        return 0.0
    tails = np.append(np.ones(len(above)), 0.0)
    for diagonal in range(len(above) + len(below) - 2, -1, -1):
        i = np.arange(max(0, diagonal - len(below) + 1), min(len(above), diagonal + 1))
        a, b = above[i], below[diagonal - i]
        tails[i] = (a * tails[i] + b * tails[i + 1]) / (a + b)
    return tails[0]


def compute_exact_upper_bound(sample, alpha):
    if min(sample) >= 1 or compute_exact_tail(sample, 1 - 1e-14) >= alpha:
        return 1.0
    return brentq(
        lambda m: np.log(max(compute_exact_tail(sample, m), 1e-320) / alpha),
        min(sample),
        1,
        xtol=1e-14,
    )


def meets_accuracy_rule(bound, sample, alpha):
    """Check that `bound` is at most 1e-9 too low, and 0.2% of its distance + 1e-9 too high."""
    mean = np.mean(sample)
    is_conservative = bound + 1e-9 > 1 or compute_exact_tail(sample, bound + 1e-9) <= alpha
    is_tight = compute_exact_tail(sample, (bound - 1e-9 + 0.002 * mean) / 1.002) >= alpha
    return is_conservative and is_tight


EDGE_CASE_GENERATORS = {
    "uniform": lambda rng, n: rng.random(n),
    "u_shaped": lambda rng, n: rng.beta(*rng.uniform(0.02, 0.5, 2), n),
    "near_one": lambda rng, n: 1 - rng.random(n) ** rng.uniform(1, 30) * rng.random() ** 4,
    "near_zero": lambda rng, n: rng.random(n) ** rng.uniform(2, 60),
    "many_scales": lambda rng, n: 1 - 10 ** rng.uniform(-14, 0, n),
    "mostly_ones": lambda rng, n: np.where(np.arange(n) < rng.integers(1, 4), rng.random(n), 1),
    "narrow": lambda rng, n: rng.uniform(0, 0.99) + rng.random(n) * 10 ** rng.uniform(-12, -2),
    "few_values": lambda rng, n: rng.choice(rng.random(4), n, p=rng.dirichlet([0.3] * 4)),
    "clusters": lambda rng, n: (
        rng.choice([0, 0.5, 0.999], n, p=rng.dirichlet([3, 0.5, 3])) + rng.random(n) / 1000
    ),
    "binary_differences": lambda rng, n: rng.choice([-1.0, 0, 1], n, p=rng.dirichlet([1, 5, 1])),
    "heavy_differences": lambda rng, n: np.clip(rng.standard_cauchy(n) / 300, -1, 1),
}
