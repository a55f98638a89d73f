"""The commands: one for each question, and `serve`."""

from collections.abc import Callable
from inspect import Signature
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import typer

from riskbound.cli import GateFailedError, output
from riskbound.cli.next_file import write_next_file
from riskbound.cli.options import build_parameters
from riskbound.cli.report import check_report_path, write_report
from riskbound.cli.suggestions import suggest_commands_on_error
from riskbound.display.view import DEFAULT_ROWS
from riskbound.errors import build_conflict_error, build_field_error, quote
from riskbound.library.arguments import load_arguments
from riskbound.limits import IN_PROCESS_LIMITS
from riskbound.pipeline import Query
from riskbound.questions import QUESTIONS
from riskbound.questions.question import AnyQuestion
from riskbound.questions.race.schema import RaceReply
from riskbound.readers.json.body import decode_request
from riskbound.readers.objects.arguments import to_names
from riskbound.schemas.data import FILE_KINDS
from riskbound.schemas.replies import QuestionReply
from riskbound.version import __version__
lazy from riskbound.api.server import run
lazy from riskbound.client import Client


def create_app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_handle_global_options)
    for question in QUESTIONS:
        help_texts, name = question.help, question.name
        example = f"riskbound {name} {help_texts.command}"
        text = f"{help_texts.title}\n\n{help_texts.text}\n\nExample: `{example}`"
        app.command(name, help=text, no_args_is_help=True)(_build_command(question))
    app.command()(serve)
    return app


def _show_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"riskbound {__version__}")
        raise typer.Exit


def _handle_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Pick the best of many evaluated candidates, with a guarantee at every sample size."""


def _build_command(question: AnyQuestion) -> Callable[..., None]:
    def command(
        *,
        json: bool | None,
        markdown: bool | None,
        top: int,
        url: str | None,
        timeout: float | None,
        report: Path | None,
        next: Path | None = None,
        **options: Any,
    ) -> None:
        if report:
            check_report_path(report)
        if json and markdown:
            raise build_conflict_error("markdown", "Pass either --json or --markdown, not both.")
        answer = _get_answer_function(url, timeout)
        arguments = _build_arguments(question, **options)
        command_options: dict[str, Any] = {
            "json": json,
            "markdown": markdown,
            "top": None if top == DEFAULT_ROWS else top,
        }
        command_options |= {"report": report, "next": next, "url": url, "timeout": timeout}
        with (
            suggest_commands_on_error(question, arguments, command_options),
            output.show_progress("Reading") as set_status,
        ):
            query = load_arguments(question, arguments)
            set_status("Waiting for the service" if url else "Computing")
            reply = answer(query)
        if report:
            write_report(reply, report, options)
        if next and isinstance(reply, RaceReply):
            write_next_file(reply, next)
        output.show_reply(reply, as_json=bool(json), as_markdown=bool(markdown), top=top)
        if getattr(reply, "passed", None) is False:
            raise GateFailedError

    command.__dict__["__signature__"] = Signature(build_parameters(question))
    command.__annotations__ = {}
    return command


def _get_answer_function(
    url: str | None, timeout: float | None
) -> Callable[[Query[Any]], QuestionReply]:
    if url is None:
        return Query.answer
    return (Client(url) if timeout is None else Client(url, timeout=timeout)).ask


def _build_arguments(
    question: AnyQuestion,
    request: BinaryIO | None,
    more_paths: list[str] | None = None,
    **options: Any,
) -> dict[str, Any]:
    arguments = {name: value for name, value in options.items() if value is not None}
    if more_paths:
        data_kinds = [kind for kind in FILE_KINDS if kind in arguments]
        if not data_kinds:
            detail = (
                f"{quote(more_paths[0])} has no data option: put --losses before it if lower is "
                "better, or --scores if higher is better."
            )
            raise build_field_error("no_data", "losses", detail)
        arguments[data_kinds[0]] = [*arguments[data_kinds[0]], *more_paths]
    for field in arguments.keys() & {"family_sizes", "costs"}:
        names, numbers = zip(*arguments[field], strict=True)
        arguments[field] = dict(zip(to_names(list(names), field), numbers, strict=True))
    for field in arguments.keys() & {"thresholds", "na_values"}:
        arguments[field] = list(chain.from_iterable(arguments[field]))
    if request is None:
        return arguments
    text, is_partial = request.read(), question.is_partial
    return decode_request(text, IN_PROCESS_LIMITS, "The request", is_partial=is_partial) | arguments


def serve(
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Where to listen. By default 127.0.0.1.")
    ] = None,
    port: Annotated[int | None, typer.Option(metavar="N", help="By default 8080.")] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="The number of processes.")
    ] = None,
    root_path: Annotated[
        str | None, typer.Option(metavar="PREFIX", help="The path that a proxy serves it under.")
    ] = None,
) -> None:
    """Start the HTTP service.

    An option that is left out comes from the environment, such as `RISKBOUND_PORT`.
    """
    run(host=host, port=port, workers=workers, root_path=root_path)
