"""Distinguishing promptfoo tests whose variables are equal only because they were redacted.

promptfoo redacts a variable whose name or value resembles a secret. The rendered prompt usually
still contains the value, and `repeatGroupId` links the repeats of a test.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from riskbound.readers.errors import build_file_error
from riskbound.readers.json.text import Record
from riskbound.readers.logs.entries import Entry, Log, compute_digest

# The marker is percent-encoded in a query string. A URL's credentials become asterisks.
_REDACTION = re.compile(r"\[REDACTED\]|%5BREDACTED%5D|//\*\*\*:\*\*\*@")

type _TestKey = tuple[int, str]
"""The index of a log, and a `test_id` within it."""
type _Prompts = dict[str, str]
"""The digest of a test's rendered prompt, by the label of the prompt."""


@dataclass(frozen=True, slots=True, kw_only=True)
class _RedactedEntry(Entry):
    test_id: str
    prompts: _Prompts


def mark_if_redacted(entry: Entry, result: Record) -> Entry:
    """Attach what `split_redacted_tests` needs to an entry whose variables are redacted."""
    if not _REDACTION.search(str((result.get("testCase") or {}).get("vars") or result.get("vars"))):
        return entry
    label, rendered = str(result["prompt"].get("label")), str(result["prompt"].get("raw") or "")
    # A row that timed out holds the template instead of the rendered prompt.
    is_timeout = str(result.get("error")).startswith(
        ("Evaluation timed out", "Evaluation exceeded")
    )
    is_usable = rendered and not is_timeout and not _REDACTION.search(rendered)
    return _RedactedEntry(
        **{field.name: getattr(entry, field.name) for field in fields(Entry)},
        test_id=str(result.get("repeatGroupId") or result["testIdx"]),
        prompts={label: compute_digest(rendered)} if is_usable else {},
    )


def split_redacted_tests(logs: Sequence[Log]) -> list[Log]:
    """Extend the ids of tests with equal redacted variables by a digest of their prompts."""
    clusters: dict[str | None, dict[_TestKey, _Prompts]] = {}
    for index, log in enumerate(logs):
        for entry in log.entries:
            if isinstance(entry, _RedactedEntry):
                tests = clusters.setdefault(entry.cluster, {})
                tests[index, entry.test_id] = entry.prompts | tests.get((index, entry.test_id), {})
    suffixes: dict[_TestKey, str] = {}
    for tests in clusters.values():
        if len(tests) > len({index for index, _ in tests}):
            suffixes |= _compute_suffixes(tests, logs)

    def extend_ids(entry: Entry, index: int) -> Entry:
        if isinstance(entry, _RedactedEntry) and (suffix := suffixes.get((index, entry.test_id))):
            return replace(
                entry, example=entry.example + suffix, cluster=f"{entry.cluster}{suffix}"
            )
        return entry

    return [
        replace(log, entries=[extend_ids(entry, index) for entry in log.entries])
        for index, log in enumerate(logs)
    ]


def _compute_suffixes(tests: dict[_TestKey, _Prompts], logs: Sequence[Log]) -> dict[_TestKey, str]:
    """Compare the tests on the prompts that all of them rendered, in every log."""
    labels = sorted(set.intersection(*map(set, tests.values())))
    suffixes = {
        key: "-" + compute_digest("".join(prompts[label] for label in labels))[:16]
        for key, prompts in tests.items()
    }
    if len(set(suffixes.values())) == 1:
        message = (
            f"{len(tests):,} tests have equal variables after promptfoo's redaction, and no prompt "
            "that they share distinguishes them, so they may be repeats or different tests"
        )
        hint = (
            "Rename the redacted variable, add a short variable that identifies each test, "
            "or move a secret that all tests share to the provider's `config`"
        )
        raise build_file_error("unsupported_log", message, hint, logs[min(tests)[0]].file)
    return suffixes
