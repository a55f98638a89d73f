"""Detection of a CSV or TSV file's separator, header and decimal mark."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice, takewhile

from riskbound.errors import InputError, LimitError
from riskbound.readers.errors import build_file_error
from riskbound.readers.formats.header import TOP_ROW_COUNT, Row, find_header, get_filled_width
from riskbound.readers.formats.lines import MAX_LINE_BYTES, build_long_line_error
from riskbound.readers.layout.decision import can_parse_as_float
from riskbound.readers.limit_tracker import LimitTracker
from riskbound.readers.literals import is_missing, is_value, is_verdict
from riskbound.readers.request import ReadRequest
from riskbound.readers.source import Source

# In order of precedence. A comma is weak evidence, since it is also a decimal mark.
_SEPARATORS = "\t;,|"
_EXCEL_SEPARATOR_LINE = re.compile(rb"(?:\xef\xbb\xbf)?sep=([\t;,|])[\r\n]")
_QUOTED = re.compile(r'"[^"]*"')
_QUOTED_CELL = re.compile(rb'(?<![^\n\r\t;,|]) *(?:"[^"]*(?:"|\Z))+')
_UNAMBIGUOUS_DECIMAL = re.compile(r"-?(?:0([.,])[0-9]+|[0-9]+([.,])(?:[0-9]{1,2}|[0-9]{4,}))")
_GROUPED_DIGITS = re.compile(r"-?[0-9]{1,3}(?: [0-9]{3})*(?:[.,][0-9]+)?")
_SHORT_LINE_BYTES = 2**16
_MAX_SAMPLE_CELLS = 50_000
_MAX_SAMPLE_COLUMNS = 100
_CHUNK_BYTES = 2**18


@dataclass(frozen=True)
class Dialect:
    separator: str
    top_rows: dict[int, Row]
    header_row: int

    @property
    def header(self) -> Row:
        return self.top_rows.get(self.header_row, [""])

    @property
    def body_rows(self) -> list[Row]:
        return [row for row_number, row in self.top_rows.items() if row_number > self.header_row]

    @property
    def has_values(self) -> bool:
        return any(is_value(cell) for row in self.body_rows for cell in row)


def iter_records(
    source: Source, separator: str, usage: LimitTracker
) -> Generator[tuple[int, list[str]]]:
    """Yield each row with its 1-based number. A line with no characters has no cells."""
    row_lines: list[str] = []
    last_complete_row = 0

    def iter_lines() -> Iterator[str]:
        while line := text.readline(MAX_LINE_BYTES):
            if len(line) > _CHUNK_BYTES:
                usage.check_columns(_QUOTED.sub("", line).count(separator))
            if len(line) == MAX_LINE_BYTES:
                raise build_long_line_error(source.name)
            line = line.replace("\t", " ") if separator == " " else line
            row_lines.append(line)
            if len(row_lines) > 1 or len(line) > _SHORT_LINE_BYTES:
                # The process-wide default is too small for a cell that holds a transcript.
                csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
            yield line
        row_lines.append("")  # A row that reads past the last line has an unclosed quote.

    create_reader = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    source.file.seek(0)
    text = io.TextIOWrapper(source.file, encoding="utf-8-sig", newline="")
    try:
        for row_number, row in enumerate(create_reader(iter_lines()), 1):
            # An unclosed quote consumes the following rows. Strict parsing detects that, but also
            # rejects padding, so it is applied only to rows that span lines.
            if len(row_lines) > 1:
                next(create_reader(row_lines, strict=True))
            yield row_number, [] if len(row) < 2 and row_lines[0].isspace() else row
            row_lines.clear()
            last_complete_row = row_number
    except csv.Error:
        message, hint = "A quote is not closed", "Close it, or remove it"
        raise build_file_error(
            "open_quote", message, hint, source.name, last_complete_row + 1
        ) from None
    finally:
        text.detach()


def find_dialect(source: Source, options: ReadRequest, usage: LimitTracker) -> Dialect:
    """Choose the first separator that yields a header of several columns, with values below it."""
    source.file.seek(0)
    head = source.file.read(_CHUNK_BYTES)
    separator_line = _EXCEL_SEPARATOR_LINE.match(head)
    declared_separator = separator_line[1].decode() if separator_line else None
    explicit_separator = options.separator or declared_separator
    outside_quotes = head.removeprefix(codecs.BOM_UTF8)
    if b'"' in head:  # Much faster than a regex search with no match.
        outside_quotes = _QUOTED_CELL.sub(b"", outside_quotes)
    errors: list[InputError] = []
    valueless_dialects: list[Dialect] = []
    for separator in explicit_separator or _SEPARATORS:
        if not explicit_separator and separator.encode() not in outside_quotes:
            continue
        try:
            top_rows = _read_top_rows(
                source, separator, options, usage, skip_first_line=bool(separator_line)
            )
            split_row_count = sum(len(row) > 1 for row in top_rows.values())
            if not explicit_separator and 2 * split_row_count < len(top_rows):
                continue
            dialect = Dialect(separator, top_rows, find_header(top_rows, options, source.name))
        except LimitError:
            raise
        except InputError as error:
            errors.append(error)
            continue
        if explicit_separator or (len(dialect.header) > 1 and dialect.has_values):
            return dialect
        if len(dialect.header) > 1:
            valueless_dialects.append(dialect)
    if not explicit_separator and (spaced := _try_spaces(source, options, usage, outside_quotes)):
        valueless_dialects.append(spaced)
    if valueless_dialects:
        return min(valueless_dialects, key=lambda dialect: dialect.header_row)
    if errors:
        raise errors[0]
    top_rows = _read_top_rows(source, ",", options, usage, skip_first_line=False)
    return Dialect(",", top_rows, find_header(top_rows, options, source.name))


def _try_spaces(
    source: Source, options: ReadRequest, usage: LimitTracker, head: bytes
) -> Dialect | None:
    """Accept spaces only if most rows are then full, and cannot be phrases such as "85 %"."""
    if b" " not in head:
        return None
    try:
        top_rows = _read_top_rows(source, " ", options, usage, skip_first_line=False)
        dialect = Dialect(" ", top_rows, find_header(top_rows, options, source.name))
    except LimitError:
        raise
    except InputError:
        return None
    rows = [row for row in dialect.body_rows if len(row) == len(dialect.header)]
    if len(dialect.header) < 2 or 2 * len(rows) <= len(dialect.body_rows):
        return None
    columns = list(map(set, zip(*rows, strict=True)))
    are_results = [
        all(is_value(cell) or is_verdict(cell) or is_missing(cell) for cell in column)
        for column in columns
    ]
    has_other_separator = any(cell.endswith(tuple(_SEPARATORS)) for row in rows for cell in row)
    is_number = all(_GROUPED_DIGITS.fullmatch(" ".join(row)) for row in rows)
    varying = [
        is_result for is_result, column in zip(are_results, columns, strict=True) if len(column) > 1
    ]
    is_phrase = not all(are_results) and len(varying) < 2 and all(varying)
    is_table = any(are_results) and not (has_other_separator or is_number or is_phrase)
    return dialect if is_table else None


def _join_titles(top_rows: dict[int, Row]) -> dict[int, Row]:
    """Undo the split at spaces of the leading rows whose width differs from the table's."""
    rows = {number: row[: get_filled_width(row)] for number, row in top_rows.items()}
    widths = Counter(map(len, reversed(rows.values())))
    width = max(widths, key=widths.__getitem__, default=0)
    titles = takewhile(lambda number: len(rows[number]) != width, rows)
    return rows | {number: [" ".join(rows[number])] for number in titles}


