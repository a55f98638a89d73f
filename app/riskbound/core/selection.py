"""The selection rule: minimize empirical risk plus penalty."""

from dataclasses import dataclass

import numpy as np

from riskbound.core.arrays import Floats, Indices, Mask
from riskbound.core.methods.base import Assessment, Method
from riskbound.core.sample import Sample

_TIE_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Selection:
    """`ranking` starts with the selected group, whose own `excess_if_best` is 0."""

    assessment: Assessment
    ranking: Indices
    empirical_best: int
    excess_if_best: Floats

    @property
    def selected(self) -> int:
        return int(self.ranking[0])

    @property
    def in_best_set(self) -> Mask:
        # Rounding error must not exclude a group whose bound is exactly 0.
        return self.excess_if_best >= -_TIE_TOLERANCE

    @property
    def excess_risk_bound(self) -> float:
        return float(self.excess_if_best.max())


def select_group(sample: Sample, method: Method) -> Selection:
    assessment = method.assess_groups(sample)
    ranking = rank_groups(sample, assessment)
    selected = int(ranking[0])
    excess = method.bound_selected_excess(sample, assessment, selected)
    excess[selected] = 0
    is_minimum = sample.means <= sample.means.min() + _TIE_TOLERANCE
    empirical_best = selected if is_minimum[selected] else int(np.argmax(is_minimum))
    return Selection(assessment, ranking, empirical_best, excess)


def rank_groups(sample: Sample, assessment: Assessment) -> Indices:
    """Sort groups by penalized risk. Ties go to the lower mean, then to the lower index."""
    means = sample.means
    return np.lexsort((_merge_ties(means), _merge_ties(means + assessment.penalties)))


def _merge_ties(values: Floats) -> Floats:
    """Replace each value within `_TIE_TOLERANCE` of a lower one by it, without chaining ties."""
    order = np.argsort(values)
    merged = values[order].tolist()
    for index in range(1, len(merged)):
        if merged[index] - merged[index - 1] <= _TIE_TOLERANCE:
            merged[index] = merged[index - 1]
    result = np.empty_like(values)
    result[order] = merged
    return result
