"""Converts predictions in an engine to losses. Their counts are validated in memory."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import narwhals as nw
import numpy as np

from riskbound.core.arrays import Floats
from riskbound.datasets.classes import Classes, PredictionColumn
from riskbound.datasets.predictions import build_missing_label_error, check_regression_inputs
from riskbound.datasets.probabilities import find_probabilities
from riskbound.datasets.sentinels import (
    POSITIVE_SENTINELS,
    build_no_labels_error,
    check_label_sentinel,
    encode_na_values,
    is_possible_sentinel,
)
from riskbound.engines.column_statistics import build_error_detail, fetch_extremes
from riskbound.engines.errors import build_frame_changed_error, build_unsupported_error
from riskbound.engines.native import Frame, Row, fetch_rows
from riskbound.engines.raw_table import LazyRawTable, count_where, has_variation
from riskbound.engines.tables import (
    CANDIDATE,
    LABEL,
    VALUE,
    Encoding,
    LazyTable,
    WideTable,
    add_code_columns,
    get_alias,
)
from riskbound.errors import ErrorDetail
from riskbound.metrics.base import Metric
from riskbound.readers.errors import build_file_error
from riskbound.readers.labels import PredictionEncoder, to_float_type
from riskbound.readers.layout.roles import Layout

_MAX_CATEGORIES = 2_000
_MAX_FREQUENCY_ROWS = 1_000_000
_SCORES_HINT = "Alternatively, compute each example's score in the engine and pass it as `scores`"


class EnginePredictions:
    """`label` and `columns` are numeric. As in memory, text is encoded as a category index."""

    def __init__(self, raw_table: LazyRawTable, layout: Layout, metric: Metric) -> None:
        self._raw_table, self._layout, self._metric = raw_table, layout, metric
        self._inputs = metric.get_input_columns()
        label = layout.labels[0]
        self._encodings: dict[str, Encoding] = {}
        cells = () if raw_table.is_numeric(label) else self._fetch_categories(label)
        self._coding = PredictionEncoder(cells)
        self.label = self._encode_column(label, cells, self._coding.true_labels)
        self._text_columns: set[str] = set()
        self.columns = list(map(self._encode_predictions, layout.values))

    def add_codes(self, frame: Frame) -> Frame:
        """Add the code columns that `label` and `columns` refer to."""
        return add_code_columns(frame, self._encodings) if self._encodings else frame

    def compute_losses(self, table: LazyTable) -> LazyTable:
        """`table` has the predictions, and the labels in `LABEL`. Missing values stay missing."""
        metric, label = self._metric, nw.col(LABEL)
        table = self._apply_na_values(table)
        label_range = self._check_labels(table)
        if table.preprocessing.detects_sentinels:
            self._check_sentinel(table, *label_range)
        if self._inputs.prediction_type == "number":
            numeric_range = None if self._coding.has_categories else label_range
            check_regression_inputs(metric, table.preprocessing.scale, numeric_range)
            are_probabilities = [False] * len(table.names)
        else:
            columns, classes = self._fetch_frequencies(table)
            has_unit_sum = partial(_has_unit_sum, table)
            are_probabilities = find_probabilities(columns, classes, self._inputs, has_unit_sum)

        def compute_value(prediction: nw.Expr, is_probability: bool, float_type: str) -> nw.Expr:
            target = label == classes.positive if is_probability else label
            if not self._inputs.is_categorical:
                result = metric.compute_losses(prediction, target.cast(nw.Float64), float_type)
            else:
                [threshold] = self._inputs.get_thresholds(float_type)
                result = (prediction >= threshold if is_probability else prediction) == target
            return nw.when(~prediction.is_null()).then(result.cast(nw.Float64))

        float_types = [to_float_type(self._raw_table.types[name]) for name in self._layout.values]
        return table.map_values(compute_value, are_probabilities, float_types)

    def _apply_na_values(self, table: LazyTable) -> LazyTable:
        """Make the listed predictions missing, and drop the rows whose label is listed."""
        if not (na_values := table.preprocessing.na_values):
            return table
        label, codes = nw.col(LABEL), encode_na_values(na_values, self._coding.categories)
        if codes:
            table = replace(table, frame=table.frame.filter(label.is_null() | ~label.is_in(codes)))
        are_text = [self._is_text(table, name) for name in table.names]
        return table.mask_values(lambda is_text: codes if is_text else na_values, are_text)

    def _check_sentinel(self, table: LazyTable, minimum: float, maximum: float) -> None:
        def is_predicted(low: float, high: float) -> bool:
            records = table.query_records().filter(nw.col(CANDIDATE) >= 0)
            return bool(fetch_rows(records.filter(nw.col(VALUE).is_between(low, high)).head(1)))

        if categories := self._coding.categories:
            labels = self._coding.true_labels[~np.isnan(self._coding.true_labels)]
            labels = np.setdiff1d(
                labels, encode_na_values(table.preprocessing.na_values or (), categories)
            )
        elif is_possible_sentinel(minimum) or maximum in POSITIVE_SENTINELS:
            labels = fetch_extremes(table.frame, LABEL, minimum, maximum)
        else:
            return
        check_label_sentinel(labels, categories, is_predicted)

    def _is_text(self, table: LazyTable, name: str) -> bool:
        column = name if isinstance(table, WideTable) else self._layout.values[0]
        return column in self._text_columns

    def _fetch_categories(self, name: str) -> list[str]:
        if not self._raw_table.is_text(name):
            message = "A column of this type cannot hold labels"
            raise self._raw_table.build_error(message, "Cast it to text", name)
        cells = self._raw_table.frame.select(cell=self._raw_table.select_labels(name)).drop_nulls()
        rows = fetch_rows(cells.unique().head(_MAX_CATEGORIES + 1))
        if len(rows) > _MAX_CATEGORIES:
            message = f"An engine reads at most {_MAX_CATEGORIES:,} distinct strings in a column"
            hint = f"If they are numbers, cast them. {_SCORES_HINT}"
            raise self._raw_table.build_error(message, hint, name)
        return sorted(cell for (cell,) in rows)

    def _encode_predictions(self, name: str) -> nw.Expr:
        if self._raw_table.is_numeric(name):
            if self._coding.has_numeric_categories:
                message = "The labels mix numbers and text, but a prediction column is numeric"
                raise self._raw_table.build_error(message, "Cast it to text", name)
            return self._raw_table.select_values(name)
        codes, is_text = self._coding.encode(name, cells := self._fetch_categories(name))
        if is_text:
            self._text_columns.add(name)
        return self._encode_column(name, cells, codes)

    def _encode_column(self, name: str, cells: Sequence[str], codes: Floats) -> nw.Expr:
        if self._raw_table.is_numeric(name):
            return self._raw_table.select_values(name)
        pairs = zip(cells, codes.tolist(), strict=True)
        mapping = {cell: code for cell, code in pairs if not np.isnan(code)}
        mapping = mapping or {"": 0.0}  # No cell is blank, and a mapping must not be empty.
        column = f"{self._raw_table.aliases[name]}_code"
        self._encodings[column] = Encoding(self._raw_table.select_labels(name), mapping)
        return nw.col(column).cast(nw.Float64)

    def _check_labels(self, table: LazyTable) -> tuple[float, float]:
        """Validate the labels, and return their minimum and maximum."""
        label, file, name = nw.col(LABEL), self._raw_table.file, self._layout.label
        finite = nw.when(label.is_finite()).then(label)
        [(row_count, present_count, finite_count, minimum, maximum)] = fetch_rows(
            table.frame.with_columns(finite=finite).select(
                nw.len(),
                present_count=label.count(),
                finite_count=nw.col("finite").count(),
                minimum=label.min(),
                maximum=label.max(),
            )
        )
        if not row_count:
            raise build_no_labels_error()
        if finite_count < present_count:
            hint = "Write a finite number"
            raise build_file_error(
                "invalid_cell", "A label is NaN or infinite", hint, file, column=name
            )
        if present_count < row_count:
            ids = table.fetch_first_id(table.frame.filter(label.is_null())) if table.ids else ()
            example_id = "/".join(map(str, ids)) or None
            raise build_missing_label_error(row_count - present_count, example_id)
        is_joined = not isinstance(table, WideTable) or len(self._raw_table.files) > 1
        must_agree = is_joined or self._raw_table.request.id_column is None
        if must_agree and table.ids and has_variation(table.frame, table.ids, LABEL):
            message = "An example has different labels in different rows"
            hint = "Check that the ids mean the same examples throughout, and check `label_column`"
            raise build_file_error("conflicting_labels", message, hint, file, field="label_column")
        return minimum, maximum

    def _fetch_frequencies(self, table: LazyTable) -> tuple[list[PredictionColumn], Classes]:
        """Count each (prediction, label) pair. Fractions are binned, and replaced by their mean."""
        observed = _fetch_limited(table.frame.select(LABEL).unique())
        categories, positive = self._coding.categories, self._inputs.positive_label
        classes = Classes(np.unique(np.array(observed, np.float64)), categories, positive)
        value = nw.col(VALUE)
        # Spark's `floor` returns a 64-bit integer.
        floor = value.clip(-1e18, 1e18).floor().cast(nw.Float64)
        binned = nw.when(value.abs() < 1e18, floor < value).then(floor + 0.5).otherwise(value)
        records = table.query_records(LABEL).filter(nw.col(CANDIDATE) >= 0, ~value.is_null())
        records = records.with_columns(bin=binned if classes.are_integers else value)
        groups = records.group_by(CANDIDATE, LABEL, "bin")
        query = groups.agg(nw.len(), mean=value.mean(), minimum=value.min(), maximum=value.max())
        frequencies = defaultdict(list)
        for candidate, label, _, count, mean, minimum, maximum in _fetch_limited(query):
            if label is None:
                raise build_frame_changed_error()
            frequencies[candidate].append((min(max(mean, minimum), maximum), label, count))
        columns = [self._build_column(table, k, frequencies[k]) for k in range(len(table.names))]
        return columns, classes

    def _build_column(
        self, table: LazyTable, candidate: int, frequencies: list[Row]
    ) -> PredictionColumn:
        name = table.names[candidate]
        values, labels, counts = np.array(frequencies, np.float64).reshape(-1, 3).T

        def describe_row(_: int, message: str) -> ErrorDetail:
            example_id = table.find_example(candidate, lambda cell: ~cell.is_between(0, 1))
            return build_error_detail(name, message, example_id)

        is_text = self._is_text(table, name) or (self._coding.has_categories and not frequencies)
        return PredictionColumn(name, values, labels, is_text, describe_row, counts)


def _fetch_limited(frame: Frame) -> list[Row]:
    if len(rows := fetch_rows(frame.head(_MAX_FREQUENCY_ROWS + 1))) > _MAX_FREQUENCY_ROWS:
        message = "The predictions and labels have too many distinct values to check in an engine"
        raise build_unsupported_error(message, f"For numbers, use `mae` or `mse`. {_SCORES_HINT}")
    return rows


def _has_unit_sum(table: LazyTable, candidates: Sequence[int], tolerance: float) -> bool:
    if isinstance(table, WideTable):
        sums = table.frame.select(nw.sum_horizontal(*map(get_alias, candidates)).alias(VALUE))
    else:
        sums = table.frame.filter(nw.col(CANDIDATE).is_in(list(candidates)))
        sums = sums.group_by(*table.ids).agg(nw.col(VALUE).sum())
    row_count, (match_count,) = count_where(sums, [(nw.col(VALUE) - 1).abs() <= tolerance])
    return bool(2 < row_count == match_count)
