"""Losses of a predicted number. Each sample figure equals scikit-learn's."""

from typing import Any

import numpy as np

from riskbound.core.arrays import Floats
from riskbound.metrics.base import Metric


class MeanAbsoluteError(Metric):
    name = "mae"
    display_name = "MAE"
    description = "mean absolute error"
    aliases = ("meanabsoluteerror",)
    value_name = "absolute error"

    def compute_losses(self, predictions: Any, labels: Any, float_type: str) -> Any:
        errors = predictions - labels
        return np.abs(errors) if isinstance(errors, np.ndarray) else errors.abs()


class MeanSquaredError(Metric):
    name = "mse"
    display_name = "MSE"
    description = "mean squared error"
    aliases = ("meansquarederror",)
    value_name = "squared error"

    def compute_losses(self, predictions: Any, labels: Any, float_type: str) -> Any:
        return (predictions - labels) ** 2

    def derive_estimates(self, estimate: Floats) -> dict[str, Floats]:
        return {"RMSE": np.sqrt(np.maximum(estimate, 0))}
