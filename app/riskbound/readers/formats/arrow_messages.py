"""The size of Arrow IPC messages, for checking the input limits before decompression.

pyarrow verifies a message's metadata but does not expose its buffer sizes, so they are looked up
here. The field indices are those of File.fbs and Message.fbs in the Arrow format.
"""

from collections.abc import Iterator
from struct import unpack_from

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_FOOTER_DICTIONARIES, _FOOTER_BATCHES = 2, 3
_MESSAGE_HEADER, _DICTIONARY_DATA = 2, 1
_BATCH_BUFFERS, _BATCH_COMPRESSION = 2, 3
# A file ends with the footer's length and the magic number.
_TRAILER_BYTES = 10
# Zstandard encodes at most 128 KiB in a block of 4 bytes, and LZ4 less.
_MAX_COMPRESSION_RATIO = 2**15


def iter_file_messages(data: pa.Buffer) -> Iterator[pa.Message]:
    footer_end = len(data) - _TRAILER_BYTES
    footer = _dereference(data, footer_end - unpack_from("<I", data, footer_end)[0])
    for field_index in (_FOOTER_DICTIONARIES, _FOOTER_BATCHES):
        for offset, _, _ in _read_structs(data, footer, field_index, word_count=3).tolist():
            yield pa.ipc.read_message(data.slice(offset))


def count_rows(message: pa.Message) -> int:
    """Read a record batch with an empty schema, which decompresses no buffer."""
    if message.type != "record batch":
        return 0
    if (row_count := int(pa.ipc.read_record_batch(message, pa.schema([])).num_rows)) < 0:
        raise ValueError("A record batch has a negative length")
    return row_count


def get_expanded_size(message: pa.Message) -> int:
    if message.type == "schema":
        return 0
    metadata, body = message.metadata, message.body
    batch = _find_field(metadata, _dereference(metadata, 0), _MESSAGE_HEADER)
    if message.type == "dictionary":
        batch = _find_field(metadata, batch, _DICTIONARY_DATA)
    buffers = _read_structs(metadata, batch, _BATCH_BUFFERS, word_count=2)
    if not _find_field(metadata, batch, _BATCH_COMPRESSION):
        return sum(buffers[:, 1].tolist())
    total_size = 0
    for offset, length in buffers[buffers[:, 1] > 0].tolist():
        # A compressed buffer starts with its decompressed size, or -1 if it is stored uncompressed.
        [size] = unpack_from("<q", body, offset)
        if size > _MAX_COMPRESSION_RATIO * length:
            raise ValueError("A buffer declares an impossible decompressed size")
        total_size += max(size, length)
    return total_size


def _dereference(data: pa.Buffer, pointer: int) -> int:
    return pointer + int(unpack_from("<I", data, pointer)[0])


def _find_field(data: pa.Buffer, table: int, field_index: int) -> int:
    """Return the offset that a field of a FlatBuffers table points to, or 0 if it is absent."""
    vtable, entry = table - unpack_from("<i", data, table)[0], 4 + 2 * field_index
    has_entry = entry < unpack_from("<H", data, vtable)[0]
    offset = unpack_from("<H", data, vtable + entry)[0] if has_entry else 0
    return _dereference(data, table + offset) if offset else 0


def _read_structs(
    data: pa.Buffer, table: int, field_index: int, word_count: int
) -> NDArray[np.uint64]:
    """Read a vector of structs that consist of `word_count` 64-bit integers."""
    vector = _find_field(data, table, field_index)
    length = unpack_from("<I", data, vector)[0] if vector else 0
    words = np.frombuffer(data, "<u8", length * word_count, vector + 4)
    return words.reshape(length, word_count)
