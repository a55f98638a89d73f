"""Generates command-line options from the request schemas, so that the two stay consistent."""

from inspect import Parameter
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from riskbound.cli.syntax import FIELD_SYNTAX, format_flag
from riskbound.display.view import DEFAULT_ROWS
from riskbound.questions.question import AnyQuestion
from riskbound.schemas.data import FILE_KINDS, MeanOptions
from riskbound.schemas.options import DataOptions, MethodOptions, SizeOptions
from riskbound.schemas.reading import ReadOptions

_PANELS = _DATA, _QUESTION, _GUARANTEE, _COLUMNS, _READING, _OUTPUT = (
    "Data",
    "Question",
    "Guarantee",
    "Naming columns",
    "Reading files",
    "Output",
)
_METAVARS = {int: "N", float: "X", str: "NAME", Path: "FILE", bool: "", bool | None: ""}


def format_usage(option: Parameter) -> str:
    """Return the usage text of `option`, such as `--range LOW HIGH` or `--missing refuse|worst`."""
    annotation = _unwrap_type(option.annotation)
    value = (
        "|".join(get_args(annotation))
        if get_origin(annotation) is Literal
        else option.default.metavar
    )
    return f"{option.default.param_decls[0]} {value}".strip()


def build_parameters(question: AnyQuestion) -> list[Parameter]:
    fields = dict((question.file_options if question.options else question.request).model_fields)
    # The size options are an alternative to files, so `file_options` omits them.
    if issubclass(question.request, SizeOptions):
        fields |= SizeOptions.model_fields
    parameters = [
        *(_build_file_parameters() if question.options else []),
        *(_build_field_option(name, field) for name, field in fields.items()),
        *_build_command_options(),
    ]
    if question.is_partial:
        parameters.append(
            _build_option("next", Path, "Write what to evaluate next, as CSV.", _OUTPUT)
        )
    return sorted(
        parameters, key=lambda parameter: _PANELS.index(parameter.default.rich_help_panel)
    )


def _build_parameter(name: str, annotation: Any, declaration: Any) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=declaration, annotation=annotation)


def _build_option(
    name: str, annotation: Any, help_text: str, panel: str, default: Any = None, **settings: Any
) -> Parameter:
    flag = format_flag(name)
    if annotation == bool | None:
        flag += f"/--no-{flag[2:]}"
    settings.setdefault("metavar", _METAVARS.get(annotation))
    option = typer.Option(default, flag, help=help_text, rich_help_panel=panel, **settings)
    return _build_parameter(name, annotation | None, option)


def _build_file_parameters() -> list[Parameter]:
    # A shell expands `--scores *.csv` to one value and some arguments.
    extra_paths = typer.Argument(None, metavar="PATH", hidden=True, rich_help_panel=_DATA)
    return [
        _build_parameter("more_paths", list[str] | None, extra_paths),
        *(
            _build_option(
                kind, list[str], f"Files or folders of {description}.", _DATA, metavar="PATH..."
            )
            for kind, description in FILE_KINDS.items()
        ),
    ]


def _build_field_option(name: str, field: FieldInfo) -> Parameter:
    text, panel = " ".join((field.description or "").split()), _get_panel(name)
    if syntax := FIELD_SYNTAX.get(name):
        settings = {"metavar": syntax.metavar, "parser": syntax.parser}
        return _build_option(name, syntax.annotation, syntax.help.format(text), panel, **settings)
    annotation = _unwrap_type(field.annotation)
    if annotation is bool:
        return _build_option(name, bool if field.default is False else bool | None, text, panel)
    if field.default is not None and not field.is_required():
        text += f" By default {field.default}."
    if get_origin(annotation) is list:
        return _build_option(
            name, annotation, f"{text} Give it once for each.", panel, metavar="NAME"
        )
    if get_origin(annotation) is Literal:
        # As the metavar, the choices would make the help column too narrow at 80 columns.
        choices = " ".join(f"`{choice}`" for choice in get_args(annotation))
        return _build_option(
            name, annotation, f"{text} Choices: {choices}", panel, metavar="CHOICE"
        )
    return _build_option(name, annotation, text, panel)


def _unwrap_type(annotation: Any) -> Any:
    """Strip None and constraints from `annotation`. The schema validates them later."""
    if get_origin(annotation) in (Annotated, Union, UnionType):
        return _unwrap_type(
            next(member for member in get_args(annotation) if member is not NoneType)
        )
    return annotation


def _get_panel(name: str) -> str:
    if name in ReadOptions.model_fields and name != "metric":
        return _COLUMNS if "column" in name else _READING
    if any(name in model.model_fields for model in (DataOptions, MeanOptions, SizeOptions)):
        return _DATA
    return _GUARANTEE if name in MethodOptions.model_fields else _QUESTION


def _build_command_options() -> list[Parameter]:
    request = (
        "A JSON request as the service takes it, or `-` for standard input. Histograms go "
        "here. Options take the place of its fields."
    )
    url = "Ask the service at this address, with the key in `RISKBOUND_API_KEY`."
    return [
        _build_option("request", typer.FileBinaryRead, request, _DATA, metavar="FILE"),
        _build_option("json", bool, "Print the whole reply as JSON.", _OUTPUT),
        _build_option(
            "markdown", bool, "Print Markdown, for a pull request or a job summary.", _OUTPUT
        ),
        _build_option(
            "top", int, "The most rows to print; 0 for all.", _OUTPUT, DEFAULT_ROWS, min=0
        ),
        _build_option("report", Path, "Also write a self-contained HTML report.", _OUTPUT),
        _build_option("url", str, url, _OUTPUT, metavar="URL"),
        _build_option("timeout", float, "The seconds to wait for that service.", _OUTPUT),
    ]
