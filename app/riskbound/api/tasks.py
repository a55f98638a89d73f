"""The functions that workers run: a request body in, the JSON of the reply out."""

import importlib
import mmap
from io import BytesIO
from typing import IO

from pydantic_core import to_json

from riskbound.api.forms import parse_form
from riskbound.api.shared_files import Payload, open_shared_file
from riskbound.limits import InputLimits
from riskbound.pipeline import DataSource, build_preview, load_query
from riskbound.questions import QUESTIONS
from riskbound.readers.json.body import decode_request

_QUESTIONS_BY_NAME = {question.name: question for question in QUESTIONS}


def import_dependencies() -> None:
    """Import the slow modules that the tasks otherwise import on first use."""
    for name in ("polars", "riskbound.readers.files", "riskbound.readers.preview", "scipy.special"):
        importlib.import_module(name)


def answer_json(body: Payload, *, question_name: str, limits: InputLimits) -> bytes:
    question = _QUESTIONS_BY_NAME[question_name]
    fields = decode_request(_map_body(body), limits, "The body", is_partial=question.is_partial)
    return to_json(load_query(question, fields, limits=limits).answer())


def answer_form(
    body: Payload, *, question_name: str, content_type: str, limits: InputLimits
) -> bytes:
    with _open_body(body) as file:
        kind, files, fields = parse_form(file, content_type, limits)
    question, source = _QUESTIONS_BY_NAME[question_name], DataSource.from_files(kind, files)
    return to_json(load_query(question, fields, source, limits).answer())


def preview_form(body: Payload, *, content_type: str, limits: InputLimits) -> bytes:
    with _open_body(body) as file:
        form = parse_form(file, content_type, limits)
    return to_json(build_preview(*form, limits))


def _open_body(body: Payload) -> IO[bytes]:
    return BytesIO(body) if isinstance(body, bytes) else open_shared_file(body, "rb")


def _map_body(body: Payload) -> bytes | mmap.mmap:
    if isinstance(body, bytes):
        return body
    with open_shared_file(body, "rb") as file:
        # A private mapping copies nothing, but counts toward RLIMIT_DATA as the body should.
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
