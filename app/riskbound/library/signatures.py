"""Builds each question's function and client methods, with its request fields as parameters."""

from collections.abc import Callable
from inspect import Parameter, Signature, cleandoc
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, cast, get_args, get_origin

from pydantic import BaseModel

from riskbound.library.arguments import load_arguments
from riskbound.questions.question import AnyQuestion
from riskbound.schemas.data import DATA_KINDS, MEAN_KINDS, TABLE_KINDS
from riskbound.schemas.reading import ReadOptions

# The type names are defined in `library.types`.
_ANNOTATIONS_BY_NAME = {
    **dict.fromkeys(TABLE_KINDS, "PerExample | None"),
    **dict.fromkeys(MEAN_KINDS, "Means | None"),
    **dict.fromkeys(("example_ids", "tasks", "labels"), "Column | None"),
    "costs": "Mapping[Any, SupportsFloat] | Array | None",
    "pool": "SupportsIndex | Column | FilePath",
    "dictionary": "Fields | FilePath | None",
    "range": "Fields | Sequence[SupportsFloat]",
}
_ANNOTATIONS_BY_TYPE = {float: "SupportsFloat", int: "SupportsIndex", NoneType: "None"}


class _Source(str):
    """Python source, which a signature prints without quotes."""

    __repr__ = str.__str__


def build_function(question: AnyQuestion) -> Callable[..., Any]:
    def ask(**arguments: Any) -> Any:
        return load_arguments(question, arguments).answer()

    return _set_metadata(ask, question, "")


def build_method(question: AnyQuestion) -> Callable[..., Any]:
    def ask(self: Any, **arguments: Any) -> Any:
        return self._ask(question, arguments)

    return _set_metadata(ask, question, "Client.")


def build_async_method(question: AnyQuestion) -> Callable[..., Any]:
    async def ask(self: Any, **arguments: Any) -> Any:
        return await self._ask(question, arguments)

    return _set_metadata(ask, question, "AsyncClient.")


def _set_metadata(ask: Any, question: AnyQuestion, prefix: str) -> Callable[..., Any]:
    receiver = [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)] if prefix else []
    parameters = receiver + _build_parameters(question)
    ask.__signature__ = Signature(parameters, return_annotation=_Source(question.reply.__name__))
    ask.__name__, ask.__qualname__ = question.name, prefix + question.name
    ask.__module__ = "riskbound.client" if prefix else "riskbound.functions"
    ask.__doc__ = f"As `riskbound.{question.name}`." if prefix else cleandoc(question.help.python)
    return cast(Callable[..., Any], ask)


def _build_parameters(question: AnyQuestion) -> list[Parameter]:
    def build_keyword(name: str, source: str, default: Any) -> Parameter:
        default = tuple(vars(default).values()) if isinstance(default, BaseModel) else default
        return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=_Source(source))

    fields = question.request.model_fields | (ReadOptions.model_fields if question.options else {})
    parameters = [
        build_keyword(
            name,
            _ANNOTATIONS_BY_NAME.get(name) or _format_annotation(field.annotation),
            Parameter.empty if field.is_required() else field.default,
        )
        for name, field in sorted(fields.items(), key=lambda item: item[0] not in DATA_KINDS)
    ]
    if question.options:
        parameters.append(build_keyword("candidate_names", "Column | None", None))
    return parameters


def _format_annotation(field_type: Any) -> str:
    """Return the annotation of an argument for a field type, such as SupportsFloat for float."""
    origin, type_arguments = get_origin(field_type), get_args(field_type)
    if origin is Annotated:
        return _format_annotation(type_arguments[0])
    if origin in (Union, UnionType):
        return " | ".join(map(_format_annotation, type_arguments))
    if origin is Literal:
        return f"Literal[{', '.join(map(repr, type_arguments))}]"
    if origin is list:
        return f"Sequence[{_format_annotation(type_arguments[0])}] | Array"
    if origin is dict:
        return f"Mapping[Any, {_format_annotation(type_arguments[1])}]"
    if issubclass(field_type, BaseModel):
        return "Fields"
    return _ANNOTATIONS_BY_TYPE.get(field_type, str(field_type.__name__))
