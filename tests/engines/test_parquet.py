"""Parquet that is too large for memory gives the same result as in memory."""

import json
import os
import sys
from pathlib import Path

import duckdb
import polars as pl
import pytest

import riskbound
from riskbound.engines import is_engine_frame, memory, parquet, scan_if_too_large
from riskbound.pipeline import DataSource, load_query
from riskbound.questions import SELECT
from riskbound.readers import open_paths
from tests.engines.cases import (
    BINARY,
    LONG,
    REPEATED,
    SPECIAL_NAMES_TABLE,
    add_ids,
    draw_table,
    replace_cell,
)
from tests.engines.comparison import answer_in_engine, approx_outcome, get_outcome

TABLE = add_ids(BINARY)
ONE_MEASURE = [TABLE.select("example_id", loss=name) for name in "abc"]
WITH_ROW_INDEX = BINARY.with_row_index()
FILES = {
    "one file": ({"[x]*.parquet": REPEATED}, {}, None),
    "special names": (
        {"x.parquet": SPECIAL_NAMES_TABLE},
        {"candidate_columns": SPECIAL_NAMES_TABLE.columns},
        None,
    ),
    "shards": ({"x.parquet": TABLE[:50], "y.pq": TABLE[50:, ::-1]}, {}, None),
    "long shards": ({"x.parquet": LONG[:120], "y.parquet": LONG[120:]}, {}, None),
    "partitions": ({"c=1/x.parquet": TABLE[:50], "c=2/x.parquet": TABLE[50:]}, {}, None),
    "overlap": ({"x.parquet": TABLE, "y.parquet": TABLE[:9]}, {}, "overlapping_files"),
    "long overlap": ({"x.parquet": LONG, "y.parquet": LONG[:9]}, {}, "overlapping_files"),
    "repeats": ({"x.parquet": TABLE, "y.parquet": REPEATED}, {"files_are": "repeats"}, None),
    "tasks": ({"x.parquet": TABLE, "y.parquet": REPEATED}, {"files_are": "tasks"}, None),
    "a file each": ({f"m{k}.parquet": table for k, table in enumerate(ONE_MEASURE)}, {}, None),
    "a directory each": (
        {f"m{k}/x.parquet": table for k, table in enumerate(ONE_MEASURE)},
        {},
        None,
    ),
    "a column each": (dict.fromkeys(("x.pq", "y.pq"), TABLE["example_id", "a"]), {}, None),
    "one file lacks a row": (
        {"x.pq": ONE_MEASURE[0], "y.pq": ONE_MEASURE[1][1:]},
        {},
        "missing_value",
    ),
    "no ids": ({"x.parquet": BINARY, "y.parquet": BINARY}, {}, "no_id_column"),
    "row numbers": (
        {"x.pq": WITH_ROW_INDEX[:50], "y.pq": WITH_ROW_INDEX[50:]},
        {},
        "unclear_id_column",
    ),
    "an empty shard": ({"x.parquet": TABLE, "y.parquet": TABLE.clear()}, {}, "empty_table"),
    "parts": ({f"x/part-{k}.parquet": ONE_MEASURE[0][k * 70 :][:70] for k in range(3)}, {}, None),
    "parts without ids": ({"x/part-0.pq": BINARY, "x/part-1.pq": BINARY.clear()}, {}, None),
    "nan": ({"x.parquet": replace_cell(TABLE, "a", 0, float("nan"))}, {}, "invalid_cell"),
}


@pytest.fixture
def zero_memory_limit(monkeypatch):
    monkeypatch.setattr(parquet, "get_memory_limit", lambda: 0)


def write_tables(directory, tables):
    for name, table in tables.items():
        (directory / name).parent.mkdir(exist_ok=True)
        table.write_parquet(directory / name)
    return [directory / name for name in tables]


def select_from_files(paths, **options):
    with open_paths(paths) as sources:
        return load_query(SELECT, options, DataSource.from_files("losses", sources)).answer()


def select_from_scan(paths, **options):
    scan = scan_if_too_large(paths)
    assert is_engine_frame(scan)
    return answer_in_engine(scan, **options)


