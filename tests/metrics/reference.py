"""Slow reference implementations of the bounds in docs/methods.md and docs/metrics.md."""

import math
from itertools import pairwise

import numpy as np
from scipy.stats import beta

from tests.exact import compute_exact_tail


def bisect(predicate, low, high):
    """Find the point at which `predicate` becomes false."""
    for _ in range(46):
        middle = (low + high) / 2
        low, high = (middle, high) if predicate(middle) else (low, middle)
    return (low + high) / 2


def compute_log_wealth(values, tasks, t):
    sizes = np.array([np.count_nonzero(tasks == task) for task in np.unique(tasks)])
    weights = sizes.min() / sizes[np.unique(tasks, return_inverse=True)[1]]
    odds, logs = 16, []
    while odds * math.fsum(weights) >= 1 - 1e-12:
        logs.append(np.log(1 + odds / (1 + odds) * weights * (t - values) / (1 - t)).sum())
        odds /= 2
    return max(logs) + math.log(np.mean(np.exp(np.array(logs) - max(logs))))


def compute_betting_upper(values, tasks, alpha):
    return bisect(lambda t: compute_log_wealth(values, tasks, t) < -math.log(alpha), -1, 1 - 1e-13)


def compute_betting_p_value(values, tasks, t):
    return math.exp(-max(compute_log_wealth(values, tasks, t), 0))


def compute_macro_average(values, tasks):
    return np.mean([values[tasks == task].mean() for task in np.unique(tasks)])


def compute_ratio_terms(metric, predictions, labels):
    """Compute each example's w and x."""
    if metric == "precision":
        return predictions * 1.0, 1.0 - labels
    return (predictions * 1.0 + labels) / 2, 1.0 * (predictions != labels)


def compute_ratio_interval(metric, predictions, labels, alpha):
    w, x = compute_ratio_terms(metric, predictions, labels)
    error_count, correct_count = (np.count_nonzero((w > 0) & (x == loss)) for loss in (1, 0))
    fractions = (
        beta.ppf(alpha, error_count, correct_count + 1) if error_count else 0,
        beta.isf(alpha, error_count + 1, correct_count) if correct_count else 1,
    )
    return [j if metric == "precision" else j / (2 - j) for j in fractions]


def split_interval(interval):
    cuts = np.linspace(*interval, 5)
    return list(pairwise(cuts))


def compute_subinterval_p_value(metric, first, second, labels, subinterval, difference):
    (w_s, x_s), (w_k, x_k) = (
        compute_ratio_terms(metric, predictions, labels) for predictions in (first, second)
    )
    z = np.maximum(*(w_s * (x_s - r - difference) - w_k * (x_k - r) for r in subinterval))
    # The tail assumes an upper bound of 1, so shift everything by the difference.
    return compute_exact_tail(np.minimum(z, 1 - difference) + difference, difference)


def compute_pair_p_value(metric, first, second, labels, interval, difference):
    return max(
        compute_subinterval_p_value(metric, first, second, labels, x, difference)
        for x in split_interval(interval)
    )


def compute_pair_upper(metric, first, second, labels, intervals, alpha):
    def bound_subinterval(subinterval):
        def is_possible(difference):
            return (
                compute_subinterval_p_value(metric, first, second, labels, subinterval, difference)
                > alpha
            )

        return min(bisect(is_possible, -1, 1), intervals[0][1] - subinterval[0])

    return max(map(bound_subinterval, split_interval(intervals[1])))
