"""Zero-copy access to a file that has a descriptor."""

import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

ByteBuffer = bytes | mmap.mmap


@contextmanager
def open_raw_file(file: BinaryIO) -> Iterator[BinaryIO]:
    """Yield the raw file, which polars memory-maps. It would copy a wrapped one."""
    file.seek(0)
    try:
        descriptor = file.fileno()
    except OSError:
        yield file
        return
    original_offset = os.lseek(descriptor, 0, os.SEEK_CUR)
    try:
        with open(descriptor, "rb", buffering=0, closefd=False) as raw_file:
            raw_file.seek(0)
            yield raw_file
    finally:
        os.lseek(descriptor, original_offset, os.SEEK_SET)


def map_file(file: BinaryIO) -> ByteBuffer:
    file.seek(0)
    try:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError, ValueError:  # An empty file cannot be mapped.
        return file.read()
