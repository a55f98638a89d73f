"""A table in its engine, before any column has a role."""

from collections.abc import Sequence
from functools import cached_property
from itertools import batched

import narwhals as nw

from riskbound.engines.errors import build_unsupported_error
from riskbound.engines.native import Frame, fetch_rows, get_engine
from riskbound.engines.parquet import FILE_INDEX_COLUMN, ParquetScan
from riskbound.errors import InputError
from riskbound.readers.errors import build_empty_table_error, build_file_error
from riskbound.readers.layout.profile import Column, Kind, describe_columns
from riskbound.readers.literals import MISSING_LITERALS, VALUE_PATTERN
from riskbound.readers.request import ReadRequest
from riskbound.readers.tables.cells import INTEGRAL_FLOAT_PATTERN
from riskbound.readers.tables.raw_table import normalize_column_names

# The whitespace that polars strips in memory. `isspace` also accepts four control characters.
_WHITESPACE = "".join(
    c for c in map(chr, range(0x3001)) if c.isspace() and not "\x1c" <= c <= "\x1f"
)
# A type that Narwhals does not know, such as DuckDB's UUID, is cast to text.
_TEXT_TYPES = (nw.String, nw.Categorical, nw.Enum, nw.Unknown)


class LazyRawTable:
    """Queries use only aliases, so no column name is parsed or collides with an internal one."""

    def __init__(self, data: object, request: ReadRequest) -> None:
        self.request = request
        scan = data if isinstance(data, ParquetScan) else None
        self.file_count = len(scan.files) if scan else 0
        scan = scan.join_parts() if scan and not request.files_are else scan
        native = scan.frame if scan else data
        self._engine = get_engine(native)
        self.format = "parquet" if scan else self._engine.name
        self.files = scan.files if scan else ()
        self.file = self.files[0] if len(self.files) == 1 else ""
        self._indexes = scan.indexes if scan else frozenset()

        raw_names = scan.columns if scan else self._engine.get_column_names(native)
        if not raw_names:
            raise build_empty_table_error(self.file)
        names = normalize_column_names(raw_names, request, self.file)
        self.aliases = {name: f"c{index}" for index, name in enumerate(names)}
        aliases = [*self.aliases.values(), *([FILE_INDEX_COLUMN] if scan else [])]
        self.frame: Frame = nw.from_native(self._engine.rename_columns(native, aliases))
        schema = self.frame.collect_schema()
        self.types = {name: schema[alias] for name, alias in self.aliases.items()}
        ignored = request.ignore_columns or ()
        self._text_columns = [name for name in names if self.is_text(name) and name not in ignored]
        self._distinct_counts: dict[frozenset[str], int] = {}

    def is_text(self, name: str) -> bool:
        return isinstance(self.types[name], _TEXT_TYPES)

    def is_numeric(self, name: str) -> bool:
        dtype: nw.dtypes.DType = self.types[name]
        return dtype.is_numeric() or dtype.is_boolean()

    def build_error(self, message: str, hint: str, column: str | None = None) -> InputError:
        return build_unsupported_error(message, hint, self.file, column)

    def select_text(self, name: str) -> nw.Expr:
        return nw.col(self.aliases[name]).cast(nw.String).str.strip_chars(_WHITESPACE)

    def describe_columns(self) -> dict[str, Column]:
        kinds = {name: self.infer_kind(name) for name in self.aliases}
        return describe_columns(self.aliases, kinds, self._indexes)

    def infer_kind(self, name: str) -> Kind:
        """As in memory, one number makes a text column numeric, so no candidate is dropped."""
        if self.is_numeric(name):
            return "number"
        if name in self._text_columns:
            has_number, has_text, _ = self._text_contents[name]
            return "text" if has_text and not has_number else "number"
        is_label = self.types[name].is_temporal() or self.types[name] == nw.Binary
        return "text" if self.is_text(name) or is_label else "nested"

    def select_values(self, name: str) -> nw.Expr:
        if self.is_numeric(name):
            return nw.col(self.aliases[name]).cast(nw.Float64)
        if name in self._text_columns and not self._text_contents[name][2]:
            return nw.col(self.aliases[name]).cast(nw.String).cast(nw.Float64)
        message = "A column has a non-numeric type, and text is not parsed in an engine"
        hint = "Cast it in the engine, or name it in `id_column` or `ignore_columns`"
        raise build_file_error("invalid_cell", message, hint, self.file, column=name)

    def get_label_alias(self, name: str) -> str:
        """Return the name of the label column that `add_label_columns` adds for `name`."""
        return f"{self.aliases[name]}_label"

    def add_label_columns(self, names: Sequence[str]) -> Frame:
        """Add the columns as labels: equal where they are equal in memory, and null if blank."""
        if not names:
            return self.frame
        labels = {self.get_label_alias(name): self.select_labels(name) for name in names}
        native = self.frame.with_columns(**labels).to_native()
        for name in filter(self.is_text, names):
            native = self._engine.normalize_unicode(native, self.get_label_alias(name))
        frame: Frame = nw.from_native(native)
        return frame

    def count_distinct(self, *names: str, by_file: bool = False) -> int:
        """Count the distinct combinations of labels."""
        keys = list(map(self.get_label_alias, names))
        if by_file and len(self.files) > 1:
            keys.append(FILE_INDEX_COLUMN)
        if (cache_key := frozenset(keys)) not in self._distinct_counts:
            self._distinct_counts[cache_key] = count_groups(self.add_label_columns(names), keys)
        return self._distinct_counts[cache_key]

    def select_labels(self, name: str) -> nw.Expr:
        column = nw.col(self.aliases[name])
        if self.is_text(name):
            text = self.select_text(name)
            is_integer = text.str.contains(INTEGRAL_FLOAT_PATTERN)  # As in memory, the id 7.0 is 7.
            integer = text.str.replace_all(r"\.0+$", "")
            return nw.when(text != "").then(nw.when(is_integer).then(integer).otherwise(text))
        if not self.types[name].is_float():
            return column
        # DuckDB answers `is_nan` from Parquet's statistics, which leave NaN out.
        return nw.when(column.cast(nw.String).str.to_lowercase() != "nan").then(column)

    @cached_property
    def _text_contents(self) -> dict[str, tuple[bool, ...]]:
        """Whether each text column has a number, a non-missing text, and any non-null cell."""
        predicates = [
            predicate
            for text in map(self.select_text, self._text_columns)
            for predicate in (
                text.str.contains(VALUE_PATTERN),
                ~text.str.to_lowercase().is_in(MISSING_LITERALS),
                ~text.is_null(),
            )
        ]
        row_count, match_counts = count_where(self.frame, predicates)
        if not row_count:
            raise build_empty_table_error(self.file)
        triples = batched(map(bool, match_counts), 3, strict=True)
        return dict(zip(self._text_columns, triples, strict=True))


def count_where(frame: Frame, predicates: Sequence[nw.Expr]) -> tuple[int, list[int]]:
    """Count all rows, and those that satisfy each predicate, in one pass."""
    sums = {f"matches{k}": predicate.cast(nw.Int64).sum() for k, predicate in enumerate(predicates)}
    [(row_count, *match_counts)] = fetch_rows(frame.select(nw.len(), **sums))
    return row_count, match_counts


def count_groups(frame: Frame, keys: Sequence[str]) -> int:
    return count_where(frame.select(*keys).group_by(*keys).agg(nw.len()), [])[0]


def has_variation(frame: Frame, keys: Sequence[str], column: str) -> bool:
    """Whether `column` has several values in some group of `keys`."""
    return count_groups(frame, [*keys, column]) > count_groups(frame, keys)
