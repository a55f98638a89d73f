"""A dataset with a loss, a score or a prediction for each candidate and example."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from riskbound.core.arrays import Indices
from riskbound.core.dictionary import format_threshold_name
from riskbound.core.grouping import Group
from riskbound.core.sample import CompleteSample
from riskbound.datasets.base import Dataset, PreparedSample
from riskbound.datasets.example_losses import ExampleLosses
from riskbound.datasets.predictions import Predictions
from riskbound.datasets.preprocessing import (
    PreprocessingOptions,
    PreprocessingSummary,
    average_repeats,
    count_missing,
    preprocess_table,
)
from riskbound.datasets.retries import check_no_retries
from riskbound.datasets.samples.binary import BinarySample, pack_bits
from riskbound.datasets.samples.copies import choose_table_columns
from riskbound.datasets.samples.values import build_complete_sample
from riskbound.datasets.sentinels import (
    build_no_labels_error,
    check_label_sentinel,
    encode_na_values,
)
from riskbound.datasets.table import Labels, Table, Tasks
from riskbound.errors import build_field_error
from riskbound.metrics.base import Metric


@dataclass(frozen=True)
class ExampleDataset(Dataset):
    """`table` has the values. The auxiliary columns have its rows, and its candidates.

    `measures` are the values of further metrics that the reader was asked for, by name.
    """

    table: Table
    labels: Labels | None = None
    tasks: Tasks | None = None
    measures: Mapping[str, Table] = field(default_factory=dict)

    @property
    def candidate_names(self) -> Sequence[str]:
        return self.table.names

    def select_rows(self, rows: Indices) -> ExampleDataset:
        labels = self.labels and replace(self.labels, values=self.labels.values[rows])
        tasks = self.tasks and self.tasks.select_rows(rows)
        return ExampleDataset(self.table.select_rows(rows), labels, tasks, kind=self.kind)

    def find_labeled_rows(self, na_values: Sequence[float]) -> Indices:
        """Return the rows whose label is not in `na_values`."""
        assert self.labels
        codes = encode_na_values(na_values, self.labels.categories)
        if not len(rows := np.flatnonzero(~np.isin(self.labels.values, codes))):
            raise build_no_labels_error()
        return rows

    def apply_na_values(self, na_values: Sequence[float] | None) -> ExampleDataset:
        """Make the listed values missing, and drop the rows whose label is listed."""
        if not na_values:
            return self
        dataset, is_listed = self, np.isin(self.table.values, na_values)
        if labels := self.labels:
            codes = encode_na_values(na_values, labels.categories)
            rows = self.find_labeled_rows(na_values)
            is_text = [name in labels.text_candidates for name in self.table.names]
            is_listed[is_text] = np.isin(self.table.values[is_text], codes)
            dataset, is_listed = self.select_rows(rows), is_listed[:, rows]
        return replace(dataset, table=dataset.table.mask_values(is_listed))

    def build_sample(
        self, groups: Sequence[Group], metric: Metric, preprocessing: PreprocessingOptions
    ) -> PreparedSample:
        """With `thresholds`, each of `groups` becomes one group per threshold."""
        dataset = self.apply_na_values(preprocessing.na_values)
        if (labels := dataset.labels) and preprocessing.detects_sentinels:
            values = dataset.table.values
            check_label_sentinel(
                labels.values[~np.isnan(labels.values)],
                labels.categories,
                lambda low, high: bool(((low <= values) & (values <= high)).any()),
            )
        prepared = dataset._prepare_sample(groups, metric, preprocessing)
        unlabeled = self.table.row_count - dataset.table.row_count
        return replace(prepared, summary=replace(prepared.summary, unlabeled=unlabeled))

    def _prepare_sample(
        self, groups: Sequence[Group], metric: Metric, preprocessing: PreprocessingOptions
    ) -> PreparedSample:
        classes = np.broadcast_to(np.intp(0), self.table.n)
        if self.labels is None:
            check_no_retries(self.table, preprocessing.scale)
            losses, summary = _preprocess_values(self.table, groups, preprocessing)
        elif (predictions := Predictions(self.table, self.labels, metric)).inputs.is_categorical:
            losses, summary = _preprocess_errors(predictions, groups, preprocessing)
            classes = classes if metric.is_example_mean else predictions.get_class_indices()
        else:
            table = replace(self.table, values=predictions.compute_losses(preprocessing.scale))
            losses, summary = _preprocess_values(table, groups, preprocessing)
        example_losses = ExampleLosses(losses, metric, classes, self._get_example_tasks())
        if preprocessing.averages_tasks:
            sample = example_losses.build_task_average_sample()
        else:
            sample = example_losses.build_pooled_sample()
        task_names = sorted(self.tasks.names) if self.tasks else ()
        return PreparedSample(sample, replace(summary, tasks=task_names), example_losses)

    def _get_example_tasks(self) -> Tasks | None:
        """Convert the task of each row to the task of each example."""
        table = self.table
        if not (self.tasks and table.examples and table.n < table.row_count):
            return self.tasks
        task_indices = np.empty(table.n, np.intp)
        task_indices[table.examples.index_by_row] = self.tasks.index_by_row
        return Tasks(self.tasks.names, task_indices)


def _preprocess_values(
    table: Table, groups: Sequence[Group], preprocessing: PreprocessingOptions
) -> tuple[CompleteSample, PreprocessingSummary]:
    losses, summary = preprocess_table(table, preprocessing)
    return build_complete_sample(losses, choose_table_columns(table, losses, groups)), summary


def _preprocess_errors(
    predictions: Predictions, groups: Sequence[Group], preprocessing: PreprocessingOptions
) -> tuple[CompleteSample, PreprocessingSummary]:
    """Build the 0/1 errors, which take one bit each unless repeats are averaged."""
    table, metric, thresholds = predictions.table, predictions.metric, predictions.inputs.thresholds
    if table.n < table.row_count and not metric.is_example_mean:
        message = (
            f"Rows that share an id cannot be averaged for `{metric.name}`, which depends on each "
            "example's class. Send one prediction per example, or use `accuracy`."
        )
        raise build_field_error("repeated_examples", "metric", message)
    filled = count_missing(table, preprocessing) if np.isnan(table.values.min()) else {}
    if thresholds:
        filled = {
            format_threshold_name(name, threshold): count
            for name, count in filled.items()
            for threshold in thresholds
        }
    summary = PreprocessingSummary(table.row_count, filled)
    columns = choose_table_columns(table, table.values, groups).tolist()
    errors = map(predictions.find_errors, columns)
    if table.n == table.row_count:
        return BinarySample(np.vstack(list(map(pack_bits, errors))), table.n), summary
    averages = []
    for column, is_error in zip(columns, errors, strict=True):
        unused = None if table.unused is None else table.unused[[column] * len(is_error)]
        averages.append(average_repeats(replace(table, unused=unused), is_error.astype(np.float64)))
    losses = np.vstack(averages)
    return build_complete_sample(losses, np.arange(len(losses))), summary
