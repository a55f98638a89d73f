"""Resolves the layout of a table in an engine, with the same rules as in memory."""

from dataclasses import replace

import narwhals as nw
import polars as pl

from riskbound.datasets.preprocessing import PreprocessingOptions
from riskbound.engines.errors import build_unsupported_error
from riskbound.engines.native import fetch_rows
from riskbound.engines.parquet import FILE_INDEX_COLUMN
from riskbound.engines.predictions import EnginePredictions
from riskbound.engines.profile import EngineProfile
from riskbound.engines.raw_table import LazyRawTable, count_where, has_variation
from riskbound.engines.tables import (
    CANDIDATE,
    LABEL,
    VALUE,
    Encoding,
    LazyTable,
    LongTable,
    WideTable,
    get_alias,
)
from riskbound.limits import InputLimits
from riskbound.readers.errors import build_empty_table_error, build_file_error
from riskbound.readers.file_names import infer_candidates_and_tasks, suggest_overlap_layouts
from riskbound.readers.layout.decision import decide_layout
from riskbound.readers.layout.roles import Layout, assign_roles
from riskbound.readers.tables import loading
from riskbound.readers.tables.building import build_name_collision_error
from riskbound.readers.tables.cells import to_label_text

_TASK_COLUMN = "task"


def find_layout(raw_table: LazyRawTable, profile: EngineProfile) -> Layout:
    """Return a provisional layout, which `check_layout` verifies after the statistics pass."""
    request, is_alone = raw_table.request, len(raw_table.files) <= 1
    layout = assign_roles(profile, request, is_alone=is_alone)
    if request.transposed or (request.join_by_position and not layout.id and not is_alone):
        message = "`transposed` and `join_by_position` are not supported in an engine"
        hint = "Give each example a row and an id, or read the table into memory"
        raise raw_table.build_error(message, hint)
    has_values = len(layout.values) == 1 or (layout.shape == "wide" and layout.values)
    has_ids = len(layout.ids) == 1 or (not layout.ids and not layout.names and is_alone)
    if (
        not has_values
        or not has_ids
        or (request.data_kind == "predictions" and len(layout.labels) != 1)
    ):
        if not profile.row_count:
            raise build_empty_table_error(raw_table.file)
        check_layout(raw_table, profile)
    is_one_measure = len(layout.values) == 1 and not request.candidate_columns
    is_by_file = not is_alone and layout.shape == "wide" and is_one_measure
    return layout.to_single_candidate() if is_by_file else layout


def check_layout(raw_table: LazyRawTable, profile: EngineProfile) -> None:
    decide_layout(profile, raw_table.request, is_alone=len(raw_table.files) <= 1).get_layout()


def build_table(
    raw_table: LazyRawTable,
    layout: Layout,
    options: PreprocessingOptions,
    predictions: EnginePredictions | None,
) -> LazyTable:
    frame = raw_table.add_label_columns(layout.example)
    ids = list(map(raw_table.get_label_alias, layout.example))
    values = predictions.columns if predictions else [*map(raw_table.select_values, layout.values)]
    request, has_files = raw_table.request, len(raw_table.files) > 1
    if has_files and request.files_are == "tasks":
        _, task = _encode_files(infer_candidates_and_tasks(raw_table.files, request)[1])
        frame, ids = task.add_column(frame, _TASK_COLUMN), [_TASK_COLUMN, *ids]
    kept_columns = [*ids, FILE_INDEX_COLUMN] if has_files else ids
    if predictions:
        frame = predictions.add_codes(frame).with_columns(predictions.label.alias(LABEL))
        kept_columns = [*kept_columns, LABEL]

    if layout.shape == "long":
        names, candidate = _encode_names(raw_table, layout)
    elif layout.shape == "single" and has_files:
        names, candidate = _encode_files(infer_candidates_and_tasks(raw_table.files, request)[0])
    else:
        columns = {get_alias(index): column for index, column in enumerate(values)}
        return WideTable(frame.select(*kept_columns, **columns), ids, layout.values, options)
    frame, value = candidate.add_column(frame, CANDIDATE), values[0].alias(VALUE)
    return LongTable(frame.select(*kept_columns, CANDIDATE, value), ids, names, options)


