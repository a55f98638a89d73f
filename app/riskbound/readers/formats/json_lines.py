"""JSON tables with one object per row, as JSON Lines or as an array."""

from collections.abc import Iterable, Iterator, Mapping
from typing import BinaryIO

import numpy as np
import polars as pl

from riskbound.readers.byte_counts import count_byte
from riskbound.readers.formats.mapping import ByteBuffer, open_raw_file
from riskbound.readers.json.text import Record, parse_lines
from riskbound.readers.layout.decision import can_parse_as_float
from riskbound.readers.limit_tracker import LimitTracker
from riskbound.readers.request import ReadRequest
from riskbound.readers.source import Source
from riskbound.readers.tables.columns import clear_name
from riskbound.readers.tables.raw_table import RawTable, build_column, build_columns

# Below this size, parsing record by record is as fast.
_LARGE_BYTES = 2**16
_CHUNK_BYTES = 2**23
_BATCH_CELLS = 2**14

_Schema = Mapping[str, pl.DataType]


def check_size(data: ByteBuffer, first_record: Record, usage: LimitTracker) -> None:
    """Check the limits on the lines that end an object, since parsing up to a limit is slow."""
    starts = range(0, len(data), _LARGE_BYTES)
    usage.check_table(
        sum(data[start : start + _LARGE_BYTES].count(b"}\n") for start in starts), len(first_record)
    )


def read_records(
    records: Iterable[tuple[int, Record]],
    file: str,
    format_name: str,
    options: ReadRequest,
    usage: LimitTracker,
) -> RawTable:
    """A key that a row lacks is a missing value."""
    cells: dict[str, list[object]] = {}
    row_numbers: list[int] = []
    next_check_cells = 0
    for row_number, record in records:
        if not record.keys() <= cells.keys():
            usage.check_table(len(row_numbers), len(cells.keys() | record.keys()))
            cells |= {key: [None] * len(row_numbers) for key in record if key not in cells}
        for key, column in cells.items():
            column.append(record.get(key))
        row_numbers.append(row_number)
        if len(row_numbers) * len(cells) >= next_check_cells:
            usage.check_table(len(row_numbers), len(cells))
            next_check_cells = len(row_numbers) * len(cells) + _BATCH_CELLS
    usage.add_table(len(row_numbers), len(cells))
    first_cells = {key: next(filter(None, column), None) for key, column in cells.items()}
    nested_names = tuple(name for name, _ in _iter_leaves(first_cells) if name not in cells)
    for name in list_named_columns(options):
        if name not in cells and (nested := _extract_nested(cells, name)):
            usage.add_table(len(nested), 1)
            cells[name] = nested
    columns = (
        (key, build_column(cells.pop(key), keeps_nan=options.is_partial)) for key in list(cells)
    )
    rows = np.array(row_numbers, np.intp)
    return RawTable(
        file, format_name, build_columns(columns, options, file), rows, nested_names=nested_names
    )


def list_named_columns(options: ReadRequest) -> list[str]:
    names = [options.id_column, options.task_column, options.label_column, options.value_column]
    names += [*(options.name_columns or ()), *(options.candidate_columns or ()), *options.measures]
    return list(filter(None, names))


def _iter_leaves(record: Record, prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _iter_leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _extract_nested(cells: Mapping[str, list[object]], name: str) -> list[object] | None:
    """Return the column with the dotted `name`, or None if no row has a value for it."""
    for key in (key for key in cells if name.startswith(f"{key}.")):
        column = [dict(_iter_leaves({key: cell})).get(name) for cell in cells[key]]
        if any(cell is not None for cell in column):
            return column
    return None


def read_regular_lines(
    source: Source, data: ByteBuffer, options: ReadRequest, usage: LimitTracker
) -> RawTable | None:
    """Read a large file of flat rows with the keys and types of the first few, or return None.

    polars silently ignores a duplicate or unknown key, so every colon must be accounted for.
    """
    if len(data) < _LARGE_BYTES or not (schema := _infer_schema(data, source.name, options, usage)):
        return None
    tail = data[-_LARGE_BYTES:]
    row_count = count_byte(data, ord("\n")) + 1 - tail[len(tail.rstrip()) :].count(b"\n")
    if row_count > (colon_count := count_byte(data, ord(":"))):
        return None
    usage.check_table(row_count, len(schema))
    with open_raw_file(source.file) as raw_file:
        frame = _parse_ndjson(raw_file, schema)
    # Outside a race, NaN is Python's notation for a missing value. It is not JSON.
    if frame is None and not options.is_partial and data.find(b"NaN") >= 0:
        data = data[:].replace(b'": NaN', b'": null').replace(b'":NaN', b'":null')
        frame = _parse_ndjson(data, schema)
    if frame is None or frame.height != row_count:
        return None
    if _count_colons(frame) != colon_count and _count_colons_with_nulls(data, frame) != colon_count:
        return None
    usage.add_table(row_count, len(schema))
    columns = build_columns(zip(schema, map(clear_name, frame), strict=True), options, source.name)
    return RawTable(source.name, "jsonl", columns)


def is_flat(record: Record) -> bool:
    return not any(isinstance(value, list | dict) for value in record.values())


def _infer_schema(
    data: ByteBuffer, file: str, options: ReadRequest, usage: LimitTracker
) -> _Schema:
    """Infer from several rows, since Spark omits the keys of null values."""
    head = data[: data.find(b"\n", _LARGE_BYTES // 4) + 1 or len(data)]
    types: dict[str, set[type]] = {}
    for _, record in parse_lines(head, file, usage):
        if not is_flat(record):
            return {}
        for key, value in record.items():
            types.setdefault(key, set()).add(type(value))
    return {
        key: _infer_dtype(key, value_types - {type(None)}, options)
        for key, value_types in types.items()
    }


def _infer_dtype(key: str, value_types: set[type], options: ReadRequest) -> pl.DataType:
    if value_types == {bool}:
        return pl.Boolean()
    is_number = value_types <= {int, float} and can_parse_as_float(key.strip(), options)
    return pl.Float64() if is_number else pl.String()


def _parse_ndjson(text: BinaryIO | bytes, schema: _Schema) -> pl.DataFrame | None:
    try:
        return pl.read_ndjson(text, schema=schema)
    except pl.exceptions.PolarsError:
        return None


def _count_colons(frame: pl.DataFrame) -> int:
    """Count the colons in the JSON text of the non-null cells."""
    keys = zip(frame.columns, frame.null_count().row(0), strict=True)
    key_colon_count = sum(
        (frame.height - null_count) * (1 + key.count(":")) for key, null_count in keys
    )
    texts = map(clear_name, frame.select(pl.col(pl.String)))
    return int(
        key_colon_count + sum(text.str.count_matches(":", literal=True).sum() for text in texts)
    )


def _count_colons_with_nulls(data: ByteBuffer, frame: pl.DataFrame) -> int | None:
    """A null and an absent key are identical once parsed, so parse again with 0 for each null."""
    text_schema = dict.fromkeys(frame.columns, pl.String())
    colon_count = end = row_offset = 0
    while end < len(data):
        start, end = end, data.find(b"\n", end + _CHUNK_BYTES) + 1 or len(data)
        chunk = data[start:end]
        line_count = count_byte(chunk, ord("\n")) + (end == len(data))
        cells: pl.DataFrame | None = frame.slice(row_offset, line_count)
        if b"null" in chunk:
            cells = _parse_ndjson(
                chunk.replace(b'": null', b'": 0').replace(b'":null', b'":0'), text_schema
            )
        if cells is None:
            return None
        colon_count += _count_colons(cells)
        row_offset += line_count
    return colon_count
