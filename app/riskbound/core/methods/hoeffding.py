"""Hoeffding's inequality with a weighted union bound. Proof: docs/methods.md."""

from dataclasses import dataclass

from riskbound.core.allocation import INTERVALS_ONLY
from riskbound.core.arrays import Floats, Indices
from riskbound.core.bounds.hoeffding import compute_radii
from riskbound.core.methods.base import Assessment, ClosedFormMethod
from riskbound.core.sample import Sample


@dataclass(frozen=True)
class HoeffdingMethod(ClosedFormMethod):
    split = INTERVALS_ONLY

    def get_description(self) -> tuple[str, str]:
        return "hoeffding", "width · sqrt(log_term / (2n)), where log_term = ln(2 / delta_share)"

    def compute_penalties(self, n: int) -> Floats:
        return compute_radii(n, self.allocation.get_upper_log_alphas())

    def compute_terms(self) -> dict[str, Floats]:
        return {"log_term": -self.allocation.get_upper_log_alphas()}

    def compute_oracle_bounds(self, n: int, rounding_error: float = 0.0) -> Floats:
        return (
            self.compute_penalties(n)
            + compute_radii(n, self.allocation.get_lower_log_alphas())
            + rounding_error
        )

    def bound_excess(
        self, sample: Sample, assessment: Assessment, chosen: Indices | int, best: Indices | int
    ) -> Floats:
        low, high = sample.mean_bracket
        excess: Floats = high[chosen] - low[best] + assessment.penalties[chosen]
        return excess + compute_radii(sample.n, self.allocation.get_lower_log_alphas())[best]
