"""Converts predictions in memory to per-example losses or 0/1 errors."""

import math
from collections.abc import Sequence
from functools import cached_property, partial, reduce

import numpy as np

from riskbound.core.arrays import Floats, Indices, Mask
from riskbound.datasets.classes import Classes, PredictionColumn
from riskbound.datasets.preprocessing import is_round
from riskbound.datasets.probabilities import find_probabilities
from riskbound.datasets.scale import Scale
from riskbound.datasets.table import Labels, Table
from riskbound.errors import ErrorDetail, InputError, build_field_error, quote, shorten
from riskbound.metrics.base import Metric


class Predictions:
    def __init__(self, table: Table, labels: Labels, metric: Metric) -> None:
        self.table, self.metric, self._labels = table, metric, labels
        self.inputs = metric.get_input_columns()
        if len(missing_rows := np.flatnonzero(np.isnan(labels.values))):
            example_id = table.get_example_id(int(missing_rows[0]))
            raise build_missing_label_error(len(missing_rows), example_id)

    def get_class_indices(self) -> Indices:
        """Return each row's class as `Metric.build_sample` takes it."""
        if self.inputs.prediction_type == "binary":
            return self.is_positive.astype(np.intp)
        return np.searchsorted(self._classes.observed, self._labels.values)

    @cached_property
    def is_positive(self) -> Mask:
        is_positive: Mask = self._labels.values == self._classes.positive
        return is_positive

    def compute_losses(self, scale: Scale) -> Floats:
        """Compute each candidate's loss on each row, for a metric of probabilities or numbers."""
        metric, labels = self.metric, self._labels.values
        if self.inputs.prediction_type == "number":
            label_range = (
                None if self._labels.categories else (float(labels.min()), float(labels.max()))
            )
            check_regression_inputs(metric, scale, label_range)
        elif all(self._are_probabilities):
            labels = self.is_positive.astype(np.float64)
        losses = np.empty_like(self.table.values)
        with np.errstate(over="ignore"):
            for candidate, column in enumerate(self.table.values):
                float_type = self._labels.get_float_type(self.table.names[candidate])
                losses[candidate] = metric.compute_losses(column, labels, float_type)
        return losses

    def find_errors(self, candidate: int) -> Mask:
        """Return a row per threshold. A prediction that is missing or not a label is an error."""
        column = self.table.values[candidate]
        if self._are_probabilities[candidate]:
            float_type = self._labels.get_float_type(self.table.names[candidate])
            thresholds = np.array(self.inputs.get_thresholds(float_type))
            is_error = (column >= thresholds[:, None]) != self.is_positive
        elif self.inputs.prediction_type == "binary":
            is_error = (column == self._classes.positive) != self.is_positive
            is_error |= ~np.isin(column, self._classes.known)
        else:
            is_error = column != self._labels.values
        errors: Mask = np.atleast_2d(is_error | np.isnan(column))
        return errors

    @cached_property
    def _classes(self) -> Classes:
        labels = self._labels
        return Classes(np.unique(labels.values), labels.categories, self.inputs.positive_label)

    @cached_property
    def _are_probabilities(self) -> list[bool]:
        table, labels = self.table, self._labels
        columns = [
            PredictionColumn(
                name,
                values,
                labels.values,
                name in labels.text_candidates,
                partial(table.describe_cell, index),
            )
            for index, (name, values) in enumerate(zip(table.names, table.values, strict=True))
        ]
        return find_probabilities(columns, self._classes, self.inputs, self._has_unit_sum)

    def _has_unit_sum(self, candidates: Sequence[int], tolerance: float) -> bool:
        def is_unit_sum(rows: slice) -> bool:
            total = reduce(np.add, (self.table.values[index, rows] for index in candidates))
            return bool((abs(total - 1) <= tolerance).all())

        with np.errstate(all="ignore"):
            # The first row rules out nearly every table, so test it first.
            return self.table.row_count > 2 and is_unit_sum(slice(1)) and is_unit_sum(slice(None))


def build_missing_label_error(count: int, example: str | None) -> InputError:
    subject = "An example" if example is None else f"Example {quote(example)}"
    message = (
        f"{subject} has no label{f', one of {count:,} such' if count > 1 else ''}. Label it, or "
        "remove it for every candidate if the omission is independent of its difficulty."
    )
    detail = ErrorDetail(message, "labels", None, example and shorten(example))
    return InputError("missing_label", message, [detail])


def check_regression_inputs(
    metric: Metric, scale: Scale, label_range: tuple[float, float] | None
) -> None:
    """`label_range` has the minimum and maximum label, or is None if the labels are text."""
    if label_range is None:
        message = f"`{metric.name}` needs numeric labels. For text labels, use `accuracy`."
        raise build_field_error("invalid_metric", "metric", message)
    extents = (label_range[1], label_range[1] - label_range[0])
    bounds = (bound for extent in extents for bound in (extent, extent * extent))
    is_derived = any(math.isclose(scale.high, bound, rel_tol=1e-6) for bound in bounds)
    if is_derived and not is_round(scale.high):
        message = (
            f"The range {scale} appears to be derived from the labels, and a new example may "
            f"lie outside. Set `range` to hold any one example's {scale.value_name}, with a round "
            "number that it can never exceed, or choose one in advance and set `clip`."
        )
        raise build_field_error("range_from_data", "range", message)
