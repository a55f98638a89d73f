"""promptfoo's JSON and JSON Lines output. A candidate is a provider with a prompt."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NoReturn

from riskbound.errors import InputError, UnsupportedFormatError, quote
from riskbound.readers.errors import build_file_error
from riskbound.readers.json.text import Record
from riskbound.readers.limit_tracker import LimitTracker
from riskbound.readers.logs.entries import Entry, Log, MetricInfo, compute_digest
from riskbound.readers.logs.naming import disambiguate_candidates
from riskbound.readers.logs.promptfoo_redaction import mark_if_redacted, split_redacted_tests
from riskbound.readers.request import ReadRequest
from riskbound.readers.source import Source

FORMAT = "promptfoo"

_FAILED, _ERROR = 1, 2
_MAX_LABEL_LENGTH = 60
_NAMED_SCORE_PREFIX = "namedScores/"
_STRIPPED_REMARK = "The grading results were stripped, so a grader's error counts as a failure."
# The kinds of assertion that call a model, and so can fail to return a grade.
_MODEL_GRADED = re.compile(
    "rubric|graded|factuality|relevance|context-|g-eval|moderation|goal-|redteam"
)
_CSV_COLUMN = re.compile(rb'(?:^|,)"?\[[^\]\n]+\] ')
# Older versions write each prompt's JSON object as its column name.
_CSV_PROMPT_OBJECT = re.compile(rb'(?:^|,)"\{""raw"":')
_CSV_RESULT = re.compile(rb',Status,Score,Named Scores,|(?:^|,)"?\[(?:PASS|FAIL|ERROR)\] ', re.M)


def is_result(record: Record) -> bool:
    return {"promptIdx", "testIdx", "success"} <= record.keys()


def is_csv(head: bytes) -> bool:
    header = head.partition(b"\n")[0]
    has_results = _CSV_COLUMN.search(header) and _CSV_RESULT.search(head)
    return bool(has_results or _CSV_PROMPT_OBJECT.search(header))


def reject_csv(source: Source, options: ReadRequest, tracker: LimitTracker) -> NoReturn:
    description = "promptfoo's CSV, which rounds scores and hides grader errors"
    raise _build_export_error(description, source.name)


def extract_results(document: Record, file: str) -> list[Record] | None:
    summary = document["results"] if isinstance(document.get("results"), dict) else document
    results = summary.get("results")
    if isinstance(results, list) and results and isinstance(results[0], dict):
        if is_result(results[0]):
            return results
        if {"prompt", "vars", "success"} <= results[0].keys():
            raise _build_export_error("promptfoo's old JSON, which has no `testIdx`", file)
    return None


def _build_export_error(format_description: str, file: str) -> InputError:
    hint = "With a current promptfoo, run `promptfoo eval --output results.json` and send that"
    message = f"The file is {format_description}"
    return build_file_error(
        "unsupported_format", message, hint, file, error_class=UnsupportedFormatError
    )


def read(results: Iterable[tuple[int | None, Record]], file: str) -> Log:
    tests: dict[int, Entry] = {}
    names: dict[int, str] = {}
    weights: dict[str, set[float]] = {}
    indexed_entries, is_stripped = [], False
    for row, result in results:
        test, column = int(result["testIdx"]), int(result["promptIdx"])
        if test not in tests:
            tests[test] = _build_test_entry(result, file, row)
        if column not in names:
            names[column] = _format_candidate_name(result)
        metrics: dict[str, object] = {}
        if not _is_error(result):
            metrics = {"success": result["success"], "score": result.get("score")}
            for name, score, weight in _iter_named_scores(result):
                metrics[name] = score
                weights.setdefault(name, set()).add(weight)
        is_stripped = is_stripped or _may_hide_grader_error(result)
        entry = replace(tests[test], metrics=metrics, row=row)
        indexed_entries.append((column, test, mark_if_redacted(entry, result)))

    # One provider may be listed twice, with other settings and no label.
    name_counts = Counter(names.values())
    names = {c: name if name_counts[name] == 1 else f"{name} #{c + 1}" for c, name in names.items()}
    indexed_entries.sort(key=lambda item: item[:2])
    entries = [replace(entry, candidate=names[column]) for column, _, entry in indexed_entries]
    metric_infos = {name: _build_metric_info(name, values) for name, values in weights.items()}
    metric_infos |= dict.fromkeys(("success", "score"), MetricInfo("scores"))
    remarks = [_STRIPPED_REMARK] if is_stripped else []
    return Log(file, FORMAT, "testCase", entries, remarks=remarks, metrics=metric_infos)


def prepare(logs: Sequence[Log], options: ReadRequest) -> list[Log]:
    """Mark `score` as auxiliary if it always equals `success`, so `metric` is not required."""
    _check_not_stripped(logs, options)
    logs = split_redacted_tests(logs)
    metrics = [entry.metrics for log in logs for entry in log.entries]
    if all(values.get("score") == values.get("success") for values in metrics):
        auxiliary = {"score": MetricInfo("scores", is_auxiliary=True)}
        logs = [replace(log, metrics=log.metrics | auxiliary) for log in logs]
    if options.is_partial:
        logs = _use_titles_as_ids(logs)
    return disambiguate_candidates(logs, options)


def _check_not_stripped(logs: Sequence[Log], options: ReadRequest) -> None:
    if options.is_partial or options.missing == "worst":
        return
    for log in logs:
        if _STRIPPED_REMARK in log.remarks:
            message = "The grading results were stripped, so a failure may be a grader's error"
            hint = (
                "Write the output again without PROMPTFOO_STRIP_GRADING_RESULT, or set `missing` "
                "to `worst` to count such errors as failures"
            )
            suggestion = options.suggest("with any error of a grader as a failure", missing="worst")
            raise build_file_error("missing_value", message, hint, log.file, readings=[suggestion])


def _use_titles_as_ids(logs: Sequence[Log]) -> Sequence[Log]:
    """Use descriptions as ids, never variables, since a race transmits the ids of its pool."""
    pairs = {(entry.cluster, entry.title) for log in logs for entry in log.entries}
    clusters, titles = zip(*pairs, strict=True)
    if not all(titles) or not len(set(clusters)) == len(set(titles)) == len(pairs):
        message = "A race identifies tests by `description`, and some are missing or duplicated"
        hint = "Give each set of variables one description, and list those in `pool`"
        raise build_file_error(
            "missing_label", message, hint, logs[0].file if len(logs) == 1 else ""
        )
    return [
        replace(log, entries=[replace(e, cluster=e.title) for e in log.entries]) for log in logs
    ]


def _is_error(result: Record) -> bool:
    """Detect a provider's or a grader's error, which promptfoo stores as a score of 0."""
    grading = result.get("gradingResult")
    if "failureReason" not in result and result.get("error") and not grading:
        return True
    nodes = _walk_tree(grading or {}, "componentResults")
    is_ungraded = any((node.get("metadata") or {}).get("graderError") for node in nodes)
    return is_ungraded or result.get("failureReason") == _ERROR


def _may_hide_grader_error(result: Record) -> bool:
    if result.get("failureReason") != _FAILED or result.get("gradingResult", {}) is not None:
        return False
    assertions = _walk_tree(result.get("testCase") or {}, "assert")
    return any(_MODEL_GRADED.search(str(assertion.get("type"))) for assertion in assertions)


def _walk_tree(node: Record, key: str) -> Iterator[Record]:
    yield node
    for child in node.get(key) or ():
        if isinstance(child, dict):
            yield from _walk_tree(child, key)


def _iter_named_scores(result: Record) -> Iterator[tuple[str, object, float]]:
    """Yield each named score of a test, with its weight in promptfoo's aggregate."""
    if not (scores := result.get("namedScores")):
        return
    grading = result.get("gradingResult")
    stored = (grading or {}).get("namedScoreWeights") or {}
    counts: Counter[str] = Counter()
    declared: Counter[str] = Counter()
    for assertion in _walk_tree(result.get("testCase") or {}, "assert"):
        counts[str(assertion.get("metric"))] += 1
        declared[str(assertion.get("metric"))] += assertion.get("weight", 1)
    for name, score in scores.items():
        if name in stored or grading is None or not isinstance(score, int | float):
            yield _NAMED_SCORE_PREFIX + name, score, stored.get(name, declared[name] or 1)
        else:
            # Versions that store no weights give the sum over the assertions.
            yield _NAMED_SCORE_PREFIX + name, score / (counts[name] or 1), counts[name] or 1


