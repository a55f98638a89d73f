"""Verdicts as values, pandas' split JSON, one number per line, and partitioned tables."""

import gzip

import pandas as pd
import polars as pl
import pytest

from tests.readers.helpers import (
    expect_error,
    get_columns,
    get_ids,
    get_location,
    read_table,
    read_values,
    to_json_lines,
    write_to_bytes,
)


def build_csv(**cells):
    return pl.DataFrame(cells).with_row_index("id").write_csv()


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("CIPN", "CCCC", [1, 0, 0.5, 0]),
        (["PASS", "FAIL", " pass", "NA"], ["Passed"] * 4, [1, 0, 1, None]),
        (["correct", "incorrect", None, "correct"], ["correct"] * 4, [1, 0, None, 1]),
    ],
)
def test_reads_verdicts_as_values(a, b, expected):
    assert read_values(build_csv(a=list(a), b=list(b))) == {"a": expected, "b": [1] * 4}


@pytest.mark.parametrize("labels", ["ABCD", "CIAJ", "PNPN", ["C", "Go", "C", "Rust"]])
def test_ignores_choice_and_label_columns(labels):
    assert read_values(build_csv(a=[1, 0, 1, 1], category=list(labels))) == {"a": [1, 0, 1, 1]}


@pytest.mark.parametrize(
    ("cells", "location"),
    [
        ({"a": ["0.5", "failed", "1"]}, (3, "a")),
        ({"a": ["0", "I", "1"]}, (3, "a")),
        ({"a": ["C", "error", "I"], "b": list("CCI")}, (3, "a")),
        ({"a": ["pass", "error", "fail"]}, (3, "a")),
        ({"a": ["PASS", "\x1b[31mFAIL", "FAIL"], "b": list("CCI")}, (3, "a")),
        ({"a": [0.5, 0.25, 0], "status": ["passed"] * 3}, (2, "status")),
        ({"a": list("ABC"), "b": list("CCC")}, (2, "b")),
    ],
)
def test_rejects_ambiguous_verdicts(cells, location):
    assert get_location(expect_error(build_csv(**cells), "invalid_cell")) == location


def test_suggests_layouts_for_mixed_verdicts_and_numbers():
    text = build_csv(a=[0.5, 0], b=["PASS", "FAIL"])
    suggestions = expect_error(text, "invalid_cell").readings
    assert [list(read_values(text, **suggestion.options)) for suggestion in suggestions] == [
        ["a"],
        ["a", "b"],
    ]


def test_empty_verdict_column_is_missing():
    assert read_values("id;a;b\np;C;\nq;P;\n") == {"a": [1, 0.5], "b": [None, None]}


def test_rejects_verdicts_as_losses():
    [suggestion] = expect_error(
        build_csv(a=["PASS", "FAIL"]), "invalid_cell", key="losses"
    ).readings
    assert suggestion.key == "scores"


def test_accepts_grade_letters_as_candidate_names():
    assert read_values("A,B,C\nC,I,C\nI,I,C\n") == {"A": [1, 0], "B": [0, 0], "C": [1, 1]}
    assert read_values("C,N\n1,0\n") == {"C": [1], "N": [0]}


FRAME = pd.DataFrame({"a": [1, None, 0.25], "b": [True, False, True]}, index=["x", "y", "z"])
EXPECTED = {"a": [1, None, 0.25], "b": [1, 0, 1]}


@pytest.mark.parametrize(
    ("frame", "index", "expected_ids"),
    [
        (FRAME, True, "xyz"),
        (FRAME, False, "012"),
        (FRAME.reset_index(drop=True), True, "012"),
        (FRAME.reset_index(names="id"), False, "xyz"),
    ],
)
def test_reads_split_json_with_optional_index(frame, index, expected_ids):
    table, _ = read_table(frame.to_json(orient="split", index=index))
    assert (get_columns(table), get_ids(table)) == (EXPECTED, list(expected_ids))


def test_reads_split_json_with_multiindex_columns():
    frame = pd.concat({"m": FRAME}, axis=1)
    assert list(read_values(frame.to_json(orient="split"))) == ["m/a", "m/b"]


