"""Hoeffding's bound, which needs only the mean of values in [0, 1]."""

from dataclasses import dataclass

import numpy as np

from riskbound.core.arrays import Floats, Indices
from riskbound.core.bounds.base import ConfidenceBounds, Estimator
from riskbound.core.dirichlet.p_values import MIN_P_VALUE
from riskbound.core.sample import Sample


def compute_radii(n: int, log_alphas: Floats) -> Floats:
    return np.sqrt(-log_alphas / (2 * n))


@dataclass(frozen=True)
class HoeffdingEstimator(Estimator):
    name = "hoeffding"
    upper_bound_formula = "empirical_risk + sqrt(ln(1 / level) / (2n))"
    sample: Sample

    def bound_risks(self, groups: Indices) -> ConfidenceBounds:
        low, high = self.sample.mean_bracket
        return _HoeffdingBounds(low[groups], high[groups], self.sample.n)

    @property
    def uses_pairs(self) -> bool:
        return False


@dataclass(frozen=True)
class _HoeffdingBounds(ConfidenceBounds):
    low: Floats
    high: Floats
    n: int

    def compute_upper(self, log_alphas: Floats) -> Floats:
        return np.minimum(self.high + compute_radii(self.n, log_alphas), 1)

    def compute_lower(self, log_alphas: Floats) -> Floats:
        return np.maximum(self.low - compute_radii(self.n, log_alphas), 0)

    def compute_p_values(self, threshold: float) -> Floats:
        p_values: Floats = np.exp(-2 * self.n * np.maximum(threshold - self.high, 0) ** 2)
        return p_values.clip(min=MIN_P_VALUE)
