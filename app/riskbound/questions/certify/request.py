"""The request model of `certify`, and the validation that needs no data."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field, model_validator

from riskbound.datasets.scale import Scale
from riskbound.errors import (
    InputError,
    LayoutSuggestion,
    build_conflict_error,
    build_field_error,
    quote,
)
from riskbound.metrics import METRIC_OPTIONS, METRICS
from riskbound.metrics.base import Metric
from riskbound.metrics.lookup import get_metric_class
from riskbound.questions.baseline import check_margin
from riskbound.schemas.base import Request
from riskbound.schemas.data import MEAN_KINDS, Columns, DataFields
from riskbound.schemas.fields import Name, Number, Range, RangeOrPair
from riskbound.schemas.options import ConfidenceOptions, CostOptions, DataOptions


class Bar(Request):
    max_risk: Number | None = None
    """With losses: certify that the true mean loss is below this."""
    min_score: Number | None = None
    """With scores: certify that the true mean score is above this."""

    @property
    def target(self) -> float | None:
        return self.min_score if self.max_risk is None else self.max_risk

    def check_target(self, scale: Scale) -> None:
        field = "min_score" if scale.holds_scores else "max_risk"
        other = "max_risk" if scale.holds_scores else "min_score"
        if getattr(self, other) is not None:
            message = f"A threshold on a {scale.kind} is `{field}`. Use it, not `{other}`."
            raise build_conflict_error(other, message)
        if self.target is not None and not scale.low <= self.target <= scale.high:
            message = f"`{field}` is outside the range {scale}. Give it in the units of the data."
            raise build_field_error("out_of_range", field, message)


class Requirement(Bar):
    """A further part of the claim: `min_score` or `max_risk`, and what it is about."""

    metric: Name | None = None
    """A metric of the predictions or of the log, or a column of values in a long table."""
    losses: Columns | None = None
    """Or, in JSON, its own losses, in the order of the main data."""
    scores: Columns | None = None
    """Or, in JSON, its own scores, in the order of the main data."""
    range: RangeOrPair | None = None
    """The least and greatest value possible. By default the main range; a metric has its own."""

    @model_validator(mode="after")
    def _check_fields(self) -> Requirement:
        if (self.max_risk is None) == (self.min_score is None):
            raise ValueError("it needs one of `min_score` and `max_risk`")
        if sum(source is not None for source in (self.metric, self.losses, self.scores)) != 1:
            raise ValueError("it needs one of `metric`, `scores` and `losses`")
        return self

    def resolve_options(self, main: DataOptions, main_kind: str | None) -> tuple[DataOptions, str]:
        """Return the options and the data kind with which this requirement's values are read."""
        data_kind = (
            "losses" if self.losses or (self.min_score is None and not self.scores) else "scores"
        )
        fields = {
            name: getattr(main, name)
            for name in main.model_fields_set & DataOptions.model_fields.keys()
        }
        if self.metric and main_kind == "predictions":
            data_kind, fields["metric"] = main_kind, self.metric
            if self.metric != main.metric:
                fields.pop("range", None)
            # `thresholds` defines the candidates, so every metric of the claim must accept it.
            accepted = {*get_metric_class(self.metric, "requirements").model_fields, "thresholds"}
            fields |= dict.fromkeys(METRIC_OPTIONS.keys() - accepted)
        elif main.build_metric(main_kind).get_input_columns().thresholds:
            raise build_conflict_error(
                "requirements", "With `thresholds`, a requirement names a `metric`."
            )
        else:
            fields |= dict.fromkeys(("metric", *METRIC_OPTIONS))
        # Clip only to a `range` that the requirement sets explicitly.
        fields |= {"range": self.range} if self.range else {"clip": False}
        return DataOptions.model_construct(**fields), data_kind


def build_needs_examples_error() -> InputError:
    message = "`requirements` need per-example data. Send `losses`, `scores` or `predictions`."
    return build_field_error("needs_values", "requirements", message)


