"""Selects one column for each group, and verifies that its members' columns are equal."""

from collections.abc import Callable, Sequence

import numpy as np

from riskbound.core.arrays import Floats, Indices
from riskbound.core.grouping import Group, reject_candidates
from riskbound.datasets.table import Table, describe_candidate
from riskbound.errors import ErrorDetail, InputError, quote

COPY_TOLERANCE = 1e-6


def choose_columns(
    groups: Sequence[Group],
    names: Sequence[str],
    find_mismatch: Callable[[int, int], ErrorDetail | None] = lambda *_: None,
) -> Indices:
    """Return each group's column index. Reject a group with none, or with two that differ.

    `find_mismatch(column, other)` returns the location where two columns differ, or None.
    """
    index_by_name = {name: column for column, name in enumerate(names)}
    chosen: dict[int, int] = {}
    copies = []
    for index, group in enumerate(groups):
        for member in group.members:
            column = index_by_name.get(member.name)
            if column is not None and chosen.setdefault(index, column) != column:
                copies.append((column, chosen[index]))
    if empty_groups := [group.name for index, group in enumerate(groups) if index not in chosen]:
        hint = "Send its values, declare it `same_as` another, or remove it from the dictionary"
        reject_candidates("no_data", empty_groups, "has no data", hint)
    for copy, first in copies:
        if detail := find_mismatch(copy, first):
            raise build_refuted_copy_error(detail)
    return np.array(list(chosen.values()), dtype=np.intp)


def build_refuted_copy_error(detail: ErrorDetail) -> InputError:
    message = (
        f"{detail.message}, though the dictionary makes them copies. Remove the "
        "`same_as`, or add to their specs what distinguishes them, such as a seed."
    )
    return InputError("refuted_copy", message, [detail])


def describe_mismatch(name: str, other: str, statistic: str) -> ErrorDetail:
    return describe_candidate(name, f"has a different {statistic} than {quote(other)}")


def choose_table_columns(table: Table, values: Floats, groups: Sequence[Group]) -> Indices:
    """Choose the groups' columns in `values`, which has a value per row or per example."""

    def find_mismatch(column: int, other: int) -> ErrorDetail | None:
        is_close = np.isclose(values[column], values[other], 0, COPY_TOLERANCE, equal_nan=True)
        if is_close.all():
            return None
        row = int(np.argmin(is_close))
        if table.examples and len(is_close) < table.row_count:
            row = int(np.argmax(table.examples.index_by_row == row))
        return table.describe_cell(column, row, f"differs from {quote(table.names[other])}")

    return choose_columns(groups, table.names, find_mismatch)
