"""U(x, α): the 1 − α quantile of the Dirichlet average. Every error is rounded upward."""

import numpy as np
lazy from scipy.special import betainc, betaincinv

from riskbound.core.arrays import Floats
from riskbound.core.dirichlet import contour, saddle
from riskbound.core.dirichlet.averages import BINNING_MARGIN, DirichletAverages
from riskbound.core.histograms import Histograms

_MAX_LOG_TAIL_ERROR = 2e-4
_MAX_RETRIES = 3
# A bound within this distance of 1 is reported as 1.
_NEGLIGIBLE_DEPTH = 1e-12
_MIN_BETA_ALPHA = 1e-200


def compute_upper_bounds(histograms: Histograms, log_alphas: Floats) -> Floats:
    """Compute Gaffke's upper bound for each histogram of values ≤ 1, for alphas up to 1/4."""
    averages = DirichletAverages.from_histograms(histograms)
    means = histograms.compute_means()
    # Overflow or non-convergence yields NaN, and that row falls back to the next method.
    with np.errstate(all="ignore"):
        depths = _compute_beta_depths(averages, log_alphas)
        for rows, batch in averages.iter_batches(np.isnan(depths)):
            depths[rows] = _compute_contour_depths(batch, log_alphas[rows])
    bounds = 1 - depths
    bounds += BINNING_MARGIN * np.abs(bounds - means) * histograms.is_binned
    if (is_unsolved := np.isnan(bounds)).any():
        # Hoeffding's bound on the range [sample minimum, 1] is never below Gaffke's.
        radius = np.sqrt(-log_alphas / (2 * histograms.counts.sum(axis=1)))
        bounds[is_unsolved] = (means + averages.max_depth * radius)[is_unsolved]
    return np.minimum(bounds, 1)


def _compute_beta_depths(averages: DirichletAverages, log_alphas: Floats) -> Floats:
    is_two_valued, lower_counts, upper_counts = averages.get_beta_parameters()
    alphas = np.exp(log_alphas)
    rows = np.flatnonzero(is_two_valued & (alphas > _MIN_BETA_ALPHA))
    quantiles = betaincinv(lower_counts[rows], upper_counts[rows], alphas[rows])
    # `betaincinv` can be silently inaccurate, for example at counts of 1,000 and 10^9.
    actual_alphas = betainc(lower_counts[rows], upper_counts[rows], quantiles)
    depths: Floats = np.full(len(alphas), np.nan)
    depths[rows] = np.where(np.abs(actual_alphas / alphas[rows] - 1) < 1e-9, quantiles, np.nan)
    max_depth = averages.max_depth
    return np.where(max_depth < _NEGLIGIBLE_DEPTH, 0, depths * max_depth)


def _compute_contour_depths(averages: DirichletAverages, log_alphas: Floats) -> Floats:
    saddles = saddle.find_near_alpha(averages, log_alphas)
    estimates, depths = _solve_depths(contour.trace_contours(saddles, contour.COARSE), log_alphas)
    depths[saddles.depth < _NEGLIGIBLE_DEPTH] = 0
    # With very few values, the first saddle can be too inaccurate or the quadrature too short.
    for _ in range(_MAX_RETRIES):
        if not (needs_retry := np.isnan(depths)).any():
            break
        initial_depths = np.where(estimates > 0, estimates, saddles.depth)[needs_retry]
        refined = saddle.find_near_depth(averages[needs_retry], initial_depths)
        contours = contour.trace_contours(refined, contour.FINE)
        estimates[needs_retry], depths[needs_retry] = _solve_depths(
            contours, log_alphas[needs_retry]
        )
    return depths


def _solve_depths(contours: contour.Contours, log_alphas: Floats) -> tuple[Floats, Floats]:
    """Return the best estimate of each depth, and a conservative depth, or NaN if unconverged."""
    log_tail, slope = contours.evaluate_saddles()
    depths = contours.saddles.depth - (log_tail - log_alphas) / slope
    log_tail, error = contours.compute_log_tail(depths)
    residual = log_tail - log_alphas
    depths -= residual / slope
    # The slope is accurate to a few percent, so the residual is a fraction of the last step.
    error += np.abs(residual) / 4
    return depths, np.where(error < _MAX_LOG_TAIL_ERROR, depths - 1.25 * error / slope, np.nan)
