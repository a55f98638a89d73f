"""The options that several questions share."""

from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, create_model, model_validator

from riskbound.datasets.preprocessing import PreprocessingOptions
from riskbound.datasets.scale import Scale
from riskbound.errors import LayoutSuggestion, build_conflict_error, build_field_error
from riskbound.metrics import METRIC_OPTIONS, METRICS
from riskbound.metrics.base import Metric
from riskbound.metrics.lookup import get_metric_class
from riskbound.schemas.base import Request
from riskbound.schemas.data import HISTOGRAM_KINDS, TABLE_KINDS, list_fields
from riskbound.schemas.dictionary import DeclaredDictionary
from riskbound.schemas.fields import (
    MAX_MAGNITUDE,
    CoerceInteger,
    Name,
    Number,
    Range,
    RangeOrPair,
    Size,
)

_MAX_CONFIDENCE = 0.999999999

MethodName = Literal["gaffke", "betting", "hoeffding", "bernstein"]


Tolerance = Annotated[float, Field(ge=0, le=MAX_MAGNITUDE)]


def _check_tried(tried: int) -> int:
    if tried > MAX_MAGNITUDE:
        raise ValueError(f"must be at most {MAX_MAGNITUDE:g}")
    return tried


def _check_delta(delta: object) -> object:
    if isinstance(delta, int | float) and delta > 0.5:
        raise ValueError("it is the chance of an error, at most 0.5. For 95% confidence, give 0.05")
    return delta


def _check_confidence(confidence: object) -> object:
    if isinstance(confidence, int | float) and not 0.5 <= confidence <= _MAX_CONFIDENCE:
        raise ValueError(f"it is a fraction from 0.5 to {_MAX_CONFIDENCE}. For 95%, give 0.95")
    return confidence


Confidence = Annotated[float, Field(ge=0.5, le=_MAX_CONFIDENCE), BeforeValidator(_check_confidence)]


class BaseOptions(Request):
    dictionary: DeclaredDictionary | None = None
    """Copies, families and weights. Without it, each column is one candidate."""
    range: RangeOrPair = Range()
    """The least and the greatest value that a loss or score can take."""
    first_candidates: Annotated[int, Field(ge=1, le=10**9), CoerceInteger] | None = None
    """List only this many candidates in the reply, to keep it small. The answer is the same."""

    def build_metric(self, data_kind: str | None) -> Metric:
        return Metric()

    def build_scale(self, data_kind: str | None) -> Scale:
        if (metric := self.build_metric(data_kind)).name:
            names = metric.display_name, metric.value_name or "value"
            return Scale(self.range.low, self.range.high, metric.higher_is_better, *names)
        return Scale(self.range.low, self.range.high, "score" in (data_kind or ""))

    def build_preprocessing(self, data_kind: str | None) -> PreprocessingOptions:
        return PreprocessingOptions(self.build_scale(data_kind), fill=False, clip=False)

    def adapt_suggestion(self, suggestion: LayoutSuggestion, data_kind: str) -> LayoutSuggestion:
        """Remove the options that a reader's `suggestion` for `data_kind` invalidates."""
        return suggestion

    def check_options(self, data_kind: str | None) -> None:
        """Reject options that are invalid for any data of `data_kind`."""


class ConfidenceOptions(BaseOptions):
    delta: Annotated[float, Field(ge=1e-9, le=0.5), BeforeValidator(_check_delta)] = 0.05
    """The chance allowed that any statement in the reply is false."""
    confidence: Confidence | None = None
    """The confidence level 1 − `delta`, such as 0.95. Give one of the two."""
    looks: Annotated[int, Field(ge=1, le=10**6), CoerceInteger] = 1
    """How many times in all you plan to ask, at sample sizes fixed in advance."""
    tried: Annotated[Size, AfterValidator(_check_tried)] | None = None
    """How many different candidates were evaluated in all, if only some of them are sent. Count
    those sent too, a baseline included."""

    @model_validator(mode="after")
    def _derive_delta(self) -> Self:
        """`delta` stays out of `model_fields_set`, so that a dump has only `confidence`."""
        if self.confidence is not None:
            # In binary floating point, 1 − 0.95 is not 0.05, which would change `race_id`.
            self.__dict__["delta"] = float(1 - Decimal(repr(self.confidence)))
        return self

    def check_options(self, data_kind: str | None) -> None:
        super().check_options(data_kind)
        if self.confidence is not None and "delta" in self.model_fields_set:
            raise build_conflict_error("confidence", "Give either `confidence` or `delta`.")


class MethodOptions(ConfidenceOptions):
    method: MethodName | None = None
    """By default `gaffke` where the values or their histograms are known, else `hoeffding`. Means
    of means get `betting`."""
    bernstein_constant: Annotated[float, Field(ge=0, le=1e12)] | None = None
    """For `bernstein`: your assumption C, that Var(loss − best loss) ≤ C · (risk − best risk) for
    every candidate, with losses scaled to [0, 1]."""

    def check_options(self, data_kind: str | None) -> None:
        super().check_options(data_kind)
        if self.method != "bernstein":
            if self.bernstein_constant is not None:
                detail = "Only `bernstein` uses `bernstein_constant`. Remove it, or set `method`."
                raise build_conflict_error("bernstein_constant", detail)
        elif self.bernstein_constant is None:
            detail = (
                "`bernstein` needs `bernstein_constant`, which is your assumption and has no "
                "default. Give it, or use the default method, which needs none."
            )
            raise build_field_error("missing_constant", "bernstein_constant", detail)
        elif self.tried is not None:
            raise build_conflict_error(
                "tried", "`tried` does not combine with `bernstein`. Remove `method`."
            )


