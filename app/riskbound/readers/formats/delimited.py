"""CSV and TSV.

polars reads a regular file. It silently pads short rows and does not locate errors, so its result
is used only if it accounts for every separator. Any other file is parsed row by row.
"""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import polars as pl

from riskbound.errors import LimitError
from riskbound.readers.byte_counts import count_byte
from riskbound.readers.errors import build_file_error
from riskbound.readers.formats.blank_rows import resolve_blank_rows
from riskbound.readers.formats.dialect import (
    Dialect,
    find_dialect,
    infer_decimal_mark,
    iter_records,
)
from riskbound.readers.formats.header import Row, build_sheet_from_body, get_filled_width
from riskbound.readers.formats.lines import MAX_LINE_BYTES, BlankLineCounter
from riskbound.readers.formats.mapping import open_raw_file
from riskbound.readers.layout.decision import can_parse_as_float
from riskbound.readers.limit_tracker import LimitTracker
from riskbound.readers.request import ReadRequest
from riskbound.readers.source import Source
from riskbound.readers.tables.raw_table import RawTable, format_unnamed

_PLAIN_NUMBER = re.compile(r"[-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?")
# polars would detect these leading bytes as zlib, and decompress the file without a limit.
_ZLIB_MAGIC_NUMBERS = (b"x\x01", b"x^", b"x\x9c", b"x\xda")
_CHUNK_BYTES = 2**18
_BATCH_CELLS = 2**18

_Body = tuple[pl.DataFrame, Sequence[int]]
"""The rows below the header, and the indices of the lines that had no characters."""


@dataclass(frozen=True)
class _ByteCounts:
    line_count: int
    separator_count: int
    point_count: int
    has_quotes: bool
    trailing_blank_count: int


def read_delimited(source: Source, options: ReadRequest, usage: LimitTracker) -> RawTable:
    dialect = find_dialect(source, options, usage)
    usage.check_columns(len(dialect.header))
    decimal_mark = options.decimal_mark or infer_decimal_mark(dialect, options)
    regular_body = _read_regular(source, dialect, decimal_mark, options, usage)
    body, empty_line_indices = regular_body or _read_row_by_row(source, dialect, usage)
    usage.add_table(body.height, body.width)
    format_name = "tsv" if dialect.separator == "\t" else "csv"
    sheet = build_sheet_from_body(
        source.name, format_name, dialect.top_rows, dialect.header_row, body, options
    )
    sheet = replace(sheet, default_decimal_mark=decimal_mark)
    return resolve_blank_rows(sheet, options, empty_line_indices)


def _read_regular(
    source: Source, dialect: Dialect, decimal_mark: str, options: ReadRequest, usage: LimitTracker
) -> _Body | None:
    """Read a file in which each line below the header is one full row, or else return None."""
    width, separator = len(dialect.header), dialect.separator
    counts = _count_bytes(source, dialect, decimal_mark, usage)
    if counts is None or separator == " ":  # polars reads a run of spaces as empty cells.
        return None
    text_schema: dict[str, type[pl.DataType]] = dict.fromkeys(map(str, range(width)), pl.String)
    typed_schema = text_schema.copy()
    typed_schema.update(
        (str(index), pl.Float64) for index in _find_float_columns(dialect, decimal_mark, options)
    )
    for schema in [typed_schema, text_schema] if typed_schema != text_schema else [text_schema]:
        try:
            with open_raw_file(source.file) as file:
                body = pl.read_csv(
                    file,
                    has_header=False,
                    skip_lines=dialect.header_row,
                    separator=separator,
                    schema=schema,
                    decimal_comma=decimal_mark == "," != separator,
                )
        except pl.exceptions.PolarsError:
            continue
        text = _concat_text_columns(body)
        if not _matches_counts(body, text, counts, dialect.separator):
            return None
        # With decimal commas polars also accepts a point, which may separate thousands.
        if (
            decimal_mark == ","
            and schema != text_schema
            and _count_character(text, ".") != counts.point_count
        ):
            continue
        return body, range(body.height - counts.trailing_blank_count, body.height)
    return None


def _concat_text_columns(body: pl.DataFrame) -> pl.Series:
    return pl.concat([pl.Series(dtype=pl.String), *body.select(pl.col(pl.String))])


def _count_character(text: pl.Series, character: str) -> int:
    return int(text.str.count_matches(character, literal=True).sum())


def _matches_counts(
    body: pl.DataFrame, text: pl.Series, counts: _ByteCounts, separator: str
) -> bool:
    separator_count = counts.separator_count
    if counts.has_quotes:
        separator_count -= _count_character(text, separator)
    row_count = body.height - counts.trailing_blank_count
    has_full_rows = separator_count == row_count * (body.width - 1)
    # Padding may hide a quote or a blank cell.
    return (
        has_full_rows
        and counts.line_count == body.height
        and not text.str.contains(r'^\s+"|^\s*$').any()
    )


def _find_float_columns(dialect: Dialect, decimal_mark: str, options: ReadRequest) -> list[int]:
    """Return the columns to parse directly as floats. A mean of 0.80 would lose its precision."""
    if decimal_mark == dialect.separator or options.has_means:
        return []
    sample_rows = dialect.body_rows[:3]
    return [
        index
        for index, (name, *cells) in enumerate(zip(dialect.header, *sample_rows, strict=False))
        if can_parse_as_float(name, options)
        and all(
            not cell or _PLAIN_NUMBER.fullmatch(cell.replace(decimal_mark, ".")) for cell in cells
        )
    ]


