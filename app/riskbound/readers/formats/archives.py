"""gzip and ZIP decompression within the input limits."""

import gzip
import io
import shutil
import struct
import zipfile
import zlib
from collections.abc import Iterator
from compression.zstd import ZstdError
from typing import IO, BinaryIO, cast

from riskbound.readers.byte_counts import count_byte
from riskbound.readers.errors import translate_parser_errors
from riskbound.readers.formats.lines import MAX_LINE_BYTES, build_long_line_error
from riskbound.readers.limit_tracker import LABEL_COLUMNS, LimitTracker
from riskbound.readers.source import Source

GZIP_ERRORS = (gzip.BadGzipFile, EOFError, zlib.error)
ZIP_ERRORS = (zipfile.BadZipFile, EOFError, zlib.error, ZstdError, UnicodeDecodeError, struct.error)
"""Raised when reading a corrupt archive that was opened by `open_zip` and `open_member`."""
# zipfile also raises these, for a missing or encrypted member and for an offset before the file.
_OPEN_ERRORS = (KeyError, RuntimeError, ValueError, OSError, OverflowError)

_CHUNK_BYTES = 2**20
_MAX_UNCHECKED_BYTES = 2**25
_SAMPLE_BYTES = 2**28
# The start of a stream may have this much higher a compression ratio than the whole.
_PROJECTION_TOLERANCE = 1.5
# Deflate's maximum ratio. A larger declared size means that the file is truncated.
_MAX_DEFLATE_RATIO = 1032
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD)


def read_gzip_head(file: BinaryIO, byte_count: int) -> bytes:
    with gzip.GzipFile(fileobj=file, mode="rb") as stream:
        return stream.read(byte_count)


def decompress_gzip(source: Source, usage: LimitTracker, delimiters: bytes) -> BinaryIO:
    """Decompress `source`, which must contain one of `delimiters` every MAX_LINE_BYTES."""
    file = source.file
    # The trailer gives the size of the last member, modulo 2³², so it can only understate.
    file.seek(-4, io.SEEK_END)
    declared_size, compressed_size = int.from_bytes(file.read(4), "little"), file.tell()
    if declared_size <= _MAX_DEFLATE_RATIO * compressed_size:
        usage.check_bytes(declared_size)
    file.seek(0)
    with gzip.GzipFile(fileobj=file, mode="rb") as stream:
        expanded = io.BytesIO()
        if expanded.write(stream.read(_MAX_UNCHECKED_BYTES)) == _MAX_UNCHECKED_BYTES:
            for undelimited_bytes in _scan_stream(stream, delimiters, usage):
                is_line_too_long = undelimited_bytes >= MAX_LINE_BYTES
                sample_size = max(declared_size, 0 if is_line_too_long else _SAMPLE_BYTES)
                if stream.tell() > sample_size:
                    _check_projection(stream.tell() * compressed_size // file.tell(), usage)
                if is_line_too_long:
                    raise build_long_line_error(source.name)
            stream.seek(_MAX_UNCHECKED_BYTES)
            shutil.copyfileobj(stream, expanded, _CHUNK_BYTES)
    usage.add_bytes(expanded.tell())
    return expanded


def _scan_stream(stream: gzip.GzipFile, delimiters: bytes, usage: LimitTracker) -> Iterator[int]:
    """Check the limits without buffering the stream. Yield the bytes since the last delimiter."""
    stream.seek(0)
    counts = dict.fromkeys(b"\n\r,;\t" if delimiters else b"", 0)
    undelimited_bytes = 0
    while chunk := stream.read(_CHUNK_BYTES):
        usage.check_bytes(stream.tell())
        for code in filter(chunk.__contains__, counts):
            counts[code] += count_byte(chunk, code)
        line_count = max(counts.get(code, 0) for code in b"\n\r")
        usage.limits.check_cells(
            max(line_count, max(counts.values(), default=0) - LABEL_COLUMNS * line_count)
        )
        has_delimiter = not delimiters or any(code in chunk for code in delimiters)
        undelimited_bytes = 0 if has_delimiter else undelimited_bytes + len(chunk)
        yield undelimited_bytes


def _check_projection(projected_size: int, usage: LimitTracker) -> None:
    """Reject a stream far over the limit early, since decompressing that much takes seconds."""
    if projected_size > _PROJECTION_TOLERANCE * usage.limits.max_expanded_bytes:
        usage.check_bytes(projected_size)


def open_zip(source: Source) -> zipfile.ZipFile:
    with translate_parser_errors(source.name, (*ZIP_ERRORS, *_OPEN_ERRORS)):
        return zipfile.ZipFile(source.file)


def open_member(archive: zipfile.ZipFile, name: str, usage: LimitTracker) -> BinaryIO:
    """Open a member and count its declared size, beyond which zipfile does not read."""
    try:
        member = archive.getinfo(name)
        if member.compress_type not in _ZIP_METHODS:
            raise NotImplementedError("zipfile does not bound the output of other methods")
        member_file = archive.open(member)
    except _OPEN_ERRORS as error:
        raise zipfile.BadZipFile("A member cannot be opened") from error
    usage.add_bytes(member.file_size)
    return cast(BinaryIO, member_file)


def iter_chunks(member: IO[bytes], boundary: bytes) -> Iterator[bytes]:
    """Read a member to its end and close it, in chunks that are split only before `boundary`."""
    with member:
        pending: list[bytes] = []
        while chunk := member.read(_CHUNK_BYTES):
            complete, separator, remainder = chunk.rpartition(boundary)
            if separator:
                yield b"".join([*pending, complete])
                pending = []
            pending.append(separator + remainder)
        yield b"".join(pending)
