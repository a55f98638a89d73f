"""Ids and unused columns of any type are read, and polars never panics."""

import io
import random
import subprocess
import sys
from pathlib import Path
from uuid import UUID

import duckdb
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet as pq

import riskbound
from riskbound.errors import InputError
from riskbound.limits import InputLimits
from riskbound.readers import Source
from riskbound.readers.files import parse_files
from riskbound.readers.formats import delimited, parquet
from riskbound.readers.objects.frames import read_frame
from tests.readers.helpers import (
    build_request,
    expect_error,
    get_columns,
    get_ids,
    read_table,
    write_to_bytes,
)

FIXTURE_DIRECTORY = Path(__file__).parent / "typed"
UUIDS = [UUID(int=7), UUID(int=2**127)]


@pytest.fixture(autouse=True)
def assert_empty_stderr(capfd):
    yield
    assert not capfd.readouterr().err


@pytest.mark.parametrize("name", ["odd.parquet", "odd.arrow", "odd.arrows"])
def test_types_that_polars_cannot_read(name):
    data = (FIXTURE_DIRECTORY / name).read_bytes()
    assert expect_error(data, "invalid_cell").errors[0].column == "wide"
    table, _ = read_table(data, ignore_columns=["wide"])
    assert (get_columns(table), get_ids(table)) == ({"a": [1, 0.5]}, list(map(str, UUIDS)))
    for column in ("zoned", "month", "said", "kind"):
        assert read_table(data, id_column=column, candidate_columns=["a"])[0].n == 2
    table, _ = read_table(data, id_column="zoned", candidate_columns=["a"])
    assert get_ids(table)[0] == "1970-01-01 00:00:00.000001+00:00"


@pytest.mark.parametrize(
    "cell", ["interval 1 day", "[interval 1 day]", "1::variant", "'infinity'::date", "'a'::blob"]
)
def test_duckdb_types_from_a_path(cell, tmp_path):
    path = tmp_path / "results.parquet"
    rows = f"select md5((i % 2)::text)::uuid id, {cell} extra, i % 2 a from range(6) t(i)"
    duckdb.sql(rows).write_parquet(str(path))
    reply = riskbound.select(scores=path)
    assert (reply.n, reply.selected, reply.reading.ignored_columns) == (2, "a", ["extra"])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([value.bytes for value in UUIDS], list(map(str, UUIDS))),
        (UUIDS, list(map(str, UUIDS))),
        ([b"sixteen letters.", b"and sixteen more"], ["sixteen letters.", "and sixteen more"]),
        ([b"\xff\x01", b"\x02"], ["0xff01", "0x02"]),
    ],
)
def test_ids_of_bytes_or_objects_in_a_frame(cells, expected):
    results, _ = read_frame(
        pl.DataFrame({"id": cells, "a": [1, 0]}), build_request(), InputLimits()
    )
    assert get_ids(results.table) == expected


def test_integral_decimal_ids_equal_integer_ids():
    frame = pl.DataFrame({"id": [1, 10], "a": [1, 0]}).cast({"id": pl.Decimal(9, 2)})
    assert get_ids(read_table(write_to_bytes(frame.write_parquet))[0]) == ["1", "10"]


def test_named_range_index_in_feather():
    assert get_ids(read_table((FIXTURE_DIRECTORY / "range.feather").read_bytes())[0]) == ["3", "5"]


@pytest.mark.parametrize("text", ['id,a\nq,"', 'a,id\n1,q\n0,"', 'id\ta\r\nq"\t"', 'a\n1\n"'])
def test_csv_ending_in_an_unclosed_quote(text):
    expect_error(text, "open_quote")


def test_internal_error_is_not_reported_as_corruption(monkeypatch):
    monkeypatch.setattr(delimited, "build_sheet_from_body", None)
    with pytest.raises(TypeError):
        read_table("a\n1\n")


@pytest.mark.parametrize("write", ["write_parquet", "write_ipc", "write_csv", "write_ndjson"])
@pytest.mark.parametrize("repeat_count", [1, 2**14])
def test_column_names_that_look_like_regexes(write, repeat_count):
    cells = {"^a+$": [0.5, None], "^.*$": ["1", "0"], "^why$": ["slow", "odd"], "aa": [0, 1]}
    frame = pl.DataFrame({name: value * repeat_count for name, value in cells.items()})
    data = write_to_bytes(getattr(frame, write))
    actual = get_columns(read_table(data, no_id_column=True, ignore_columns=["^why$"])[0])
    assert actual == {
        "^a+$": [0.5, None] * repeat_count,
        "^.*$": [1, 0] * repeat_count,
        "aa": [0, 1] * repeat_count,
    }


