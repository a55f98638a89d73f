"""Headerless files of one number per line."""

from collections.abc import Sequence

from riskbound.readers.errors import build_file_error
from riskbound.readers.literals import is_missing, is_verdict
from riskbound.readers.request import ReadRequest
from riskbound.readers.tables.raw_table import RawTable

COLUMN_NAME = "value"


def check_first_lines(sheets: Sequence[RawTable], options: ReadRequest) -> None:
    """Raise if the first line of every headerless file could be a name: 0, None or passed.

    pandas writes 0 above an unnamed Series. Files of one request share a writer, so a file that
    starts with any other value resolves the ambiguity for all of them.
    """
    headerless_sheets = [sheet for sheet in sheets if sheet.row_count and _has_no_header(sheet)]
    first_cells = [(sheet.columns[COLUMN_NAME][0] or "").strip() for sheet in headerless_sheets]
    is_ambiguous = all(map(_resembles_name, first_cells))
    if headerless_sheets and is_ambiguous and options.header_row is None:
        message = "The first line may be a value, or a name such as the 0 that pandas writes"
        hint = "Set `header_row` to 0 if it is a value, or to 1 if it is a name"
        readings = [
            options.suggest("Every line is a value", header_row=0),
            options.suggest("The first line is a name", header_row=1),
        ]
        raise build_file_error(
            "missing_header",
            message,
            hint,
            headerless_sheets[0].file,
            1,
            field="header_row",
            readings=readings,
        )


def _resembles_name(cell: str) -> bool:
    return cell == "0" or is_verdict(cell) or (bool(cell) and is_missing(cell))


def _has_no_header(sheet: RawTable) -> bool:
    return sheet.format in ("csv", "tsv", "xlsx") and sheet.get_row_number(0) == 1
