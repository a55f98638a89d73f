"""Categorical results: PASS and FAIL, or Inspect's grades C, I, P and N."""

from collections.abc import Sequence

import polars as pl

from riskbound.readers.literals import (
    GRADE_LETTERS,
    GRADE_PATTERN,
    MISSING_LITERALS,
    VERDICT_LITERALS,
    is_value,
)
from riskbound.readers.request import ReadRequest
from riskbound.readers.tables.raw_table import RawTable

_SAMPLE_ROWS = 100
_CHOICES = set("abcdefghij")


def _get_unique_cells(column: pl.Series) -> set[str]:
    """Return the unique non-missing cells of a text column, in lower case."""
    cells = column.unique().drop_nulls().cast(pl.String).str.strip_chars().str.to_lowercase()
    return set(cells).difference(MISSING_LITERALS)


def is_grade_column(column: pl.Series) -> bool:
    """Whether a text column has C or I, and no letter that is not a grade, such as a choice.

    If it has both, a string such as "error" is an invalid cell, and does not hide the candidate.
    """
    if not column.cast(pl.String).str.contains(GRADE_PATTERN).any():
        return False
    cells = _get_unique_cells(column)
    others = cells - GRADE_LETTERS.keys()
    return not others or ({"c", "i"} <= cells and len(others) < 3 and min(map(len, others)) > 1)


def encode_verdicts(column: pl.Series, decimal_mark: str) -> pl.Series | None:
    """Replace verdicts with numeric text. "failed" in a column of numbers is not a verdict."""
    if column.is_empty() or is_value(column[0] or ""):
        return None
    if column.cast(pl.String).str.contains(r"^\s*[-+]?[.,]?\d").any():
        return None
    literals = GRADE_LETTERS if is_grade_column(column) else VERDICT_LITERALS
    if not _get_unique_cells(column) & literals.keys():
        return None
    replacements = {
        literal: number.replace(".", decimal_mark) for literal, number in literals.items()
    }
    return column.cast(pl.String).str.strip_chars().str.to_lowercase().replace(replacements)


def check_verdicts(
    table: RawTable,
    verdict_names: Sequence[str],
    numeric_names: Sequence[str],
    request: ReadRequest,
) -> None:
    """Reject ambiguous verdict columns. `numeric_names` are the other value columns."""
    first = verdict_names[0]
    if request.data_kind == "losses":
        message, hint = "Verdicts are scores, not `losses`", "Send them as `scores`"
        suggestion = request.suggest("Passing scores 1, and failing 0", key="scores")
        raise table.build_error("invalid_cell", message, hint, 0, first, [suggestion])
    if request.candidate_columns or request.value_column:
        return
    hint = "List the candidates in `candidate_columns`"
    if numeric_names:
        message = "A column holds verdicts, while others hold numbers"
        suggestions = [
            request.suggest("Only the numbers are results", candidate_columns=list(numeric_names)),
            request.suggest("Both are results", candidate_columns=[*numeric_names, *verdict_names]),
        ]
        raise table.build_error("invalid_cell", message, hint, 0, first, suggestions)
    always_c = [name for name in verdict_names if _get_unique_cells(table.columns[name]) == {"c"}]
    others = (column for name, column in table.columns.items() if name not in verdict_names)
    if always_c and any(map(_has_choices, others)):
        message = "C may mean correct, or be a choice like the letters in other columns"
        hint += ", or send choices as `predictions`"
        raise table.build_error("invalid_cell", message, hint, 0, always_c[0])


def _has_choices(column: pl.Series) -> bool:
    if not isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum):
        return False
    cells = _get_unique_cells(column.head(_SAMPLE_ROWS))
    return bool(cells) and cells <= _CHOICES
