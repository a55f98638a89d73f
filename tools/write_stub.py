"""Prints functions.pyi, which declares the functions' signatures for editors and type checkers."""

import inspect
from textwrap import indent

from riskbound import functions
from riskbound.questions import QUESTIONS

HEADER = """\
# Written by `make generated` from the questions. Do not edit.
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any, Concatenate, Literal, SupportsFloat, SupportsIndex

from riskbound.library.types import Array, Column, Fields, FilePath, Means, PerExample
{imports}

def _method[**P, R](function: Callable[P, R]) -> Callable[Concatenate[Any, P], R]: ...
def _coroutine[**P, R](
    function: Callable[P, R],
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]: ...
"""


def build_stub() -> str:
    replies = sorted((question.reply.__module__, question.reply.__name__) for question in QUESTIONS)
    imports = "\n".join(f"from {module} import {name} as {name}" for module, name in replies)
    parts = [HEADER.format(imports=imports)]
    for function in (getattr(functions, question.name) for question in QUESTIONS):
        docstring = indent(f'"""{function.__doc__}\n"""', "    ")
        parts.append(f"def {function.__name__}{inspect.signature(function)}:\n{docstring}")
    for class_name, wrapper in (("Methods", "_method"), ("AsyncMethods", "_coroutine")):
        methods = (f"    {question.name} = {wrapper}({question.name})" for question in QUESTIONS)
        parts.append("\n".join([f"class {class_name}:", *methods]))
    return "\n\n".join(parts)


if __name__ == "__main__":
    print(build_stub())
