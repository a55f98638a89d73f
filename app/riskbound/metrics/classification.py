"""Scores of a predicted class. Each sample figure equals scikit-learn's."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from riskbound.core.arrays import Indices
from riskbound.core.bounds import ratios
from riskbound.core.bounds.base import Estimator
from riskbound.core.sample import CompleteSample, MacroAveragedSample, Sample
from riskbound.display.numbers import format_count
from riskbound.errors import build_conflict_error, build_field_error, quote
from riskbound.metrics.base import InputColumns
from riskbound.metrics.labels import format_label, parse_numeric_label
from riskbound.metrics.probability import Probability, ProbabilityMetric


class ClassificationMetric(ProbabilityMetric):
    """A metric of 0/1 errors. A probability is converted to a class by a threshold."""

    prediction_type: ClassVar[Literal["class", "binary"]] = "class"
    higher_is_better = True
    requires_range = False

    threshold: Probability | None = None
    """A probability predicts the positive label if it is at least this. By default 0.5."""
    thresholds: Annotated[list[Probability], Field(min_length=1, fail_fast=True)] | None = None
    """Try each of these thresholds, fixed in advance, as a candidate named like `model@0.35`."""

    def get_input_columns(self) -> InputColumns:
        thresholds = sorted(self.thresholds or ())
        return InputColumns(self.prediction_type, self.positive_label, self.threshold, thresholds)

    def validate_options(self) -> None:
        if self.thresholds and self.threshold is not None:
            raise build_conflict_error(
                "threshold", "Set either `threshold` or `thresholds`, not both."
            )
        if self.thresholds and len(set(self.thresholds)) < len(self.thresholds):
            message = "`thresholds` has a duplicate value. Remove it."
            raise build_field_error("invalid_field", "thresholds", message)


class Accuracy(ClassificationMetric):
    name = display_name = "accuracy"
    description = "the share that is right"


class BalancedAccuracy(ClassificationMetric):
    name = "balanced_accuracy"
    display_name = "balanced accuracy"
    description = "each class counts the same"
    is_example_mean = supports_task_average = False

    def validate_classes(self, classes: Indices, location: str) -> None:
        if classes.min() == classes.max():
            message = (
                f"All {len(classes):,} labels{location} are of one class, and `{self.name}` "
                "needs at least two. Send examples of the other classes, or use `accuracy`."
            )
            raise build_field_error("no_examples", "labels", message)

    def build_sample(self, losses: CompleteSample, classes: Indices) -> Sample:
        return MacroAveragedSample(losses, classes)

    def format_examples(self, example_count: int, classes: Indices) -> str:
        return f"{format_count(example_count, 'example')} of {len(np.unique(classes)):,} classes"

    def format_scope(self) -> str:
        return " over the classes seen"


class BinaryMetric(ClassificationMetric):
    """A metric of the positive label against all the others."""

    prediction_type = "binary"
    is_example_mean = False

    def format_scope(self) -> str:
        if self.positive_label is None:
            return ""
        label = format_label(self.positive_label)
        # "True" and true are the same label.
        return f" for {quote(label if parse_numeric_label(label) is None else label.lower())}"


class ClassAccuracy(BinaryMetric):
    """The accuracy on only the positive or only the negative examples."""

    class_index: ClassVar[int]
    class_name: ClassVar[str]

    def validate_classes(self, classes: Indices, location: str) -> None:
        if self.class_index not in classes:
            message = (
                f"No example{location} is {self.class_name}, so its {self.display_name} is "
                f"undefined. Send {self.class_name} examples, or check `positive_label`."
            )
            raise build_field_error("no_examples", "labels", message)

    def filter_examples(
        self, losses: CompleteSample, classes: Indices
    ) -> tuple[CompleteSample, Indices]:
        indices = np.flatnonzero(classes == self.class_index)
        return losses.select_examples(indices), indices

    def format_examples(self, example_count: int, classes: Indices) -> str:
        return format_count(example_count, f"{self.class_name} example")


class Recall(ClassAccuracy):
    name = display_name = "recall"
    description = "positives that are found"
    aliases = ("sensitivity",)
    class_index, class_name = 1, "positive"


class Specificity(ClassAccuracy):
    name = display_name = "specificity"
    description = "negatives that are left alone"
    class_index, class_name = 0, "negative"


class RatioMetric(BinaryMetric):
    """A ratio of two means, in which `ratio` weights the false positives and false negatives."""

    ratio: ClassVar[ratios.Ratio]
    supports_task_average = False

    def build_sample(self, losses: CompleteSample, classes: Indices) -> Sample:
        return ratios.RatioSample(losses, classes == 1, self.ratio)

    def build_estimator(self, sample: Sample) -> Estimator:
        assert isinstance(sample, ratios.RatioSample)
        return ratios.RatioEstimator(sample)


class Precision(RatioMetric):
    name = display_name = "precision"
    description = "predicted positives that are right"
    ratio = ratios.PRECISION


class F1(RatioMetric):
    name = "f1"
    display_name = "F1"
    description = "precision and recall together"
    aliases = ("f1score",)
    ratio = ratios.F1
