"""`--report`: writes the reply and the names of its inputs as an HTML file."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from riskbound.atomic_write import write_atomically
from riskbound.page.report import HEAD_BYTES, is_report, render_report
from riskbound.readers.errors import build_file_error, translate_write_errors
from riskbound.schemas.data import FILE_KINDS
from riskbound.schemas.replies import QuestionReply

_WRITE_ERROR = "The report cannot be written"


def check_report_path(path: Path) -> None:
    """A report may replace an earlier report or an empty file, and nothing else."""
    with translate_write_errors(path, _WRITE_ERROR, "report"):
        if not path.is_file():
            return
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
    if head and not is_report(head):
        message = "The report would replace a file that is not a report"
        raise build_file_error("unwritable_file", message, "Give `report` another name", str(path))


def write_report(reply: QuestionReply, path: Path, options: Mapping[str, Any]) -> None:
    """`options` are the command-line options that affect the reply."""
    page = render_report(reply, _describe_inputs(options))
    with translate_write_errors(path, _WRITE_ERROR, "report"):
        write_atomically(path, page)


def _describe_inputs(options: Mapping[str, Any]) -> dict[str, list[str]]:
    explicit = {name: value for name, value in options.items() if value is not None}
    more_paths = explicit.pop("more_paths", [])
    files = {
        kind: _strip_common_directory([*explicit.pop(kind), *more_paths])
        for kind in FILE_KINDS
        if kind in explicit
    }
    return files | {name: [_format_value(value)] for name, value in explicit.items()}


def _format_value(value: Any) -> str:
    """Format a path or a file object as its base name, and any other value as JSON."""
    return (
        Path(value.name).name if hasattr(value, "name") else json.dumps(value, ensure_ascii=False)
    )


def _strip_common_directory(paths: Sequence[str]) -> list[str]:
    """Strip the common parent directory from `paths`, since reports are shared with others."""
    absolute_paths = [Path(os.path.normpath(Path(path).absolute())) for path in paths]
    root = os.path.commonpath([path.parent for path in absolute_paths])
    return [path.relative_to(root).as_posix() for path in absolute_paths]
