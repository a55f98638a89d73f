"""Fast byte counting, for checking limits before parsing."""

import mmap

import numpy as np

_CHUNK_BYTES = 2**18
_MIN_VECTORIZED_BYTES = 2**11


def count_byte(data: bytes | memoryview | mmap.mmap, code: int) -> int:
    """Count `code` in `data`. On large input this is several times faster than `bytes.count`."""
    if len(data) < _MIN_VECTORIZED_BYTES:
        return bytes(data).count(code)
    codes = np.frombuffer(data, np.uint8)
    starts = range(0, len(codes), _CHUNK_BYTES)
    return sum(
        int(np.count_nonzero(codes[start : start + _CHUNK_BYTES] == code)) for start in starts
    )
