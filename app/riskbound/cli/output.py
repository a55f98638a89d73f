"""Prints replies to stdout, and errors and progress to stderr."""

import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.text import Text
from typer.models import OptionInfo
lazy from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

from riskbound.cli.options import build_parameters, format_usage
from riskbound.display import markdown, terminal
from riskbound.display.view import escape_unprintable
from riskbound.errors import RiskboundError
from riskbound.questions import QUESTIONS
from riskbound.schemas.data import DataFields
from riskbound.schemas.replies import QuestionReply

_PROGRESS_DELAY_SECONDS = 0.5
_MAX_SHOWN_ERRORS = 3
_FIELD_IN_MESSAGE = re.compile(r"`(\w+)`")


def show_reply(reply: QuestionReply, *, as_json: bool, as_markdown: bool, top: int) -> None:
    console = Console()
    if as_json:
        text = reply.model_dump_json(indent=2, ensure_ascii=True)
    elif as_markdown:
        text = markdown.to_markdown(reply.to_view(top))
    else:
        text = terminal.to_text(reply.to_view(top), console)
    try:
        # A name may have characters that the terminal's encoding cannot represent.
        sys.stdout.buffer.write(f"{text}\n".encode(console.encoding, "backslashreplace"))
        sys.stdout.flush()
    except BrokenPipeError:
        raise  # Typer exits without a message.
    except OSError as error:
        # Otherwise the interpreter flushes the buffer again at exit, and exits with status 120.
        with suppress(OSError):
            sys.stdout.close()
        detail = (
            f"Standard output cannot be written: {error.strerror}. Check the path and the disk."
        )
        raise RiskboundError("unwritable_file", detail) from None


def show_error(error: RiskboundError) -> None:
    console = Console(stderr=True)
    lines = [
        _format_line("Error", error.detail, "bold red"),
        *(_format_line("Also", detail.message) for detail in error.errors[1:_MAX_SHOWN_ERRORS]),
    ]
    if options := _find_mentioned_options(error):
        lines.append(_format_line("Options", ", ".join(options)))
    for line in lines:
        # Outside a terminal, do not wrap, so that a log search matches the whole message.
        console.print(line, soft_wrap=not console.is_terminal)
    for note in getattr(error, "__notes__", ()):
        show_line(note)


def show_line(text: str) -> None:
    """Print to stderr without wrapping, so that a command can be copied."""
    Console(stderr=True).print(Text(escape_unprintable(text)), soft_wrap=True)


def _format_line(label: str, text: str, style: str = "bold") -> Text:
    return Text.assemble((f"{label}: ", style), escape_unprintable(text))


def _find_mentioned_options(error: RiskboundError) -> list[str]:
    """Return the usage text of the option for each request field that `error` mentions."""
    usages = dict.fromkeys(DataFields.model_fields, "--request FILE") | {
        parameter.name: format_usage(parameter)
        for question in QUESTIONS
        for parameter in build_parameters(question)
        if isinstance(parameter.default, OptionInfo)
    }
    fields = [*(detail.field for detail in error.errors), *_FIELD_IN_MESSAGE.findall(error.detail)]
    return list(dict.fromkeys(usages[field] for field in fields if field in usages))


@contextmanager
def show_progress(status: str) -> Iterator[Callable[[str], None]]:
    """Show a spinner and the elapsed time after a delay. Yield a function that sets the status."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    columns = SpinnerColumn(), "{task.description}", TimeElapsedColumn()
    display = Progress(*columns, console=Console(stderr=True), transient=True)
    task = display.add_task(status)
    timer = threading.Timer(_PROGRESS_DELAY_SECONDS, display.start)
    timer.start()
    try:
        yield lambda new_status: display.update(task, description=new_status)
    finally:
        timer.cancel()
        timer.join()
        if display.live.is_started:
            display.stop()
