"""The operations that Narwhals lacks, implemented with each engine's native API.

Narwhals addresses columns by name, which each engine parses differently, and it needs pyarrow to
collect a result.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from importlib import import_module
from itertools import chain
from typing import Any

import narwhals as nw
import polars as pl

from riskbound.errors import UnsupportedFormatError

Frame = nw.LazyFrame[Any]
Row = tuple[Any, ...]
CodeMapping = Mapping[str, float] | Mapping[int, int]


class Engine(ABC):
    name: str

    def get_column_names(self, native: Any) -> list[str]:
        return list(native.columns)

    @abstractmethod
    def rename_columns(self, native: Any, aliases: Sequence[str]) -> Any:
        """Rename the columns by position."""

    @abstractmethod
    def normalize_unicode(self, native: Any, column: str) -> Any:
        """Apply Unicode NFC normalization to a text column."""

    def encode_labels(self, native: Any, mappings: Mapping[str, CodeMapping]) -> Any:
        """Replace each label in the columns of `mappings` with its code, or null if it has none."""
        columns = (
            nw.col(column).replace_strict(mapping, default=None, return_dtype=_get_dtype(mapping))
            for column, mapping in mappings.items()
        )
        return nw.from_native(native).with_columns(*columns).to_native()

    @abstractmethod
    def fetch_rows(self, native: Any) -> list[Row]: ...


class Spark(Engine):
    name = "spark"

    def rename_columns(self, native: Any, aliases: Sequence[str]) -> Any:
        return native.toDF(*aliases)

    def normalize_unicode(self, native: Any, column: str) -> Any:
        # Spark SQL has no NFC function, and its collations also ignore characters such as U+200D.
        # ICU ships with Spark, so this call needs no Python worker. False selects NFC over NFKC.
        functions = self._import_functions(native)
        arguments = map(functions.lit, ("com.ibm.icu.text.Normalizer", "compose"))
        normalized = functions.reflect(*arguments, column, functions.lit(False))
        has_non_ascii = functions.octet_length(column) > functions.length(column)
        text = functions.when(has_non_ascii, normalized).otherwise(functions.col(column))
        return native.withColumn(column, text)

    def encode_labels(self, native: Any, mappings: Mapping[str, CodeMapping]) -> Any:
        # Narwhals has no `replace_strict` for Spark Connect.
        functions, columns = self._import_functions(native), {}
        for column, mapping in mappings.items():
            lookup = functions.create_map(*map(functions.lit, chain(*mapping.items())))
            dtype = "long" if _get_dtype(mapping) == nw.Int64 else "double"
            columns[column] = lookup[functions.col(column)].cast(dtype)
        return native.withColumns(columns)

    def fetch_rows(self, native: Any) -> list[Row]:
        return list(map(tuple, native.collect()))

    @staticmethod
    def _import_functions(native: Any) -> Any:
        """`pyspark.sql.functions` dispatches on the environment, which may not match the frame."""
        is_remote = nw.dependencies.is_pyspark_connect_dataframe(native)
        return import_module(f"pyspark.sql.{'connect.' if is_remote else ''}functions")


class DuckDB(Engine):
    name = "duckdb"

    def rename_columns(self, native: Any, aliases: Sequence[str]) -> Any:
        columns = (f"#{index} AS {alias}" for index, alias in enumerate(aliases, 1))
        return native.project(", ".join(columns))

    def normalize_unicode(self, native: Any, column: str) -> Any:
        return native.project(f"* REPLACE (nfc_normalize({column}) AS {column})")

    def fetch_rows(self, native: Any) -> list[Row]:
        return list(native.fetchall())


class Polars(Engine):
    name = "polars"

    def get_column_names(self, native: pl.LazyFrame) -> list[str]:
        return native.collect_schema().names()

    def rename_columns(self, native: pl.LazyFrame, aliases: Sequence[str]) -> pl.LazyFrame:
        return native.select(pl.nth(index).alias(alias) for index, alias in enumerate(aliases))

    def normalize_unicode(self, native: pl.LazyFrame, column: str) -> pl.LazyFrame:
        return native.with_columns(pl.col(column).str.normalize("NFC"))

    def fetch_rows(self, native: pl.LazyFrame) -> list[Row]:
        return native.collect(engine="streaming").rows()


def _get_dtype(mapping: CodeMapping) -> nw.dtypes.DType:
    return nw.Int64() if all(isinstance(code, int) for code in mapping.values()) else nw.Float64()


def get_engine(native: object) -> Engine:
    if isinstance(native, pl.LazyFrame):
        return Polars()
    if nw.dependencies.is_duckdb_relation(native):
        return DuckDB()
    if nw.dependencies.is_pyspark_dataframe(native):
        return Spark()
    message = "The data must be a PySpark DataFrame, a DuckDB relation or a polars LazyFrame."
    raise UnsupportedFormatError("unsupported_format", message)


def fetch_rows(frame: Frame) -> list[Row]:
    """Run a query whose result is small."""
    native = frame.to_native()
    return get_engine(native).fetch_rows(native)
