"""A dataset as a multipart form: Arrow files, and options that make their layout explicit."""

import io
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from riskbound.client.cells import get_candidate_column, get_narrow_float_type
from riskbound.core.arrays import Floats, Mask
from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.table import Table, Tasks

Form = list[tuple[str, Any]]


def build_form(
    data_kind: str, dataset: ExampleDataset, fields: dict[str, Any], *, keep_ids: bool
) -> Form:
    if dataset.measures:
        return _build_long_form(data_kind, dataset, fields)
    table, auxiliary = dataset.table, {}
    if table.examples and keep_ids:
        # A race matches the ids to its pool. The service restores each id's task prefix.
        auxiliary["id"] = pl.Series(_strip_task_prefixes(dataset), dtype=pl.String)
    elif table.examples and (table.n < table.row_count or dataset.tasks):
        # Integer codes cannot collide when the service normalizes the ids.
        auxiliary["id"] = pl.Series(table.examples.index_by_row)
    if dataset.tasks:
        auxiliary["task"] = _encode_tasks(dataset.tasks)
    if dataset.labels:
        auxiliary["label"] = _to_series(dataset.labels.values, dataset.labels.categories)
    names = {role: _make_unique(role, table.names) for role in auxiliary}
    read_options = {f"{role}_column": name for role, name in names.items()}
    # Any check of the direction has been made on the source's own column names.
    fields = fields | {"check_direction": False}
    layout = {"candidate_columns": table.names, "no_id_column": "id" not in auxiliary}
    form: Form = [("options", ("options.json", json.dumps(fields | read_options | layout)))]
    for file_index, (candidates, row_mask) in enumerate(_group_by_row_mask(table)):
        columns = {table.names[index]: _encode_candidate(dataset, index) for index in candidates}
        if table.failed is not None:
            # In a race, null is a pending result and NaN is a failed run.
            for index in np.intersect1d(candidates, np.flatnonzero(table.failed.any(axis=1))):
                name, is_failure = table.names[index], pl.Series(table.failed[index])
                columns[name] = columns[name].set(is_failure, np.nan)
        frame = pl.DataFrame(columns | {names[role]: auxiliary[role] for role in names})
        frame = frame if row_mask is None else frame.filter(row_mask)
        form.append(_encode_file(data_kind, file_index, frame))
    return form


def _build_long_form(data_kind: str, dataset: ExampleDataset, fields: dict[str, Any]) -> Form:
    """Encode one row per candidate and example, with one column per metric."""
    table = dataset.table
    is_used = np.ones(table.values.shape, bool) if table.unused is None else ~table.unused
    candidate, row = np.nonzero(is_used)
    auxiliary = {
        "value": _to_series(table.values[candidate, row]),
        "candidate": pl.Series(table.names).gather(candidate),
        "id": pl.Series(table.examples.index_by_row[row] if table.examples else row),
    }
    if dataset.tasks:
        auxiliary["task"] = _encode_tasks(dataset.tasks).gather(row)
    measures = dataset.measures.items()
    columns = {name: _to_series(measure.values[candidate, row]) for name, measure in measures}
    names = {role: _make_unique(role, list(columns)) for role in auxiliary}
    frame = pl.DataFrame(columns | {names[role]: auxiliary[role] for role in names})
    read_options: dict[str, Any] = {"name_columns": [names.pop("candidate")]}
    read_options |= {f"{role}_column": name for role, name in names.items()}
    options_file = "options.json", json.dumps(fields | read_options)
    return [("options", options_file), _encode_file(data_kind, 0, frame)]


def _make_unique(name: str, used_names: Sequence[str]) -> str:
    while name in used_names:
        name += "_"
    return name


def _encode_candidate(dataset: ExampleDataset, candidate: int) -> pl.Series:
    values, categories = get_candidate_column(dataset, candidate)
    if float_type := get_narrow_float_type(dataset, candidate):
        return pl.Series(values.astype(float_type), nan_to_null=True)
    return _to_series(values, categories)


def _to_series(values: Floats, categories: Sequence[str] = ()) -> pl.Series:
    if categories:
        codes = pl.Series(values, nan_to_null=True).cast(pl.UInt32)
        return pl.Series(categories, dtype=pl.Enum(categories)).gather(codes)
    # Binary results and ratings fit in uint8, an eighth of the size.
    with np.errstate(invalid="ignore"):
        narrow = values.astype(np.uint8)
    return pl.Series(narrow if np.array_equal(narrow, values) else values, nan_to_null=True)


def _encode_tasks(tasks: Tasks) -> pl.Series:
    return pl.Series(tasks.names, dtype=pl.String).gather(tasks.index_by_row)


def _strip_task_prefixes(dataset: ExampleDataset) -> list[str]:
    ids, tasks = map(dataset.table.get_example_id, range(dataset.table.row_count)), dataset.tasks
    if not tasks or len(tasks.names) == 1:
        return list(ids)
    prefixes = (f"{tasks.names[task]}/" for task in tasks.index_by_row.tolist())
    return list(map(str.removeprefix, ids, prefixes, strict=True))


def _group_by_row_mask(table: Table) -> list[tuple[Sequence[int], Mask | None]]:
    """Group candidates by row mask. In a shared file, absent repeats would be missing values."""
    if table.unused is None:
        return [(range(len(table.names)), None)]
    groups: dict[bytes, list[int]] = {}
    for candidate, unused in enumerate(table.unused):
        groups.setdefault(unused.tobytes(), []).append(candidate)
    return [(candidates, ~table.unused[candidates[0]]) for candidates in groups.values()]


def _encode_file(data_kind: str, file_index: int, frame: pl.DataFrame) -> tuple[str, Any]:
    file = io.BytesIO()
    frame.write_ipc(file)
    return data_kind, (f"{data_kind}-{file_index}.arrow", file)
