"""Persists a race as a CSV table of results and a JSON metadata file.

docs/race.md describes the format. Every release must read the files of earlier releases.
"""

import csv
import io
import json
import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
lazy import fcntl
lazy import msvcrt

import numpy as np

from riskbound.atomic_write import write_atomically
from riskbound.core.arrays import Indices
from riskbound.display.spreadsheet import escape_formula
from riskbound.errors import InputError, build_field_error, quote_all
from riskbound.questions.race.identity import check_race_unchanged
from riskbound.race_runner.fingerprint import compute_fingerprint, compute_json_fingerprints
from riskbound.race_runner.race import Race
from riskbound.readers.errors import build_file_error, translate_write_errors

FORMAT_VERSION = 1
_WRITE_ERROR = "The race cannot be saved"
_RESTORE_HINT = "Restore it, or set `save` to another path to start again"


@contextmanager
def open_saved_race(path: Path, race: Race) -> Iterator[None]:
    """Load the results at `path` into `race`, then save each batch that `race` records."""
    with translate_write_errors(path, _WRITE_ERROR, "save"):
        path = path.expanduser().resolve()
        metadata_path = path.with_name(f"{path.name}.race.json")
        if path.exists() and not (
            path.is_file() and (metadata_path.exists() or not _has_data(path))
        ):
            message = f"The file is not a saved race: {metadata_path.name!r} is missing"
            raise _build_save_error("file_exists", message, _RESTORE_HINT, path)
        file = metadata_path.open("a+", encoding="utf-8", errors="replace")
    with file:
        with translate_write_errors(path, _WRITE_ERROR, "save"):
            _lock_file(file, path)
            file.seek(0)
            if _has_data(path):
                _check_metadata(file.read(), race, metadata_path)
                _load_table(path, race)
            else:
                # Without a table, truncated metadata is safe to overwrite.
                _overwrite_locked_file(file, json.dumps(_build_metadata(race), indent=2) + "\n")
        race.on_record = _SavedTable(path, race).update
        yield


def has_saved_table(path: Path) -> bool:
    with translate_write_errors(path, _WRITE_ERROR, "save"):
        return _has_data(path.expanduser())


