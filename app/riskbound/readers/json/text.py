"""Parses JSON files as Python writes them, including NaN, which stricter parsers reject."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from riskbound.errors import quote
from riskbound.readers.byte_counts import count_byte
from riskbound.readers.errors import build_encoding_error, build_file_error
from riskbound.readers.formats.lines import BlankLineCounter
from riskbound.readers.formats.mapping import ByteBuffer
from riskbound.readers.limit_tracker import LimitTracker

Record = dict[str, Any]

_LARGE_BYTES = 2**22
_BYTES_PER_VALUE = 32
_SCAN_BYTES = 2**18
# The bit in which { and } differ from [ and ].
_BRACE_BIT = 0x20


class _DuplicateKeyError(ValueError):
    pass


def check_structure(data: ByteBuffer, file: str, tracker: LimitTracker) -> None:
    """Check the nesting depth and the number of blank lines before any parser runs."""
    if data.find(b"\\") >= 0:
        data = data[:].replace(b"\\\\", b"").replace(b'\\"', b"")
    depth, is_quoted, blank_lines = 0, False, BlankLineCounter(file)
    for start in range(0, len(data), _SCAN_BYTES):
        chunk = data[start : start + _SCAN_BYTES]
        blank_lines.add(chunk, count_byte(chunk, ord("\n")))
        codes = np.frombuffer(chunk, np.uint8)
        is_quote, as_braces = codes == ord('"'), codes | _BRACE_BIT
        brackets = np.flatnonzero((as_braces == ord("{")) | (as_braces == ord("}")))
        # Quote counts between consecutive brackets, and after the last. Only parity matters.
        quote_counts = np.add.reduceat(is_quote.view(np.uint8), np.r_[0, brackets], dtype=np.uint8)
        in_quotes = np.logical_xor.accumulate(quote_counts % 2 == 1) ^ is_quoted
        steps = np.where(as_braces[brackets[~in_quotes[:-1]]] == ord("{"), 1, -1)
        depths = depth + np.cumsum(np.r_[0, steps])
        tracker.check_depth(int(depths.max()))
        depth, is_quoted = int(depths[-1]), bool(in_quotes[-1])


def parse_document(data: ByteBuffer, file: str, tracker: LimitTracker, line: int = 1) -> Any:
    """Parse one document, which starts on `line` and has passed `check_structure`."""
    if len(data) > _LARGE_BYTES:
        tracker.check_bytes(_BYTES_PER_VALUE * count_byte(data, ord(",")))
    try:
        return _DECODER.decode(str(data, "utf-8"))
    except UnicodeDecodeError as error:
        raise build_encoding_error(file) from error
    except json.JSONDecodeError as error:
        message = f"The JSON has a syntax error at character {error.colno:,} of a line"
        row = line + error.lineno - 1
        raise build_file_error("invalid_json", message, "Fix it", file, row) from None
    except _DuplicateKeyError as error:
        message = f"An object has the key {quote(error.args[0])} twice"
        raise build_file_error(
            "duplicate_column", message, "Rename or remove one", file, line
        ) from None
    except ValueError:
        message = f"An integer has more than {sys.get_int_max_str_digits():,} digits"
        raise build_file_error(
            "invalid_json", message, "Write it as a string", file, line
        ) from None


def parse_lines(data: ByteBuffer, file: str, tracker: LimitTracker) -> Iterator[tuple[int, Record]]:
    """Yield the line number and the object of each line that is not blank."""
    line_number = end = 0
    while end < len(data):
        start, end, line_number = end, data.find(b"\n", end) + 1 or len(data), line_number + 1
        line = data[start:end]
        if not line.isspace():
            value = parse_document(line.rstrip(), file, tracker, line_number)
            yield line_number, require_record(value, file, line_number)


def require_record(value: object, file: str, row: int) -> Record:
    if not isinstance(value, dict):
        hint = "Write each row as an object, with the column names as its keys"
        raise build_file_error("invalid_json", "A row is not a JSON object", hint, file, row)
    return value


def _build_record(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise _DuplicateKeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_build_record)
