"""Header detection in the top rows of a text file or a worksheet."""

from collections.abc import Sequence

import polars as pl

from riskbound.errors import InputError
from riskbound.readers.errors import build_empty_table_error, build_file_error
from riskbound.readers.formats import number_lines
from riskbound.readers.layout.vocabulary import ID_ROLES, Role, infer_role
from riskbound.readers.literals import is_missing, is_value, is_verdict
from riskbound.readers.request import ReadRequest
from riskbound.readers.tables.cells import infer_kind
from riskbound.readers.tables.raw_table import RawTable, build_columns, format_unnamed

TOP_ROW_COUNT = 30
LABEL_ROLES = (*ID_ROLES, Role.INDEX, Role.OTHER_ID, Role.CANDIDATE)

Row = Sequence[str]
"""Cells with surrounding whitespace removed."""


def get_filled_width(row: Row) -> int:
    """Return the number of cells up to the last non-empty one."""
    return next((len(row) - offset for offset, cell in enumerate(reversed(row)) if cell), 0)


def find_header(top_rows: dict[int, Row], options: ReadRequest, file: str) -> int:
    """Return the header's row number, or 0 for a headerless file of one number per line."""
    if options.header_row and options.header_row not in top_rows:
        raise _build_header_error("`header_row` refers to a blank row", file, options.header_row)
    if not top_rows:
        raise build_empty_table_error(file)
    row_numbers, rows = list(top_rows), list(top_rows.values())
    header_index = 0 if options.header_row is not None else _skip_titles(row_numbers, rows)
    if options.header_row or (options.header_row is None and _is_header(*rows[header_index:])):
        return options.header_row or row_numbers[header_index]
    if header_index == 0 and all(get_filled_width(row) == 1 for row in rows):
        return 0
    value_indices = (index for index, cell in enumerate(rows[header_index]) if is_value(cell))
    message = "The header is missing: the first row holds values"
    raise _build_header_error(
        message, file, row_numbers[header_index], str(next(value_indices, 0) + 1)
    )


def _skip_titles(row_numbers: list[int], rows: list[Row]) -> int:
    """Skip titles, comments and at most one note such as "Rows,3", but never results."""
    header_index, max_width, has_note = 0, 0, False
    for index, row in enumerate(rows):
        follows_blank_row = row_numbers[index] > row_numbers[index - 1] + 1
        is_wider = get_filled_width(row) > max_width
        if (is_wider or not has_note) and (
            _supersedes_header(row, rows[header_index], max_width)
            or (follows_blank_row and _is_single_column_title(rows[:index], row))
        ):
            header_index, max_width = index, 0
        max_width = max(max_width, get_filled_width(row))
        if not _is_comment(row) and any(map(_is_result, row)):
            is_below_header = index > header_index and _has_id_name(rows[header_index])
            if has_note or sum(map(bool, row)) > 2 or is_below_header:
                break
            has_note = True
    return header_index


def _is_result(cell: str) -> bool:
    return is_value(cell) or is_verdict(cell)


def _is_comment(row: Row) -> bool:
    return row[0].startswith("#") and not row[0][1:2].isdigit() and row[0] != "#"


def _supersedes_header(row: Row, earlier_row: Row, max_width: int) -> bool:
    """Whether `row` is a header, so that `earlier` was a title or a line of notes."""
    width = get_filled_width(row)
    is_wider, is_comment = width > max_width, _is_comment(earlier_row)
    if not (is_wider or is_comment or (width == max_width and _has_id_name(row[:3]))):
        return False
    if any(is_value(cell) or (cell and is_missing(cell)) for cell in row):
        return is_wider and (_has_id_name(row) or (not row[0] and max_width == 1))
    return is_wider or not _has_id_name(earlier_row) or (is_comment and _has_id_name(row))


def _is_single_column_title(rows_above: Sequence[Row], row: Row) -> bool:
    """Above a single column, a title is as wide as the header, and is recognized by its spaces."""
    is_name = get_filled_width(row) == 1 and row[0][0].isalpha() and not is_value(row[0])
    are_phrases = all(get_filled_width(line) == 1 and " " in line[0] for line in rows_above)
    return is_name and are_phrases and not is_missing(row[0])


def _has_id_name(row: Row) -> bool:
    return any(infer_role(cell) in ID_ROLES for cell in row if cell)


def _is_header(row: Row, *rows_below: Row) -> bool:
    """A candidate may be named 0.1, but then another cell must show that this is a header."""
    if not any(map(_is_result, row)):
        return not (get_filled_width(row) == 1 and is_missing(row[0]))
    has_result = False
    for index, cell in enumerate(row):
        cells_below = [below[index] for below in rows_below if index < len(below) and below[index]]
        has_verdicts_below = cells_below and all(map(is_verdict, cells_below))
        if is_value(cell) or (is_verdict(cell) and has_verdicts_below):
            has_result = True
        elif not cell:
            if cells_below and not any(row[:index]):
                return True  # pandas and R leave the index without a name.
        elif not is_missing(cell):
            is_label = infer_role(cell) in LABEL_ROLES
            are_results = cells_below and all(map(_is_result, cells_below))
            if (is_label and cell not in cells_below) or are_results:
                return True
    return not has_result


def _build_header_error(message: str, file: str, row: int, column: str | None = None) -> InputError:
    hint = "Put a name above each column, or set `header_row` to the row that has the names"
    return build_file_error("missing_header", message, hint, file, row, column, field="header_row")


def build_sheet_from_body(
    file: str,
    format_name: str,
    top_rows: dict[int, Row],
    header_row: int,
    body: pl.DataFrame,
    options: ReadRequest,
) -> RawTable:
    """Name the columns of `body`, whose blank cells are null, and drop unnamed blank columns."""
    names = top_rows.get(header_row, [number_lines.COLUMN_NAME])
    header = [*names, *[""] * body.width][: body.width]
    kept_columns = [
        (name, column)
        for name, column in zip(header, body.get_columns(), strict=True)
        if name or column.null_count() < body.height
    ]
    columns = build_columns(kept_columns, options, file, header_row)
    ignored_names = options.ignore_columns or ()
    for index, (name, column) in enumerate(kept_columns):
        is_unnamed = index and not name and format_unnamed(index) not in ignored_names
        if is_unnamed and infer_kind(column) == "number":
            message = "A column of values has no name"
            raise _build_header_error(message, file, header_row, format_unnamed(index))
    remark = f"Row {header_row} is the header; the rows above it were skipped."
    remarks = [remark] if min(top_rows) < header_row else []
    return RawTable(file, format_name, columns, header_row + 1, remarks=remarks)
