"""The metric registry. Request fields, flags and the page's form all derive from it."""

from riskbound.metrics import classification, probability, regression
from riskbound.metrics.base import Metric

METRICS: dict[str, type[Metric]] = {
    metric.name: metric
    for metric in (
        classification.Accuracy,
        classification.BalancedAccuracy,
        classification.Precision,
        classification.Recall,
        classification.Specificity,
        classification.F1,
        probability.Brier,
        probability.LogLoss,
        regression.MeanAbsoluteError,
        regression.MeanSquaredError,
    )
}
METRIC_OPTIONS = {
    name: field for metric in METRICS.values() for name, field in metric.model_fields.items()
}
