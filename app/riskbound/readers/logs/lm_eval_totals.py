"""The task totals in the results file that lm-evaluation-harness writes with its samples.

The samples record neither the aggregation nor the direction of a metric.
"""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from riskbound.errors import quote, quote_all
from riskbound.readers.file_names import get_directories, get_stem, match_totals
from riskbound.readers.json.text import Record
from riskbound.readers.logs.entries import DataKind, Log, MetricInfo, Totals

# tinyBenchmarks estimates a whole benchmark's score from 100 chosen documents.
_ESTIMATED_TASK = re.compile(r"tiny(?:Arc|GSM8k|Hellaswag|MMLU|TruthfulQA(?:_mc1)?|Winogrande)")
# A task's own aggregation may round its result.
_TOLERANCE = 1e-4
_DATA_KINDS: dict[object, DataKind] = {True: "scores", False: "losses"}


def parse_totals(summary: Record) -> Iterator[tuple[str, Totals]]:
    for task, reported in summary["results"].items():
        aggregates: dict[str, dict[str, float]] = {}
        for label, aggregate in reported.items():
            if isinstance(aggregate, int | float):
                metric, _, filter_ = label.rpartition(",")
                aggregates.setdefault(metric, {})[filter_] = float(aggregate)
        directions = (summary.get("higher_is_better") or {}).get(task) or {}
        data_kinds = {
            name: kind for name in directions if (kind := _DATA_KINDS.get(directions[name]))
        }
        example_count = ((summary.get("n-samples") or {}).get(task) or {}).get("effective")
        subtasks = tuple((summary.get("group_subtasks") or {}).get(task) or ())
        yield task, Totals(aggregates, data_kinds, example_count, subtasks)


def apply_totals(logs: Sequence[Log]) -> list[Log]:
    """Add to each log the metric metadata from its run's results file."""
    summaries = {log.file: log for log in logs if log.expected_files}
    totals_files = match_totals([log.file for log in logs], summaries)
    # Before 0.4.3 there are no dates, and a directory has one results file.
    undated = {get_directories(file): file for file in summaries if get_stem(file) == "results"}
    unmatched = [f for f, log in summaries.items() if log.run and f not in totals_files.values()]
    remark = f"These runs have no samples and were skipped: {quote_all(unmatched)}."
    updated = []
    runs: dict[str, dict[str, Log]] = {}
    for log in logs:
        totals_file = totals_files.get(log.file) or undated.get(get_directories(log.file), "")
        summary = summaries.get(totals_file, log)
        suffix_matches = (
            task for task in summary.totals if get_stem(log.file).endswith(f"_{task}")
        )
        task = log.task or max(suffix_matches, key=len, default="")
        metrics = _build_metric_infos(log, task, summary.totals.get(task)) | log.metrics
        remarks = [*log.remarks, remark] if unmatched else log.remarks
        updated.append(
            replace(
                log, metrics=metrics, remarks=remarks, run=summary.run, settings=summary.settings
            )
        )
        if task in summary.totals:
            runs.setdefault(summary.file, {})[task] = updated[-1]
    for file, logs_by_task in runs.items():
        _mark_group_averages(summaries[file].totals, logs_by_task)
    return updated


def _mark_group_averages(totals: Mapping[str, Totals], logs: Mapping[str, Log]) -> None:
    """Update the `metrics` of `logs` if an outermost group's aggregate is not the pooled mean."""
    sizes = {task: len({entry.example for entry in log.entries}) for task, log in logs.items()}
    for group, reported in totals.items():
        tasks = _list_tasks(group, totals)
        if len(tasks) < 2 or not tasks <= logs.keys():
            continue
        parents = [parent for parent in totals.values() if group in parent.subtasks]
        for metric, by_filter in reported.aggregates.items():
            if any(metric in parent.aggregates for parent in parents):
                continue
            for filter_, aggregate in by_filter.items():
                means = {
                    task: totals[task].aggregates[metric][filter_]
                    for task in tasks
                    if filter_ in totals[task].aggregates.get(metric, ())
                }
                weights = [totals[task].example_count or sizes[task] for task in means]
                if not means or abs(fmean(means.values(), weights) - aggregate) <= _TOLERANCE:
                    continue
                message = f"The harness's {quote(metric)} for {quote(group)} is not a plain mean"
                is_macro = not _mean_differs([aggregate], list(means.values()))
                for log in map(logs.__getitem__, means):
                    info = log.get_metric_info(metric)
                    mismatch = info.mean_mismatch if is_macro else message
                    log.metrics[metric] = replace(
                        info, is_mean_of_groups=is_macro, mean_mismatch=mismatch
                    )


def _list_tasks(name: str, totals: Mapping[str, Totals]) -> set[str]:
    subtasks = totals[name].subtasks if name in totals else ()
    return {task for sub in subtasks if sub != name for task in _list_tasks(sub, totals)} or {name}


def _build_metric_infos(log: Log, task: str, totals: Totals | None) -> dict[str, MetricInfo]:
    if totals is None and not _ESTIMATED_TASK.fullmatch(task):
        return {}
    columns: dict[tuple[str, str], list[float]] = {}
    for entry in log.entries:
        for name, value in entry.metrics.items():
            if isinstance(value, int | float):
                columns.setdefault((name, entry.filter), []).append(value)
    data_kinds = totals.data_kinds if totals else {}
    metric_infos = {name: MetricInfo(data_kind) for name, data_kind in data_kinds.items()}
    # If documents are missing from the file, the aggregates cannot be compared with its values.
    if totals and totals.example_count not in (None, len({entry.example for entry in log.entries})):
        totals = None
    for (name, _), values in columns.items():
        if totals and name in totals.aggregates:
            differs = _mean_differs(totals.aggregates[name].values(), values)
        else:
            differs = bool(_ESTIMATED_TASK.fullmatch(task))
        if differs:
            message = f"The harness's {quote(name)} for {quote(task)} is not the mean of its values"
            metric_infos[name] = MetricInfo(data_kinds.get(name), mean_mismatch=message)
    return metric_infos


def _mean_differs(aggregates: Collection[float], values: Sequence[float]) -> bool:
    """Return False for `values` with no finite mean, which are rejected if they are read."""
    try:
        mean = fmean(values)
    except OverflowError, ValueError:
        return False
    return math.isfinite(mean) and not any(abs(mean - value) <= _TOLERANCE for value in aggregates)
