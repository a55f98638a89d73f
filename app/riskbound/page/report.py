"""Renders the result view as a standalone HTML report."""

from collections.abc import Mapping, Sequence

from riskbound.page.document import build_document
from riskbound.questions import QUESTIONS
from riskbound.schemas.replies import QuestionReply

HEAD_BYTES = 2000


def render_report(reply: QuestionReply, inputs: Mapping[str, Sequence[str]] | None = None) -> str:
    """Return a self-contained HTML document that embeds `reply`, to be saved as UTF-8.

    `inputs` lists the files and options of the request, as in `{"scores": ["results.csv"]}`.
    """
    data = {
        "question": next(question.name for question in QUESTIONS if type(reply) is question.reply),
        # Embedded as a string, because JSON.parse would round large integers.
        "reply": reply.model_dump_json(),
        "inputs": [[name, list(texts)] for name, texts in (inputs or {}).items()],
    }
    html, _ = build_document("report", ("base", "result", "plot"), data)
    return html


def is_report(head: bytes) -> bool:
    """Whether `head`, a file's first `HEAD_BYTES` bytes, is output of `render_report`."""
    return head.startswith(b"<!doctype html>") and b"<title>riskbound</title>" in head
