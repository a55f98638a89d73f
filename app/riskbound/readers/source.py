"""A file to read."""

from dataclasses import dataclass
from typing import BinaryIO


@dataclass(frozen=True)
class Source:
    """An open, seekable file. `name` may include directories, and is never opened as a path."""

    name: str
    file: BinaryIO