@contextmanager
def attribute_errors(number: int) -> Iterator[None]:
    """Attribute an `InputError` to requirement `number`, rather than to the main data."""
    try:
        yield
    except InputError as error:
        message = f"In requirement {number}: {error.detail}"
        if "range" in error.code:
            message += " Give this requirement a `range` of its own, if the main one does not fit."
        details = (replace(item, field="requirements") for item in error.errors)
        raise type(error)(error.code, message, details) from None


class CertifyOptions(CostOptions, ConfidenceOptions, DataOptions, Bar):
    baseline: Name | None = None
    """Certify that a candidate is better than this one, which is named before seeing results."""
    margin: Number = 0
    """By how much it must be better than the baseline. A negative margin asks for "not worse by
    more than"."""
    requirements: Annotated[list[Requirement], Field(max_length=20, fail_fast=True)] | None = None
    """Further things that must all hold too, such as a least precision."""
    each_task: bool = False
    """Certify the whole claim in every task on its own."""

    def accepts_metric_option(self, option: str, metric: Metric) -> bool:
        """Also accept the options of a requirement's metric, unless they define the candidates."""
        required = (METRICS.get(item.metric or "", Metric) for item in self.requirements or ())
        return super().accepts_metric_option(option, metric) or (
            option != "thresholds" and any(option in other.model_fields for other in required)
        )

    def get_reader_fields(self, data_kind: str) -> dict[str, Any]:
        if self.requirements and data_kind in MEAN_KINDS:
            raise build_needs_examples_error()
        if any(requirement.metric is None for requirement in self.requirements or ()):
            message = (
                "A requirement's own values cannot be matched to the rows of a file or a frame. "
                "Put them in a column of a long table, and name it as the requirement's `metric`."
            )
            raise build_conflict_error("requirements", message)
        ranges: dict[str, Range] = {}
        for requirement in () if data_kind == "predictions" else self.requirements or ():
            name, value_range = requirement.metric or "", requirement.range or self.range
            if ranges.setdefault(name, value_range) != value_range:
                message = f"Two requirements give {quote(name)} different ranges. Use one `range`."
                raise build_conflict_error("requirements", message)
        measure_keys = [
            (requirement.metric, "losses" if requirement.min_score is None else "scores")
            for requirement in self.requirements or ()
        ]
        return {"measures": ranges, "measure_keys": measure_keys, "separates_tasks": self.each_task}

    def adapt_suggestion(self, suggestion: LayoutSuggestion, data_kind: str) -> LayoutSuggestion:
        """Move the threshold to `needs` if `suggestion` changes the direction of the data."""
        if self.target is None or suggestion.key.endswith(data_kind.removeprefix("mean_")):
            return suggestion
        field = "max_risk" if self.min_score is None else "min_score"
        options = {name: value for name, value in suggestion.options.items() if name != field}
        if suggestion.key != "predictions":  # Predictions have no direction without a metric.
            field = "min_score" if suggestion.key.endswith("scores") else "max_risk"
        return replace(suggestion, options=options, needs=[*suggestion.needs, field])

    def check_options(self, data_kind: str | None) -> None:
        super().check_options(data_kind)
        self.check_target(scale := self.build_scale(data_kind))
        if self.target is None and self.baseline is None and not self.requirements:
            field = "min_score" if scale.holds_scores else "max_risk"
            message = (
                f"There is nothing to certify. Give `{field}`, a `baseline`, or `requirements`."
            )
            raise build_field_error("no_claim", field, message)
        if self.each_task and self.average == "tasks":
            raise build_conflict_error(
                "average", "`each_task` needs no average over tasks. Remove `average`."
            )
        for number, requirement in enumerate(self.requirements or (), 1):
            with attribute_errors(number):
                options, requirement_kind = requirement.resolve_options(self, data_kind)
                options.check_options(requirement_kind)
                requirement.check_target(options.build_scale(requirement_kind))
        if self.margin and self.baseline is None:
            raise build_conflict_error("margin", "`margin` requires a baseline. Set `baseline`.")
        check_margin(self.margin, scale)


class CertifyRequest(CertifyOptions, DataFields):
    """Data, and a claim: a threshold, a baseline, requirements, or several of these."""