def _read_top_rows(
    source: Source,
    separator: str,
    options: ReadRequest,
    usage: LimitTracker,
    *,
    skip_first_line: bool,
) -> dict[int, Row]:
    top_rows: dict[int, Row] = {}
    cell_count = body_row_count = 0
    with closing(iter_records(source, separator, usage)) as records:
        for row_number, row in islice(records, int(skip_first_line), _MAX_SAMPLE_CELLS):
            stripped = [cell.strip() for cell in row]
            if any(stripped):
                top_rows[row_number] = stripped
                cell_count += len(row)
                body_row_count += row_number > (options.header_row or 0)
            is_sample_full = body_row_count > 2 and cell_count > _MAX_SAMPLE_CELLS
            if body_row_count >= TOP_ROW_COUNT or is_sample_full:
                break
    return _join_titles(top_rows) if separator == " " else top_rows


def infer_decimal_mark(dialect: Dialect, options: ReadRequest) -> str:
    """Infer the decimal mark from the first values or, if they are ambiguous, the separator."""
    columns = zip(dialect.header[:_MAX_SAMPLE_COLUMNS], *dialect.body_rows[:3], strict=False)
    cells = [
        cell for name, *cells in columns if can_parse_as_float(name, options) for cell in cells
    ]
    matches = filter(None, map(_UNAMBIGUOUS_DECIMAL.fullmatch, cells))
    decimal_marks = {match[1] or match[2] for match in matches}
    if len(decimal_marks) == 1 and dialect.separator != ",":
        return decimal_marks.pop()
    return "," if dialect.separator == ";" else "."
