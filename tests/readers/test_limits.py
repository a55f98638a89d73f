import gzip
import io
import json
import tracemalloc

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet as pq

from riskbound.errors import LimitError
from riskbound.limits import InputLimits
from riskbound.readers.formats import parquet
from tests.readers.helpers import (
    build_workbook,
    build_zip,
    expect_error,
    read_table,
    read_zip,
    to_json_lines,
    write_to_bytes,
)

ZEROS = pl.DataFrame(np.zeros((100, 10))).with_row_index("id")
FILES = {
    "csv": ZEROS.write_csv(),
    "csv by rows": ZEROS.write_csv(line_terminator="\r"),
    "long": ZEROS.unpivot(index="id", variable_name="model").write_csv(),
    "parquet": write_to_bytes(ZEROS.write_parquet),
    "arrow": write_to_bytes(ZEROS.write_ipc),
    "stream": write_to_bytes(ZEROS.write_ipc_stream),
    "jsonl": ZEROS.write_ndjson(),
    "xlsx": build_workbook([ZEROS.columns, *ZEROS.rows()]),
    "npy": write_to_bytes(np.save, np.zeros((100, 10))),
}


@pytest.mark.parametrize("kind", FILES)
def test_the_limits_on_values_and_candidates_are_exact(kind):
    assert read_table(FILES[kind], InputLimits(max_cells=1000, max_candidates=10))[
        0
    ].values.shape == (10, 100)
    expect_error(FILES[kind], "max_cells_exceeded", InputLimits(max_cells=999))
    expect_error(FILES[kind], "max_candidates_exceeded", InputLimits(max_candidates=9))


@pytest.fixture
def disabled_parsers(monkeypatch):
    monkeypatch.delattr(pl, "read_csv")
    monkeypatch.delattr("fastexcel.read_excel")
    monkeypatch.delattr(parquet, "_read_table")
    monkeypatch.setattr(pa.ipc.RecordBatchFileReader, "read_all", None)
    monkeypatch.setattr(pa.ipc.RecordBatchStreamReader, "read_all", None)


@pytest.mark.parametrize("kind", ["csv", "parquet", "arrow", "stream", "xlsx"])
def test_shape_limits_are_checked_before_parsing(kind, disabled_parsers):
    expect_error(FILES[kind], "max_cells_exceeded", InputLimits(max_cells=100))
    expect_error(FILES[kind], "max_candidates_exceeded", InputLimits(max_candidates=5))


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
@pytest.mark.parametrize("writer", ["write_parquet", "write_ipc", "write_ipc_stream"])
def test_max_expanded_bytes_is_checked_before_decompression(writer, dtype, disabled_parsers):
    frame = pl.DataFrame({"id": ["x" * 2 * 10**6], "a": 0}).cast({"id": dtype})
    data = write_to_bytes(getattr(frame, writer), compression="zstd")
    expect_error(data, "max_expanded_bytes_exceeded", InputLimits(max_expanded_bytes=10**6))


def test_repeated_parquet_text_is_not_expanded():
    prompts = pa.DictionaryArray.from_arrays([0] * 10**5, ["x" * 10**4])
    file = io.BytesIO()
    pq.write_table(pa.table({"prompt": prompts}), file, store_schema=False)
    peak_before = pa.default_memory_pool().max_memory()
    expect_error(
        file.getvalue(), "max_expanded_bytes_exceeded", InputLimits(max_expanded_bytes=10**8)
    )
    assert pa.default_memory_pool().max_memory() - peak_before < 10**8


def test_max_cells_applies_to_the_pivoted_shape_of_a_long_table():
    text = "id,model,score\nq1,m0,1\n" + "".join(f"q{k},m{k},1\n" for k in range(100))
    expect_error(text, "max_cells_exceeded", InputLimits(max_cells=5000))


LONG_TEXT = pl.DataFrame({"id": ["x" * 30_000] * 100, "a": 0})
DECOMPRESSION_BOMBS = {
    "gzip": gzip.compress(b"a\n" + b"0\n" * 10**6),
    "parquet page": write_to_bytes(pl.DataFrame({"id": ["x" * 2 * 10**6], "a": 0}).write_parquet),
    "parquet dictionary": write_to_bytes(LONG_TEXT.write_parquet),
    "arrow buffer": write_to_bytes(LONG_TEXT.write_ipc, compression="zstd"),
    "arrow dictionary": write_to_bytes(LONG_TEXT.cast({"id": pl.Categorical}).write_ipc_stream),
    "shared strings": build_workbook([LONG_TEXT.columns, *LONG_TEXT.rows()]),
    "workbook member": build_zip(read_zip(FILES["xlsx"]) | {"xl/styles.xml": " " * 2 * 10**6}),
    "log member": build_zip({"header.json": " " * 2 * 10**6}),
}


@pytest.mark.parametrize("kind", DECOMPRESSION_BOMBS)
def test_decompression_bombs_are_rejected(kind):
    expect_error(
        DECOMPRESSION_BOMBS[kind],
        "max_expanded_bytes_exceeded",
        InputLimits(max_expanded_bytes=10**6),
    )


@pytest.mark.parametrize(
    ("payload", "code"), [(b"0\n", "max_cells_exceeded"), (b"xx", "max_expanded_bytes_exceeded")]
)
def test_gzip_with_understated_size_is_rejected_without_buffering(payload, code):
    # Much longer than gzip's read-ahead of 128 KiB.
    data = gzip.compress(payload * 2**19) * 5000
    assert (
        measure_rejection_peak_memory(data, code, InputLimits(max_expanded_bytes=200 * 2**20))
        < 100 * 2**20
    )