def _count_bytes(
    source: Source, dialect: Dialect, decimal_mark: str, usage: LimitTracker
) -> _ByteCounts | None:
    """Count the bytes below the header and check the limits. Return None if lines are not rows."""
    preamble_cells = [
        cell
        for row_number, row in dialect.top_rows.items()
        if row_number <= dialect.header_row
        for cell in row
    ]
    file, width, separator = source.file, len(dialect.header), dialect.separator
    file.seek(0)
    head = b"".join(file.readline(MAX_LINE_BYTES) for _ in range(dialect.header_row))
    is_regular = not (
        head.startswith(_ZLIB_MAGIC_NUMBERS)
        or _has_bare_carriage_return(head)
        or any("\n" in cell for cell in preamble_cells)
        or head.count(b'"') % 2
    )
    separator_count = point_count = line_count = 0
    has_quotes, tail, blank_line_limit = False, b"", BlankLineCounter(source.name)
    while chunk := file.read(_CHUNK_BYTES):
        if chunk.endswith(b"\r"):
            chunk += file.read(1)
        chunk_separators = count_byte(chunk, ord(separator))
        chunk_lines = count_byte(chunk, ord("\n")) or count_byte(chunk, ord("\r"))
        blank_line_limit.add(chunk, chunk_lines, 0 if separator.isspace() else chunk_separators)
        separator_count, line_count = separator_count + chunk_separators, line_count + chunk_lines
        point_count += count_byte(chunk, ord(".")) if decimal_mark == "," and b"." in chunk else 0
        has_quotes = has_quotes or b'"' in chunk
        is_regular = is_regular and not _has_bare_carriage_return(chunk)
        tail = tail[-256:] + chunk[-256:]
        # A quoted cell may contain newlines, so the separators also bound the row count.
        is_exact = width == 1 or not has_quotes
        usage.check_table(
            line_count if is_exact else min(line_count, separator_count // (width - 1)), width
        )
    try:
        usage.check_table(line_count, width)
    except LimitError:
        return None
    if tail.endswith(b'"') and tail[-2:-1] in (b"", b"\n", separator.encode()):
        return None  # polars panics on an opening quote at the end of the file.
    trailing_newlines = tail[len(tail.rstrip(b"\r\n")) :].count(b"\n")
    trailing_blank_count = max(0, trailing_newlines - bool(tail.strip(b"\r\n")))
    line_count += bool(tail) and not tail.endswith(b"\n")
    counts = _ByteCounts(line_count, separator_count, point_count, has_quotes, trailing_blank_count)
    return counts if is_regular else None


def _has_bare_carriage_return(data: bytes) -> bool:
    if b"\r" not in data:
        return False
    codes = np.frombuffer(data + b" ", np.uint8)
    return bool((codes[np.flatnonzero(codes == ord("\r")) + 1] != ord("\n")).any())


def _read_row_by_row(source: Source, dialect: Dialect, usage: LimitTracker) -> _Body:
    header = dialect.header
    width, named_width = len(header), get_filled_width(header)
    batches, cells, empty_line_indices, blank_row = [], [], [], [""] * width
    with closing(iter_records(source, dialect.separator, usage)) as records:
        for row_number, row in islice(records, dialect.header_row, None):
            if not row:
                empty_line_indices.append(row_number - dialect.header_row - 1)
                row = blank_row
            elif len(row) != width:
                _check_row_width(row, header, named_width, source.name, row_number)
                row = [*row, *blank_row][:width]
            cells += row
            if len(cells) >= _BATCH_CELLS:
                usage.check_table(row_number - dialect.header_row, width)
                batches.append(_trim_cells(cells))
                cells = []
    all_cells = pl.concat([*batches, _trim_cells(cells)]).rechunk()
    del batches
    columns = {str(index): all_cells.gather_every(width, index) for index in range(width)}
    return pl.DataFrame(columns), empty_line_indices


def _trim_cells(cells: list[str]) -> pl.Series:
    return pl.Series(cells, dtype=pl.String).str.strip_chars().replace("", None)


def _check_row_width(row: Row, header: Row, named_width: int, file: str, row_number: int) -> None:
    filled_width = get_filled_width([cell.strip() for cell in row])
    if filled_width > len(header):
        message = f"The row has {filled_width:,} cells, but the header has {len(header):,}"
        hint = "Name every column, and put quotes around a cell that has the separator in it"
        hint += ". If there are notes above the header, set `header_row`"
        if filled_width == len(header) + 1:
            hint += ". In R, `write.table` needs `col.names = NA` to name the row names"
        raise build_file_error("long_row", message, hint, file, row_number, str(len(header) + 1))
    if filled_width and len(row) < named_width:
        message = f"The row has {len(row):,} of the header's {named_width:,} cells"
        hint = "Complete it or remove it; a missing value is an empty cell"
        column = header[len(row)] or format_unnamed(len(row))
        raise build_file_error("short_row", message, hint, file, row_number, column)
