"""The output of `trec_eval -q`: lines of measure, query and value. `all` is the summary."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from riskbound.errors import quote
from riskbound.readers.errors import build_file_error
from riskbound.readers.file_names import (
    get_base_name,
    get_directories,
    infer_repeated_candidates,
    label_directories,
)
from riskbound.readers.limit_tracker import LimitTracker
from riskbound.readers.logs.entries import Entry, Log, MetricInfo
from riskbound.readers.logs.naming import rename_candidates
from riskbound.readers.request import ReadRequest
from riskbound.readers.source import Source

FORMAT = "trec_eval"

_SUMMARY_QUERY = "all"
# The measure is padded with spaces. Pyserini prints some lines of its own, then "Results:".
_OUTPUT_START = re.compile(
    rb"(?:\A|^Results:\r?\n)(?=\S+ +\t(?:all\t\S+|\S+\t-?\d+(?:\.\d+)?)\s*$)", re.MULTILINE
)
_EXTENSION = re.compile(r"(?:\.(?:txt|tsv|eval|out|res))?(?:\.gz)?$")
# Counts, and measures of the judgments rather than of the run. `-Z` prefixes each name with Z.
_UNDIRECTED = re.compile(r"Z?(?:(?:.*_)?num_|rank_first_rel|unj_|rbp_resid|ideal_dcg|relstring)")
# The values and their mean are each rounded to four decimals.
_TOLERANCE = 1.01e-4


def is_output(head: bytes) -> bool:
    return _OUTPUT_START.search(head.removeprefix(codecs.BOM_UTF8)) is not None


def read(source: Source, options: ReadRequest, tracker: LimitTracker) -> Log:
    file, data = source.name, source.file.read().removeprefix(codecs.BOM_UTF8)
    tracker.add_table(data.count(b"\n"), 1)
    start = match.end() if (match := _OUTPUT_START.search(data)) else 0
    queries: dict[str, dict[str, object]] = {}
    for row, line in enumerate(data[start:].decode().splitlines(), data.count(b"\n", 0, start) + 1):
        if not (cells := line.split()):
            continue
        if len(cells) != 3:
            message = f"The line has {len(cells):,} fields, but trec_eval writes 3"
            raise build_file_error("unreadable_file", message, "Send only its output", file, row)
        measure, query, text = cells
        parsed = _parse_value(text)
        if queries.setdefault(query, {}).setdefault(measure, parsed) != parsed:
            message = f"Query {quote(query)} has two values of {quote(measure)}"
            raise build_file_error(
                "duplicate_example", message, "Send a file for each run", file, row
            )
    summary = queries.pop(_SUMMARY_QUERY, {})
    if not queries:
        message, hint = "trec_eval's output has only its averages", "Run it again with -q"
        raise build_file_error("unsupported_log", message, hint, file)

    # Runs with the same judgments have the same number of relevant documents for a query.
    entries = [
        Entry(query, scores, fingerprint=str(scores["num_rel"]) if "num_rel" in scores else None)
        for query, scores in queries.items()
    ]
    values: dict[str, list[float]] = {}
    for entry in entries:
        for measure, value in entry.metrics.items():
            if isinstance(value, float):
                values.setdefault(measure, []).append(value)
    infos = {name: _build_metric_info(name, values[name], summary, len(entries)) for name in values}
    return Log(file, FORMAT, "query", entries, metrics=infos)


def _parse_value(text: str) -> float | str | None:
    if text.lstrip("-") == "nan":
        return None
    try:
        return float(text)
    except ValueError:
        return text


def _build_metric_info(
    name: str, values: list[float], summary: dict[str, object], query_count: int
) -> MetricInfo:
    if _UNDIRECTED.match(name):
        return MetricInfo(is_auxiliary=True)
    aggregate = summary.get(name)
    message = ""
    if summary.get("num_q", query_count) != query_count:
        message = "trec_eval's `num_q` is not the number of queries listed"
    elif isinstance(aggregate, float) and abs(aggregate - fmean(values)) > _TOLERANCE:
        message = f"trec_eval's figure for {quote(name)} is not the mean over the queries listed"
    return MetricInfo("scores", mean_mismatch=message)


def prepare(logs: Sequence[Log], options: ReadRequest) -> list[Log]:
    """Name each run by its file, or by its directory if it has its own or `files_are` is set."""
    files = [log.file for log in logs]
    stems = [_EXTENSION.sub("", get_base_name(file), count=1) for file in files]
    labels = label_directories(files, stems)
    if options.files_are == "repeats":
        paths = [_EXTENSION.sub("", file, count=1) for file in files]
        return list(
            map(rename_candidates, logs, infer_repeated_candidates(paths, options), strict=True)
        )
    if options.files_are == "tasks":
        return [
            replace(rename_candidates(log, label or stems[0]), task=task)
            for log, label, task in zip(logs, labels, stems, strict=True)
        ]
    directory_count = len({get_directories(file) for file in files})
    if 1 < directory_count < len(files):
        message = "The files are in several directories, and some directory has more than one"
        hint = "Use one directory per run and one file per collection; set `files_are` to `tasks`"
        description = "with each folder as a run and its files as tasks"
        suggestion = options.suggest(description, files_are="tasks")
        raise build_file_error(
            "overlapping_files", message, hint, field="files_are", readings=[suggestion]
        )
    return [
        rename_candidates(log, label if directory_count > 1 and label else stem)
        for log, label, stem in zip(logs, labels, stems, strict=True)
    ]