def write_parquet(table, **options):
    return write_to_bytes(lambda file: pq.write_table(table, file, **options))


@pytest.mark.parametrize("name", ["odd.parquet", "odd.arrow", "odd.arrows"])
def test_corrupt_files_raise_input_errors_without_a_panic(name):
    data, generator, error_codes = (FIXTURE_DIRECTORY / name).read_bytes(), random.Random(0), set()
    for _ in range(60):
        index = generator.randrange(len(data))
        for corrupt in (data[:index], data[:index] + generator.randbytes(1) + data[index + 1 :]):
            try:
                read_table(corrupt, ignore_columns=["wide"])
            except InputError as error:
                error_codes.add(error.code)
    assert "unreadable_file" in error_codes


def test_invalid_utf8_in_an_arrow_column_is_rejected():
    data = write_to_bytes(pl.DataFrame({"id": ["first", "other"], "a": [1, 0]}).write_ipc)
    expect_error(data.replace(b"first", b"\xffirst"), "unreadable_file")


def test_an_impossible_buffer_size_is_corruption():
    data = write_to_bytes(
        pl.DataFrame({"a": [0.0] * 10**6}).write_ipc, compression="zstd", record_batch_size=10**6
    )
    assert read_table(data)[0].n == 10**6
    size_prefix, impossible_prefix = (size.to_bytes(8, "little") for size in (8 * 10**6, 2**50))
    expect_error(data.replace(size_prefix, impossible_prefix), "unreadable_file")


def test_a_parquet_page_checksum_is_verified():
    table = pa.table({"a": [0.5, 0.25, 0.0]})
    data = write_parquet(table, compression="none", write_page_checksum=True)
    expect_error(data.replace(b"\0\0\xd0\x3f", b"\0\0\xd1\x3f"), "unreadable_file")


def test_a_memory_error_is_not_reported_as_corruption(monkeypatch):
    monkeypatch.setattr(parquet, "_read_table", lambda *_: pa.allocate_buffer(2**60))
    with pytest.raises(MemoryError):
        read_table(write_parquet(pa.table({"a": [1]})))


def test_a_thread_allocation_failure_is_a_memory_error(monkeypatch):
    def fail_to_launch(*_):
        raise pa.ArrowException("Unknown error: Failed to launch worker thread")

    monkeypatch.setattr(parquet, "_read_table", fail_to_launch)
    with pytest.raises(MemoryError):
        read_table(write_parquet(pa.table({"a": [1]})))


@pytest.mark.parametrize("row_group_size", [1, 3])
def test_a_wide_table_of_mixed_numeric_types(row_group_size):
    types = [pa.uint8(), pa.float32(), pa.int16(), pa.float64()] * 150
    expected = {f"m{index}": [index % 251, None, 1] for index in range(len(types))}
    table = pa.table(expected, pa.schema(zip(expected, types, strict=True)))
    data = write_parquet(table, row_group_size=row_group_size)
    assert (
        get_columns(read_table(data, no_id_column=True, candidate_columns=list(expected))[0])
        == expected
    )


def test_delta_encoded_repeated_text():
    table = pa.table({"id": ["q1", "q2"] * 5, "a": [1, 0] * 5})
    data = write_parquet(table, use_dictionary=False, column_encoding={"id": "DELTA_BYTE_ARRAY"})
    assert get_ids(read_table(data)[0]) == ["q1", "q2"] * 5


@pytest.mark.parametrize("dtype", [pl.Float16, pl.Float32])
@pytest.mark.parametrize("writer", ["write_parquet", "write_ipc", "write_ipc_stream"])
def test_float_columns_keep_their_precision(writer, dtype):
    data = write_to_bytes(getattr(pl.DataFrame({"a": [0.1, None]}).cast(dtype), writer))
    [sheet] = parse_files(
        [Source("results", io.BytesIO(data))], build_request(), InputLimits()
    ).contents
    assert sheet.columns["a"].dtype == dtype


def test_csv_input_does_not_import_pyarrow(tmp_path):
    (path := tmp_path / "results.csv").write_text("a,b\n1,0\n")
    program = "import sys, riskbound; riskbound.select(scores=sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program, path], text=True).split()
    assert "polars" in modules
    assert "pyarrow" not in modules
