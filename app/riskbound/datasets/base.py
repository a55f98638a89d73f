"""The interface between the readers, which load datasets, and the questions, which use them."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

from riskbound.core.grouping import Group
from riskbound.core.sample import Sample
from riskbound.datasets.example_losses import ExampleLosses
from riskbound.datasets.preprocessing import PreprocessingOptions, PreprocessingSummary
from riskbound.metrics.base import Metric


@dataclass(frozen=True)
class PreparedSample:
    """A sample and its preprocessing summary. Only data in memory have `example_losses`."""

    sample: Sample
    summary: PreprocessingSummary = field(default_factory=PreprocessingSummary)
    example_losses: ExampleLosses | None = None


@dataclass(frozen=True)
class Dataset:
    """The evaluation results of named candidates. The class itself is a request without data."""

    kind: str | None = field(default=None, kw_only=True)
    """The request key of the data, such as `scores` or `mean_losses`. The pipeline sets it."""

    @property
    def candidate_names(self) -> Sequence[str]:
        return ()

    @property
    def grid_step(self) -> float | None:
        """The largest step of a grid that values were rounded to."""
        return None

    def open(self) -> AbstractContextManager[object]:
        """Return the context in which to call `build_sample` and to use the sample."""
        return nullcontext()

    def require_memory(self, field: str, feature: str, hint: str = "Remove it") -> None:
        """Raise if the rows stay in an engine. `field` is the option that requested `feature`."""

    def build_sample(
        self, groups: Sequence[Group], metric: Metric, preprocessing: PreprocessingOptions
    ) -> PreparedSample:
        """Build the sample of losses in [0, 1], with one mean for each of `groups`."""
        return PreparedSample(Sample())
