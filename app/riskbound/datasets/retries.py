"""Detects repeats that stop at the first success, which biases their mean."""

import numpy as np

from riskbound.core.arrays import Floats, Indices
from riskbound.datasets.scale import Scale
from riskbound.datasets.table import Table
from riskbound.errors import ErrorDetail, InputError, quote, shorten

MESSAGE = "stop at the first success, so their mean is not the chance of one"
HINT = (
    "Send only the first attempt, or one row per example that says if any succeeded. If the "
    "number of repeats was fixed in advance, send each example's mean"
)
_MIN_COUNT = 3


def are_retries(example_indices: Indices, values: Floats, best: float) -> bool:
    """Whether no example succeeds twice, and all with fewer attempts than the maximum succeed."""
    is_success = values == best
    if not _MIN_COUNT <= np.count_nonzero(is_success) <= example_indices.max(initial=0) + 1:
        return False
    attempts = np.bincount(example_indices, ~np.isnan(values))
    successes = np.bincount(example_indices, is_success)
    is_short = (attempts > 0) & (attempts < attempts.max())
    return bool(is_short.sum() >= _MIN_COUNT and successes.max() == 1 and successes[is_short].all())


def check_no_retries(table: Table, scale: Scale) -> None:
    if table.examples is None or table.n == table.row_count:
        return
    for name, values in zip(table.names, table.values, strict=True):
        if are_retries(table.examples.index_by_row, values, scale.best):
            detail = ErrorDetail(f"The repeats of {quote(name)} {MESSAGE}", candidate=shorten(name))
            raise InputError("dependent_repeats", f"{detail.message}. {HINT}.", [detail])
