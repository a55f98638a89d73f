"""Limits on line length and blank lines, checked on the raw bytes before parsing."""

import numpy as np

from riskbound.errors import InputError, LimitError
from riskbound.readers.errors import build_file_error

MAX_LINE_BYTES = 2**25
# Twice the rows of a worksheet, since a spreadsheet program may export the unused ones.
_MAX_BLANK_LINES = 2**21
_SHORT_LINE_BYTES = 32


def build_long_line_error(file: str) -> InputError:
    message = f"A line is longer than {MAX_LINE_BYTES:,} characters"
    return build_file_error(
        "long_line", message, "Send only the ids and the values", file, error_class=LimitError
    )


class BlankLineCounter:
    """Limits the number of blank lines, which cost as much time and memory as rows."""

    def __init__(self, file: str) -> None:
        self._file, self._blank_count = file, 0

    def add(self, chunk: bytes, line_count: int, separator_count: int = 0) -> None:
        """Add a lower bound on the blank lines in `chunk`: its lines minus its visible bytes."""
        if line_count * _SHORT_LINE_BYTES > len(chunk) - separator_count:
            visible_count = (
                np.count_nonzero(np.frombuffer(chunk, np.uint8) > ord(" ")) - separator_count
            )
            self._blank_count += max(0, line_count - int(visible_count))
        if self._blank_count > _MAX_BLANK_LINES:
            message, hint = f"More than {_MAX_BLANK_LINES:,} rows are blank", "Remove them"
            raise build_file_error("blank_rows", message, hint, self._file, error_class=LimitError)
