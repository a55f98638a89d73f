"""Extracts a table of flat lists from a JSON request without parsing its numbers.

A parser scans every digit to find the end of a list, and holds the GIL meanwhile: about a second
for the largest body. A search for the closing bracket takes a fiftieth of that.
"""

import re
from dataclasses import dataclass

import msgspec

from riskbound.limits import InputLimits
from riskbound.readers.formats.mapping import ByteBuffer
from riskbound.schemas.data import TABLE_KINDS

_SPACE = r"[ \t\n\r]*"
_TABLE = re.compile(rf'"(?<!\\")({"|".join(TABLE_KINDS)})"{_SPACE}:{_SPACE}(\{{)'.encode())
_COLUMN = re.compile(rf'{_SPACE}("(?:[^"\\]|\\.){{0,9999}}"){_SPACE}:{_SPACE}\['.encode())
_SEPARATOR = re.compile(rf"{_SPACE}([,}}])".encode())


@dataclass(frozen=True)
class ExtractedTable:
    """`remainder` is the request with the table replaced by null. `columns` may be malformed."""

    data_kind: str
    columns: list[tuple[str, msgspec.Raw]]
    remainder: bytes


def extract_table(text: ByteBuffer, limits: InputLimits) -> ExtractedTable | None:
    """Return None unless a top-level key in `TABLE_KEYS` holds an object of flat lists."""
    table, view = _TABLE.search(text), memoryview(text)
    if not table or not _is_at_top_level(view[: table.start(2)]):
        return None
    columns: list[tuple[str, msgspec.Raw]] = []
    offset = table.end()
    while column := _COLUMN.match(text, offset):
        start, end = column.end() - 1, text.find(b"]", column.end()) + 1
        is_flat = end and all(text.find(byte, start + 1, end) < 0 for byte in (b'"', b"[", b"{"))
        if not is_flat or not (separator := _SEPARATOR.match(text, end)):
            break
        columns.append((msgspec.json.decode(column[1], type=str), msgspec.Raw(view[start:end])))
        limits.check_candidates(len(columns))
        offset = separator.end()
        if separator[1] == b"}":
            remainder = b"".join((view[: table.start(2)], b"null", view[offset:]))
            return ExtractedTable(table[1].decode(), columns, remainder)
    return None


def _is_at_top_level(prefix: memoryview) -> bool:
    """Only at the top level do one value and one closing brace complete the document."""
    try:
        msgspec.json.decode(b"".join((prefix, b"0}")), type=msgspec.Raw)
    except msgspec.DecodeError:
        return False
    return True
