"""Finds a metric by name, and suggests an alternative to an unknown or unsupported one."""

import re
from difflib import get_close_matches

from riskbound.errors import InputError, build_field_error, quote
from riskbound.metrics import METRICS
from riskbound.metrics.base import Metric

_MAX_NAME_LENGTH = 100
_UNSUPPORTED_METRIC_HINTS = {
    r"auc|auroc|averageprecision|auprc|^roc": (
        "The finite-sample confidence bounds on AUC are too wide to be useful. Use `brier` to "
        "evaluate the probabilities, or `balanced_accuracy` to evaluate the decisions"
    ),
    r"(macro|weighted).*(f1|precision)|(f1|precision).*(macro|weighted)": (
        "Macro-F1 and similar metrics are means of ratios, which have no useful confidence bound. "
        "Use `balanced_accuracy`, which also weights the classes equally, or `f1` with one "
        "`positive_label`"
    ),
    r"micro": "With one label per example, a micro average is the accuracy. Use `accuracy`",
    r"macrorecall|recallmacro": "Use `balanced_accuracy`, which is the same figure",
    r"rmse|rootmeansquared|^r2": "Use `mse`, whose summary gives the interval for RMSE too",
}


def get_metric_class(name: str | None, field: str = "metric") -> type[Metric]:
    if name in METRICS:
        return METRICS[name]
    raise _build_lookup_error(name, field)


def _build_lookup_error(name: str | None, field: str) -> InputError:
    choices = ", ".join(f"`{choice}`" for choice in METRICS)
    if name is None:
        return build_field_error(
            "unclear_metric", field, f"Predictions need a `metric`: {choices}."
        )
    lowercase = name[:_MAX_NAME_LENGTH].lower()
    normalized = re.sub(r"[^a-z0-9]", "", lowercase)
    for pattern, hint in _UNSUPPORTED_METRIC_HINTS.items():
        if re.search(pattern, normalized):
            message = f"The metric {quote(name)} is not supported. {hint}."
            return build_field_error("unsupported_metric", field, message)
    matches = [
        metric.name
        for metric in METRICS.values()
        for alias in metric.aliases
        if alias in normalized
    ]
    matches += get_close_matches(lowercase, METRICS, n=1)
    hint = f"Did you mean `{matches[0]}`? " if matches else ""
    message = f"The metric {quote(name)} is unknown. {hint}Choose from {choices}."
    return build_field_error("unknown_metric", field, message)
