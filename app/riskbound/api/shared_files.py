"""Temporary files through which the server and its workers exchange large payloads."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from riskbound.errors import BusyError

MAX_INLINE_BYTES = 2**20
"""A payload up to this size is pickled. A larger one is passed as the path of a `SharedFile`."""

type Payload = bytes | Path


class SharedFile:
    """A temporary file that another process can open at `path` until it is closed.

    On Linux it has no directory entry, so it cannot outlive the processes that have it open.
    """

    def __init__(self) -> None:
        self.file: IO[bytes]
        with translate_storage_errors():
            if sys.platform == "linux":
                self.file = tempfile.TemporaryFile()  # noqa: SIM115
                self.path = Path(f"/proc/{os.getpid()}/fd/{self.file.fileno()}")
            else:
                self.file = tempfile.NamedTemporaryFile(prefix="riskbound-")  # noqa: SIM115
                self.path = Path(self.file.name)

    def close(self) -> None:
        with suppress(OSError):  # Closing flushes again after a write to a full disk.
            self.file.close()


def open_shared_file(path: Path, mode: str) -> IO[bytes]:
    # Windows opens another process's temporary file only with this flag.
    extra_flags = getattr(os, "O_TEMPORARY", 0)
    return open(path, mode, opener=lambda name, flags: os.open(name, flags | extra_flags))


@contextmanager
def translate_storage_errors() -> Iterator[None]:
    try:
        yield
    except OSError:
        detail = (
            "The service cannot write a temporary file. Retry later, or give it a writable TMPDIR "
            "with space for RISKBOUND_MAX_HELD_BYTES and the reply."
        )
        raise BusyError("no_space", detail) from None
