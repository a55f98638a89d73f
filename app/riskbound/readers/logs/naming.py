"""Candidate names for logs in which they are absent or ambiguous."""

from collections.abc import Sequence
from dataclasses import replace

from riskbound.readers.file_names import label_directories
from riskbound.readers.logs.entries import Log
from riskbound.readers.request import ReadRequest


def disambiguate_candidates(logs: Sequence[Log], options: ReadRequest) -> list[Log]:
    """Name candidates by directory if one model was run on one task in several directories."""
    runs = [(log.task, name) for log in logs for name in {e.candidate for e in log.entries}]
    if len(set(runs)) == len(runs) or options.files_are == "repeats":
        return list(logs)
    labels = label_directories([log.file for log in logs], [log.task for log in logs])
    if len(set(labels)) == 1:
        return list(logs)
    keep_model = len({name for _, name in runs}) > 1
    return [
        rename_candidates(log, label, keep_model=keep_model) if label else log
        for log, label in zip(logs, labels, strict=True)
    ]


def rename_candidates(log: Log, label: str, *, keep_model: bool = False) -> Log:
    entries = [
        replace(entry, candidate=f"{label}/{entry.candidate}" if keep_model else label)
        for entry in log.entries
    ]
    return replace(log, entries=entries)
