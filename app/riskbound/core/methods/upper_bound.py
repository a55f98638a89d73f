"""Selects the minimum upper bound, and bounds its difference from each possible best group.

Proof of the union bound over comparisons: docs/methods.md.
"""

from dataclasses import dataclass

import numpy as np

from riskbound.core.allocation import INTERVALS_ONLY, SELECTION, DeltaSplit
from riskbound.core.arrays import Floats, Indices
from riskbound.core.bounds.base import Estimator
from riskbound.core.dictionary import Dictionary
from riskbound.core.methods.base import Assessment, Method
from riskbound.core.sample import Sample


def choose_selection_split(estimator: Estimator, dictionary: Dictionary) -> DeltaSplit:
    has_competitors = (dictionary.tried or dictionary.effective_size) > 1
    return SELECTION if estimator.uses_pairs and has_competitors else INTERVALS_ONLY


@dataclass(frozen=True)
class UpperBoundMethod(Method):
    estimator: Estimator

    def get_description(self) -> tuple[str, str]:
        formula = f"upper − empirical_risk, where upper is {self.estimator.upper_bound_formula}"
        return self.estimator.name, formula

    def assess_groups(self, sample: Sample) -> Assessment:
        intervals = self.estimator.compute_intervals(self.allocation)
        log_alphas = self.allocation.get_upper_log_alphas()
        terms = {"level": np.exp(log_alphas), "log_term": -log_alphas}
        return Assessment(intervals.upper - sample.means, intervals, terms)

    def bound_selected_excess(
        self, sample: Sample, assessment: Assessment, selected: int
    ) -> Floats:
        lower, upper = assessment.intervals
        excess: Floats = upper[selected] - lower
        if self.allocation.split.comparisons and len(others := sample.get_other_groups(selected)):
            excess[others] = self._bound_paired_excess(assessment, selected, others)
        return excess

    def bound_excess(
        self, sample: Sample, assessment: Assessment, chosen: Indices | int, best: Indices | int
    ) -> Floats:
        reference = best if isinstance(best, int) else int(chosen)
        if self.allocation.split.comparisons and sample.get_reference(reference) == reference:
            return self._bound_paired_excess(assessment, chosen, best)
        lower, upper = assessment.intervals
        excess: Floats = upper[chosen] - lower[best]
        return excess

    def _bound_paired_excess(
        self, assessment: Assessment, chosen: Indices | int, best: Indices | int
    ) -> Floats:
        log_alphas = self.allocation.get_log_alphas_against_best(chosen, best)
        intervals = assessment.intervals
        if isinstance(best, int):
            return self.estimator.bound_differences(
                np.asarray(chosen), best, intervals
            ).compute_upper(log_alphas)
        return -self.estimator.bound_differences(best, int(chosen), intervals).compute_lower(
            log_alphas
        )
