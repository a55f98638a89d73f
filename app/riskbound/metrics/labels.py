"""The canonical form of a label, so that equal labels compare equal from any source."""

import math
import re
import unicodedata
from numbers import Real

import numpy as np

_BOOLEAN_VALUES = {"true": 1.0, "false": 0.0}
_NUMBER_PATTERN = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


def format_label(cell: object) -> str:
    """Format a label as in a file: trimmed, 1.0 as "1", and a missing value as ""."""
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    if isinstance(cell, Real):
        return "" if cell != cell else str(cell).removesuffix(".0")
    # `str()` of an enum member would return its name instead of its value.
    text = str.__str__(cell) if isinstance(cell, str) else "" if cell is None else str(cell)
    return unicodedata.normalize("NFC", text.strip())


def parse_numeric_label(text: str) -> float | None:
    """Parse a finite number, or return None. True and false are 1 and 0."""
    if _NUMBER_PATTERN.fullmatch(text) and math.isfinite(number := float(text)):
        return number
    return _BOOLEAN_VALUES.get(text.lower())
