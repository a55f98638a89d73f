"""Diagnoses why a table has missing values, from their pattern."""

from collections.abc import Sequence

import numpy as np

from riskbound.core.arrays import Mask

RACE_HINT = (
    "To stop evaluating the losers early and keep the guarantee, use `race`, which says what to "
    "evaluate next."
)
# A candidate that was stopped early lacks more than this fraction of the examples.
_MIN_STOPPED_FRACTION = 0.2


def diagnose_missing(
    counts: Sequence[int], row_count: int, is_missing: Mask | None, *, are_few: bool
) -> str:
    """Return a hint. `counts` is per candidate, and an engine has no `is_missing` mask."""
    if max(counts) == row_count:
        return (
            "A column has no values at all. If it is an annotation, remove it or list it in "
            "`ignore_columns`. If it is a candidate, evaluate it on every example."
        )
    if is_missing is not None and _has_early_stopping_pattern(is_missing):
        return f"Some candidates end early. Evaluate every candidate on every example. {RACE_HINT}"
    blank_row_count = 0 if is_missing is None else is_missing.all(axis=0).sum()
    if blank_row_count == max(counts) and len(counts) > 1 and not are_few:
        return (
            "Those rows have no value for any candidate. Remove them if they are not examples, "
            "and otherwise evaluate them."
        )
    # Unmatched ids add rows, so every candidate lacks some: equally many, or all of another's.
    are_unmatched = min(counts) == max(counts) or min(counts) + max(counts) >= row_count
    id_hint = "Check that all candidates have the same examples, with identically written ids"
    if are_unmatched and len(counts) > 1 and not blank_row_count:
        if not are_few:
            return f"Every candidate lacks many examples. {id_hint}."
        return f'{id_hint}. If so, supply it, or set `missing` to "worst" if the run failed.'
    if are_few:
        return 'Supply it, or set `missing` to "worst" to count a failed run as the worst.'
    return (
        "That is too many to be occasional failures. Evaluate every candidate on every example; "
        "dropping the incomplete rows would bias the result. Only if each is a failed run that "
        'should count against its candidate, set `missing` to "worst".'
    )


def _has_early_stopping_pattern(is_missing: Mask) -> bool:
    """Whether the candidates' examples are nested, as prefixes of this or another row order."""
    are_trailing = not (is_missing[:, :-1] & ~is_missing[:, 1:]).any()
    if are_trailing:
        return bool(is_missing.sum(axis=1).max() >= 2)
    is_missing = is_missing[:, ~is_missing.all(axis=0)]
    counts, row_count = is_missing.sum(axis=1), is_missing.shape[1]
    ordered = is_missing[np.argsort(counts)]
    # A single incomplete candidate is nested in the others, whatever the cause.
    stopped_count = np.count_nonzero(counts > max(2, _MIN_STOPPED_FRACTION * row_count))
    return bool(stopped_count > 1 and not (ordered[:-1] & ~ordered[1:]).any())