def test_large_gzip_within_the_limits_is_read_whole():
    text = "id,a\n" + f"{'q' * 2**20},1\n" * 33 + "z,0\n"
    table, _ = read_table(gzip.compress(text.encode(), 1))
    assert (table.n, table.values.tolist()) == (2, [[1] * 33 + [0]])


def test_limits_apply_to_all_files_together():
    files = {f"{k}.csv": gzip.compress(f"id,m{k}\nq,{'0' * 100}\n".encode()) for k in range(3)}
    expect_error(files, "max_expanded_bytes_exceeded", InputLimits(max_expanded_bytes=300))
    expect_error(files, "max_files_exceeded", InputLimits(max_files=2))


@pytest.mark.parametrize(
    ("cell", "code"), [("XFD1048576", "max_cells_exceeded"), ("Z1000000", "stray_cell")]
)
def test_workbook_with_a_stray_cell_is_rejected(cell, code):
    assert isinstance(expect_error(build_workbook([["a"], [1]], stray=cell), code), LimitError)


@pytest.mark.parametrize(
    ("rows", "code"), [(10**12, "max_cells_exceeded"), (99, "unreadable_file")]
)
def test_npy_header_shape_is_validated(rows, code):
    file = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": (rows,)}
    np.lib.format.write_array_header_1_0(file, header)
    expect_error(file.getvalue(), code)


def test_nesting_is_counted_outside_strings_only():
    def build_nested_json(depth):
        return '{"a": 1, "x": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}\n"

    assert read_table(build_nested_json(64) * 2)[0].n == 2
    assert read_table(to_json_lines({"a": 1, "note": '\\"' + "[" * 100}))[0].n == 1
    expect_error(build_nested_json(65) * 2, "max_json_depth_exceeded")
    expect_error("[" * 10**5, "max_json_depth_exceeded")


@pytest.mark.parametrize("write", ["write_parquet", "write_ipc", "write_ipc_stream"])
def test_deeply_nested_schema_is_rejected(write):
    data = write_to_bytes(getattr(pl.DataFrame({"x": [{"y": {"z": 1}}], "a": [1]}), write))
    assert read_table(data, InputLimits(max_json_depth=3))[0].names == ("a",)
    expect_error(data, "max_json_depth_exceeded", InputLimits(max_json_depth=2))


@pytest.mark.parametrize("text", ["{}\n1\n", "id,model,score\nq,{},1\n"])
def test_long_name_is_rejected(text):
    expect_error(text.format("x" * 1001), "max_name_length_exceeded")


def test_overlong_line_is_rejected():
    expect_error(b"a\n" + b"x" * 2**25, "long_line")


def test_ten_thousand_candidates_are_read():
    frame = pl.DataFrame(np.eye(20, 10_000)).with_row_index("id")
    table, _ = read_table(frame.write_csv(separator=";", decimal_comma=True))
    assert np.array_equal(table.values, np.eye(10_000, 20))


def measure_rejection_peak_memory(data, code, quotas=None):
    tracemalloc.start()
    try:
        expect_error(data, code, quotas)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("start", "payload", "code"),
    [
        (b"id,a\n", b"x", "long_line"),
        (b'{"id": "', b"x", "long_line"),
        (b"", b"\0", "not_utf8"),
        (b"a\r", b"0\r", "max_cells_exceeded"),
    ],
)
def test_gzip_of_invalid_content_is_rejected_without_buffering(start, payload, code):
    data = gzip.compress(start) + gzip.compress(payload * 2**20) * 400
    assert measure_rejection_peak_memory(data, code) < 100 * 2**20


def test_gzip_far_over_the_limit_is_rejected_early():
    rows = gzip.compress((b"q" * 1021 + b",1\n") * 1024)
    expect_error(rows * 400 + b"never reached" + rows * 2000, "max_expanded_bytes_exceeded")


def test_large_gzipped_json_may_be_one_line():
    text = json.dumps([{"id": "q" * 2**20, "a": 1}] * 34)
    assert read_table(gzip.compress(text.encode(), 1))[1].rows == 34


@pytest.mark.parametrize(
    ("start", "blank"),
    [
        ("a,b\n1,0\n", "\n"),
        ("a,b\n1,0\n", ",\r\n"),
        ("a\tb\n1\t0\n", "\t\n"),
        (to_json_lines({"a": 1}), " \n"),
    ],
)
def test_too_many_blank_rows_are_rejected(start, blank):
    assert isinstance(expect_error(start + blank * 3 * 10**6, "blank_rows"), LimitError)


def test_the_unused_rows_of_a_whole_worksheet_are_skipped():
    assert read_table("a,b\n1,0\n" + ",\n" * 2**20, skip_blank_rows=True)[0].n == 1


def test_json_lines_are_counted_before_they_are_parsed():
    text = to_json_lines({"a": 1, "tags": []}) + "{broken}\n" * 100
    expect_error(text, "max_cells_exceeded", InputLimits(max_cells=100))


@pytest.mark.parametrize("padding", range(2**18 - 12, 2**18 - 8))
def test_nesting_is_counted_across_a_long_string(padding):
    start = '{"note": "' + "[" * padding + '", "a": 1, "x": '
    assert (
        read_table(start + "[[]]}\n" + to_json_lines({"a": 0}), InputLimits(max_json_depth=3))[0].n
        == 2
    )
    expect_error(start + "[[[]]]}\n", "max_json_depth_exceeded", InputLimits(max_json_depth=3))