def test_rejects_malformed_split_json():
    assert get_location(
        expect_error('{"columns": ["a"], "data": [[1], [0, 1]]}', "invalid_json")
    ) == (2, None)
    expect_error('{"columns": ["a"], "index": [], "data": [[1]]}', "invalid_json")
    expect_error('{"columns": ["a", "a"], "data": [[1, 0]]}', "duplicate_column")
    expect_error('{"columns": ["a"], "data": []}', "empty_table")


@pytest.mark.parametrize(
    "text",
    ["1\n0\n0.5\n", "\ufeff1\r\n0\r\n0.5", "1.0e+00\n0.0e+00\n5.0e-01\n", "True\nFalse\n.5\n"],
)
def test_reads_one_number_per_line(text):
    assert list(read_values(text).values()) == [[1, 0, 0.5]]
    with_blank_line = text.rstrip() + "\n\n"
    assert len(expect_error(with_blank_line, "missing_value").readings) == 2
    assert list(read_values(with_blank_line, skip_blank_rows=True).values()) == [[1, 0, 0.5]]


@pytest.mark.parametrize(("first", "value"), [("0", 0), ("nan", None)])
def test_rejects_ambiguous_first_line(first, value):
    text = f"{first}\n1\n0\n"
    suggestions = expect_error(text, "missing_header").readings
    actual = [
        next(iter(read_values(text, **suggestion.options).values())) for suggestion in suggestions
    ]
    assert actual == [[value, 1, 0], [1, 0]]


def test_verdict_as_header_requires_header_row():
    expect_error("passed\nPASS\nFAIL\n", "missing_header")
    assert read_values("passed\nPASS\nFAIL\n", header_row=1) == {"passed": [1, 0]}


def test_headerless_row_numbers_start_at_one():
    assert get_location(expect_error("1\n0\noops\n", "invalid_cell")) == (3, "value")


PARTITIONS = [
    pl.DataFrame({"a": [1.0, 0.0]}),
    pl.DataFrame({"a": [0.5]}),
    pl.DataFrame({"a": [0.25]}),
]


@pytest.mark.parametrize("write", ["write_csv", "write_parquet", "write_ndjson"])
@pytest.mark.parametrize("name", ["part-{:05}-9f3c-c000.x", "part.{}.x", "{}.part"])
def test_concatenates_partitions(write, name):
    frames = {10: PARTITIONS[2], 0: PARTITIONS[0], 1: PARTITIONS[0].clear(), 2: PARTITIONS[1]}
    files = {
        f"t/{name.format(index)}": write_to_bytes(getattr(frame, write))
        for index, frame in frames.items()
    }
    files |= {f"t/{name.format(3)}": gzip.compress(b""), "t/_SUCCESS": b"", "t/.part.crc": b"\0"}
    table, reading = read_table(files)
    assert (get_columns(table), reading.files) == ({"a": [1, 0, 0.5, 0.25]}, 5)


def test_reads_partitioned_directory_per_candidate():
    files = {
        f"{model}.csv/part-{part}.csv": f"id,score\nq{part},{score}\n"
        for model, score in (("ridge", 1), ("forest", 0))
        for part in range(2)
    }
    assert read_values(files) == {"ridge": [1, 1], "forest": [0, 0]}


def test_key_absent_from_partition_is_missing():
    files = {
        "t/part-0.json": to_json_lines({"a": 1}),
        "t/part-1.json": to_json_lines({"a": 0.5, "b": 1}),
    }
    assert read_values(files) == {"a": [1, 0.5], "b": [None, 1]}


def test_error_locates_partition_and_row():
    files = {"t/part-0.csv": "id,a\np,1\nq,0\n", "t/part-1.csv": "id,a\nr,1\ns,oops\n"}
    detail = expect_error(files, "invalid_cell").errors[0]
    assert (detail.file, detail.row) == ("t/part-1.csv", 3)
    detail = read_table(files | {"t/part-1.csv": "id,a\nr,7\n"})[0].describe_cell(
        0, 2, "is out of range"
    )
    assert (detail.file, detail.row) == ("t/part-1.csv", 2)


def test_rejects_only_empty_partitions():
    expect_error({"t/part-0.csv": "id,a\n", "t/part-1.csv": ""}, "empty_table")