def _build_metric_info(name: str, weights: set[float]) -> MetricInfo:
    mean_mismatch = f"promptfoo's figure for {quote(name)} gives some tests more weight than others"
    return MetricInfo(
        "scores", mean_mismatch=mean_mismatch if len(weights) > 1 else "", applies_to_subset=True
    )


def _build_test_entry(result: Record, file: str, row: int | None) -> Entry:
    """Identify a test by its content, since each repeat gets a new `testIdx`.

    Tests with equal variables have the same input, and so form a cluster.
    """
    case = result.get("testCase") or {}
    if "vars" not in case and not result.get("vars"):
        message = "The tests' variables were stripped, so tests are indistinguishable from repeats"
        hint = "Write the output again without PROMPTFOO_STRIP_TEST_VARS"
        raise build_file_error("unsupported_log", message, hint, file, row)
    variables = json.dumps(case.get("vars") or result.get("vars") or {}, sort_keys=True)
    definition = json.dumps([case.get("description"), case.get("assert")], sort_keys=True)
    label = variables[:_MAX_LABEL_LENGTH]
    return Entry(
        f"{label} #{compute_digest(variables + definition)[:16]}",
        {},
        cluster=f"{label} #{compute_digest(variables)[:16]}",
        title=case.get("description") and str(case["description"]),
    )


def _format_candidate_name(result: Record) -> str:
    provider = result["provider"].get("label") or result["provider"]["id"]
    prompt = str(result["prompt"].get("label") or result["promptId"])
    # A prompt without a label is labelled with its whole text.
    if len(prompt) > _MAX_LABEL_LENGTH or "\n" in prompt:
        prompt = f"{' '.join(prompt.split())[:_MAX_LABEL_LENGTH]}… {compute_digest(prompt)[:8]}"
    return f"{provider} | {prompt}"  # `Client` redacts names of this form.
