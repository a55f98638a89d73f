"""EvalPlus's eval_results.json. A problem's solutions are repeats, so the mean is pass@1."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from riskbound.readers.file_names import get_directories, get_stem
from riskbound.readers.json.text import Record
from riskbound.readers.logs.entries import Entry, Log, MetricInfo
from riskbound.readers.logs.naming import disambiguate_candidates, rename_candidates
from riskbound.readers.request import ReadRequest

FORMAT = "evalplus"

# Older versions write "success".
_PASSED = ("pass", "success")
_GENERIC_NAME = re.compile(
    r"(?:^|[-_.])(?:eval_results|samples|sanitized|(?:humaneval|mbpp)(?:_?plus)?)(?=$|[-_.])",
    re.IGNORECASE,
)
_METRICS = dict.fromkeys(("base_status", "plus_status"), MetricInfo("scores"))


def is_log(document: Record) -> bool:
    return isinstance(document.get("eval"), dict) and {"hash", "date"} <= document.keys()


def read(document: Record, file: str) -> Log:
    version = str(document["hash"])
    entries = [
        Entry(
            id_,
            metrics,
            fingerprint=version,
            group=id_.partition("/")[0],
            state="finished" if metrics else "pending",
        )
        for id_, solutions in document["eval"].items()
        for metrics in [_build_metrics(*pair) for pair in _extract_statuses(solutions)] or [{}]
    ]
    return Log(file, FORMAT, "task_id", entries, metrics=_METRICS)


def _extract_statuses(solutions: Any) -> Iterator[tuple[object, object]]:
    if isinstance(solutions, dict):
        columns = ([result[0] for result in solutions.get(key) or ()] for key in ("base", "plus"))
        return zip_longest(next(columns), next(columns))
    return ((result["base_status"], result.get("plus_status")) for result in solutions)


def _build_metrics(base: object, plus: object) -> dict[str, object]:
    """As in EvalPlus's pass@1, `plus_status` requires passing both the base and plus tests."""
    metrics: dict[str, object] = {"base_status": base in _PASSED}
    if plus is not None:
        metrics["plus_status"] = base in _PASSED and plus in _PASSED
    return metrics


def prepare(logs: Sequence[Log], options: ReadRequest) -> list[Log]:
    """Name each candidate by the last path component with more than a benchmark or file name."""
    named = []
    for log in logs:
        parts = (*get_directories(log.file), get_stem(log.file))
        names = [name for part in parts if (name := _GENERIC_NAME.sub("", part).strip("-_."))]
        benchmark = next((entry.group for entry in log.entries), None) or ""
        named.append(replace(rename_candidates(log, (names or parts)[-1]), task=benchmark))
    # The ids already have the benchmark as a prefix.
    return [replace(log, task="") for log in disambiguate_candidates(named, options)]
