"""Losses of a predicted probability. Each sample figure equals scikit-learn's."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from riskbound.metrics.base import InputColumns, Metric

Probability = Annotated[float, Field(ge=0, le=1)]


class ProbabilityMetric(Metric):
    positive_label: str | float | bool | None = None
    """The label that precision, recall and probabilities are about. By default 1 or true, where
    the labels are those."""

    def get_input_columns(self) -> InputColumns:
        return InputColumns("probability", self.positive_label)


class Brier(ProbabilityMetric):
    name = "brier"
    display_name = "Brier loss"
    description = "squared error of a probability"
    aliases = ("brierscore",)
    requires_range = False

    def compute_losses(self, predictions: Any, labels: Any, float_type: str) -> Any:
        return (predictions - labels) ** 2


class LogLoss(ProbabilityMetric):
    name = "log_loss"
    display_name = value_name = "log loss"
    description = "surprise at the true label"
    aliases = ("crossentropy",)

    def compute_losses(self, predictions: Any, labels: Any, float_type: str) -> Any:
        # As in scikit-learn, so that a probability of 0 for the label has a finite loss.
        epsilon = float(np.finfo(float_type).eps)
        clipped = predictions.clip(epsilon, 1 - epsilon)
        likelihood = clipped * labels + (1 - clipped) * (1 - labels)
        is_array = isinstance(likelihood, np.ndarray)
        return -1 * (np.log(likelihood) if is_array else likelihood.log(math.e))