def _has_data(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _lock_file(file: IO[str], path: Path) -> None:
    """Lock `file`, so that two runs cannot overwrite each other. Process exit releases it."""
    try:
        if sys.platform == "win32":
            file.seek(0)
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            # Unlike flock, lockf is not inherited by a child that the evaluation function forks.
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError, PermissionError:
        hint = "Let it finish or stop it, or set `save` to another path"
        raise _build_save_error(
            "file_in_use", "Another run is saving to this file", hint, path
        ) from None


def _build_metadata(race: Race) -> dict[str, Any]:
    request = race.request
    return {
        "format_version": FORMAT_VERSION,
        "race_id": race.plan.race_id,
        "examples_digest": compute_fingerprint(race.examples),
        "candidate_digests": compute_json_fingerprints(race.candidate_values),
        "key": race.data_kind,
        **request.model_dump(mode="json", include={"seed", "delta", "range", "clip"}),
        "pool": len(race.examples),
    }


def _check_metadata(text: str, race: Race, metadata_path: Path) -> None:
    try:
        metadata = json.loads(text)
        if metadata["format_version"] != FORMAT_VERSION:
            message = f"The saved race's `format_version` is not {FORMAT_VERSION}"
            raise _build_save_error(
                "unknown_format_version", message, "Upgrade riskbound", metadata_path
            )
        race_id, digest = str(metadata["race_id"]), metadata["examples_digest"]
        saved_digests = {**metadata["candidate_digests"]}
    except json.JSONDecodeError, TypeError, KeyError:
        raise _build_save_error(
            "unreadable_file", "The race's metadata is corrupt", _RESTORE_HINT, metadata_path
        ) from None
    check_race_unchanged(race_id, race.plan.race_id)
    if digest != compute_fingerprint(race.examples):
        detail = (
            "The examples, or their order, have changed since the race began. Give the same ones, "
            "as they were before any evaluation, or set `save` to another path to start again."
        )
        raise build_field_error("race_changed", "examples", detail)
    digests = compute_json_fingerprints(race.candidate_values)
    if changed := [
        name for name in digests if saved_digests.get(name, digests[name]) != digests[name]
    ]:
        detail = (
            f"The value of {quote_all(changed)} in `candidates` has changed since the race began. "
            "Restore it, or set `save` to another path to start again."
        )
        raise build_field_error("race_changed", "candidates", detail)


def _escape_header(name: str) -> str:
    # The readers strip the leading space, so `riskbound race` still matches the name.
    return escape_formula(name, " ")


def _load_table(path: Path, race: Race) -> None:
    groups = race.inputs.dictionary.groups
    group_by_header = {
        _escape_header(member.name): index
        for index, group in enumerate(groups)
        for member in group.members
    }
    position_by_id = {id_: position for position, id_ in enumerate(race.plan.ids)}
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = filter(None, csv.reader(file, strict=True))
        columns = [group_by_header.pop(column_name) for column_name in header[1:]]
        positions = np.array([position_by_id.pop(row[0]) for row in rows], np.intp)
        cells = [[float(cell) if cell else math.nan for cell in row[1:]] for row in rows]
        values = np.array(cells).reshape(len(rows), len(columns))
        is_valid = sorted(columns) == list(range(len(groups))) and not np.isinf(values).any()
    except ValueError, KeyError, csv.Error:
        is_valid = False
    if not is_valid:
        raise _build_save_error(
            "unreadable_file", "The saved table is corrupt or was edited", _RESTORE_HINT, path
        )
    for index, group in enumerate(columns):
        # An empty cell is pending, and a cell of NaN is a failed run.
        is_filled = np.array([bool(row[1 + index]) for row in rows], bool)
        race.record(group, positions[is_filled], values[is_filled, index])


class _SavedTable:
    """Caches each row's text, since a batch changes few rows but the whole file is rewritten."""

    def __init__(self, path: Path, race: Race) -> None:
        self._path, self._race = path, race
        self._rows: list[list[str]] = []
        self._lines: list[str] = []
        column_names, id_column = list(map(_escape_header, race.names)), "example_id"
        while id_column in column_names:
            id_column += "_"
        csv.writer(header := io.StringIO()).writerow([id_column, *column_names])
        self._header = header.getvalue().removesuffix("\r\n") + "\n"
        self._extend_rows(np.flatnonzero(~np.isnan(race.values).all(axis=0)))
        self._write_file()

    def update(self, group: int, positions: Indices) -> None:
        self._extend_rows(positions)
        for position, cell in zip(
            positions.tolist(), self._format_cells(group, positions), strict=True
        ):
            self._rows[position][1 + group] = cell
            self._lines[position] = ",".join(self._rows[position]) + "\n"
        self._write_file()

    def _extend_rows(self, positions: Indices) -> None:
        """Add rows to one look past `positions`, so that `select` rejects an unfinished table."""
        race, sizes = self._race, self._race.plan.schedule.sizes
        look = int(np.searchsorted(sizes, positions.max(initial=0), side="right"))
        for position in range(len(self._rows), sizes[min(look + 1, len(sizes) - 1)]):
            self._rows.append([race.plan.ids[position], *self._format_cells(slice(None), position)])
            self._lines.append(",".join(self._rows[-1]) + "\n")

    def _format_cells(self, groups: int | slice, positions: int | Indices) -> Iterator[str]:
        values, failed = self._race.values[groups, positions], self._race.failed[groups, positions]
        for value, has_failed in zip(values.tolist(), failed.tolist(), strict=True):
            cell = "" if math.isnan(value) else repr(value).removesuffix(".0")
            yield "NaN" if has_failed else cell

    def _write_file(self) -> None:
        text = self._header + "".join(self._lines)
        with translate_write_errors(self._path, _WRITE_ERROR, "save"):
            write_atomically(self._path, text, temporary_name=f".{self._path.name}.partial")


def _overwrite_locked_file(file: IO[str], text: str) -> None:
    """Write in place, since a rename would release the lock."""
    file.truncate()
    # A failed write stays buffered and fails again on close, so `file` must not hold it.
    with open(file.fileno(), "wb", closefd=False) as writer:
        writer.write(text.encode())
    os.fsync(file.fileno())


def _build_save_error(code: str, message: str, hint: str, path: Path) -> InputError:
    return build_file_error(code, message, hint, str(path), field="save")
