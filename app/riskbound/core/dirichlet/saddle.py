"""The saddle point from which the tail's contour starts.

The tail at depth y is P(Σ a·G > 0) with a = y − depth and G ~ Gamma(count), which is the integral
of M(t)/t over 2πi, with M(t) = Π (1 − t·a)^(−count). A tilt λ = t/(1 − t·y) gives both a saddle t
and the corresponding y in closed form, so every search here is one-dimensional.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from riskbound.core.arrays import Floats
from riskbound.core.dirichlet.averages import DirichletAverages

# At the upper end y is below 1e-15 for any count that riskbound accepts.
_LOG_TILT_BRACKET = (-40.0, 70.0)
_MAX_CORRECTION = 2
_MAX_STEPS = 80
# Tolerances on the log tail. A depth can be matched closely, but an alpha only approximately.
_ALPHA_TOLERANCE, _DEPTH_TOLERANCE = 0.01, 1e-4


@dataclass(frozen=True)
class Saddles:
    """At t·(1 + z) the log integrand has decreased by Σ count·log(1 − z·ratio) + log(1 + z).

    `curvature` is its second derivative in z; `skew` and `kurtosis` are the next two, standardised.
    """

    tilt: Floats
    t: Floats
    depth: Floats
    ratios: Floats
    counts: Floats
    total_count: Floats
    log_mgf: Floats
    curvature: Floats
    skew: Floats
    kurtosis: Floats

    def approximate_log_tail(self) -> Floats:
        """The second-order saddle-point approximation, used only to guide the search."""
        correction = self.kurtosis / 8 - 5 * self.skew**2 / 24
        return self.log_mgf - np.log(2 * np.pi * self.curvature) / 2 + correction


def find_near_alpha(averages: DirichletAverages, log_alphas: Floats) -> Saddles:
    """Find saddles whose log tails are close to `log_alphas`."""
    target = np.log(1 - log_alphas)
    count_ratio = (averages.total_count - 1) / (averages.total_count + 1)

    def compute_step(saddles: Saddles) -> tuple[Floats, Floats]:
        log_tail = np.minimum(saddles.approximate_log_tail(), 0)
        # The derivative in log λ of the approximation without its correction term.
        slope = saddles.curvature * count_ratio + saddles.skew * np.sqrt(saddles.curvature) / 2
        slope *= saddles.t / saddles.tilt
        # log(1 − log tail) is nearly linear in log λ, both in the normal and in the far tail.
        decay = 1 - log_tail
        return log_tail - log_alphas, (target - np.log(decay)) * decay / slope

    # Start from the normal approximation, corrected for the skew to first order.
    mean, spread, skew = _compute_moments(averages)
    t = np.sqrt(2 + np.maximum(-2 * log_alphas - np.log(-8 * log_alphas), 0)) / spread
    log_tilts = np.log(t) + np.minimum(t * (mean - 2 / 3 * skew * spread), _MAX_CORRECTION)
    return _search_tilts(averages, log_tilts, compute_step, _ALPHA_TOLERANCE)


def find_near_depth(averages: DirichletAverages, depths: Floats) -> Saddles:
    """Find saddles whose tails are close to the tails at `depths`."""

    def compute_step(saddles: Saddles) -> tuple[Floats, Floats]:
        residual = np.log(saddles.depth / depths) * saddles.depth * (saddles.total_count + 1)
        return residual * saddles.t, residual * saddles.tilt / saddles.curvature

    mean, spread, _ = _compute_moments(averages)
    deviations = np.maximum(mean - depths, 0) * averages.total_count / spread
    return _search_tilts(
        averages, np.log((1 + deviations) / spread), compute_step, _DEPTH_TOLERANCE
    )


def _compute_moments(averages: DirichletAverages) -> tuple[Floats, Floats, Floats]:
    """Return the mean depth, the root of the sum of squared deviations, and the skew."""
    mean = np.vecdot(averages.counts, averages.depths) / averages.total_count
    deviations = mean[:, None] - averages.depths
    squares = averages.counts * deviations * deviations
    spread = np.sqrt(np.add.reduce(squares, 1))
    return mean, spread, np.vecdot(squares, deviations) / spread**3


def _search_tilts(
    averages: DirichletAverages,
    log_tilts: Floats,
    compute_step: Callable[[Saddles], tuple[Floats, Floats]],
    tolerance: float,
) -> Saddles:
    """Run bracketed Newton in log λ. `compute_step` returns the log tail's residual and a step."""
    low, high = (np.full(len(log_tilts), end) for end in _LOG_TILT_BRACKET)
    log_tilts = np.minimum(np.fmax(log_tilts, low), high)
    for _ in range(_MAX_STEPS):
        saddles = _compute_saddles(averages, np.exp(log_tilts))
        residual, step = compute_step(saddles)
        is_active = ~(np.abs(residual) < tolerance) & (high - low > 1e-12)
        if not np.count_nonzero(is_active):
            break
        is_tilt_too_small = residual > 0
        low, high = (
            np.where(is_tilt_too_small, log_tilts, low),
            np.where(is_tilt_too_small, high, log_tilts),
        )
        proposed = log_tilts + step
        proposed = np.where((low < proposed) & (proposed < high), proposed, (low + high) / 2)
        log_tilts = np.where(is_active, proposed, log_tilts)
    return saddles


def _compute_saddles(averages: DirichletAverages, tilt: Floats) -> Saddles:
    counts = averages.counts
    tilted = tilt[:, None] * averages.depths
    shrinkage = 1 / (1 + tilted)
    weights = counts * shrinkage
    tilted_depth = (1 + np.vecdot(weights, tilted)) / np.add.reduce(weights, 1)
    ratios = (tilted_depth[:, None] - tilted) * shrinkage
    squares = ratios * ratios
    weighted_squares = counts * squares
    curvature = np.add.reduce(weighted_squares, 1) + 1
    # log1p is accurate for small ratios, which large counts need, but not for ratios near −1.
    logs = np.log1p(ratios)
    if np.fmin.reduce(ratios, None) < -0.999:
        is_near_minus_one = ratios < -0.999
        logs[is_near_minus_one] = np.log((1 + tilted_depth[:, None]) * shrinkage)[is_near_minus_one]
    return Saddles(
        tilt=tilt,
        t=tilt / (1 + tilted_depth),
        depth=tilted_depth / tilt,
        ratios=ratios,
        counts=counts,
        total_count=averages.total_count,
        log_mgf=np.vecdot(counts, logs),
        curvature=curvature,
        skew=2 * (np.vecdot(weighted_squares, ratios) - 1) / (curvature * np.sqrt(curvature)),
        kurtosis=6 * (np.vecdot(weighted_squares, squares) + 1) / curvature**2,
    )
