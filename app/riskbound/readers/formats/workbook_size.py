"""The extent of each worksheet, checked on its XML before fastexcel reads it.

fastexcel allocates the whole rectangle up to the farthest cell, so one stray cell in a small file
can exhaust memory.
"""

import re
import string
from collections.abc import Iterable
from zipfile import ZipFile

from riskbound.errors import LimitError, quote
from riskbound.readers.errors import build_file_error
from riskbound.readers.formats.archives import iter_chunks, open_member
from riskbound.readers.limit_tracker import LimitTracker, count_value_cells

_MAX_SPARSE_AREA = 2**20
_MAX_BLANKS_PER_CELL = 100
_STRAY_CELL_HINT = "Delete stray cells outside the table"
_FILLED_CELL_REFERENCE = re.compile(
    rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)??r\s*=\s*["']([A-Za-z]{1,8}\d+)[^<>]*(?<!/)>"""
)


def check_extent(archive: ZipFile, file: str, usage: LimitTracker) -> None:
    usage.check_bytes(sum(member.file_size for member in archive.infolist()))
    for name in archive.namelist():
        # Splitting before closing tags keeps each opening tag within one chunk.
        _check_member_extent(iter_chunks(open_member(archive, name, usage), b"</"), file, usage)


def _check_member_extent(chunks: Iterable[bytes], file: str, usage: LimitTracker) -> None:
    row_count = column_count = filled_count = 0
    for references in filter(None, map(_FILLED_CELL_REFERENCE.findall, chunks)):
        filled_count += len(references)
        joined = b" ".join(references)
        column_labels = set(joined.translate(None, string.digits.encode()).split())
        row_labels = set(joined.translate(None, string.ascii_letters.encode()).split())
        row_count = max(row_count, *map(int, row_labels))
        column_count = max(column_count, *map(_parse_column_label, column_labels))
        subject = f"The number of cells up to the farthest one in {quote(file)}"
        cell_count = count_value_cells(row_count, column_count)
        usage.limits.check("max_cells", cell_count, subject, _STRAY_CELL_HINT)
        usage.check_columns(column_count)
    if (area := row_count * column_count) > _MAX_SPARSE_AREA + _MAX_BLANKS_PER_CELL * filled_count:
        message = f"A worksheet of {row_count:,} rows has {filled_count:,} of {area:,} cells filled"
        raise build_file_error(
            "stray_cell", message, _STRAY_CELL_HINT, file, error_class=LimitError
        )


def _parse_column_label(label: bytes) -> int:
    """Convert a label such as `AB` to its 1-based column number."""
    column_number = 0
    for letter in label.upper():
        column_number = 26 * column_number + letter - ord("A") + 1
    return column_number
