"""The request and reply models of `plan`."""

from typing import Annotated

from pydantic import Field

from riskbound.errors import build_conflict_error, build_field_error
from riskbound.questions.baseline import check_margin
from riskbound.schemas.base import Reply
from riskbound.schemas.data import DataFields
from riskbound.schemas.fields import MAX_MAGNITUDE, Name, Number
from riskbound.schemas.options import DataOptions, MethodName, MethodOptions, SizeOptions
from riskbound.schemas.replies import GuaranteeReply


class PlanOptions(MethodOptions, DataOptions):
    target_excess_risk: Annotated[float, Field(gt=0, le=MAX_MAGNITUDE)] | None = None
    """How far from the true best the selected candidate may be, in the units of the range."""
    baseline: Name | None = None
    """Or plan a gate, from a pilot: the baseline that `certify` will be given."""
    margin: Number = 0
    """For a gate: the negative margin that `certify` will be given."""

    def check_options(self, data_kind: str | None) -> None:
        super().check_options(data_kind)
        metric = self.build_metric(data_kind)
        unsupported = {
            "metric": not metric.is_example_mean and f"`{metric.name}`",
            "average": self.average == "tasks" and "an average over tasks",
            "method": self.method == "betting" and "`betting`",
        }
        for field, description in unsupported.items():
            if description:
                message = (
                    f"`plan` does not support {description}, only a plain mean such as `accuracy`. "
                    f"Change `{field}`."
                )
                raise build_field_error("unsupported_in_plan", field, message)
        if self.baseline is None and not self.margin:
            if self.target_excess_risk is None:
                message = (
                    "Give `target_excess_risk`, or for a gate a `baseline` and a negative `margin`."
                )
                raise build_field_error("invalid_field", "target_excess_risk", message)
        elif self.target_excess_risk is not None or self.method not in (None, "gaffke"):
            field = "method" if self.target_excess_risk is None else "target_excess_risk"
            message = f"`baseline` and `margin` plan a gate, which takes no `{field}`. Remove it."
            raise build_conflict_error(field, message)
        elif self.baseline is None or self.margin >= 0:
            message = (
                "A gate needs a `baseline` and a negative `margin`, such as -0.02: without that "
                "margin, a candidate that ties with the baseline never passes."
            )
            raise build_conflict_error("margin", message)
        check_margin(self.margin, self.build_scale(data_kind))


class PlanRequest(PlanOptions, SizeOptions, DataFields):
    """A target, and either pilot data or one of `dictionary`, `size` and `family_sizes`."""

    needs_data = False


class _Planned(Reply):
    n: int | None
    """The number of fresh examples needed. Null if the target is out of reach."""
    exact: bool
    """True if `n` is the least that guarantees the target, false for an estimate from a pilot."""


class PlanReply(GuaranteeReply, _Planned):
    """How many examples are needed."""

    method: MethodName
    """The method that `n` holds for."""
    target_excess_risk: float | None
    """The target. Null for a gate."""
    baseline: str | None = None
    """For a gate: its baseline."""
    margin: float | None = None
    """For a gate: its margin."""
    planned_bound: float
    """The bound on excess risk at `n`; if that is null, at the most examples considered. For a
    gate, the allowance at which a level candidate passes four times in five."""
    pilot_n: int | None
    """The number of examples in the pilot."""
    pilot_excess_risk_bound: float | None
    """For an estimate: the pilot's own bound on excess risk."""
