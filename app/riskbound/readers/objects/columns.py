"""Builds a dataset from named columns of values."""

import re
from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import replace
from typing import Any

import numpy as np

from riskbound.core.arrays import Floats, Mask
from riskbound.datasets.missing_values import RACE_HINT
from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.table import Examples, Table, Tasks
from riskbound.errors import ErrorDetail, InputError, build_field_error, quote, shorten
from riskbound.limits import InputLimits
from riskbound.readers.layout.profile import MIN_INFORMATIVE_ROWS, SAMPLE_ROWS
from riskbound.readers.layout.vocabulary import ID_ROLES, Role, infer_role
from riskbound.threads import map_in_threads
lazy from riskbound.readers.ids import build_examples, build_invalid_ids_error

_PREFILTER_ROWS = 24
_ID_ROLES = (*ID_ROLES, Role.INDEX)
_LABEL_NAME_PATTERN = re.compile(
    r"y[_ ]?(?:true|test)|(?:true[_ ]?)?labels?|ground[_ ]?truth", re.IGNORECASE
)


class NotANumberError(Exception):
    """A column cannot be converted. `index` is the invalid item's, or None for a non-list."""

    def __init__(self, index: int | None) -> None:
        self.index = index


def build_dataset[Column](
    data_kind: str,
    columns: Mapping[str, Column],
    convert: Callable[[Column], Floats],
    example_ids: Any,
    limits: InputLimits,
    *,
    is_partial: bool = False,
    thread_count: int = 1,
) -> ExampleDataset:
    """Convert one column at a time per thread, to limit peak memory.

    If `is_partial`, a column may be short or empty.
    """
    if columns or not is_partial:  # A race's candidates may all be in its dictionary.
        check_candidate_names(data_kind, columns)
    names = tuple(columns)
    limits.check_candidates(len(names))
    limits.check_names(names)
    examples = _factorize_ids(example_ids)

    def convert_column(name: str) -> Floats:
        try:
            return convert(columns[name])
        except NotANumberError as error:
            raise _build_value_error(data_kind, name, error.index, examples, is_partial) from None

    arrays = map_in_threads(convert_column, names, threads=thread_count)
    if is_partial:
        row_count, ragged = len(examples.index_by_row) if examples else 0, []
        for name, column in zip(names, arrays, strict=True):
            ragged.append(column)
            if examples and len(column) > row_count:
                _check_length(data_kind, name, column, row_count, "`example_ids`")
            row_count = max(row_count, len(column))
            limits.check_cells(len(names) * row_count)
        values = np.full((len(names), row_count), np.nan)
        for row, column in zip(values, ragged, strict=True):
            row[: len(column)] = column
        return ExampleDataset(Table(names, values, examples))

    values = np.empty((0, 0))
    for index, (name, column) in enumerate(zip(names, arrays, strict=True)):
        if index == 0 and len(column):
            limits.check_cells(len(names) * len(column))
            values = np.empty((len(names), len(column)))
            if examples:
                _check_length(data_kind, name, column, len(examples.index_by_row), "`example_ids`")
        _check_length(data_kind, name, column, values.shape[1], quote(names[0]))
        values[index] = column
    _reject_id_columns(data_kind, names, values)
    return ExampleDataset(Table(names, values, examples))


def _reject_id_columns(data_kind: str, names: Sequence[str], values: Floats) -> None:
    """Reject id and seed columns, which a frame keeps when it is converted to a dict."""
    if len(names) < 2 or values.shape[1] < MIN_INFORMATIVE_ROWS:
        return
    for index in np.flatnonzero(_are_id_like(values[:, :_PREFILTER_ROWS])).tolist():
        role, cells = infer_role(name := names[index]), values[index, :SAMPLE_ROWS]
        # A seed may be constant, but ids have a wider range than binary results.
        has_id_role = role is Role.REPEAT or (role in _ID_ROLES and np.ptp(cells) > 1)
        if has_id_role and _are_id_like(cells):
            detail = (
                f"{quote(name)} appears to hold example ids or repeat numbers. Send ids as "
                "`example_ids`, and omit repeat numbers. If it is a candidate, rename it."
            )
            raise build_field_error("unclear_column", data_kind, detail)


