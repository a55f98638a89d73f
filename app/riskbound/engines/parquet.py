"""A streaming polars scan of Parquet files that do not fit in memory."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl
lazy import pyarrow as pa
lazy from pyarrow import parquet as pq

from riskbound.engines.errors import build_unsupported_error
from riskbound.engines.memory import get_memory_limit
from riskbound.readers import open_paths
from riskbound.readers.errors import build_empty_table_error, translate_parser_errors
from riskbound.readers.file_names import get_directories, is_ignored_file, is_partition
from riskbound.readers.formats.pandas_index import parse_index_columns
from riskbound.readers.formats.parquet import MAGIC
from riskbound.readers.paths import find_result_files
lazy from riskbound.readers.formats import arrow_table

FILE_INDEX_COLUMN = "file"

# Covers a cell's parsed value, its float, and the copies made by preprocessing and joining.
_BYTES_PER_CELL = 48
_CELLS_PER_CHUNK = 2**18
_SPILL_VARIABLE = "POLARS_OOC_MEMORY_BUDGET_MB"
_SPILL_THRESHOLD_MIB = 600
_POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
# How pyarrow prints the Parquet logical types on which polars panics.
_UNSUPPORTED_LOGICAL_TYPE = re.compile(r" \((?:Interval|Variant\(\d+\))\)(?:;| \{)$", re.MULTILINE)


@dataclass(frozen=True)
class ParquetScan:
    """`frame` has `columns`, in that order, and then each row's index in `files`.

    The source file of a row is kept because it determines how the files are joined.
    """

    frame: pl.LazyFrame
    columns: list[str]
    files: tuple[str, ...]
    indexes: frozenset[str]

    def join_parts(self) -> ParquetScan:
        """Treat the part files of a directory as one table, named after the directory."""
        tables = [
            "/".join(get_directories(file)) or self.files[0] if is_partition(file) else file
            for file in self.files
        ]
        index_by_table = {table: index for index, table in enumerate(dict.fromkeys(tables))}
        if len(index_by_table) == len(tables):
            return replace(self, files=tuple(tables))
        new_indices = {index: index_by_table[table] for index, table in enumerate(tables)}
        frame = self.frame.with_columns(
            pl.col(FILE_INDEX_COLUMN).replace_strict(new_indices, return_dtype=pl.Int64)
        )
        return replace(self, frame=frame, files=tuple(index_by_table))


# An alias is evaluated lazily. A dataclass's annotation would import pyarrow for every input.
type _FileMetadata = pq.FileMetaData


@dataclass(frozen=True)
class _ParquetFile:
    name: str
    path: Path
    metadata: _FileMetadata


def scan_if_too_large(paths: Iterable[str | os.PathLike[str]]) -> ParquetScan | None:
    """Return None if the readers should load `paths` into memory, or report an error in them."""
    roots = [Path(os.path.normpath(Path(path).absolute())) for path in paths]
    # A pipe can be read only once.
    if not all(path.is_file() or path.is_dir() for path in roots):
        return None
    with open_paths(roots) as sources:
        file_paths = dict.fromkeys(file for path in roots for file in find_result_files(path))
        pairs = list(zip(sources, file_paths, strict=True))
        pairs = [
            (source, path) for source, path in pairs if not is_ignored_file(source.name)
        ] or pairs
        if not pairs or any(source.file.read(len(MAGIC)) != MAGIC for source, _ in pairs):
            return None
    try:
        files = [_ParquetFile(source.name, path, pq.read_metadata(path)) for source, path in pairs]
        is_too_large = sum(map(_estimate_memory, files)) > get_memory_limit()
        if not is_too_large or not all(_is_scannable(file.metadata) for file in files):
            return None
    except arrow_table.PYARROW_ERRORS:
        return None
    with translate_parser_errors(files[0].name if len(files) == 1 else "", _POLARS_ERRORS):
        return _scan_files(files)


def _estimate_memory(file: _ParquetFile) -> int:
    cell_count: int = file.metadata.num_rows * file.metadata.num_columns
    return 2 * file.path.stat().st_size + _BYTES_PER_CELL * cell_count


def _is_scannable(metadata: pq.FileMetaData) -> bool:
    """Whether polars supports the whole schema. It panics even on a column that is not selected."""
    if _UNSUPPORTED_LOGICAL_TYPE.search(str(metadata.schema)):
        return False
    root_type = pa.struct(metadata.schema.to_arrow_schema())
    return all(
        _is_supported(data_type) for data_type, _ in arrow_table.iter_nested_types(root_type)
    )


def _is_supported(data_type: pa.DataType) -> bool:
    if pa.types.is_struct(data_type):
        return bool(len({field.name for field in data_type}) == data_type.num_fields)
    if pa.types.is_nested(data_type):
        return not (pa.types.is_list_view(data_type) or pa.types.is_large_list_view(data_type))
    return arrow_table.is_convertible(data_type) and not arrow_table.has_local_time_zone(data_type)


@contextmanager
def configure_streaming(scan: ParquetScan) -> Iterator[None]:
    """Configure polars for passes over `scan`, and report corrupt pages as an input error."""
    rows_per_chunk = max(1, _CELLS_PER_CHUNK // len(scan.columns))
    try:
        with (
            pl.Config(streaming_chunk_size=rows_per_chunk),
            _lower_spill_threshold(),
            warnings.catch_warnings(),
        ):
            # Spilling many small partitions saturates polars' thread pool, which is harmless.
            warnings.filterwarnings("ignore", "POLARS_MAX_BLOCKING_THREAD_COUNT")
            yield
    except pl.exceptions.ComputeError, pl.exceptions.PanicException:
        with translate_parser_errors(scan.files[0] if len(scan.files) == 1 else "", _POLARS_ERRORS):
            raise


@contextmanager
def _lower_spill_threshold() -> Iterator[None]:
    """Make polars spill id groups to disk well before physical memory is exhausted."""
    if _SPILL_VARIABLE in os.environ:
        yield
        return
    os.environ[_SPILL_VARIABLE] = str(_SPILL_THRESHOLD_MIB)
    pl.Config.reload_env_vars()
    try:
        yield
    finally:
        del os.environ[_SPILL_VARIABLE]
        pl.Config.reload_env_vars()


def _scan_files(files: list[_ParquetFile]) -> ParquetScan:
    scans = [pl.scan_parquet(file.path, glob=False, hive_partitioning=False) for file in files]
    expected_schema, frames = scans[0].collect_schema(), []
    for file_index, (file, scan) in enumerate(zip(files, scans, strict=True)):
        if not file.metadata.num_rows and not is_partition(file.name):
            raise build_empty_table_error(file.name)
        if dict(schema := scan.collect_schema()) != dict(expected_schema):
            message = "The files are too large for memory, and differ in their columns or types"
            hint = "Give them the same columns, or join them in an engine and pass its frame"
            raise build_unsupported_error(message, hint, file.name)
        index_by_name = {name: index for index, name in enumerate(schema)}
        columns = (
            pl.nth(index_by_name[name]).alias(str(index))
            for index, name in enumerate(expected_schema)
        )
        frames.append(scan.select(*columns, pl.lit(file_index, pl.Int64).alias(FILE_INDEX_COLUMN)))
    levels = parse_index_columns(files[0].metadata.metadata, files[0].name)
    indexes = frozenset(level for level in levels if isinstance(level, str))
    file_names = tuple(file.name for file in files)
    return ParquetScan(pl.concat(frames), expected_schema.names(), file_names, indexes)
