"""Excel workbooks (xlsx)."""

from dataclasses import replace
from zipfile import ZipFile

import fastexcel
import polars as pl

from riskbound.errors import quote, quote_all
from riskbound.readers.errors import (
    build_empty_table_error,
    build_file_error,
    translate_parser_errors,
)
from riskbound.readers.formats import formulas
from riskbound.readers.formats.blank_rows import resolve_blank_rows
from riskbound.readers.formats.header import TOP_ROW_COUNT, Row, build_sheet_from_body, find_header
from riskbound.readers.formats.typed import count_text_bytes
from riskbound.readers.formats.workbook_size import check_extent
from riskbound.readers.limit_tracker import LimitTracker
from riskbound.readers.literals import is_value, is_verdict
from riskbound.readers.request import ReadRequest
from riskbound.readers.source import Source
from riskbound.readers.tables.raw_table import RawTable

# fastexcel does not export its panic class, which is not an Exception.
_FASTEXCEL_ERRORS = (BaseException,)


def read_workbook(
    source: Source, archive: ZipFile, options: ReadRequest, usage: LimitTracker
) -> RawTable:
    with translate_parser_errors(source.name, (ValueError, OverflowError)):
        check_extent(archive, source.name, usage)
    source.file.seek(0)
    with translate_parser_errors(source.name, _FASTEXCEL_ERRORS):
        workbook = fastexcel.read_excel(source.file.read())
    name, cells = _choose_sheet(workbook, options, source.name)
    usage.add_table(cells.height, cells.width)
    if cells.is_empty():
        raise build_empty_table_error(source.name)
    # The file stores a shared string once, however many cells refer to it.
    usage.add_bytes(sum(map(count_text_bytes, cells)))
    cells = _restore_digits(cells, _load_sheet(workbook, name, "float", source.name)[0])
    top_rows = _read_top_rows(cells, options)
    header_row = find_header(top_rows, options, source.name)
    with translate_parser_errors(source.name, formulas.XML_ERRORS):
        error_rows = formulas.find_error_rows(archive, name, header_row, source.name)
    if options.is_partial and (body_error_rows := [row for row in error_rows if row > header_row]):
        message = "The row has an error cell, which a race cannot tell from a pending result"
        hint = "Write the worst value for a failed run, and clear a cell that is not evaluated yet"
        raise build_file_error("invalid_cell", message, hint, source.name, body_error_rows[0])
    body = cells.slice(header_row)
    sheet = build_sheet_from_body(source.name, "xlsx", top_rows, header_row, body, options)
    sheet = resolve_blank_rows(
        sheet, options, error_indices=[row - header_row - 1 for row in error_rows]
    )
    if len(workbook.sheet_names) == 1:
        return sheet
    return replace(sheet, remarks=[f"The sheet {quote(name)} was read.", *sheet.remarks])


def _load_sheet(
    workbook: fastexcel.ExcelReader, name: str, dtype: fastexcel.DType, file: str
) -> tuple[pl.DataFrame, bool]:
    """Return a sheet's cells, and whether it is visible."""
    with translate_parser_errors(file, _FASTEXCEL_ERRORS):
        # skip_rows=0 keeps the leading blank rows, which preserves row numbers.
        sheet = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)
        return sheet.to_polars(), sheet.visible == "visible"


def _choose_sheet(
    workbook: fastexcel.ExcelReader, options: ReadRequest, file: str
) -> tuple[str, pl.DataFrame]:
    """Choose `options.sheet`, or else the only visible sheet that has values."""
    names = workbook.sheet_names
    if options.sheet is not None and options.sheet not in names:
        message, hint = "`sheet` names no sheet", f"Choose from {quote_all(names)}"
        raise build_file_error("unknown_sheet", message, hint, file, field="sheet")
    eligible_names = names if options.sheet is None else [options.sheet]
    matching_names: list[str] = []
    for name in eligible_names:
        raw_cells, is_visible = _load_sheet(workbook, name, "string", file)
        cells = raw_cells.select(pl.all().str.strip_chars().replace("", None))
        top_rows = _read_top_rows(cells, options).values()
        has_values = any(is_value(cell) or is_verdict(cell) for row in top_rows for cell in row)
        if len(eligible_names) == 1 or (has_values and is_visible):
            matching_names.append(name)
            chosen_cells = cells
    if not matching_names:
        raise build_empty_table_error(file)
    if len(matching_names) > 1:
        message = "Several sheets hold values"
        hint = f"Set `sheet` to one of {quote_all(matching_names)}"
        raise build_file_error("unclear_sheet", message, hint, file, field="sheet")
    return matching_names[0], chosen_cells


def _read_top_rows(cells: pl.DataFrame, options: ReadRequest) -> dict[int, Row]:
    if not cells.width:
        return {}
    filled_indices = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()
    top_rows = filled_indices.head(TOP_ROW_COUNT + (options.header_row or 0))
    rows = zip(top_rows, cells[top_rows].iter_rows(), strict=True)
    return {index + 1: [cell or "" for cell in row] for index, row in rows}


def _restore_digits(cells: pl.DataFrame, numbers: pl.DataFrame) -> pl.DataFrame:
    """Merge both reads: as text a number is rounded to nine decimals, and as a number 007 is 7."""
    text, exact = pl.concat(cells.get_columns()), pl.concat(numbers.get_columns())
    is_rounded = (text.cast(pl.Float64, strict=False) != exact).fill_null(False)
    merged = exact.cast(pl.String).zip_with(is_rounded, text).rechunk()
    starts = range(0, len(merged), cells.height)
    return pl.DataFrame({str(start): merged.slice(start, cells.height) for start in starts})
