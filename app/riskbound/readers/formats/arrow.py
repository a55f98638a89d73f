"""Arrow IPC files (Feather 2) and streams."""

lazy import pyarrow as pa

from riskbound.readers.formats.mapping import map_file
from riskbound.readers.limit_tracker import LimitTracker
from riskbound.readers.request import ReadRequest
from riskbound.readers.source import Source
from riskbound.readers.tables.raw_table import RawTable
lazy from riskbound.readers.formats import arrow_messages, arrow_table

FILE_MAGIC = b"ARROW1"
STREAM_MAGIC = b"\xff\xff\xff\xff"


def read_arrow(source: Source, options: ReadRequest, usage: LimitTracker) -> RawTable:
    data = map_file(source.file)
    buffer = pa.py_buffer(data)
    with arrow_table.translate_errors(source.name):
        if data[: len(FILE_MAGIC)] == FILE_MAGIC:
            reader, messages = pa.ipc.open_file(buffer), arrow_messages.iter_file_messages(buffer)
        else:
            reader, messages = pa.ipc.open_stream(buffer), pa.ipc.MessageReader.open_stream(buffer)
        arrow_table.validate_schema(reader.schema, source.name, options, usage)
        row_count, column_count = 0, len(reader.schema)
        for message in messages:
            row_count += arrow_messages.count_rows(message)
            usage.check_table(row_count, column_count)
            usage.add_bytes(arrow_messages.get_expanded_size(message))
        usage.add_table(row_count, column_count)
        table = reader.read_all()
    return arrow_table.build_sheet(table, reader.schema, source.name, "arrow", options, usage)
