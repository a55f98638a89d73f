"""The fast rate, if Var(ℓ − ℓ_best) ≤ C·(R − R_best) for every group. Proof: docs/methods.md."""

from dataclasses import dataclass

import numpy as np

from riskbound.core.allocation import SELECTION
from riskbound.core.arrays import Floats, Indices
from riskbound.core.methods.base import Assessment, ClosedFormMethod
from riskbound.core.sample import HistogramSample, PairedSample, Sample

# The multiplier of a penalty, and of a difference of means, in a bound on excess risk.
_EXCESS_FACTOR = 4 / 3
_VIOLATION_STANDARD_ERRORS = 3


@dataclass(frozen=True)
class BernsteinMethod(ClosedFormMethod):
    split = SELECTION
    constant: float

    def get_description(self) -> tuple[str, str]:
        return "bernstein", (
            "width · c · log_term / n, where c = 2·bernstein_constant + 2/3 "
            "and log_term = ln(2 / delta_share)"
        )

    def compute_penalties(self, n: int) -> Floats:
        terms = self.compute_terms()
        return terms["c"] * terms["log_term"] / n

    def compute_terms(self) -> dict[str, Floats]:
        log_terms = -self.allocation.get_comparison_log_alphas()
        return {"log_term": log_terms, "c": np.full_like(log_terms, 2 * self.constant + 2 / 3)}

    def compute_oracle_bounds(self, n: int, rounding_error: float = 0.0) -> Floats:
        return _EXCESS_FACTOR * (self.compute_penalties(n) + rounding_error)

    def bound_excess(
        self, sample: Sample, assessment: Assessment, chosen: Indices | int, best: Indices | int
    ) -> Floats:
        low, high = sample.mean_bracket
        excess: Floats = high[chosen] - low[best] + assessment.penalties[chosen]
        return _EXCESS_FACTOR * excess

    def find_variance_violations(self, sample: Sample) -> Indices:
        """Return the groups whose variance against the leader is implausible given `constant`."""
        leader = int(sample.means.argmin())
        if not isinstance(sample, HistogramSample) or sample.group_count == 1:
            return sample.groups[:0]
        if isinstance(sample, PairedSample):
            others = sample.get_other_groups(leader := sample.get_reference(leader))
            variances = sample.compute_difference_histograms(
                others, leader
            ).high.compute_variances()
        else:
            # The minimum variance of a difference over all pairings of the values.
            others = sample.get_other_groups(leader)
            deviations = np.sqrt(sample.loss_histograms.high.compute_variances())
            variances = (deviations[others] - deviations[leader]) ** 2
        mean_differences = np.abs(sample.means[others] - sample.means[leader])
        mean_differences += _VIOLATION_STANDARD_ERRORS * np.sqrt(variances / sample.n)
        violations: Indices = others[variances > self.constant * mean_differences + 1e-12]
        return violations
