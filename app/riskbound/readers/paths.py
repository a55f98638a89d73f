"""Opens local files and directories as the sources that a client would upload."""

import codecs
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from riskbound.readers.errors import build_file_error
from riskbound.readers.file_names import (
    LM_EVAL_SAMPLES,
    SWEBENCH_TOTALS,
    has_result_extension,
    has_text_extension,
    is_ignored_file,
    match_totals,
)
from riskbound.readers.source import Source

_HEADER_BYTES = 4096


@contextmanager
def open_paths(paths: Iterable[str | os.PathLike[str]]) -> Iterator[list[Source]]:
    """Open files, and the result files found recursively in directories.

    Each source is named relative to the common parent of `paths`. Only one file descriptor is open
    at a time.
    """
    input_paths = [Path(os.path.normpath(Path(path).absolute())) for path in paths]
    opener = _SingleFileOpener()
    try:
        root = Path(
            os.path.commonpath([_get_base_directory(path) for path in input_paths] or [Path()])
        )
        origins = {file: path for path in input_paths for file in find_result_files(path)}
        sources = [
            Source(_build_name(file, origins[file], root), _open_lazily(file, opener))
            for file in origins
        ]
    except OSError as error:
        message = f"The file cannot be opened: {error.strerror}"
        raise build_file_error(
            "file_not_found", message, "Check its path", str(error.filename)
        ) from error
    try:
        yield sources
    finally:
        opener.close()


def _add_totals(files: list[Path]) -> list[Path]:
    """Add the files in which lm-eval and SWE-bench state the totals of `files`."""
    samples = [file for file in files if LM_EVAL_SAMPLES.fullmatch(file.name)]
    directories = {file.parent for file in samples}
    siblings = sorted(str(file) for parent in directories for file in parent.glob("*.json*"))
    totals = list(map(Path, match_totals(map(str, samples), siblings).values()))
    totals += [file.with_name(SWEBENCH_TOTALS[0]) for file in files if file.name == "results.json"]
    return list(dict.fromkeys([*files, *filter(Path.is_file, totals)]))


def _get_base_directory(path: Path) -> Path:
    """Return the deepest directory that a name can omit. lm-eval names a model by directory."""
    return path.parent.parent if LM_EVAL_SAMPLES.fullmatch(path.name) else path.parent


def _build_name(file: Path, input_path: Path, root: Path) -> str:
    """Strip the dot from a hidden directory in `input_path`, or its files would be skipped."""
    levels = list(file.relative_to(root).parts)
    depth = min(len(input_path.relative_to(root).parts), len(levels) - 1)
    levels[:depth] = [level.lstrip(".") for level in levels[:depth]]
    return os.fsencode("/".join(levels)).decode(errors="replace")


def find_result_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return _add_totals([path])
    files = sorted(_walk_directory(path, frozenset()))
    if table_files := [file for file in files if not has_text_extension(file.name)]:
        _check_text_files([file for file in files if has_text_extension(file.name)], table_files)
        files = table_files
    if not files:
        hint = "Pass a directory of tables or logs, or the files themselves"
        raise build_file_error("no_files", "The folder holds no result file", hint, path.name)
    return _add_totals(files)


def _check_text_files(text_files: list[Path], tables: list[Path]) -> None:
    """Text files beside tables are skipped, so reject one that has the tables' header."""
    headers = set(map(_read_first_line, tables)) - {b""} if text_files else set()
    for file in text_files:
        if _read_first_line(file) in headers:
            message = "The text file has the header of the tables beside it, so it may hold results"
            hint = "If so, give it their extension. Otherwise pass the files, not their directory"
            raise build_file_error("mixed_formats", message, hint, file.name)


def _read_first_line(file: Path) -> bytes:
    if not file.is_file():  # A pipe can be read only once.
        return b""
    with file.open("rb") as opened:
        return opened.readline(_HEADER_BYTES).removeprefix(codecs.BOM_UTF8).strip()


def _walk_directory(directory: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    # Follow symlinks, so that no candidate is omitted, but stop at a cycle.
    if directory.resolve() in ancestors:
        return
    for path in directory.iterdir():
        if is_ignored_file(path.name):
            continue
        if path.is_dir():
            yield from _walk_directory(path, ancestors | {directory.resolve()})
        elif has_result_extension(path.name):
            yield path


def _open_lazily(path: Path, opener: _SingleFileOpener) -> BinaryIO:
    file = opener.open(path)
    if not file.seekable():
        return io.BytesIO(file.read())
    return cast(BinaryIO, _LazyFile(path, opener))


class _SingleFileOpener:
    """Keeps one file open at a time."""

    def __init__(self) -> None:
        self._path: Path | None = None
        self._file: BinaryIO = io.BytesIO()

    def open(self, path: Path) -> BinaryIO:
        if path != self._path:
            self.close()
            self._file, self._path = path.open("rb"), path
        return self._file

    def close(self) -> None:
        self._file.close()
        self._path = None


class _LazyFile(io.BufferedIOBase):
    """A file that keeps its position while `_SingleFileOpener` has it closed."""

    def __init__(self, path: Path, opener: _SingleFileOpener) -> None:
        self._path = path
        self._opener = opener
        self._position = 0

    def _reopen(self) -> BinaryIO:
        file = self._opener.open(self._path)
        file.seek(self._position)
        return file

    def read(self, size: int | None = -1, /) -> bytes:
        data = self._reopen().read(-1 if size is None else size)
        self._position += len(data)
        return data

    read1 = read

    def readline(self, size: int | None = -1, /) -> bytes:
        line = self._reopen().readline(-1 if size is None else size)
        self._position += len(line)
        return line

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._position = self._reopen().seek(offset, whence)
        return self._position

    def tell(self) -> int:
        return self._position

    def fileno(self) -> int:
        return self._reopen().fileno()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True
