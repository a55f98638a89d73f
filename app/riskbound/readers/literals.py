"""Literals and patterns of values in text. The public patterns target polars' regex engine."""

import re

# A dash is not a missing value: accounting formats show 0 that way.
MISSING_LITERALS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none")
# The Unicode minus sign and the full-width forms.
ASCII_REPLACEMENTS = dict(zip("−－．％０１２３４５６７８９", "--.%0123456789", strict=True))
BOOLEAN_LITERALS = {"true": "1", "false": "0"}
VERDICT_LITERALS = {
    **dict.fromkeys(("pass", "passed", "correct"), "1"),
    **dict.fromkeys(("fail", "failed", "incorrect"), "0"),
}
# Correct, incorrect, partly correct and no answer, as Inspect scores them.
GRADE_LETTERS = {"c": "1", "i": "0", "p": "0.5", "n": "0"}
# Wider than the parser, so a column of "0.5 s" or "yes" is rejected rather than ignored as text.
_VERDICTS = "|".join([*BOOLEAN_LITERALS, *VERDICT_LITERALS, "yes", "no"])
_NUMBER = r"[-+−]?(?:\d[\d.,．]*|[.,]\d+)(?:e[-+]?\d+)?\s*[%％]?"
_QUANTITY = r"[$€£(]?[-+−]?\d*[.,]\d+\s*[^\d\s]{0,3}"
VALUE_PATTERN = rf"(?i)^\s*(?:{_NUMBER}|{_VERDICTS}|{_QUANTITY}|[-+]?inf)\s*$"
GRADE_PATTERN = r"(?i)^\s*[ci]\s*$"
_ERROR_WORDS = r"err|\w*error|exception|time[d ]*out|crash(?:ed)?|failure|oom"
FAILURE_PATTERN = rf"(?i)^\s*(?:[-+]?nan|{_ERROR_WORDS}|#[a-z/0]+[!?])\s*$"
# A column of only these is a candidate that always failed, or whose results are not numbers.
PLACEHOLDER_PATTERN = (
    rf"(?i)^(?:{_ERROR_WORDS}|skip(?:ped)?|missing"
    r"|#[a-z/0]+[!?]|[-–—?]+|[✓✔✅✗✘❌]\ufe0f?|[yntf]|wahr|falsch|vrai|faux|verdadero|falso)$"
)
_VALUE = re.compile(f"(?i){_NUMBER}|true|false")
_MAX_VALUE_LENGTH = 400


def is_value(cell: str) -> bool:
    return len(cell) <= _MAX_VALUE_LENGTH and _VALUE.fullmatch(cell) is not None


def is_verdict(cell: str) -> bool:
    return cell.lower() in VERDICT_LITERALS or cell.lower() in GRADE_LETTERS


def is_placeholder(cell: str) -> bool:
    is_marker = len(cell) <= _MAX_VALUE_LENGTH and re.match(PLACEHOLDER_PATTERN, cell) is not None
    return is_marker or is_missing(cell)


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING_LITERALS
