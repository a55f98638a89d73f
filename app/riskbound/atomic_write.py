"""Atomic replacement of output files."""

import os
import secrets
import stat
import sys
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, text: str, temporary_name: str | None = None) -> None:
    """Write `text` as UTF-8. On any failure, a regular file keeps its previous content.

    Symlinks are followed. A device, a pipe or a file descriptor is written directly. A caller that
    holds a lock can pass a fixed `temporary_name`, so that killed runs accumulate no files.
    """
    content = text.encode()
    try:
        status = path.stat()
    except FileNotFoundError:
        status = None
    if status:
        descriptor = _find_descriptor(path)
        # Without truncation, this also rejects a read-only file, which a rename would replace.
        with path.open("ab") if descriptor is None else os.fdopen(os.dup(descriptor), "wb") as file:
            if descriptor is not None or not stat.S_ISREG(status.st_mode):
                file.write(content)
                return
    target = path.resolve()
    temporary = target.with_name(temporary_name or f".riskbound-{secrets.token_hex(8)}.partial")
    temporary.unlink(missing_ok=True)
    try:
        with temporary.open("xb") as file:
            if status:
                _copy_permissions(status, temporary)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _find_descriptor(path: Path) -> int | None:
    """Return the file descriptor that `path` refers to, such as 1 for /dev/stdout."""
    if path.parent.resolve() == Path("/dev/fd").resolve() and path.name.isdecimal():
        return int(path.name)
    return _find_descriptor(path.parent / path.readlink()) if path.is_symlink() else None


def _copy_permissions(status: os.stat_result, path: Path) -> None:
    if sys.platform != "win32":
        # Any member can set the group, but only root can set the owner.
        with suppress(OSError):
            os.chown(path, -1, status.st_gid)
            os.chown(path, status.st_uid, -1)
    path.chmod(stat.S_IMODE(status.st_mode))
