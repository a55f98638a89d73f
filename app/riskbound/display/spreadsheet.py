"""Escapes and normalizes user text in CSV files that a spreadsheet may open and save."""

import re
from decimal import Decimal

# A negative number is not a formula, and scripts must receive such an id unescaped.
_FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)\s*[=+\-@]")
_NUMBER = re.compile(r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_BOOLEAN = re.compile("true|false", re.IGNORECASE)
# A spreadsheet keeps 15 significant digits, so a longer number cannot be recovered.
_MAX_NUMBER_LENGTH = 20
TEXT_PREFIX = "'"


def escape_formula(text: str, prefix: str = TEXT_PREFIX) -> str:
    """Prepend `prefix` if a spreadsheet would evaluate `text` as a formula."""
    return prefix + text if _FORMULA.match(text) else text


def unescape_cell(cell: str) -> str:
    """Remove the `TEXT_PREFIX` of an escaped formula or number."""
    text = cell.removeprefix(TEXT_PREFIX)
    return text.strip() if text != cell and (_FORMULA.match(text) or is_number(text)) else cell


def is_number(text: str) -> bool:
    return len(text) <= _MAX_NUMBER_LENGTH and _NUMBER.fullmatch(text) is not None


def normalize_cell(cell: str) -> str:
    """Return one canonical form for all texts that a spreadsheet may convert to each other."""
    text = unescape_cell(cell)
    if is_number(text):
        return f"{Decimal(text).normalize():f}"
    return text.upper() if _BOOLEAN.fullmatch(text) else text
