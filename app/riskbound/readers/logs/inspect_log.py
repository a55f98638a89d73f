"""Inspect's logs: one JSON document, or a ZIP (.eval) with a header and sample summaries."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any
from zipfile import ZipFile

from riskbound.errors import quote
from riskbound.readers.errors import build_file_error
from riskbound.readers.formats.archives import open_member
from riskbound.readers.json import text as json_text
from riskbound.readers.json.text import Record
from riskbound.readers.limit_tracker import LimitTracker
from riskbound.readers.logs import inspect_metrics
from riskbound.readers.logs.clusters import pool_shared_tasks
from riskbound.readers.logs.entries import Entry, Log, State, compute_digest
from riskbound.readers.logs.inspect_metrics import format_metric_name
from riskbound.readers.logs.naming import disambiguate_candidates
from riskbound.readers.request import ReadRequest

FORMAT = "inspect"

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_BOOLEANS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
# These reducers are the identity on a single epoch.
_IDENTITY_REDUCERS = {"mean", "median", "mode", "majority", "max", "min"}
_SETTINGS = ("task_args", "solver", "solver_args", "model_args", "model_generate_config")
# How a summary ends a truncated input or metadata value, and what it puts in place of media.
_TRUNCATED_INPUT = "...\n(content truncated)"
_TRUNCATED_METADATA = ("...", "Key removed from summary (> 1k)")
_MEDIA_PLACEHOLDER = re.compile(r"\((?:Image|Audio|Video|Document|Data)\)")
# Above this many planned results per id or sample, an id gets at most one pending entry.
_MAX_PLANNED_RATIO = 16
_START_MEMBER = "_journal/start.json"


def is_log(document: Record) -> bool:
    return isinstance(document.get("eval"), dict) and "model" in document["eval"]


def is_archive(archive: ZipFile) -> bool:
    return not {"header.json", _START_MEMBER}.isdisjoint(archive.namelist())


def read_archive(archive: ZipFile, file: str, tracker: LimitTracker) -> Log:
    def load_member(name: str) -> Any:
        with open_member(archive, name, tracker) as member:
            # Without a size, zipfile decompresses the whole stream before it truncates it.
            data = member.read(archive.getinfo(name).file_size)
        json_text.check_structure(data, file, tracker)
        return json_text.parse_document(data, file, tracker)

    names = dict.fromkeys(archive.namelist())
    if not {"header.json", "summaries.json"} <= names.keys():
        start = load_member(_START_MEMBER if _START_MEMBER in names else "header.json")
        if not is_log(start):
            return Log(file, FORMAT, "id", [], is_unfinished=True)
        batches = (load_member(name) for name in names if name.startswith("_journal/summaries/"))
        samples = [sample for batch in batches for sample in batch]
        document = _restore_truncated(start | {"samples": samples}, load_member, file)
        return replace(read(document, file, tracker), is_unfinished=True)
    document = load_member("header.json") | {"samples": load_member("summaries.json")}
    if "reductions.json" in names and _get_reducers(document["eval"]) != ["mean"]:
        document["reductions"] = load_member("reductions.json")
    return read(_restore_truncated(document, load_member, file), file, tracker)


def _restore_truncated(document: Record, load_member: Callable[[str], Any], file: str) -> Record:
    """Replace each truncated input, cluster and group by its value in the full sample.

    A full sample includes its transcript, so it is loaded only if its summary is insufficient.
    """
    keys = [key for key in inspect_metrics.get_metadata_keys(document, file) if key]
    samples = []
    for summary in document["samples"]:
        labels = (str((summary.get("metadata") or {}).get(key)) for key in keys)
        texts = _extract_input_texts(summary.get("input"))
        restored = {}
        if any(label.endswith(_TRUNCATED_METADATA) for label in labels) or any(
            text.endswith(_TRUNCATED_INPUT) for text in texts
        ):
            sample = load_member(f"samples/{summary['id']}_epoch_{summary.get('epoch', 1)}.json")
            metadata = {key: sample["metadata"].get(key) for key in keys}
            restored = {"input": sample["input"], "metadata": metadata}
        samples.append(summary | restored)
    return document | {"samples": samples}


def read(document: Record, file: str, tracker: LimitTracker) -> Log:
    run = document["eval"]
    if document.get("invalidated"):
        hint = "Run them again with `inspect eval-retry`"
        raise build_file_error("unfinished_log", "The log has invalidated samples", hint, file)
    # A sample that ran again replaces its earlier record.
    records = [((str(s["id"]), int(s.get("epoch", 1))), s) for s in document.get("samples") or ()]
    samples = dict(records)
    errors = {key for key, sample in records if sample.get("error")}
    planned = [str(id_) for id_ in (run.get("dataset") or {}).get("sample_ids") or ()]
    ids, epochs = dict.fromkeys([*planned, *(id_ for id_, _ in samples)]), _get_epoch_count(run)
    is_sparse = len(ids) * epochs > _MAX_PLANNED_RATIO * (len(ids) + len(samples))
    tracker.add_table(len(samples) + len(ids) if is_sparse else len(ids) * epochs, 1)

    cluster, group = inspect_metrics.get_metadata_keys(document, file)
    by_id: dict[str, list[Entry]] = {id_: [] for id_ in ids}
    model, has_media = str(run["model"]), False
    for (id_, epoch), sample in sorted(samples.items(), key=lambda item: item[0][1]):
        metadata = sample.get("metadata") or {}
        labels = [None if metadata.get(k) is None else str(metadata[k]) for k in (cluster, group)]
        texts = list(_extract_input_texts(sample.get("input")))
        has_media = has_media or any(map(_MEDIA_PLACEHOLDER.fullmatch, texts))
        fingerprint = None if sample.get("input") is None else _compute_fingerprint(id_, texts)
        metrics = dict(_iter_metrics(sample.get("scores") or {}))
        entry = Entry(id_, metrics, model, None, fingerprint, "", *labels)
        is_retried = (id_, epoch) in errors and not sample.get("error")
        by_id[id_].append(replace(entry, state="retried") if is_retried else entry)
    for id_, rows in by_id.items():
        missing_count = epochs - len(rows)
        pending_count = min(missing_count, 1) if is_sparse else missing_count
        rows += [Entry(id_, {}, model, state="pending")] * pending_count
    if (reducers := _get_reducers(run)) != ["mean"]:
        tracker.check_table(len(samples), len(reducers))
        by_id = _apply_reductions(by_id, reducers, document, file)

    entries = [entry for rows in by_id.values() for entry in rows]
    aggregates = inspect_metrics.extract_aggregates(document, is_reduced=reducers != ["mean"])
    values = (pair for s in samples.values() for pair in _iter_values(s.get("scores") or {}))
    graded = {name for name, value in values if isinstance(value, str) and value in _GRADES}
    by_metric: dict[str, list[Entry]] = {}
    for entry in entries:
        for name in entry.metrics:
            by_metric.setdefault(name, []).append(entry)
    graded |= {name for name in by_metric if name.rpartition(":")[0] in graded}
    # If samples are missing from the file, its aggregates cannot be compared with its scores.
    is_complete = len(samples) >= len(ids) * epochs
    return Log(
        file,
        FORMAT,
        "id",
        entries,
        str(run.get("task", "")),
        metrics={
            name: inspect_metrics.build_metric_info(
                name, rows, aggregates.get(name, []), name in graded, is_complete=is_complete
            )
            for name, rows in by_metric.items()
        },
        settings=compute_digest(json.dumps([run.get(name) for name in _SETTINGS], sort_keys=True)),
        is_unfinished=is_sparse or (document.get("status") != "success" and not planned),
        has_partial_fingerprints=has_media,
    )


def prepare(logs: Sequence[Log], options: ReadRequest) -> list[Log]:
    if len({log.task for log in logs}) > 1:
        logs = [_prefix_groups(log) for log in logs]
    return pool_shared_tasks(disambiguate_candidates(logs, options), options)


def _prefix_groups(log: Log) -> Log:
    entries = [
        entry if entry.group is None else replace(entry, group=f"{log.task}/{entry.group}")
        for entry in log.entries
    ]
    return replace(log, entries=entries)


def _get_epoch_count(run: Record) -> int:
    return max(1, int((run.get("config") or {}).get("epochs") or 1))


def _get_reducers(run: Record) -> list[str]:
    names = [str(name) for name in (run.get("config") or {}).get("epochs_reducer") or ["mean"]]
    return ["mean"] if _get_epoch_count(run) == 1 and set(names) <= _IDENTITY_REDUCERS else names


def _apply_reductions(
    by_id: dict[str, list[Entry]], reducers: Sequence[str], document: Record, file: str
) -> dict[str, list[Entry]]:
    """Assign Inspect's reduced score to every epoch of a sample.

    The stored scores are used, since a reducer's name omits its arguments. A score that was
    reduced from only some of the epochs is a missing value.
    """
    stored = document.get("reductions") or (document.get("results") or {}).get("sample_reductions")
    stored = [item for item in stored or () if item.get("reducer") not in (None, "mean")]
    if absent := set(reducers) - {"mean"} - {reduction["reducer"] for reduction in stored}:
        message = f"The log has no stored scores for its epoch reducer {quote(min(absent))}"
        hint = "Send the log of a finished run, as Inspect wrote it"
        raise build_file_error("unsupported_log", message, hint, file)
    counts = {id_: Counter(_iter_scored_metrics(epochs)) for id_, epochs in by_id.items()}
    reduced: dict[str, dict[str, object]] = {id_: {} for id_ in by_id}
    for reduction in stored:
        for score in reduction["samples"]:
            if (id_ := str(score["sample_id"])) in by_id:
                for name, value in _iter_metrics({reduction["scorer"]: score}):
                    is_complete = counts[id_][name] == len(by_id[id_])
                    reduced_name = format_metric_name(name, None, reduction["reducer"])
                    reduced[id_][reduced_name] = value if is_complete else None
    if "mean" not in reducers:
        return {
            id_: [replace(epochs[0], metrics=reduced[id_], state=_merge_states(epochs))]
            for id_, epochs in by_id.items()
        }
    return {
        id_: [replace(entry, metrics=entry.metrics | reduced[id_]) for entry in epochs]
        for id_, epochs in by_id.items()
    }


def _merge_states(epochs: Sequence[Entry]) -> State:
    return next((entry.state for entry in epochs if entry.state != "finished"), "finished")


def _iter_scored_metrics(entries: Sequence[Entry]) -> Iterator[str]:
    for entry in entries:
        yield from (name for name, x in entry.metrics.items() if x is not None and not _is_nan(x))


def _iter_values(scores: Record) -> Iterator[tuple[str, object]]:
    """Yield `(metric, value)` pairs. An unscored sample's whole value is NaN, which is skipped."""
    for scorer, score in scores.items():
        value = score.get("value")
        if isinstance(value, dict):
            for key, item in value.items():
                yield format_metric_name(scorer, key), item
        elif value is not None and not _is_nan(value):
            yield scorer, value


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _iter_metrics(scores: Record) -> Iterator[tuple[str, object]]:
    return ((name, _parse_score(value)) for name, value in _iter_values(scores))


def _parse_score(value: object) -> object:
    """Convert as Inspect's `value_to_float` does, except that an unknown string is not 0."""
    if not isinstance(value, str):
        return value
    try:
        number = float(_GRADES.get(value, _BOOLEANS.get(value.lower(), value)))
    except ValueError:
        return value
    return number if math.isfinite(number) else value


def _extract_input_texts(input_: str | list[Record] | None) -> Iterator[str]:
    """Media become placeholders, as in a summary. A system message belongs to the candidate."""
    for message in [{"content": input_}] if isinstance(input_, str) else input_ or ():
        if message.get("role") != "system":
            content = message["content"]
            for part in [{"text": content}] if isinstance(content, str) else content:
                yield part["text"] if "text" in part else f"({part['type'].capitalize()})"


def _compute_fingerprint(id_: str, texts: Sequence[str]) -> str:
    return compute_digest(" ".join([id_, *(word for text in texts for word in text.split())]))
