"""Blank rows in a text file or a worksheet.

In a table with ids, every example has an id, so a blank row is only formatting. Without ids, a
blank row may also be an example on which every candidate failed.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from riskbound.core.arrays import Mask
from riskbound.errors import ErrorDetail, InputError
from riskbound.readers.formats.header import LABEL_ROLES
from riskbound.readers.layout.vocabulary import infer_role
from riskbound.readers.request import ReadRequest
from riskbound.readers.tables.cells import infer_kind
from riskbound.readers.tables.columns import Columns
from riskbound.readers.tables.raw_table import RawTable
from riskbound.schemas.data import MEAN_KINDS


def resolve_blank_rows(
    sheet: RawTable,
    options: ReadRequest,
    empty_line_indices: Sequence[int] = (),
    error_indices: Sequence[int] = (),
) -> RawTable:
    """Skip each row of nulls, or keep it as a missing value.

    `empty_line_indices` are the lines with no characters, not even a separator. `error_indices` are
    the rows with an error cell, which is also read as null; those rows are never skipped.
    """
    columns = sheet.columns.values()
    if not columns or not all(column.has_nulls() for column in columns):
        return sheet
    is_empty = np.ones(sheet.row_count, bool)
    for column in columns:
        is_empty &= column.is_null().to_numpy()
    is_empty[[row for row in error_indices if 0 <= row < sheet.row_count]] = False
    if options.skip_blank_rows or _has_ids(sheet, options):
        return _drop_rows(sheet, is_empty)

    is_skipped = np.zeros(sheet.row_count, bool)
    # In a single column, an empty line is a failed run or, at the end, an editor's newline.
    ends_with_empty_line = (
        len(columns) == 1 and is_empty.sum() == 1 and sheet.row_count - 1 in empty_line_indices[-1:]
    )
    if len(columns) > 1 or (ends_with_empty_line and options.is_partial):
        is_skipped[list(empty_line_indices)] = True
    elif ends_with_empty_line and options.skip_blank_rows is None:
        raise _build_last_line_error(sheet, options)
    is_failed = is_empty & ~is_skipped
    if is_failed.any() and not options.is_partial and options.missing != "worst":
        raise _build_blank_rows_error(sheet, is_failed, options)
    return _drop_rows(sheet, is_skipped)


def _has_ids(sheet: RawTable, options: ReadRequest) -> bool:
    """Whether each row identifies its example or its candidate."""
    if options.id_column or options.transposed or options.data_kind in MEAN_KINDS:
        return True
    value_columns = {*(options.candidate_columns or ()), options.value_column}
    return any(
        infer_role(name) in LABEL_ROLES and name not in value_columns and _resembles_ids(column)
        for name, column in sheet.columns.items()
    )


def _resembles_ids(column: pl.Series) -> bool:
    """A candidate may be named `image`, in which case its cells are scores."""
    cells = column.drop_nulls().cast(pl.String)
    return cells.len() > 0 and not cells.str.contains(r"(?i)^(?:[01]|\d*[.,]\d+|true|false)$").all()


def _drop_rows(sheet: RawTable, is_skipped: Mask) -> RawTable:
    if not is_skipped.any():
        return sheet
    first_row_number = sheet.get_row_number(int(is_skipped.argmax()))
    kept_indices = np.flatnonzero(~is_skipped)
    index_series = pl.Series(kept_indices)
    remark = f"Blank rows were skipped: {is_skipped.sum():,}, from row {first_row_number}."
    return replace(
        sheet,
        columns=Columns(
            {name: column.gather(index_series) for name, column in sheet.columns.items()}
        ),
        rows=sheet.get_row_numbers()[kept_indices],
        remarks=[*sheet.remarks, remark],
    )


def _build_last_line_error(sheet: RawTable, options: ReadRequest) -> InputError:
    """`missing` alone does not resolve this, since it may be set for other files' values."""
    message = "The last line is blank, which is how polars writes a failed last example"
    cause = sheet.add_location(ErrorDetail(message, field="skip_blank_rows"), sheet.row_count - 1)
    hint = (
        "If it is one, set `skip_blank_rows` to false and `missing` to `worst`. If it is no "
        "example, remove it or set `skip_blank_rows`."
    )
    failed_description = "The blank line is a failed example, and counts as the worst"
    readings = [
        options.suggest(failed_description, missing="worst", skip_blank_rows=False),
        options.suggest("The blank line is no example", skip_blank_rows=True),
    ]
    return InputError("missing_value", f"{cause.message}. {hint}", [cause], readings)


def _build_blank_rows_error(sheet: RawTable, is_failed: Mask, options: ReadRequest) -> InputError:
    message = (
        f"Rows of empty cells, {is_failed.sum():,} of {sheet.row_count:,}, "
        "may be examples on which every candidate failed"
    )
    cause = sheet.add_location(
        ErrorDetail(message, field="skip_blank_rows"), int(is_failed.argmax())
    )
    hint = "If they are, set `missing` to `worst`. If they are no examples, set `skip_blank_rows`."
    # A failed row has no text either, which would be an error in a column inferred to hold ids.
    text_columns = [
        column.drop_nulls() for column in sheet.columns.values() if infer_kind(column) == "text"
    ]
    has_unique_text = text_columns and all(text.is_unique().all() for text in text_columns)
    id_options: dict[str, Any] = {"no_id_column": True} if has_unique_text else {}
    readings = [
        options.suggest(
            "The empty rows are failed examples, and count as the worst",
            missing="worst",
            **id_options,
        ),
        options.suggest("The empty rows are no examples", skip_blank_rows=True),
    ]
    return InputError("missing_value", f"{cause.message}. {hint}", [cause], readings)
