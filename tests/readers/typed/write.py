"""Generates the Parquet and Arrow fixtures in this directory."""

from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pandas as pd
import pyarrow as pa
from pyarrow import ipc, parquet

FIXTURE_DIRECTORY = Path(__file__).parent
ZONED_TIMESTAMPS = pa.array([1, 2], pa.timestamp("us", "+05:30"))
INTERVALS = pa.array([(1, 2, 3)] * 2, pa.month_day_nano_interval())
STRING_VIEWS = pa.array(["a word of some length", "b"], pa.string_view())
CATEGORIES = pa.array(["u", "v"]).dictionary_encode()
SHARED_COLUMNS = {
    "id": pa.array([UUID(int=7).bytes, UUID(int=2**127).bytes], pa.uuid()),
    "zoned": ZONED_TIMESTAMPS,
    "zoned within": pa.StructArray.from_arrays([ZONED_TIMESTAMPS], ["at"]),
    "list view": pa.array([[1], []], pa.list_view(pa.int8())),
    "twins": pa.StructArray.from_arrays([ZONED_TIMESTAMPS, CATEGORIES], ["x", "x"]),
    "wide": pa.array([Decimal(1)] * 2, pa.decimal256(50, 2)),
    "far off": pa.array([2**62] * 2, pa.timestamp("ms")),
    "took": pa.array([1, 1], pa.duration("s")),
    "month": pa.array(pd.period_range("2020", periods=2, freq="M")),
    "picture": pa.array([b"\xff" * 100, b""]),
}
IPC_ONLY_COLUMNS = {
    "spans": pa.StructArray.from_arrays([INTERVALS, CATEGORIES, STRING_VIEWS], ["x", "y", "z"]),
    "either": pa.UnionArray.from_dense(
        pa.array([0, 1], pa.int8()), pa.array([0, 0], pa.int32()), [pa.array([1]), pa.array(["a"])]
    ),
    "runs": pa.RunEndEncodedArray.from_arrays([2], ["x"]),
}
TRAILING_COLUMNS = {"said": STRING_VIEWS, "kind": CATEGORIES, "a": [1.0, 0.5]}

parquet.write_table(pa.table(SHARED_COLUMNS | TRAILING_COLUMNS), FIXTURE_DIRECTORY / "odd.parquet")
table = pa.table(SHARED_COLUMNS | IPC_ONLY_COLUMNS | TRAILING_COLUMNS)
options = ipc.IpcWriteOptions(compression="zstd")
for name, open_writer in (("odd.arrow", ipc.new_file), ("odd.arrows", ipc.new_stream)):
    with open_writer(FIXTURE_DIRECTORY / name, table.schema, options=options) as writer:
        writer.write(table)
pd.DataFrame({"a": [1.0, 0.5]}, pd.RangeIndex(3, 7, 2, name="id")).to_feather(
    FIXTURE_DIRECTORY / "range.feather"
)
