"""Decodes a JSON list of numbers in chunks, so few Python floats exist at a time."""

import re
import struct
from collections.abc import Collection
from contextlib import suppress

import msgspec
import numpy as np
lazy import polars as pl

from riskbound.core.arrays import Floats
from riskbound.readers.byte_counts import count_byte
from riskbound.readers.json.short_numbers import decode_short_decimals
from riskbound.readers.objects.columns import NotANumberError

_MIN_SINGLE_DIGIT_BYTES = 2**8
_CHUNK_BYTES = 2**17
_PARALLEL_CHUNK_BYTES = 2**20
_MIN_PARALLEL_BYTES = 2**25
_MAX_PARALLEL_LIST_BYTES = 2**24
_NUMBER_DECODER = msgspec.json.Decoder(list[float | None])
_NUMBER_OR_BOOLEAN_DECODER = msgspec.json.Decoder(list[float | bool | None])
_FIRST_DIGIT = re.compile(rb"\[\d(\.0)?(, ?)")
_COMMA = re.compile(b",")
_NON_NUMBER_START = re.compile(rb'["\[{]')
_INDEX_IN_MESSAGE = re.compile(r"at `\$\[(\d+)\]")


def count_items(raw: msgspec.Raw) -> int:
    """Return the item count of a flat list, or an upper bound on that of any other value."""
    return 1 + count_byte(memoryview(raw), ord(","))


def choose_thread_count(columns: Collection[msgspec.Raw]) -> int:
    """Use two threads for many long lists, unless that doubles a very long list's memory."""
    sizes = list(map(len, columns))
    is_long = sum(sizes) >= max(_MIN_PARALLEL_BYTES, _CHUNK_BYTES * len(sizes))
    if not is_long or len(sizes) < 2 or max(sizes) > _MAX_PARALLEL_LIST_BYTES:
        return 1
    if all(_FIRST_DIGIT.match(memoryview(column)) for column in columns):
        return 1  # `_decode_single_digits` probably applies, which needs no parser.
    return 2


def decode_numbers(
    raw: msgspec.Raw, *, allow_booleans: bool = True, in_thread: bool = False
) -> Floats:
    """Decode null as NaN, true as 1 and false as 0. `raw` is valid JSON or any bracketed text.

    `in_thread` means that other threads are decoding lists concurrently.
    """
    text = memoryview(raw)
    if text[0] != ord("["):
        raise NotANumberError(None)
    if (digits := _decode_single_digits(text)) is not None:
        return digits
    arrays: list[Floats] = []
    start = 1
    while start < len(text):
        comma = _COMMA.search(text, start + (_PARALLEL_CHUNK_BYTES if in_thread else _CHUNK_BYTES))
        end = comma.start() if comma else len(text) - 1
        chunk = b"".join((b"[", text[start:end], b"]"))
        numbers = _decode_mostly_short(chunk, allow_booleans)
        if numbers is None and in_thread:
            numbers = _decode_with_polars(chunk)
        if numbers is None:
            numbers = _decode_with_msgspec(chunk, sum(map(len, arrays)), allow_booleans)
        arrays.append(numbers)
        start = end + 1
    if len(arrays) == 1:
        return arrays[0]
    if not all(map(len, arrays)):
        raise NotANumberError(None)  # A leading, trailing or doubled comma.
    return np.concatenate(arrays)


def _decode_single_digits(text: memoryview) -> Floats | None:
    """Decode single digits at a fixed stride, which covers binary results, the commonest data."""
    if len(text) < _MIN_SINGLE_DIGIT_BYTES or not (first := _FIRST_DIGIT.match(text)):
        return None
    item = b"0" + (first[1] or b"") + first[2]
    characters = np.frombuffer(text, np.uint8)[1:-1].copy()
    digits = characters[:: len(item)] - ord("0")
    characters[:: len(item)] = ord("0")
    if digits.max() > 9 or characters.tobytes() + first[2] != item * len(digits):
        return None
    return digits.astype(np.float64)


def _decode_mostly_short(chunk: bytes, allow_booleans: bool) -> Floats | None:
    """Return None to fall back to a parser, which can locate an invalid item."""
    if (result := decode_short_decimals(chunk)) is None:
        return None
    numbers, other_indices, other_items = result
    with suppress(NotANumberError):
        decoded = _decode_with_msgspec(other_items, 0, allow_booleans)
        if len(decoded) == len(other_indices):
            numbers[other_indices] = decoded
            return numbers
    return None


def _decode_with_polars(chunk: bytes) -> Floats | None:
    """No faster than msgspec, but releases the GIL. Return None to fall back to msgspec."""
    # polars would coerce a string or a boolean, and ignore the text after a bracket.
    has_non_numbers = any(chunk.find(byte, 1, -1) >= 0 for byte in b'"[]{tf')
    if has_non_numbers or len(chunk) > 2 * _PARALLEL_CHUNK_BYTES:
        return None
    try:
        lists = pl.Series([chunk]).cast(pl.String).str.json_decode(pl.List(pl.Float64))
    except pl.exceptions.PolarsError:
        return None
    numbers: Floats = lists[0].to_numpy()
    return numbers


def _decode_with_msgspec(chunk: bytes, start_index: int, allow_booleans: bool) -> Floats:
    try:
        numbers = (_NUMBER_OR_BOOLEAN_DECODER if allow_booleans else _NUMBER_DECODER).decode(chunk)
    except msgspec.DecodeError as error:
        if match := _INDEX_IN_MESSAGE.search(str(error)):
            raise NotANumberError(start_index + int(match[1])) from None
        # The chunk ends inside a string or a nested value.
        non_number = _NON_NUMBER_START.search(chunk, 1)
        offset = chunk.count(b",", 0, non_number.start() if non_number else 0)
        raise NotANumberError(start_index + offset) from None
    try:
        # Three times as fast as numpy's own conversion, which is kept for lists with nulls.
        return np.frombuffer(struct.pack(f"{len(numbers)}d", *numbers))
    except struct.error:
        return np.array(numbers, dtype=np.float64)