def check_labels(raw_table: LazyRawTable, layout: Layout) -> None:
    roles = dict.fromkeys(filter(None, (layout.task, layout.id)), "example")
    roles |= dict.fromkeys(layout.names, "candidate")
    if not roles:
        return
    if nested := [name for name in roles if raw_table.infer_kind(name) == "nested"]:
        message = "A column of this type cannot hold labels"
        raise build_unsupported_error(message, "Cast it to text", "", nested[0])
    blanks = [nw.col(raw_table.get_label_alias(name)).is_null() for name in roles]
    _, counts = count_where(raw_table.add_label_columns(list(roles)), blanks)
    for (name, role), count in zip(roles.items(), counts, strict=True):
        if count:
            message, hint = f"A row names no {role}", "Fill in the cell, or filter the row out"
            raise build_file_error("missing_label", message, hint, raw_table.file, column=name)


def check_no_overlap(raw_table: LazyRawTable, layout: Layout, table: LazyTable) -> None:
    request = raw_table.request
    if len(raw_table.files) <= 1 or request.files_are == "repeats":
        return
    keys = [*table.ids, *([CANDIDATE] if isinstance(table, LongTable) else [])]
    if has_variation(table.frame, keys, FILE_INDEX_COLUMN):
        message = "A candidate has the same example in several files"
        readings = suggest_overlap_layouts(raw_table.files, request, layout)
        hint = loading.OVERLAP_HINT
        raise build_file_error(
            "overlapping_files", message, hint, field="files_are", readings=readings
        )


def fetch_task_names(raw_table: LazyRawTable, layout: Layout) -> list[str]:
    if layout.task:
        return _encode_names(raw_table, replace(layout, names=(layout.task,)))[0]
    if len(raw_table.files) <= 1 or raw_table.request.files_are != "tasks":
        return []
    return sorted(set(infer_candidates_and_tasks(raw_table.files, raw_table.request)[1]))


def _encode_files(labels: list[str]) -> tuple[list[str], Encoding]:
    """Return the distinct labels, and the encoding of each row's file as an index in them."""
    names, codes = _factorize(labels)
    return names, Encoding(nw.col(FILE_INDEX_COLUMN), dict(enumerate(codes)))


def _encode_names(raw_table: LazyRawTable, layout: Layout) -> tuple[list[str], Encoding]:
    """Return the candidate names, formatted as in memory, and each row's index in them."""
    check_labels(raw_table, layout)
    aliases = [raw_table.aliases[name] for name in layout.names]
    *leading, last = (nw.col(alias).cast(nw.String) for alias in aliases)
    # Length prefixes make the concatenation unambiguous.
    parts = [part for text in leading for part in (text.str.len_chars(), text)]
    label = nw.concat_str(*parts, last, separator=":") if parts else last
    groups = raw_table.frame.select(*aliases, label=label).group_by("label", *aliases)
    max_count = InputLimits().max_candidates
    results = fetch_rows(groups.agg(nw.len()).head(max_count + 1))
    if not results:
        raise build_empty_table_error(raw_table.file)
    if len(results) > max_count:
        hint = "Check `name_columns`, or keep the leading candidates and set `tried`"
        raise raw_table.build_error(f"The table has more than {max_count:,} candidates", hint)

    labels, *columns, _ = zip(*results, strict=True)
    formatted = [
        _format_cells(cells, raw_table.types[name])
        for name, cells in zip(layout.names, columns, strict=True)
    ]
    rows = list(zip(*formatted, strict=True))
    if error := build_name_collision_error(["/".join(row) for row in set(rows)], raw_table.file):
        raise error
    names, codes = _factorize(["/".join(row) for row in rows])
    return names, Encoding(label, dict(zip(labels, codes, strict=True)))


def _format_cells(cells: tuple[object, ...], dtype: nw.dtypes.DType) -> pl.Series:
    if dtype == nw.Unknown:
        cells = tuple(map(str, cells))
    return to_label_text(pl.Series(cells, dtype=pl.Float32 if dtype == nw.Float32 else None))


def _factorize(labels: list[str]) -> tuple[list[str], list[int]]:
    code_by_name = {name: code for code, name in enumerate(sorted(set(labels)))}
    return list(code_by_name), [code_by_name[label] for label in labels]
