"""Detection and joining of the logs of evaluation tools.

Each tool has a module, an entry in `_TOOLS` and a branch in the function that detects its files.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from zipfile import ZipFile

from riskbound.datasets.per_example import ExampleDataset
from riskbound.errors import InputError
from riskbound.limits import InputLimits
from riskbound.readers.errors import build_file_error
from riskbound.readers.file_names import get_directories
from riskbound.readers.json.text import Record
from riskbound.readers.limit_tracker import LimitTracker
from riskbound.readers.logs import (
    evalplus,
    helm,
    inspect_log,
    lm_eval,
    promptfoo,
    swebench,
    trec_eval,
)
from riskbound.readers.logs.choices import check_options
from riskbound.readers.logs.entries import Log
from riskbound.readers.logs.lm_eval_totals import apply_totals
from riskbound.readers.logs.suggestions import verify_suggestions
from riskbound.readers.logs.tabulation import build_dataset
from riskbound.readers.request import ReadRequest, ReadResult
from riskbound.readers.source import Source
from riskbound.schemas.reading import Reading

__all__ = [
    "Log",
    "detect_reader",
    "is_record",
    "join",
    "read_records",
    "try_read_archive",
    "try_read_document",
]


@dataclass(frozen=True)
class _Tool:
    prepare: Callable[[Sequence[Log], ReadRequest], list[Log]]
    """Names the candidates and tasks, without mutating its arguments."""
    options: tuple[str, ...] = ()
    apply_companions: Callable[[Sequence[Log], InputLimits], list[Log]] | None = None
    """Copies metadata from the companion files to their logs."""


_TOOLS = {
    lm_eval.FORMAT: _Tool(lm_eval.prepare, ("filter",), lambda logs, _: apply_totals(logs)),
    inspect_log.FORMAT: _Tool(inspect_log.prepare),
    promptfoo.FORMAT: _Tool(promptfoo.prepare),
    evalplus.FORMAT: _Tool(evalplus.prepare),
    helm.FORMAT: _Tool(helm.prepare, ("filter", "tasks")),
    trec_eval.FORMAT: _Tool(trec_eval.prepare, ("tasks", "named_by")),
    swebench.FORMAT: _Tool(
        swebench.prepare, ("named_by", "skip_blank_rows"), swebench.apply_totals
    ),
}
_RECORD_READERS = {
    lm_eval.is_sample: lm_eval.read,
    lm_eval.is_summary: lm_eval.read_summary,
    promptfoo.is_result: promptfoo.read,
    helm.is_instance: helm.read,
    helm.is_companion: helm.skip_companion,
}


def detect_reader(head: bytes) -> Callable[[Source, ReadRequest, LimitTracker], Log] | None:
    """Return the reader of a plain-text log, detected from `head`, the file's first bytes."""
    if trec_eval.is_output(head):
        return trec_eval.read
    return promptfoo.reject_csv if promptfoo.is_csv(head) else None


def try_read_archive(archive: ZipFile, file: str, tracker: LimitTracker) -> Log | None:
    if inspect_log.is_archive(archive):
        return inspect_log.read_archive(archive, file, tracker)
    return None


def try_read_document(document: Record, file: str, tracker: LimitTracker) -> Log | None:
    """Read a file that is one JSON object, if it is a log or a single log record."""
    if inspect_log.is_log(document):
        return inspect_log.read(document, file, tracker)
    if evalplus.is_log(document):
        return evalplus.read(document, file)
    if log := swebench.try_read(document, file):
        return log
    if results := promptfoo.extract_results(document, file):
        return promptfoo.read(((None, result) for result in results), file)
    return read_records(document, [(1, document)], file) if is_record(document) else None


def is_record(record: Record) -> bool:
    return any(matches(record) for matches in _RECORD_READERS)


def read_records(first: Record, records: Iterable[tuple[int, Record]], file: str) -> Log:
    """Read `(row, record)` pairs. `first` is the first record, and must satisfy `is_record`."""
    read = next(read for matches, read in _RECORD_READERS.items() if matches(first))
    return read(records, file)


def join(logs: Sequence[Log], options: ReadRequest, limits: InputLimits) -> ReadResult:
    """Join the logs of one tool into one table."""
    tool = _TOOLS[logs[0].format]
    logs = _drop_companion_files(
        tool.apply_companions(logs, limits) if tool.apply_companions else logs
    )
    _check_names(logs, limits)

    def read(request: ReadRequest) -> tuple[ExampleDataset, Reading]:
        check_options(logs, request, tool.options)
        prepared = tool.prepare(logs, request)
        return build_dataset(prepared, request, limits, allow_tasks="tasks" in tool.options)

    try:
        return read(options)
    except InputError as error:
        if not error.readings:
            raise
        raise verify_suggestions(error, options, read) from None


def _drop_companion_files(logs: Sequence[Log]) -> list[Log]:
    """Drop companion files, but reject one in a directory with no log, whose run would be lost."""
    result_logs = [log for log in logs if not log.expected_files]
    directories = {get_directories(log.file) for log in result_logs}
    for log in logs:
        if get_directories(log.file) not in directories:
            message = "The file is an evaluation tool's summary, with no per-example results"
            raise build_file_error(
                "unsupported_log", message, f"Send {log.expected_files}", log.file
            )
    return result_logs


def _check_names(logs: Sequence[Log], limits: InputLimits) -> None:
    """Reject names that are too long or contain lone surrogates, since a reply may echo them."""
    entries = [entry for log in logs for entry in log.entries]
    names = {name for e in entries for name in (e.filter, e.group or "", *e.metrics)}
    limits.check_names(names | {log.task for log in logs})
    "".join(names.union(entry.cluster or "" for entry in entries)).encode()
