"""The interface that every metric implements. The base class is the mean of per-example losses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from riskbound.core.arrays import Floats, Indices
from riskbound.core.bounds.base import Estimator
from riskbound.core.bounds.betting import BettingEstimator
from riskbound.core.bounds.gaffke import GaffkeEstimator
from riskbound.core.bounds.hoeffding import HoeffdingEstimator
from riskbound.core.sample import CompleteSample, HistogramSample, MacroAveragedSample, Sample
from riskbound.display.numbers import format_count

DEFAULT_THRESHOLD = 0.5


@dataclass(frozen=True)
class InputColumns:
    """How a dataset must decode the prediction and label columns for a metric.

    | `prediction_type` | A prediction is | The label is | An example's loss is |
    |---|---|---|---|
    | `class` | A class, or a thresholded probability | A class | 1 on an error |
    | `binary` | The same, as positive or negative | Positive or negative | 1 on an error |
    | `probability` | That of the positive label | 1 or 0 | `Metric.compute_losses` |
    | `number` | A number | A number | `Metric.compute_losses` |
    """

    prediction_type: Literal["class", "binary", "probability", "number"]
    positive_label: object = None
    threshold: float | None = None
    thresholds: Sequence[float] = ()

    @property
    def is_categorical(self) -> bool:
        return self.prediction_type in ("class", "binary")

    def get_thresholds(self, float_type: str = "float64") -> list[float]:
        """The thresholds for values widened from `float_type`, in which 0.7 may be 0.69999999.

        A comparison then gives numpy's result, which rounds the threshold to the values' dtype.
        It is never rounded up, since a candidate's other files may hold wider values.
        """
        single = DEFAULT_THRESHOLD if self.threshold is None else self.threshold
        thresholds = self.thresholds or [single]
        return [min(threshold, float(np.array(threshold, float_type))) for threshold in thresholds]


class Metric(BaseModel):
    """A metric with its option values.

    A subclass declares its options as pydantic fields that default to None. Each becomes a request
    field, a keyword argument, a command-line flag and a form field, described by its docstring.
    The class itself is the metric of `losses` and `scores`, and has no name.
    """

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True)

    name: ClassVar[str] = ""
    """The value of the `metric` option."""
    display_name: ClassVar[str] = ""
    """The name in a sentence."""
    description: ClassVar[str] = ""
    """A phrase for the page's list of metrics."""
    aliases: ClassVar[tuple[str, ...]] = ()
    """Other libraries' names in lower case without punctuation, used only for suggestions."""
    higher_is_better: ClassVar[bool] = False
    requires_range: ClassVar[bool] = True
    """False if an example's loss is always in [0, 1]."""
    value_name: ClassVar[str] = ""
    """What one example's loss is called, if `requires_range`."""
    is_example_mean: ClassVar[bool] = True
    """Whether it is the mean over all examples, as repeats, histograms, engines and plans need."""
    supports_task_average: ClassVar[bool] = True

    def get_input_columns(self) -> InputColumns:
        return InputColumns("number")

    def validate_options(self) -> None:
        """Raise an `InputError` if the option values conflict."""

    def validate_classes(self, classes: Indices, location: str) -> None:
        """Raise an `InputError` if the metric is undefined on examples of these classes.

        `classes` has a class index for each example; for `binary` inputs, 1 is positive. `location`
        is empty, or names the task for the error message.
        """

    def compute_losses(self, predictions: Any, labels: Any, float_type: str) -> Any:
        """Compute each example's loss, from numpy arrays or from an engine's column expressions.

        `float_type` is the dtype that the float64 `predictions` had at their source.
        """
        raise NotImplementedError

    def filter_examples(
        self, losses: CompleteSample, classes: Indices
    ) -> tuple[CompleteSample, Indices | slice]:
        """Return the losses that the metric averages, and the indices of their examples."""
        return losses, slice(None)

    def build_sample(self, losses: CompleteSample, classes: Indices) -> Sample:
        """Build the sample whose `means` are the metric, expressed as a loss in [0, 1]."""
        return self.filter_examples(losses, classes)[0]

    def build_estimator(self, sample: Sample) -> Estimator:
        """Build the tightest estimator that is valid for `sample`."""
        if isinstance(sample, MacroAveragedSample):
            return BettingEstimator(sample)
        if isinstance(sample, HistogramSample):
            return GaffkeEstimator(sample)
        return HoeffdingEstimator(sample)

    def format_examples(self, example_count: int, classes: Indices) -> str:
        """Describe the examples that the sample counts, such as "40 positive examples"."""
        return format_count(example_count, "example")

    def format_scope(self) -> str:
        """Qualify `display_name` in a sentence, such as " for 'spam'"."""
        return ""

    def derive_estimates(self, estimate: Floats) -> dict[str, Floats]:
        """Map the (empirical, lower, upper) estimate to further figures for a summary, by name."""
        return {}
