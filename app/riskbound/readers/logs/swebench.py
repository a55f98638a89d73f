"""SWE-bench's run reports, and the results/results.json of a leaderboard submission."""

from collections.abc import Sequence
from dataclasses import replace

from riskbound.errors import quote
from riskbound.limits import InputLimits
from riskbound.readers.errors import build_file_error
from riskbound.readers.file_names import (
    SWEBENCH_TOTALS,
    get_base_name,
    get_directories,
    get_stem,
    infer_candidate_names,
    infer_repeated_candidates,
)
from riskbound.readers.json.text import Record
from riskbound.readers.logs.entries import Entry, Log, MetricInfo, Totals, compute_digest
from riskbound.readers.logs.naming import rename_candidates
from riskbound.readers.request import ReadRequest

FORMAT = "swebench"

_METRIC = "resolved"
_METRICS = {_METRIC: MetricInfo("scores")}
# `submitted_ids` is omitted, since it includes predictions outside the evaluated dataset.
_FINISHED_KEYS = ("resolved", "unresolved", "completed", "error", "empty_patch", "failed")
_PENDING_KEYS = ("incomplete", "pending")


def try_read(document: Record, file: str) -> Log | None:
    if "total_instances" in document and isinstance(document.get("resolved_ids"), list):
        return _read_report(document, file)
    has_lists = all(isinstance(value, list) for value in document.values())
    if has_lists and _METRIC in document and document.keys() & {"no_generation", "generated"}:
        entries = [Entry(id_, {_METRIC: True}) for id_ in set(map(str, document[_METRIC]))]
        return Log(file, FORMAT, "instance_id", entries, metrics=_METRICS, is_unfinished=True)
    if get_base_name(file) in SWEBENCH_TOTALS:
        count = sum(int(group["total"]) for group in document.values())
        totals = {"": Totals({}, {}, count)}
        return Log(file, FORMAT, "", [], expected_files="its results.json", totals=totals)
    return None


def _read_report(report: Record, file: str) -> Log:
    finished, pending, resolved = (
        {str(id_) for key in keys for id_ in report.get(f"{key}_ids") or ()}
        for keys in (_FINISHED_KEYS, _PENDING_KEYS, [_METRIC])
    )
    if (count := len(finished | pending)) != (total := int(report["total_instances"])):
        message = f"The report lists {count:,} instances, but `total_instances` is {total:,}"
        hint = "Send the report as the harness wrote it, or a table of `instance_id` and `resolved`"
        raise build_file_error("unsupported_log", message, hint, file)
    entries = [Entry(id_, {_METRIC: id_ in resolved}) for id_ in sorted(finished)]
    entries += [Entry(id_, {}, state="pending") for id_ in sorted(pending - finished)]
    return Log(file, FORMAT, "instance_id", entries, metrics=_METRICS)


def apply_totals(logs: Sequence[Log], limits: InputLimits) -> list[Log]:
    """Add the unresolved instances, which a submission only counts, in a companion file."""
    if not (submissions := [log for log in logs if log.is_unfinished]):
        return list(logs)
    totals = {get_directories(log.file): log.totals[""].example_count for log in logs if log.totals}
    reports = [log for log in logs if not log.is_unfinished and not log.totals]
    counts = {len(log.entries) for log in reports}
    for log in submissions:
        if not (count := totals.get(get_directories(log.file))):
            message = "A submission's results do not state the number of instances"
            hint = (
                f"Send the {quote(SWEBENCH_TOTALS[0])} beside it too, or the run's report. With "
                'neither, write that file as {"all": {"total": N}}, for a split of N instances'
            )
            raise build_file_error("unsupported_log", message, hint, log.file)
        counts.add(count)
    ids = {entry.example for log in logs for entry in log.entries}
    if len(counts) > 1 or len(ids) > (total := max(counts)):
        message = f"The files list {len(ids):,} instances and state totals of {sorted(counts)}"
        raise build_file_error("different_examples", message, "Send the results of one split")
    limits.check_cells(total * len(submissions))
    # An instance that no file names is unresolved for every candidate, so its id is immaterial.
    ids.update(f"unlisted {index}" for index in range(total - len(ids)))
    ordered_ids = sorted(ids, key=compute_digest)  # The order must not depend on the outcomes.

    def add_unresolved(log: Log) -> Log:
        resolved = {entry.example for entry in log.entries}
        entries = [Entry(id_, {_METRIC: id_ in resolved}) for id_ in ordered_ids]
        return replace(log, entries=entries, is_unfinished=False)

    return [add_unresolved(log) if log.is_unfinished else log for log in logs]


def prepare(logs: Sequence[Log], options: ReadRequest) -> list[Log]:
    """Name a report by its file, and a submission by the directory that contains `results`."""
    paths = [_get_run_path(log.file) for log in logs]
    is_repeated = options.files_are == "repeats"
    names = (
        infer_repeated_candidates(paths, options) if is_repeated else infer_candidate_names(paths)
    )
    stems = list(map(get_base_name, paths))
    if not is_repeated and len(set(names)) < len(set(stems)) == len(logs):
        names = stems
    logs = logs if options.is_partial else _filter_unattempted(logs, options)
    return [rename_candidates(log, name) for log, name in zip(logs, names, strict=True)]


def _filter_unattempted(logs: Sequence[Log], options: ReadRequest) -> Sequence[Log]:
    """An instance with no prediction in any run is outside the sample, or failed in every run."""
    entries = [entry for log in logs for entry in log.entries]
    attempted = {entry.example for entry in entries if entry.state != "pending"}
    if options.skip_blank_rows:
        return [
            replace(log, entries=[entry for entry in log.entries if entry.example in attempted])
            for log in logs
        ]
    count = len({entry.example for entry in entries} - attempted)
    if count and options.skip_blank_rows is None and options.missing != "worst":
        message = f"No run has a prediction for {count:,} of {count + len(attempted):,} instances"
        hint = (
            "Set `skip_blank_rows` if the other instances were chosen in advance, or `missing` "
            'to "worst" if the runs failed on these'
        )
        suggestions = [
            options.suggest("on a subset that was chosen before the runs", skip_blank_rows=True),
            options.suggest("with a missing prediction as unresolved", missing="worst"),
        ]
        raise build_file_error(
            "missing_value", message, hint, field="skip_blank_rows", readings=suggestions
        )
    return logs


def _get_run_path(file: str) -> str:
    levels = [level for level in (*get_directories(file), get_stem(file)) if level != "results"]
    return "/".join(levels) or file
