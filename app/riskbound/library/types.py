"""The argument types that the Python functions accept where JSON has objects and lists."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Protocol, SupportsFloat

from pydantic import BaseModel


class Array(Protocol):
    """An array of numpy, or a Series or an Index of pandas or polars."""

    def __array__(self) -> Any: ...


class Frame(Protocol):
    """A frame of pandas, polars or PySpark, or a DuckDB relation."""

    @property
    def columns(self) -> Any: ...


FilePath = str | PathLike[str]
Tables = Frame | FilePath | Sequence[FilePath]
Column = Sequence[Any] | Array
PerExample = Mapping[Any, Column | Frame] | Array | Tables
Means = Mapping[Any, SupportsFloat] | Array | Tables
Fields = BaseModel | Mapping[str, Any]
