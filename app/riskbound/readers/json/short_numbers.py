"""Decodes short decimals such as 0.8125 in half the time of a JSON parser.

Up to eight characters fit in a 64-bit word, so numpy can validate and combine the digits of all
numbers at once (SWAR). An integer count of millionths divided by 1e6 rounds as a parser does.
"""

import re

import numpy as np
from numpy.typing import NDArray

from riskbound.core.arrays import Floats, Indices

_WORD_BYTES = 8
_MIN_BYTES = 2**14
_SHORT_PREFIX = re.compile(rb"\[(?: ?\d(?:\.\d{1,6})?,){4}")
_MAX_FALLBACK_FRACTION = 1 / 16


def _to_word(characters: bytes) -> np.uint64:
    return np.uint64(int.from_bytes(characters, "little"))


# Indexed by an item's length: the mask of its bytes, or 0 if no short decimal has that length.
_BYTE_MASKS = np.array(
    [_to_word(b"\xff" * n * (n != 2 and n <= _WORD_BYTES)) for n in range(_WORD_BYTES + 2)]
)
_ZERO = _to_word(b"0.000000")
# Adding this sets a byte's high bit if the byte exceeds 9, or 0 at the decimal point's offset.
_OVERFLOW_BIAS = _to_word(b"\x76\x7f" + 6 * b"\x76")
_HIGH_BITS = _to_word(_WORD_BYTES * b"\x80")


def decode_short_decimals(chunk: bytes) -> tuple[Floats, Indices, bytes] | None:
    """Decode a list whose items are nearly all one digit with up to six decimals, or return None.

    Return the numbers, the indices of the other items, and those items as an unvalidated JSON list.
    """
    if len(chunk) < _MIN_BYTES or not _SHORT_PREFIX.match(chunk):
        return None
    codes = np.frombuffer(chunk + bytes(_WORD_BYTES), np.uint8)
    is_delimiter = codes == ord(",")
    is_delimiter[[0, len(chunk) - 1]] = True
    delimiters = np.flatnonzero(is_delimiter)
    starts, ends = delimiters[:-1] + 1, delimiters[1:]
    starts += codes.take(starts) == ord(" ")
    masks = _BYTE_MASKS.take(ends - starts, mode="clip")
    digits = np.ndarray(len(chunk) + 1, "<u8", codes, strides=(1,))[starts]
    digits ^= _ZERO
    digits &= masks
    invalid_bits = digits + _OVERFLOW_BIAS
    invalid_bits |= digits
    invalid_bits &= _HIGH_BITS
    other_indices = np.flatnonzero((invalid_bits != 0) | (masks == 0))
    if len(other_indices) > _MAX_FALLBACK_FRACTION * len(starts):
        return None
    ranges = zip(starts[other_indices].tolist(), ends[other_indices].tolist(), strict=True)
    other_items = b",".join([chunk[start:end] for start, end in ranges])
    return _to_millionths(digits) / 1e6, other_indices, b"[%s]" % other_items


def _to_millionths(digits: NDArray[np.uint64]) -> NDArray[np.int64]:
    """Convert in place. The first digit is in the lowest byte, and the decimal point is a 0."""
    digits += (digits & np.uint64(0xFF)) * np.uint64(0xFF)  # Shift it to the point's byte.
    # Combine adjacent digits into numbers of two digits, then four, then eight.
    for size in (1, 2, 4):
        digits *= np.uint64((10**size << 8 * size) + 1)
        digits >>= np.uint64(8 * size)
        digits &= _to_word((b"\xff" * size + bytes(size)) * (4 // size))
    return digits.view(np.int64)