class SizeOptions(Request):
    size: Size | None = None
    """The number of different candidates, in place of a dictionary."""
    family_sizes: Annotated[dict[Name, Size], Field(min_length=1)] | None = None
    """The number of different candidates in each of some disjoint families, in place of a
    dictionary."""


_METRIC_FIELDS: dict[str, Any] = {
    name: (field.annotation, field) for name, field in METRIC_OPTIONS.items()
}
_MetricOptions = create_model("_MetricOptions", __base__=Request, **_METRIC_FIELDS)


class DataOptions(_MetricOptions, BaseOptions):
    is_partial: ClassVar[bool] = False
    """Whether a missing value is a pending result, as in a race."""

    missing: Literal["refuse", "worst"] = "refuse"
    """Whether a missing value is refused or counts as the worst value. It is never dropped."""
    na_values: Annotated[list[Number], Field(max_length=100)] | None = None
    """Numbers that mark a missing value, such as -1 or -999. Rows whose label is listed are left
    out. An empty list confirms that an isolated negative value is real."""
    clip: bool = False
    """Whether values outside the range are cut to it instead of refused."""
    metric: str | None = Field(
        None, description=f"With `predictions`: {list_fields(list(METRICS))}."
    )
    average: Literal["examples", "tasks"] = "examples"
    """Whether each example counts the same, or each task whatever its size."""

    def get_metric_options(self) -> dict[str, Any]:
        return {
            name: value for name in METRIC_OPTIONS if (value := getattr(self, name)) is not None
        }

    def accepts_metric_option(self, option: str, metric: Metric) -> bool:
        return option in type(metric).model_fields

    def build_metric(self, data_kind: str | None) -> Metric:
        """For logs, `metric` is the tool's own name. For histograms, it may name a built-in one."""
        if data_kind == "predictions" or (data_kind in HISTOGRAM_KINDS and self.metric is not None):
            return get_metric_class(self.metric).model_construct(**self.get_metric_options())
        return Metric()

    def get_reader_fields(self, data_kind: str) -> dict[str, Any]:
        """Return the fields of a `ReadRequest` that follow from a question's own options."""
        return {"is_partial": self.is_partial}

    def build_preprocessing(self, data_kind: str | None) -> PreprocessingOptions:
        return PreprocessingOptions(
            self.build_scale(data_kind),
            fill=self.missing == "worst",
            clip=self.clip,
            is_range_explicit="range" in self.model_fields_set,
            averages_tasks=self.average == "tasks",
            na_values=None if self.na_values is None else tuple(self.na_values),
        )

    def check_options(self, data_kind: str | None) -> None:
        super().check_options(data_kind)
        if self.na_values and data_kind and data_kind not in TABLE_KINDS:
            message = f"`na_values` needs per-example values, which `{data_kind}` lacks. Remove it."
            raise build_conflict_error("na_values", message)
        for name in self.get_metric_options() if data_kind != "predictions" else ():
            raise build_conflict_error(name, f"`{name}` goes with `predictions`. Remove it.")
        if (metric := self.build_metric(data_kind)).name:
            self._check_metric(metric, data_kind)

    def _check_metric(self, metric: Metric, data_kind: str | None) -> None:
        name = f"`{metric.name}`"
        if data_kind in HISTOGRAM_KINDS and not (
            metric.is_example_mean and data_kind == HISTOGRAM_KINDS[metric.higher_is_better]
        ):
            raise build_conflict_error(
                "metric", f"{name} is not the mean of `{data_kind}`. Send `predictions`."
            )
        if metric.requires_range:
            self._check_loss_range(metric)
        elif self.range != Range():
            raise build_conflict_error("range", f"{name} always lies in 0 to 1. Remove `range`.")
        for option in self.get_metric_options():
            if not self.accepts_metric_option(option, metric):
                raise build_conflict_error(
                    option, f"{name} does not take `{option}`. Remove `{option}`."
                )
        metric.validate_options()
        if self.average == "tasks" and not metric.supports_task_average:
            message = f"{name} cannot be averaged over tasks. Pool them, or certify `each_task`."
            raise build_conflict_error("average", message)

    def _check_loss_range(self, metric: Metric) -> None:
        hint = (
            f"Set `range` from 0 to the greatest {metric.value_name} that one example can have, "
            "chosen before seeing the data; with `clip`, larger values are clipped to it."
        )
        if "range" not in self.model_fields_set:
            raise build_field_error(
                "missing_range", "range", f"`{metric.name}` is unbounded. {hint}"
            )
        if self.range.low != 0:
            message = f"For `{metric.name}`, `range` bounds an example's loss, not its label."
            raise build_conflict_error("range", f"{message} {hint}")


class CostOptions(Request):
    costs: Annotated[dict[Name, Annotated[Number, Field(ge=0)]], Field(min_length=1)] | None = None
    """What each candidate costs to run, in any one unit. They are known figures, not estimates."""


def check_tolerance(tolerance: float | None, scale: Scale) -> None:
    if tolerance is not None and tolerance >= scale.width:
        detail = (
            f"`tolerance` spans the whole range {scale}, so everything would pass. Give it in the "
            "data's units: 5% of 0 to 1 is 0.05."
        )
        raise build_field_error("out_of_range", "tolerance", detail)
