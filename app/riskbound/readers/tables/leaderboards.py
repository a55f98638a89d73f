"""Tables of means, with a row for each candidate or for each metric."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from riskbound.core.arrays import Floats
from riskbound.errors import quote
from riskbound.readers.errors import build_file_error
from riskbound.readers.layout.vocabulary import (
    METRIC,
    Role,
    are_metric_names,
    infer_role,
    matches_pattern,
)
from riskbound.readers.request import ReadRequest
from riskbound.readers.tables.cells import infer_kind, is_text, to_label_text
from riskbound.readers.tables.joining import FileResults
from riskbound.readers.tables.number_parsing import get_percent_scale
from riskbound.readers.tables.raw_table import RawTable, build_columns

_MAX_METRICS = 200
_MAX_FLOAT32_DECIMALS = 6
# Ignore 1 and 6 decimals: programs write 81.0 for an integral float, and 6 by default.
_DECIMALS_PATTERN = r"^\d*[.,](\d{2,5})\s*%?$"


def orient_leaderboard(table: RawTable, request: ReadRequest) -> RawTable:
    """Transpose a table that has a row per metric, so that `value_column` selects one."""
    kinds = map(infer_kind, table.columns.values())
    text_indices = (index for index, kind in enumerate(kinds) if kind == "text")
    first, *others = list(table.columns)[next(text_indices, -1) :]
    if not others or table.row_count > _MAX_METRICS or request.name_columns:
        return table
    metrics = [label or "" for label in to_label_text(table.columns[first])]
    is_long = any(
        infer_role(name) is Role.CANDIDATE and infer_kind(table.columns[name]) == "text"
        for name in others
    )
    is_by_metric = not is_long and (matches_pattern(METRIC, first) or are_metric_names(metrics))
    if not (is_by_metric if request.transposed is None else request.transposed):
        return table
    cells = pl.DataFrame({name: table.columns[name].cast(pl.String) for name in others})
    columns = [("candidate", pl.Series(others)), *zip(metrics, cells.transpose(), strict=True)]
    named = build_columns(columns, request, table.file)
    return replace(table, columns=named, rows=np.full(len(others), table.get_row_number(0)))


def count_written_decimals(table: RawTable, names: Sequence[str], request: ReadRequest) -> int:
    """Return the fewest decimals that any mean is written with, including trailing zeros."""
    if not all(is_text(table.columns[name]) for name in names):
        return 0
    cells = to_label_text(pl.concat(table.columns[name].cast(pl.String) for name in names))
    decimals = cells.str.extract(_DECIMALS_PATTERN).str.len_chars().fill_null(0)
    if get_percent_scale(request) == "fraction":
        decimals += 2 * cells.str.ends_with("%").cast(pl.UInt32).fill_null(0)
    return int(decimals.to_numpy().min())


def read_means(
    results: Iterable[FileResults], written_decimals: int
) -> tuple[dict[str, float], int | None]:
    """Return each candidate's mean, and the decimals that all appear to be rounded to."""
    means: dict[str, float] = {}
    for result in results:
        for name, mean in zip(result.names, result.values.ravel().tolist(), strict=True):
            if name in means or np.isnan(mean):
                code = "duplicate_candidate" if name in means else "missing_value"
                message = (
                    f"Candidate {quote(name)} has {'two means' if name in means else 'no mean'}"
                )
                raise build_file_error(code, message, "Give each candidate one mean", result.file)
            means[name] = mean
    decimals = _infer_decimals(np.array(list(means.values())))
    if decimals is not None:  # float32 stores 0.8 as 0.800000012.
        means = {name: round(mean, decimals) for name, mean in means.items()}
        decimals = max(decimals, written_decimals)
    return means, decimals


def _infer_decimals(means: Floats) -> int | None:
    """Return a lower bound on the decimals written, since a float loses trailing zeros."""
    for decimals in range(_MAX_FLOAT32_DECIMALS + 1):
        if np.allclose(means.round(decimals), means, rtol=2**-23, atol=0):
            return decimals
    counts = range(_MAX_FLOAT32_DECIMALS, 13)
    return next((count for count in counts if (means.round(count) == means).all()), None)