def _are_id_like(cells: Floats) -> Mask:
    """Whether each row holds integers that are non-decreasing or differ from their neighbours."""
    previous, current = cells[..., :-1], cells[..., 1:]
    is_regular = (previous <= current).all(axis=-1) | (previous != current).all(axis=-1)
    return np.asarray(is_regular & (cells == np.floor(cells)).all(axis=-1))


def add_tasks(dataset: ExampleDataset, tasks: Any) -> ExampleDataset:
    """`tasks` has one item per row. As in a file, an id is unique only within its task."""
    if (task_ids := _factorize_ids(tasks, "tasks")) is None:
        return dataset
    table = dataset.table
    if table.names and table.row_count != len(task_ids.index_by_row):
        _check_length(
            "tasks", table.names[0], table.values[0], len(task_ids.index_by_row), "`tasks`"
        )
    names = tuple(map(task_ids.get_id, range(task_ids.count)))
    if (ids := table.examples) and task_ids.count > 1:
        pairs, of_row = np.unique(
            task_ids.index_by_row * ids.count + ids.index_by_row, return_inverse=True
        )

        def get_example_id(example: int) -> str:
            task, id_index = divmod(int(pairs[example]), ids.count)
            return f"{names[task]}/{ids.get_id(id_index)}"

        table = replace(table, examples=Examples(of_row, len(pairs), get_example_id))
    return replace(dataset, table=table, tasks=Tasks(names, task_ids.index_by_row))


def check_candidate_names(data_kind: str, candidates: Mapping[str, object]) -> None:
    if not candidates or "" in candidates:
        detail = f"`{data_kind}` needs one or more candidates, each with a name that is not empty."
        raise build_field_error("invalid_field", data_kind, detail)
    label_name = next(filter(_LABEL_NAME_PATTERN.fullmatch, candidates), None)
    if label_name and len(candidates) > 1:
        detail = (
            f"{quote(label_name)} appears to hold the true labels. Send it as `labels`, "
            "with `predictions` and a `metric`. If it is a candidate, rename it."
        )
        raise build_field_error("unclear_column", data_kind, detail)


def _factorize_ids(ids: Any, field: str = "example_ids") -> Examples | None:
    if ids is None or isinstance(ids, Examples):
        return ids
    if not isinstance(ids, list):
        raise build_invalid_ids_error(field)
    return build_examples([ids], field)


def _check_length(data_kind: str, name: str, column: Sized, expected: int, reference: str) -> None:
    if not len(column):
        code, message = "empty_column", "has no values"
    elif len(column) != expected:
        code, message = "ragged_columns", f"has {len(column):,} values and {reference} {expected:,}"
    else:
        return
    detail = ErrorDetail(
        f"Candidate {quote(name)} {message}", field=data_kind, candidate=shorten(name)
    )
    hint = "Give every candidate one value per example."
    shorter, longer = sorted((len(column), expected))
    is_stopped = 0 < shorter < longer - 1
    could_be_race = is_stopped and (len(column) < expected or reference != "`example_ids`")
    if could_be_race and data_kind in ("losses", "scores"):
        hint += f" {RACE_HINT}"
    raise InputError(code, f"{detail.message}. {hint}", [detail])


def _build_value_error(
    data_kind: str, name: str, index: int | None, examples: Examples | None, is_partial: bool
) -> InputError:
    if index is None:
        detail = ErrorDetail(
            f"Candidate {quote(name)} is not a list of values", data_kind, shorten(name)
        )
        hint = f"Send one value per example, or send means as `mean_{data_kind}` with `n`."
        if data_kind == "predictions":
            hint = "Send one value per example, such as `predict_proba`'s positive column."
        return InputError("invalid_field", f"{detail.message}. {hint}", [detail])
    if examples and index >= len(examples.index_by_row):
        examples = None
    table = Table((name,), np.empty((1, 0)), examples)
    detail = table.describe_cell(0, index, "has a value that is not a finite number")
    hint = "Send numbers, true or false without quotes, and null for a missing value."
    if is_partial:
        hint = "Send a number: the worst value for a failed run. Null means not evaluated yet."
    return InputError("not_a_number", f"{detail.message}. {hint}", [detail])
