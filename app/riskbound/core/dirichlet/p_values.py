"""P(Dirichlet average ≥ r), the p-value of "mean < r". Numerical error only increases it."""

from collections.abc import Callable

import numpy as np
lazy from scipy.special import betainc

from riskbound.core.arrays import Floats, Indices
from riskbound.core.dirichlet import contour, saddle
from riskbound.core.dirichlet.averages import BINNING_MARGIN, DirichletAverages
from riskbound.core.histograms import BIN_GROWTH, Histograms

MIN_P_VALUE = 1e-200

# Near the mean, a margin proportional to the distance from it cannot cover the error. P-values
# therefore use the fine quadrature, and finer bins as well in that region.
_FINE_BIN_GROWTH = 1.02
_NEAR_MEAN_STANDARD_ERRORS = 0.25
_MAX_LOG_TAIL_ERROR = 1e-4
_ROUNDING_MARGIN = 2e-10


def compute_p_values(
    get_histograms: Callable[[Indices, float], Histograms], rows: Indices, threshold: float
) -> Floats:
    """Test `rows` against `threshold`; `get_histograms(rows, bin_growth)` returns their data."""
    histograms = get_histograms(rows, BIN_GROWTH)
    p = _compute_tails(histograms, threshold)
    standard_errors = np.sqrt(histograms.compute_variances() / histograms.counts.sum(axis=1))
    distances = np.abs(histograms.compute_means() - threshold)
    is_near_mean = distances < _NEAR_MEAN_STANDARD_ERRORS * standard_errors
    if (needs_refinement := is_near_mean & histograms.is_binned).any():
        refined = get_histograms(rows[needs_refinement], _FINE_BIN_GROWTH)
        p[needs_refinement] = _compute_tails(refined, threshold)
    return p


def _compute_tails(histograms: Histograms, threshold: float) -> Floats:
    averages = DirichletAverages.from_histograms(histograms)
    distances = threshold - histograms.compute_means()
    depths = 1 - threshold + BINNING_MARGIN * np.abs(distances) * histograms.is_binned
    max_depth = averages.max_depth
    is_two_valued, lower_counts, upper_counts = averages.get_beta_parameters()
    # A threshold rounded to just above the minimum value must still include the atom there.
    depths += np.where(is_two_valued, 1e-15, _ROUNDING_MARGIN)
    p = np.where(depths >= max_depth, 1.0, np.nan)
    with np.errstate(all="ignore"):
        is_beta = is_two_valued & np.isnan(p)
        quantiles = (depths / max_depth)[is_beta]
        p[is_beta] = betainc(lower_counts[is_beta], upper_counts[is_beta], quantiles) * (1 + 1e-12)

        # The contour integral is precise for the smaller of the two tails.
        is_upper = depths * averages.total_count < np.vecdot(averages.counts, averages.depths)
        for rows, batch in averages.iter_batches(np.isnan(p) & is_upper):
            p[rows] = _compute_contour_tails(batch, depths[rows], error_sign=1)
        for rows, batch in averages.iter_batches(np.isnan(p) & ~is_upper):
            heights = max_depth[rows] - depths[rows]
            p[rows] = 1 - _compute_contour_tails(batch.mirror_depths(), heights, error_sign=-1)

        # If the contour failed, use Hoeffding's p-value, which exceeds Gaffke's up to 1/2.
        fallback = np.exp(
            -2 * histograms.counts.sum(axis=1) * (np.maximum(distances, 0) / max_depth) ** 2
        )
    p = np.where(np.isnan(p), np.where(fallback <= 0.5, fallback, 1), p)
    return np.clip(p, MIN_P_VALUE, 1)


def _compute_contour_tails(averages: DirichletAverages, depths: Floats, error_sign: int) -> Floats:
    saddles = saddle.find_near_depth(averages, depths)
    log_tail, error = contour.trace_contours(saddles, contour.FINE).compute_log_tail(depths)
    tails = np.where(error < _MAX_LOG_TAIL_ERROR, np.exp(log_tail + error_sign * error), np.nan)
    # Chernoff's bound handles tails too small to report, where large counts lose precision.
    is_negligible = (saddles.log_mgf < 2 * np.log(MIN_P_VALUE)) & (
        depths < saddles.depth * (1 + 100 / saddles.total_count)
    )
    return np.where(is_negligible, 0, tails)
