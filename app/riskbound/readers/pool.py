"""Reads the `pool` of a race, with ids normalized like those of a table."""

import csv
import io
import os
from pathlib import Path
from typing import Any

from riskbound.readers.errors import build_encoding_error, build_file_error, translate_parser_errors
from riskbound.readers.layout.vocabulary import ID_ROLES, infer_role
lazy from riskbound.readers.ids import normalize_ids


def normalize_pool(pool: Any) -> Any:
    """Normalize a list of ids. Any other value is left for the schema to validate."""
    if not isinstance(pool, list):
        return pool
    return normalize_ids([pool], "pool").to_list()


def read_pool(path: str | os.PathLike[str]) -> list[str]:
    """Read one id per line, or the id column of a CSV file."""
    file = os.fspath(path)
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        message, hint = f"The pool cannot be opened: {error.strerror}", "Check its path"
        raise build_file_error("file_not_found", message, hint, file, field="pool") from None
    except UnicodeDecodeError:
        raise build_encoding_error(file) from None
    with translate_parser_errors(file):
        rows = [row for row in csv.reader(io.StringIO(text)) if "".join(row).strip()] or [[]]
    id_indices = [index for index, name in enumerate(rows[0]) if infer_role(name) in ID_ROLES]
    if len(id_indices) == 1 and all(len(row) == len(rows[0]) for row in rows):
        return [row[id_indices[0]] for row in rows[1:]]
    if any(len(row) != 1 for row in rows) or any(char in rows[0][0] for char in "\t;[{"):
        hint = "Write one id a line, or a CSV table with one column named `example_id`"
        raise build_file_error(
            "unreadable_file", "`pool` is not a list of ids", hint, file, field="pool"
        )
    return [id_ for (id_,) in rows]
