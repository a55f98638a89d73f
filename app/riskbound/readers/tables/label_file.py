"""Joins a file of true labels to the files of predictions, by example id."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from riskbound.errors import quote, quote_all
from riskbound.readers.errors import build_file_error
from riskbound.readers.file_names import get_stem
from riskbound.readers.layout.vocabulary import ID_ROLES, Role, infer_role
from riskbound.readers.request import ReadRequest
from riskbound.readers.tables.cells import to_id_text
from riskbound.readers.tables.raw_table import RawTable


def join_label_file(tables: Sequence[RawTable], request: ReadRequest) -> Sequence[RawTable]:
    """If only one table has labels, move its columns to the others, joining on shared columns."""
    if request.data_kind != "predictions" or len(tables) < 2:
        return tables
    labelled = [table for table in tables if _has_label_column(table, request)]
    if len(labelled) > 1:
        labelled = [table for table in labelled if infer_role(get_stem(table.file)) is Role.LABEL]
    if len(labelled) != 1 or any(_is_result(name, request) for name in labelled[0].columns):
        return tables
    [labels] = labelled
    others = [_rename_predictions(table, request) for table in tables if table is not labels]
    if any(_has_label_column(table, request) for table in others):
        return tables
    keys = [name for name in labels.columns if all(name in table.columns for table in others)]
    if not keys:
        message = "The file of labels shares no column with the files of predictions"
        hint = "Give the id column the same name in every file"
        raise build_file_error("no_id_column", message, hint, labels.file, field="id_column")
    label_keys = _build_keys(labels, keys)
    if (duplicates := (~label_keys.to_struct().is_first_distinct()).arg_true()).len():
        message = f"Two rows of labels have the same {quote_all(keys)}"
        hint = "Keep one row for each example"
        raise labels.build_error("conflicting_labels", message, hint, duplicates[0], keys[0])

    joined, used_rows = [], set[int]()
    for table in others:
        rows = _build_keys(table, keys).join(
            label_keys.with_row_index(), label_keys.columns, "left", maintain_order="left"
        )["index"]
        if rows.has_nulls():
            message = f"No row of {quote(labels.file)} has this row's {quote_all(keys)}"
            hint, row = "Add its label, or remove the row", rows.is_null().arg_true()[0]
            raise table.build_error("missing_label", message, hint, row, keys[0])
        used_rows.update(rows.unique())
        names = [name for name in labels.columns if name not in table.columns]
        columns = table.columns | {name: labels.columns[name].gather(rows) for name in names}
        remark = f"The labels in {quote(labels.file)} were joined by {quote_all(keys)}."
        joined.append(replace(table, columns=columns, remarks=[*table.remarks, remark]))
    if not request.is_partial and (unused_rows := set(range(labels.row_count)) - used_rows):
        message = f"{len(unused_rows):,} of {labels.row_count:,} labels have no prediction"
        hint = "Remove those outside the test set, and add an empty prediction for a failed one"
        raise labels.build_error("different_examples", message, hint, min(unused_rows), keys[0])
    return joined


def _rename_predictions(table: RawTable, request: ReadRequest) -> RawTable:
    """A file of only ids and a column such as `label` or `answer` holds predicted labels."""
    roles = {name: infer_role(name) for name in table.columns}
    names = [name for name, role in roles.items() if role is Role.LABEL]
    if len(roles) != 2 or len(names) != 1 or names == [request.value_column]:
        return table
    if not any(role in ID_ROLES or name == request.id_column for name, role in roles.items()):
        return table
    renamed = ["prediction" if name in names else name for name in roles]
    return replace(table, columns=table.columns.rename(renamed))


def _has_label_column(table: RawTable, request: ReadRequest) -> bool:
    if request.label_column is not None:
        return request.label_column.casefold() in map(str.casefold, table.columns)
    return any(infer_role(name) is Role.LABEL for name in table.columns)


def _is_result(name: str, request: ReadRequest) -> bool:
    return name == request.value_column or infer_role(name) in (Role.PREDICTION, Role.CANDIDATE)


def _build_keys(table: RawTable, keys: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame(
        {str(index): to_id_text(table.columns[name]) for index, name in enumerate(keys)}
    )
