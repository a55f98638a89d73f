"""Parquet files. The input limits are checked on the footer before any page is read."""

from contextlib import suppress

lazy import pyarrow as pa
lazy from pyarrow import parquet as pq

from riskbound.readers.formats.mapping import map_file
from riskbound.readers.limit_tracker import LimitTracker
from riskbound.readers.request import ReadRequest
from riskbound.readers.source import Source
from riskbound.readers.tables.raw_table import RawTable
lazy from riskbound.readers.formats import arrow_table

MAGIC = b"PAR1"

_SAMPLE_ROWS = 256
_MAX_ID_BYTES = 128


def read_parquet(source: Source, options: ReadRequest, usage: LimitTracker) -> RawTable:
    buffer = pa.py_buffer(map_file(source.file))
    with arrow_table.translate_errors(source.name):
        reader = _open_reader(buffer)
        metadata = reader.metadata
        schema = reader.schema_arrow.with_metadata(metadata.metadata or {})
        # Avoid RowGroupMetaData.column(): it aborts the process on a corrupt or encrypted footer.
        row_groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        if sum(abs(group.num_rows) for group in row_groups) != metadata.num_rows:
            raise ValueError("The footer's row count differs from that of its row groups")
        usage.add_table(metadata.num_rows, len(schema))
        usage.add_bytes(sum(max(0, group.total_byte_size) for group in row_groups))
        arrow_table.validate_schema(schema, source.name, options, usage)
        table = _read_table(reader, buffer)
        if table.num_rows != metadata.num_rows:
            raise ValueError("The footer's row count differs from that of the pages")
    return arrow_table.build_sheet(table, schema, source.name, "parquet", options, usage)


def _read_table(reader: pq.ParquetReader, buffer: pa.Buffer) -> pa.Table:
    column_indices = _select_columns(reader)
    if dictionary_indices := _select_dictionary_columns(reader, column_indices):
        dictionary_reader = _open_reader(buffer, reader.metadata, dictionary_indices)
        # pyarrow cannot read delta-encoded text as a dictionary. Any other error recurs below.
        with suppress(OSError):
            return dictionary_reader.read_all(column_indices)
    return reader.read_all(column_indices)


def _open_reader(
    buffer: pa.Buffer,
    metadata: pq.FileMetaData | None = None,
    dictionary_indices: list[int] | None = None,
) -> pq.ParquetReader:
    reader = pq.ParquetReader()
    reader.open(
        buffer,
        metadata=metadata,
        read_dictionary=dictionary_indices,
        pre_buffer=False,
        page_checksum_verification=True,
    )
    return reader


def _select_columns(reader: pq.ParquetReader) -> list[int]:
    """Return the leaf indices of the top-level columns that can be converted."""
    leaf_indices = {path[0]: index for index, path in enumerate(reader.column_paths)}
    parquet_schema = reader.metadata.schema
    return [
        leaf_indices[field.name]
        for field in reader.schema_arrow
        if arrow_table.is_convertible(field.type)
        # pyarrow reads an interval as plain bytes.
        and parquet_schema.column(leaf_indices[field.name]).converted_type != "INTERVAL"
    ]


def _select_dictionary_columns(reader: pq.ParquetReader, column_indices: list[int]) -> list[int]:
    """Return the text columns to read dictionary-encoded, so that repeated text is not expanded.

    Columns of short, mostly distinct strings are excluded: encoding them is several times slower.
    """
    schema, row_groups = reader.metadata.schema, range(reader.num_row_groups)
    text_indices = [
        index for index in column_indices if schema.column(index).physical_type == "BYTE_ARRAY"
    ]
    if not text_indices:
        return []
    if (sample := next(reader.iter_batches(_SAMPLE_ROWS, row_groups, text_indices), None)) is None:
        return []
    return [
        index
        for index, values in zip(text_indices, sample.columns, strict=True)
        if values.nbytes > _MAX_ID_BYTES * len(values)
        or 2 * len(set(values.to_pylist())) < len(values)
    ]
