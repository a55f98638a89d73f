"""`Question`: the models, handler and help from which each interface is generated."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

from pydantic import create_model

from riskbound.datasets.base import Dataset
from riskbound.example import BUILT_IN_TABLES
from riskbound.limits import InputLimits
from riskbound.questions.inputs import Inputs
from riskbound.schemas.data import MeanOptions
from riskbound.schemas.options import BaseOptions, DataOptions
from riskbound.schemas.reading import ReadOptions
from riskbound.schemas.replies import QuestionReply


@dataclass(frozen=True)
class Help:
    """`title` phrases the question for users. `python` is the function's docstring."""

    title: str
    text: str
    python: str
    command: str
    """The arguments of an example command."""
    examples: Mapping[str, tuple[str, dict[str, Any]]]
    """For Swagger UI: name → (summary, request)."""
    file_options: dict[str, Any] = field(default_factory=dict)
    """Example options for an upload of a built-in table."""
    built_in_tables: tuple[str, ...] = tuple(BUILT_IN_TABLES)
    """The built-in tables for which `file_options` are valid."""


@dataclass(frozen=True)
class Question[OptionsT: BaseOptions, ReplyT: QuestionReply]:
    name: str
    request: type[OptionsT]
    reply: type[ReplyT]
    build_reply: Callable[[OptionsT, Inputs], ReplyT]
    help: Help
    options: type[DataOptions] | None = None
    """The request's fields that are valid in an upload. None if it accepts no data."""

    @property
    def is_partial(self) -> bool:
        return self.options is not None and self.options.is_partial

    @cached_property
    def file_options(self) -> type[DataOptions]:
        assert self.options, f"{self.name} takes no data"
        model: Any = create_model(
            f"{self.name.capitalize()}FileOptions",
            __base__=(ReadOptions, MeanOptions, self.options),
            __doc__=f"The fields of a request to {self.name}, and how to read the files.",
        )
        return cast(type[DataOptions], model)

    def answer(self, options: OptionsT, dataset: Dataset, limits: InputLimits) -> ReplyT:
        """`options` are validated. This does no I/O, apart from an engine's queries."""
        return self.build_reply(options, Inputs.from_dataset(options, dataset, limits))


AnyQuestion = Question[Any, Any]
