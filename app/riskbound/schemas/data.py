"""The data fields of a request. The field's name (the data kind) gives the direction."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import (
    Field,
    InstanceOf,
    PlainSerializer,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)

from riskbound.core.arrays import Floats
from riskbound.datasets.aggregated import HistogramDataset, MeanDataset
from riskbound.datasets.base import Dataset
from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.preprocessing import PreprocessingSummary
from riskbound.datasets.samples import histogram
from riskbound.datasets.samples.counted import MAX_TOTAL, Differences
from riskbound.datasets.table import FLOAT_TYPES
from riskbound.errors import build_conflict_error, build_field_error
from riskbound.schemas.base import Request
from riskbound.schemas.fields import MAX_MAGNITUDE, CoerceInteger, ExampleCount, Name, Number
from riskbound.schemas.reading import ReadOptions

TABLE_KINDS = ("losses", "scores", "predictions")
MEAN_KINDS = ("mean_losses", "mean_scores")
HISTOGRAM_KINDS = ("loss_histograms", "score_histograms")
FILE_KINDS = {
    "losses": "a loss per example: lower is better",
    "scores": "a score per example: higher is better",
    "predictions": "predictions beside the true labels, with `metric`",
    "mean_losses": "a leaderboard of mean losses, with `n`",
    "mean_scores": "a leaderboard of mean scores, with `n`",
}
DATA_KINDS = (*FILE_KINDS, *HISTOGRAM_KINDS)
# The fields that describe the data, and the data kinds that each is valid with.
_COMPANION_FIELDS = {
    "example_ids": TABLE_KINDS,
    "tasks": TABLE_KINDS,
    "labels": ("predictions",),
    "metric": ("predictions", *HISTOGRAM_KINDS),
    "n": MEAN_KINDS,
    "binary": MEAN_KINDS,
    "decimals": MEAN_KINDS,
    "difference_histograms": HISTOGRAM_KINDS,
    "preparation": HISTOGRAM_KINDS,
}


def list_fields(names: Sequence[str], conjunction: str = "or") -> str:
    *first, last = (f"`{name}`" for name in names)
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def check_companion_fields(options: Request, data_kind: str | None) -> None:
    for name, data_kinds in _COMPANION_FIELDS.items():
        value = getattr(options, name, None)
        is_log_metric = name == "metric" and isinstance(options, ReadOptions)
        if (
            value is not None
            and value is not False
            and data_kind not in data_kinds
            and not is_log_metric
        ):
            raise build_conflict_error(
                name, f"`{name}` goes with {list_fields(data_kinds)}. Remove it."
            )


def check_partial_data_kind(data_kind: str | None) -> None:
    if data_kind not in (None, "losses", "scores"):
        hint = "Send `losses` or `scores`"
        if data_kind == "predictions":
            hint += " (for accuracy, 1 where the prediction is right)"
        detail = (
            f"A race requires one value per example and does not accept `{data_kind}`. "
            f"{hint}, or call `select` on the complete results."
        )
        raise build_field_error("needs_values", data_kind, detail)


def _validate_numbers(value: Any) -> Floats:
    array = np.asarray(value)
    is_numeric = array.ndim == 1 and array.size > 0 and array.dtype.kind in "iuf"
    if not is_numeric or not (np.abs(array) <= np.float64(MAX_MAGNITUDE)).all():
        raise ValueError("must be a list of one or more finite numbers")
    return array.astype(np.float64, copy=False)


def _validate_counts(value: Any) -> Floats:
    counts = _validate_numbers(value)
    if not ((counts >= 0) & (counts <= MAX_TOTAL) & (counts == np.floor(counts))).all():
        raise ValueError(f"must be whole numbers from 0 to {MAX_TOTAL:,}")
    return counts


def _build_array_schema(items: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "minItems": 1, "items": items}


_LIST_SERIALIZER = PlainSerializer(np.ndarray.tolist, return_type=list[float])


def _build_columns_schema(
    *json_types: str, min_count: int = 1, allows_dtype: bool = False
) -> WithJsonSchema:
    cells = _build_array_schema(
        {"anyOf": [{"type": json_type} for json_type in (*json_types, "boolean", "null")]}
    )
    cells["minItems"] = min_count
    if allows_dtype:
        members = {"dtype": {"type": "string", "enum": list(FLOAT_TYPES)}, "values": cells}
        typed = {"type": "object", "properties": members, "required": list(members)}
        cells = {"anyOf": [cells, typed | {"additionalProperties": False}]}
    return WithJsonSchema(
        {"type": "object", "minProperties": min_count, "additionalProperties": cells}
    )


Columns = Annotated[InstanceOf[ExampleDataset], _build_columns_schema("number")]
PartialColumns = Annotated[InstanceOf[ExampleDataset], _build_columns_schema("number", min_count=0)]
PredictionColumns = Annotated[
    InstanceOf[ExampleDataset], _build_columns_schema("number", "string", allows_dtype=True)
]
ExampleIds = Annotated[list[str | int | float], Field(fail_fast=True)]
Means = Annotated[dict[Name, Number], Field(min_length=1)]
CellCounts = dict[Name, Annotated[int, Field(ge=1), CoerceInteger]]


class Histogram(Request):
    """How often each value occurred, over all the examples."""

    values: Annotated[
        Floats,
        PlainValidator(_validate_numbers),
        _LIST_SERIALIZER,
        WithJsonSchema(_build_array_schema({"type": "number"})),
    ]
    """The values, in any order."""
    counts: Annotated[
        Floats,
        PlainValidator(_validate_counts),
        _LIST_SERIALIZER,
        WithJsonSchema(
            _build_array_schema({"type": "integer", "minimum": 0, "maximum": MAX_TOTAL})
        ),
    ]
    """The number of examples with each value. Every histogram has the same total, at most 10^12."""
    step: Annotated[float, Field(ge=0, le=MAX_MAGNITUDE)] = 0
    """The step of the grid, if values were rounded to its nearest point. Each limit then moves
    them half a step toward its safe side."""

    @model_validator(mode="after")
    def _check_lengths(self) -> Histogram:
        if len(self.values) != len(self.counts):
            raise ValueError("`values` and `counts` must have the same length")
        return self


class DifferenceHistograms(Request):
    """How the candidates differ from one of them, example by example."""

    reference: Name
    """The selected candidate, or for certifying, the baseline."""
    histograms: dict[Name, Histogram]
    """For each other candidate, the histogram of its value minus the reference's."""