@pytest.mark.parametrize("name", FILES)
def test_scan_matches_the_in_memory_result(zero_memory_limit, tmp_path, name):
    tables, options, code = FILES[name]
    write_tables(tmp_path, tables)
    expected = get_outcome(select_from_files, [tmp_path], **options)
    assert (expected if isinstance(expected, str) else None) == code
    assert get_outcome(select_from_scan, [tmp_path], **options) == approx_outcome(expected)


def test_pandas_index_is_not_a_candidate(zero_memory_limit, tmp_path):
    metadata = {"pandas": json.dumps({"index_columns": ["patient"]})}
    BINARY.with_row_index("patient").write_parquet(path := tmp_path / "x.pq", metadata=metadata)
    assert select_from_scan([path]).reading == select_from_files([path]).reading
    assert select_from_scan([path]).reading.id_column == "patient"


def test_files_with_different_columns_are_rejected(zero_memory_limit, tmp_path):
    paths = write_tables(
        tmp_path, {"x.parquet": TABLE.drop("a"), "y.parquet": TABLE.drop("b", "c")}
    )
    assert get_outcome(select_from_scan, paths) == "unsupported_in_engine"


def test_corrupt_pages_are_rejected(zero_memory_limit, tmp_path):
    [path] = write_tables(tmp_path, {"x.parquet": BINARY})
    path.write_bytes(b"PAR1" + b"\xff" * 40 + path.read_bytes()[44:])
    assert (
        get_outcome(select_from_scan, [path])
        == get_outcome(select_from_files, [path])
        == "unreadable_file"
    )


def test_other_inputs_are_not_scanned(zero_memory_limit, tmp_path):
    [path] = write_tables(tmp_path, {"x.parquet": TABLE})
    (text := tmp_path / "y.csv").write_text("PAR1,PAR2\n0,1\n")
    (plain := tmp_path / "z.csv").write_text("a,b\n0,1\n")
    os.mkfifo(pipe := tmp_path / "pipe")
    for paths in ([], [text], [path, plain], [tmp_path / "absent.parquet"], [pipe]):
        assert scan_if_too_large(paths) is None


@pytest.mark.parametrize("cell", ["interval 1 day", "[interval 1 day]", "1::variant", "[{a: 1}]"])
def test_only_types_that_polars_supports_are_scanned(zero_memory_limit, tmp_path, capfd, cell):
    path = tmp_path / "x.parquet"
    duckdb.sql(f"select {cell} extra, i % 2 a from range(6) t(i)").write_parquet(str(path))
    assert (scan_if_too_large([path]) is not None) == (cell == "[{a: 1}]")
    assert scan_if_too_large([Path(__file__).parents[1] / "readers/typed/odd.parquet"]) is None
    assert not capfd.readouterr().err


def test_cell_count_decides_rather_than_file_size(monkeypatch, tmp_path):
    [path] = write_tables(tmp_path, {"x.parquet": pl.select(a=pl.repeat(False, 10**6))})
    assert scan_if_too_large([path]) is None
    monkeypatch.setattr(parquet, "get_memory_limit", lambda: 2 * 8 * 10**6)
    assert path.stat().st_size < 10**5
    assert scan_if_too_large([path]) is not None


def test_select_scans_without_optional_dependencies(zero_memory_limit, monkeypatch, tmp_path):
    for extra in ("duckdb", "pyspark", "pandas"):
        monkeypatch.setitem(sys.modules, extra, None)
    [path] = write_tables(
        tmp_path, {"x.parquet": draw_table([k / 10**5 for k in range(10**5)], rows=2000)}
    )
    environment = dict(os.environ)
    assert riskbound.select(losses=path).grid_step == 1 / 5000
    assert dict(os.environ) == environment


@pytest.mark.parametrize(
    ("cgroups", "limits"),
    [
        ("0::/", {"memory.max": "4096"}),
        ("0::/jobs/one", {"jobs/memory.max": "4096", "jobs/one/memory.max": "max"}),
        ("4:memory:/seen/from/the/host", {"memory.limit_in_bytes": "4096"}),
    ],
)
def test_cgroup_limit_is_respected(monkeypatch, tmp_path, cgroups, limits):
    for name, text in (limits | {"groups": cgroups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "_PROCESS_CGROUPS", tmp_path / "groups")
    monkeypatch.setattr(memory, "_LIMIT_FILES", {tmp_path: next(iter(limits)).split("/")[-1]})
    assert memory.get_memory_limit() == 4096
