"""Lookup and validation of the `baseline` and `margin` options."""

from riskbound.core.dictionary import format_threshold_name
from riskbound.datasets.scale import Scale
from riskbound.errors import build_field_error, quote, quote_all
from riskbound.questions.inputs import Inputs


def find_baseline(name: str, inputs: Inputs) -> int:
    groups = inputs.dictionary.groups
    matches = [index for index, group in enumerate(groups) if name in (group.name, *group.aliases)]
    if not matches:
        names = quote_all([group.name for group in groups])
        message = f"The baseline {quote(name)} is not a candidate. Use one of {names}."
        if any(name == member.name for model in inputs.models for member in model.members):
            message = (
                f"With `thresholds`, `baseline` must name {quote(name)} with one of them, as in "
                f"{quote(format_threshold_name(name, 0.5))}."
            )
        raise build_field_error("unknown_reference", "baseline", message)
    if len(groups) == 1:
        message = "The baseline is the only candidate. Send others to compare with it."
        raise build_field_error("no_claim", "baseline", message)
    filled = inputs.preprocessing_summary.filled
    if any(member.name in filled for member in groups[matches[0]].members):
        message = (
            f"The baseline {quote(name)} has missing values, and counting them as the worst would "
            "favour the other candidates. Evaluate it on every example."
        )
        raise build_field_error("missing_baseline_value", "baseline", message)
    return matches[0]


def check_margin(margin: float, scale: Scale) -> None:
    if abs(margin) > scale.width:
        message = f"`margin` is wider than the range {scale}. Give it in the units of the data."
        raise build_field_error("out_of_range", "margin", message)
