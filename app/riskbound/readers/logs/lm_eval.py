"""The sample logs of lm-evaluation-harness: <model>/samples_<task>_<date>.jsonl.

A line is one document under one filter. The file's name gives the task. Its directory and the
results file of its run give the model.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from riskbound.errors import quote
from riskbound.readers.errors import build_file_error
from riskbound.readers.file_names import (
    LM_EVAL_SAMPLES,
    LM_EVAL_TOTALS,
    get_base_name,
    get_directories,
    infer_candidate_names,
    label_directories,
)
from riskbound.readers.json.text import Record
from riskbound.readers.logs.choices import select_filter
from riskbound.readers.logs.clusters import pool_shared_tasks
from riskbound.readers.logs.entries import Entry, Log, MetricInfo, RunIdentity, compute_digest
from riskbound.readers.logs.lm_eval_totals import parse_totals
from riskbound.readers.logs.naming import rename_candidates
from riskbound.readers.request import ReadRequest

FORMAT = "lm_eval"

# Older versions do not list the metrics, which are then all other keys.
_NON_METRIC_KEYS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"}
_SETTINGS = ("model_args", "gen_kwargs", "n-shot", "system_instruction_sha", "chat_template_sha")
_UNDATED_NAME = re.compile(r"samples_(?P<task>.+)\.jsonl?(?:\.gz)?")
# RULER names a metric after each context length, and gives -1 to a document of another length.
_LENGTH = re.compile(r"\d{3,}")
_PERPLEXITY = MetricInfo(
    "scores",
    is_direction_fixed=True,
    remark="The log's `perplexity` holds log-likelihoods. The harness reports exp(−their mean).",
)


def is_sample(record: Record) -> bool:
    return "doc_id" in record and ("filtered_resps" in record or "doc_hash" in record)


def is_summary(record: Record) -> bool:
    return all(isinstance(record.get(key), dict) for key in ("results", "versions", "config"))


def read_summary(records: Iterable[tuple[int, Record]], file: str) -> Log:
    _, summary = next(iter(records))
    config, model = summary["config"], str(summary.get("model_name") or "")
    # The harness generates a random `model_name` if `model_args` contains none.
    if model not in str(config.get("model_args", model)):
        model = ""
    name = LM_EVAL_TOTALS.fullmatch(get_base_name(file))
    settings = [(config | summary).get(key) for key in _SETTINGS]
    return Log(
        file,
        FORMAT,
        "",
        [],
        settings=compute_digest(json.dumps(settings, sort_keys=True)),
        expected_files="the files that `--log_samples` writes",
        totals=dict(parse_totals(summary)),
        run=RunIdentity(name["prefix"], model.replace("/", "__")) if name else None,
    )


def read(records: Iterable[tuple[int, Record]], file: str) -> Log:
    entries: dict[tuple[str, str], Entry] = {}
    occurrences: Counter[str] = Counter()
    for row, record in records:
        if record.get("doc_id") is None:
            hint = "Send the log as the harness wrote it"
            raise build_file_error(
                "missing_label", "The row has no `doc_id`", hint, file, row, "doc_id"
            )
        id_ = str(record["doc_id"])
        if "filter" not in record:
            # Before 0.4.7 a document occurs once for each filter, in the order of the task's list.
            occurrences[id_] += 1
        filter_ = str(record.get("filter", occurrences[id_]))
        entry = Entry(id_, _extract_metrics(record), "", row, _compute_fingerprint(record), filter_)
        if entries.setdefault((id_, filter_), entry) is not entry:
            message = f"Document {quote(id_)} occurs twice with the same filter"
            hint = "Send each task and run as its own file"
            raise build_file_error("duplicate_example", message, hint, file, row)
    rows = list(entries.values())
    if len(repeats := set(occurrences.values())) > 1:
        message = "The log names no filters, and its documents occur unequally often"
        raise build_file_error(
            "duplicate_example", message, "Send it as the harness wrote it", file
        )
    if repeats == {1}:
        rows = [replace(entry, filter="") for entry in rows]
    name = LM_EVAL_SAMPLES.fullmatch(get_base_name(file))
    task = name["task"] if name else ""
    return Log(file, FORMAT, "doc_id", rows, task, metrics=_build_metric_infos(rows))


def _extract_metrics(record: Record) -> dict[str, object]:
    names = record.get("metrics") or [
        key for key in record if key not in _NON_METRIC_KEYS and not key.endswith("_hash")
    ]
    pairs = ((str(name), record.get(name)) for name in names)
    return {name: value for name, value in pairs if value != -1 or not _LENGTH.fullmatch(name)}


def _compute_fingerprint(record: Record) -> str | None:
    """Return `doc_hash`. Before 0.4.3 it is absent, so it is computed as the harness does."""
    if "doc_hash" in record:
        return str(record["doc_hash"])
    doc = record.get("doc")
    return compute_digest(json.dumps(doc, indent=2, ensure_ascii=False)) if doc else None


def _build_metric_infos(entries: Sequence[Entry]) -> dict[str, MetricInfo]:
    names = {name for entry in entries for name in entry.metrics}
    lengths = filter(_LENGTH.fullmatch, names)
    metric_infos = dict.fromkeys(lengths, MetricInfo("scores", applies_to_subset=True))
    values = (entry.metrics.get("perplexity") for entry in entries)
    # A custom task may log true perplexities, which are positive.
    if not any(isinstance(value, int | float) and value > 0 for value in values):
        metric_infos["perplexity"] = _PERPLEXITY
    return metric_infos


def prepare(logs: Sequence[Log], options: ReadRequest) -> list[Log]:
    """Name the candidates, and keep one filter of each task."""
    logs = _infer_undated_tasks(logs)
    files = [log.file for log in logs]
    paths = _insert_run_directories(logs, options)
    # Repeats of a model may be in directories of one name, so no path counts as a collision.
    labels = label_directories(
        paths, paths if options.files_are == "repeats" else [log.task for log in logs]
    )
    named = []
    for log, label, file_name in zip(logs, labels, infer_candidate_names(files), strict=True):
        # Without a directory, the date identifies the files of one run.
        match = LM_EVAL_SAMPLES.fullmatch(get_base_name(log.file))
        fallback = match["date"] if match else file_name
        named.append(rename_candidates(log, (label if log.task else "") or fallback))
    return pool_shared_tasks(select_filter(named, options, "filter"), options)


def _insert_run_directories(logs: Sequence[Log], options: ReadRequest) -> list[str]:
    """Return the file names, with a subdirectory for each candidate that shares a directory."""
    by_directory: dict[tuple[str, ...], set[tuple[RunIdentity, str]]] = {}
    for log in logs:
        if log.run:
            by_directory.setdefault(get_directories(log.file), set()).add((log.run, log.task))
    names = {directory: _name_runs(runs, options) for directory, runs in by_directory.items()}
    paths = []
    for log in logs:
        directory = get_directories(log.file)
        run_name = names[directory].get(log.run, "") if log.run else ""
        paths.append("/".join([*directory, run_name, get_base_name(log.file)]))
    return paths


def _name_runs(
    run_tasks: set[tuple[RunIdentity, str]], options: ReadRequest
) -> dict[RunIdentity, str]:
    """Name the runs of one directory, or none of them if they are a single candidate.

    Runs are different candidates if their models differ, or if they share a task and their
    prefixes differ. A prefix alone proves nothing, since it may name the task.
    """
    runs = {run for run, _ in run_tasks}
    model_count = len({run.model for run in runs})
    has_overlap = len({(run.model, task) for run, task in run_tasks}) < len(run_tasks)
    has_unique_prefixes = len({run.prefix for run in runs}) == len(runs)
    if has_overlap and options.files_are != "repeats":
        return {
            run: run.prefix if has_unique_prefixes else f"{run.prefix},{run.model}" for run in runs
        }
    if model_count == 1:
        return {}
    uses_prefix = has_unique_prefixes and model_count == len(runs)
    return {run: run.prefix if uses_prefix else run.model for run in runs}


def _infer_undated_tasks(logs: Sequence[Log]) -> Sequence[Log]:
    """Infer tasks for logs before 0.4.3, whose file names concatenate model and task."""
    known = {log.entries[0].fingerprint: log.task for log in logs if log.task}
    known.pop(None, None)
    logs = [
        replace(log, task=log.task or known.get(log.entries[0].fingerprint, "")) for log in logs
    ]
    unnamed = [log for log in logs if not log.task]
    documents = {log.entries[0].fingerprint for log in unnamed if log.entries[0].example == "0"}
    if len(documents - {None}) < 2 or len({get_directories(log.file) for log in unnamed}) == len(
        unnamed
    ):
        return logs
    named = []
    for log in logs:
        match = _UNDATED_NAME.fullmatch(get_base_name(log.file))
        if not log.task and not (match and get_directories(log.file)):
            message = "The logs cover several tasks, but their names do not separate model and task"
            hint = "Rename each to <model>/samples_<task>.jsonl"
            raise build_file_error("unsupported_log", message, hint, log.file)
        named.append(replace(log, task=match["task"]) if match and not log.task else log)
    return named
