"""Conversion of log entries, whose candidates are already named, to one dataset."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl

from riskbound.core.arrays import Floats
from riskbound.datasets.per_example import ExampleDataset
from riskbound.errors import ErrorDetail, InputError, LayoutSuggestion, quote
from riskbound.limits import InputLimits
from riskbound.readers.errors import add_location, build_empty_table_error, build_file_error
from riskbound.readers.logs import choices
from riskbound.readers.logs.clusters import apply_clusters_and_groups
from riskbound.readers.logs.entries import Entry, Log
from riskbound.readers.request import ReadRequest
from riskbound.readers.tables.joining import FileResults, join_results
from riskbound.schemas.reading import Reading

_OVERLAP_HINT = (
    "Send one of them, put each in a directory that names its candidate, "
    "or set `files_are` to `repeats` to average them"
)


def build_dataset(
    logs: Sequence[Log], options: ReadRequest, limits: InputLimits, *, allow_tasks: bool
) -> tuple[ExampleDataset, Reading]:
    for log in logs:
        if log.is_unfinished and not options.is_partial:
            hint = "Let it finish, or complete it with `inspect eval-retry`"
            raise build_file_error("unfinished_log", "The run did not finish", hint, log.file)
        if not log.entries:
            raise build_empty_table_error(log.file)
    metric = choices.choose_metric(logs, options)
    remarks = [remark for log in logs for remark in log.remarks]
    log_metrics = list(product(logs, (metric, *options.measures)))
    for log, name in log_metrics:
        choices.check_metric(log, name, options)
    for log, name in log_metrics:
        choices.check_average(log, name, options)
        info = log.get_metric_info(name)
        remarks.append(info.remark)
        if info.mean_mismatch:
            remarks.append(f"{info.mean_mismatch}. The plain mean is used.")
    row_count = sum(len(log.entries) for log in logs)
    limits.check_cells(row_count * (1 + len(options.measures)))
    _check_fingerprints(logs)
    as_tasks = options.suggest("with its files as different tasks", files_are="tasks")
    suggestions = [as_tasks] if allow_tasks else []
    if not options.is_partial:
        _check_paired(logs, suggestions)
    if any(log.get_metric_info(metric).applies_to_subset for log in logs):
        logs = _filter_by_metric(metric, logs)
        if dropped_count := row_count - sum(len(log.entries) for log in logs):
            remarks.append(
                f"{quote(metric)} does not apply to {dropped_count:,} of the {row_count:,} rows."
            )

    file_results = [_build_file_results(log, metric, options) for log in logs]
    for log in logs:
        choices.check_direction(log, metric, options)
        choices.check_requirements(log, options)
    overlap_hint = None if options.files_are == "repeats" else _OVERLAP_HINT
    try:
        dataset = join_results(file_results, limits, overlap_hint)
    except InputError as error:
        if error.code != "overlapping_files":
            raise
        runs = {(log.task, log.entries[0].candidate, log.settings) for log in logs}
        if len(runs) == len({run[:2] for run in runs}):
            as_repeats = options.suggest(
                "with its files as one run made again", files_are="repeats"
            )
            suggestions.insert(0, as_repeats)
        hint = " If they are different tasks, set it to `tasks`." if allow_tasks else ""
        raise InputError(error.code, error.detail + hint, error.errors, suggestions) from None
    dataset, cluster_remarks = apply_clusters_and_groups(dataset, logs, options)
    return dataset, Reading(
        format=logs[0].format,
        id_column=logs[0].id_column,
        ignored_columns=[],
        rows=row_count,
        examples=dataset.table.n,
        shape="log",
        files=len(logs),
        value_column=metric,
        remarks=list(dict.fromkeys(filter(None, [*remarks, *cluster_remarks]))),
    )


def _check_paired(logs: Sequence[Log], suggestions: Sequence[LayoutSuggestion]) -> None:
    """Reject candidates that share no example, since only filled values would be compared."""
    first_candidates: dict[tuple[str, str], str] = {}
    for log in logs:
        for entry in log.entries:
            key = (log.task, entry.example)
            if first_candidates.setdefault(key, entry.candidate) != entry.candidate:
                return
    if len(set(first_candidates.values())) > 1:
        message, hint = "No two candidates share an example", "Run them all on the same examples"
        if suggestions:
            hint += ", or set `files_are` to `tasks` if the files are of one candidate"
        raise build_file_error("different_examples", message, hint, readings=suggestions)


def _check_fingerprints(logs: Sequence[Log]) -> None:
    seen: dict[tuple[str, str], tuple[str, str]] = {}
    for log in logs:
        for entry in log.entries:
            if entry.fingerprint is None:
                continue
            key = (log.task, entry.example)
            fingerprint, file = seen.setdefault(key, (entry.fingerprint, log.file))
            if fingerprint != entry.fingerprint:
                message = f"Example {quote(entry.example)} differs from the one in {quote(file)}"
                hint = "Run every candidate on the same version of the data, in the same order"
                raise build_file_error("different_examples", message, hint, log.file, entry.row)


def _filter_by_metric(metric: str, logs: Sequence[Log]) -> list[Log]:
    """Drop the examples that have other metrics, but have `metric` in no log."""
    rows = [((log.task, entry.example), entry.metrics) for log in logs for entry in log.entries]
    included = {key for key, metrics in rows if metric in metrics}
    excluded = {key for key, metrics in rows if metrics} - included
    return [
        replace(log, entries=[e for e in log.entries if (log.task, e.example) not in excluded])
        for log in logs
    ]


def _build_file_results(log: Log, metric: str, options: ReadRequest) -> FileResults:
    file, rows = log.file, [entry.row for entry in log.entries]
    indices: dict[str, int] = {}
    candidates = [indices.setdefault(entry.candidate, len(indices)) for entry in log.entries]
    ids = pl.Series([entry.example for entry in log.entries], dtype=pl.String)

    def extract_values(name: str) -> Floats:
        return np.array([[_get_value(entry, name, log, options) for entry in log.entries]])

    def locate(detail: ErrorDetail, _: int, index: int) -> ErrorDetail:
        return add_location(detail, file, rows[index], metric)

    metric_values, failed = extract_values(metric), None
    if options.is_partial:
        states = np.array([[entry.state for entry in log.entries]])
        failed = (states == "retried") | (np.isnan(metric_values) & (states != "pending"))
        metric_values[failed] = np.nan
    return FileResults(
        file,
        tuple(indices),
        ids,
        metric_values,
        locate,
        np.array(candidates, np.intp),
        log.task,
        {name: extract_values(name) for name in options.measures},
        failed=failed,
    )


def _get_value(entry: Entry, metric: str, log: Log, options: ReadRequest) -> float:
    value = entry.metrics.get(metric)
    if value is None:
        return math.nan
    if isinstance(value, int | float) and not math.isinf(value):
        return float(value)
    location = f"for example {quote(entry.example)}"
    if isinstance(value, list):
        message = f"The metric {quote(metric)} is a list {location}, so it is not a mean of scores"
    else:
        message = f"The metric {quote(metric)} is not a finite number {location}"
    hint = "Set `metric` to one that is a mean of one number per example"
    raise choices.build_metric_error("invalid_metric", message, hint, log, options, entry.row)