class Preparation(Request):
    """What was done to the values before they were counted, so that the reply can say so."""

    rows: ExampleCount | None = None
    """The number of rows, if those of one example were averaged."""
    filled: CellCounts = Field(default_factory=dict)
    """For each candidate that had any, the number of missing values counted as the worst."""
    clipped: CellCounts = Field(default_factory=dict)
    """For each candidate that had any, the number of values cut to the range."""
    tasks: Annotated[list[Name], Field(fail_fast=True)] = Field(default_factory=list)
    """The tasks whose examples were pooled."""
    unlabeled: Annotated[int, Field(ge=0, le=10**15)] = 0
    """The number of rows left out because their label marked them as unlabeled."""


class MeanOptions(Request):
    n: ExampleCount | None = None
    """The number of examples behind each mean."""
    binary: bool = False
    """True if every value behind the means was at an end of the range, as for accuracy."""
    decimals: Annotated[int, Field(ge=0, le=15), CoerceInteger] | None = None
    """The decimal places that the means were rounded to, as they are sent."""


class DataFields(MeanOptions):
    needs_data: ClassVar[bool] = True

    losses: Columns | None = None
    """For each candidate, one loss per example, in the same order. Lower is better; null is a
    missing value."""
    scores: Columns | None = None
    """For each candidate, one score per example, in the same order. Higher is better; null is a
    missing value."""
    predictions: PredictionColumns | None = None
    """For each candidate, one prediction per example, in the order of `labels`: a label, the
    probability of the positive label, or a number. `metric` says how they are judged."""
    labels: Annotated[list[str | float | bool | None], Field(fail_fast=True)] | None = None
    """With `predictions`: the true label or value of each example."""
    tasks: ExampleIds | None = None
    """The task of each position. An id need be unique only within its task."""
    example_ids: ExampleIds | None = None
    """One id for each position in the data. Values that share an id are averaged and count as one
    example."""
    mean_losses: Means | None = None
    """For each candidate, its mean loss over `n` examples."""
    mean_scores: Means | None = None
    """For each candidate, its mean score over `n` examples."""
    loss_histograms: Annotated[dict[Name, Histogram], Field(min_length=1)] | None = None
    """For each candidate, the histogram of its losses."""
    score_histograms: Annotated[dict[Name, Histogram], Field(min_length=1)] | None = None
    """For each candidate, the histogram of its scores."""
    difference_histograms: DifferenceHistograms | None = None
    """With histograms: the differences that give the paired, tighter answer."""
    preparation: Preparation | None = None
    """With histograms: what was done to the values before they were counted."""

    def build_dataset(self) -> Dataset:
        data_kinds = [data_kind for data_kind in DATA_KINDS if getattr(self, data_kind) is not None]
        if len(data_kinds) > 1:
            message = f"The request has {list_fields(data_kinds, 'and')}. Send only one of them."
            raise build_conflict_error(data_kinds[1], message)
        if not data_kinds and self.needs_data:
            message = (
                "There is no data. Send `losses` (lower is better) or `scores` (higher is better), "
                f"or one of {list_fields(DATA_KINDS[2:])}."
            )
            raise build_field_error("no_data", "losses", message)
        check_companion_fields(self, data_kind := next(iter(data_kinds), None))
        if data_kind is None:
            return Dataset()
        data = getattr(self, data_kind)
        if data_kind in MEAN_KINDS:
            return MeanDataset(data, self.n, self.binary, self.decimals, kind=data_kind)
        if data_kind in TABLE_KINDS:
            dataset: Dataset = replace(data, kind=data_kind)
            return dataset
        summary = PreprocessingSummary(**vars(self.preparation or Preparation()))
        differences = None
        if paired := self.difference_histograms:
            differences = Differences(paired.reference, _convert_histograms(paired.histograms))
        return HistogramDataset(_convert_histograms(data), differences, summary, kind=data_kind)


def _convert_histograms(histograms: Mapping[str, Histogram]) -> dict[str, histogram.Histogram]:
    return {
        name: histogram.Histogram(source.values, source.counts, source.step / 2)
        for name, source in histograms.items()
    }
