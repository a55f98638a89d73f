"""The interface between a method and the selection rule. All values are on the [0, 1] scale."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from riskbound.core.allocation import Allocation, DeltaSplit
from riskbound.core.arrays import Floats, Indices
from riskbound.core.bounds.base import Intervals
from riskbound.core.bounds.hoeffding import HoeffdingEstimator
from riskbound.core.sample import Sample


@dataclass(frozen=True)
class Assessment:
    """Each group's penalty and risk interval, and the named `terms` of the penalty's formula."""

    penalties: Floats
    intervals: Intervals
    terms: Mapping[str, Floats]


@dataclass(frozen=True)
class Method(ABC):
    allocation: Allocation

    @abstractmethod
    def get_description(self) -> tuple[str, str]:
        """Return the method's name, and the formula that derives a penalty from its terms."""

    @abstractmethod
    def assess_groups(self, sample: Sample) -> Assessment: ...

    @abstractmethod
    def bound_excess(
        self, sample: Sample, assessment: Assessment, chosen: Indices | int, best: Indices | int
    ) -> Floats:
        """Bound the excess risk of `chosen`, assuming that `best` is truly best.

        One of the two is an array. A single event covers every `chosen`, so further queries cost no
        additional δ.
        """

    def bound_selected_excess(
        self, sample: Sample, assessment: Assessment, selected: int
    ) -> Floats:
        """For each group k, bound the excess risk of `selected`, assuming that k is truly best."""
        return self.bound_excess(sample, assessment, selected, sample.groups)


@dataclass(frozen=True)
class ClosedFormMethod(Method):
    """A method whose penalty is independent of the data, and which thus has an oracle bound."""

    split: ClassVar[DeltaSplit]

    @abstractmethod
    def compute_penalties(self, n: int) -> Floats: ...

    @abstractmethod
    def compute_terms(self) -> dict[str, Floats]: ...

    @abstractmethod
    def compute_oracle_bounds(self, n: int, rounding_error: float = 0.0) -> Floats:
        """For each group, return the bound on excess risk if that group is truly best.

        Rounded means can shift the selection rule by `rounding_error`, which adds to the bound.
        """

    def replace_log_weights(self, log_weights: Floats) -> ClosedFormMethod:
        """Return a copy of the method with other weights, such as those of the families."""
        dictionary = replace(
            self.allocation.dictionary, weights=np.exp(log_weights), log_weights=log_weights
        )
        return replace(self, allocation=replace(self.allocation, dictionary=dictionary))

    def assess_groups(self, sample: Sample) -> Assessment:
        intervals = HoeffdingEstimator(sample).compute_intervals(self.allocation)
        return Assessment(self.compute_penalties(sample.n), intervals, self.compute_terms())
