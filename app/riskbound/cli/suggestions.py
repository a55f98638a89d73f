"""An error's layout suggestions as command lines. In a terminal, the user can run one."""

import os
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.prompt import Prompt

from riskbound.cli import EXIT_INVALID_INPUT, RerunRequestedError, output
from riskbound.cli.syntax import format_arguments, format_flag
from riskbound.errors import RiskboundError
from riskbound.questions.question import AnyQuestion
from riskbound.schemas.data import FILE_KINDS

_PLACEHOLDERS = {"range": "LOW HIGH"}


@contextmanager
def suggest_commands_on_error(
    question: AnyQuestion, arguments: Mapping[str, Any], command_options: Mapping[str, Any]
) -> Iterator[None]:
    """Add a command line to a raised error's notes for each of its layout suggestions.

    `command_options` are the command's options that are not request fields. In a terminal, raise
    `RerunRequestedError` with the command that the user selects.
    """
    try:
        yield
    except RiskboundError as error:
        paths: object = next((arguments[kind] for kind in FILE_KINDS if kind in arguments), [])
        files = {name: value for name, value in arguments.items() if isinstance(value, Path)}
        is_interactive = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
        commands = []
        for number, suggestion in enumerate(error.readings, 1):
            fields = {suggestion.key: paths, **suggestion.options, **files, **command_options}
            commands.append(command := [question.name, *format_arguments(fields)])
            prefix = f"{number}. " if is_interactive else ""
            error.add_note(f"{prefix}{suggestion.description.rstrip('.')}:")
            error.add_note(_format_command(command, suggestion.needs))
        if not (commands and is_interactive):
            raise
        output.show_error(error)
        numbers = [str(number) for number in range(1, len(commands) + 1)]
        index = int(_prompt("Enter a number, or q to quit", [*numbers, "q"])) - 1
        command = commands[index]
        for name in error.readings[index].needs:
            command += [format_flag(name), *_prompt_values(name)]
        output.show_line(f"Running: {_format_command(command).lstrip()}")
        raise RerunRequestedError(command) from None


def _prompt(text: str, choices: list[str] | None = None) -> str:
    """Exit with the error's status if the user enters q, Ctrl-C or Ctrl-D."""
    try:
        response = Prompt.ask(text, console=Console(stderr=True), choices=choices)
    except EOFError, KeyboardInterrupt:
        response = "q"
    if response == "q":
        sys.exit(EXIT_INVALID_INPUT)
    return response


def _prompt_values(field: str) -> list[str]:
    """Prompt until the response has as many values as the option takes."""
    count = len(_PLACEHOLDERS.get(field, field).split())
    while True:
        values = _prompt(_format_placeholder(field)).split(maxsplit=count - 1)
        if len(values) == count:
            return values


def _format_placeholder(field: str) -> str:
    return f"{format_flag(field)} {_PLACEHOLDERS.get(field, field.upper())}"


def _format_command(command: Sequence[str], needs: Sequence[str] = ()) -> str:
    return " ".join(
        ["  riskbound", *map(_quote_argument, command), *map(_format_placeholder, needs)]
    )


def _quote_argument(argument: str) -> str:
    """Quote `argument` for a shell, and escape non-printable characters such as newlines."""
    if argument.isprintable():
        return shlex.quote(argument)
    characters = (
        character
        if character.isprintable() and character not in "\\'"
        else "".join(f"\\x{byte:02x}" for byte in os.fsencode(character))
        for character in argument
    )
    return f"$'{''.join(characters)}'"
