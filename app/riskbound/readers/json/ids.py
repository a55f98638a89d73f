"""Factorizes a JSON list of example ids in chunks, so few Python strings exist at a time."""

from collections.abc import Iterator

import msgspec
import numpy as np

from riskbound.datasets.table import Examples
lazy from riskbound.readers.ids import build_examples, build_invalid_ids_error

_CHUNK_BYTES = 2**16
_DECODER = msgspec.json.Decoder(list[str | int | float])


def decode_ids(raw: msgspec.Raw, field: str) -> Examples:
    """`raw` is well-formed JSON."""
    try:
        return build_examples(map(_DECODER.decode, _split_list(memoryview(raw))), field)
    except msgspec.DecodeError:
        raise build_invalid_ids_error(field) from None


def _split_list(text: memoryview) -> Iterator[bytes]:
    bracket, start, size = text[:1].tobytes(), 1, _CHUNK_BYTES
    while start + size < len(text):
        if length := _find_last_unquoted_comma(text[start : start + size].tobytes()):
            yield bracket + text[start : start + length] + b"]"
            start, size = start + length + 1, _CHUNK_BYTES
        else:
            size *= 2
    yield bracket + text[start:]


def _find_last_unquoted_comma(chunk: bytes) -> int | None:
    codes = np.frombuffer(chunk.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
    commas = np.flatnonzero((codes == ord(",")) & ~np.logical_xor.accumulate(codes == ord('"')))
    return int(commas[-1]) if len(commas) else None
