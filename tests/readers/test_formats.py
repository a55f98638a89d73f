import gzip
import json
import pickle
import random
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from riskbound.errors import InputError
from riskbound.limits import InputLimits
from riskbound.readers.formats import json_lines
from riskbound.readers.objects.frames import read_frame
from tests.readers.helpers import (
    build_request,
    build_workbook,
    build_zip,
    expect_error,
    get_columns,
    get_ids,
    get_location,
    read_table,
    read_values,
    read_zip,
    to_json_lines,
    write_to_bytes,
)

EXPECTED = {"aa": [0.1234567890123456, None, 1e-12], "bb": [1, 0, 1]}
FRAME = pl.DataFrame({"id": ["007", "7", "x"], "aa": EXPECTED["aa"], "bb": [True, False, True]})
CATEGORICAL = FRAME.cast({"id": pl.Categorical})
FILES = {
    "csv": FRAME.write_csv().encode(),
    "parquet": write_to_bytes(FRAME.write_parquet),
    "parquet in groups": write_to_bytes(
        CATEGORICAL.write_parquet, row_group_size=1, compression="snappy"
    ),
    "parquet gzipped": gzip.compress(write_to_bytes(FRAME.write_parquet)),
    "arrow": write_to_bytes(FRAME.write_ipc),
    "arrow compressed": write_to_bytes(CATEGORICAL.write_ipc, compression="zstd"),
    "arrow stream": write_to_bytes(CATEGORICAL.write_ipc_stream, compression="lz4"),
    "jsonl": FRAME.write_ndjson().encode(),
    "json": json.dumps(FRAME.to_dicts(), indent=1).encode(),
    "xlsx": build_workbook([FRAME.columns, *FRAME.rows()]),
    "xlsx titled": build_workbook([["Title"], [], FRAME.columns, [], *FRAME.rows()], corner=(2, 1)),
}


@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_same_table(kind):
    table, reading = read_table(FILES[kind])
    assert (get_columns(table), get_ids(table)) == (EXPECTED, ["007", "7", "x"])
    assert reading.format == kind.split()[0]


@pytest.mark.parametrize("kind", FILES)
def test_corrupt_file_is_read_or_raises_input_error(kind):
    data, generator, outcomes = FILES[kind], random.Random(0), set()
    for _ in range(40):
        index = generator.randrange(len(data))
        for corrupt in (data[:index], data[:index] + generator.randbytes(1) + data[index + 1 :]):
            outcome = "rejected"
            with suppress(InputError):
                outcome = "infinite" if np.isinf(read_table(corrupt)[0].values).any() else "read"
            outcomes.add(outcome)
    assert outcomes - {"read"} == {"rejected"}


@pytest.mark.parametrize(
    "data",
    [
        write_to_bytes(FRAME.write_parquet).replace(b"bb", b"aa"),
        write_to_bytes(FRAME.write_ipc).replace(b"bb", b"aa"),
        write_to_bytes(FRAME.write_ipc_stream).replace(b"bb", b"aa"),
        build_workbook([["aa", "aa"], [1, 0]]),
        '{"aa": 1, "aa": 0}',
    ],
    ids=["parquet", "arrow", "stream", "xlsx", "jsonl"],
)
def test_duplicate_name_is_rejected_in_every_format(data):
    assert "'aa'" in expect_error(data, "duplicate_column").detail


@pytest.mark.parametrize("write", ["write_parquet", "write_ipc", "write_ndjson"])
def test_nested_columns_are_ignored_and_reported(write):
    frame = FRAME.with_columns(tags=pl.Series([[1], [], [2, 3]]))
    table, reading = read_table(write_to_bytes(getattr(frame, write)))
    assert (get_columns(table), reading.ignored_columns) == (EXPECTED, ["tags"])


@pytest.mark.parametrize("number", [np.nan, np.inf])
def test_non_finite_values_are_rejected_in_formats_with_nulls(number):
    data = write_to_bytes(pl.DataFrame({"a": [0, None, number]}, strict=False).write_ipc)
    assert get_location(expect_error(data, "invalid_cell")) == (3, "a")


def test_pandas_index_in_parquet_is_not_a_candidate():
    frame = pl.DataFrame({"a": [1, 0], "passage": [9, 4]})
    data = write_to_bytes(
        frame.write_parquet, metadata={"pandas": '{"index_columns": ["passage"]}'}
    )
    assert read_table(data)[1].id_column == "passage"


@pytest.mark.parametrize(
    "data",
    [pickle.dumps([1.0]), b"\xd0\xcf\x11\xe0", build_zip({"a.csv": "a\n1"}), '{"a": [1, 0]}'],
)
def test_unsupported_format_error_lists_supported_formats(data):
    assert "Parquet" in expect_error(data, "unsupported_format").detail


@pytest.mark.parametrize("rows", [2, 5000])
class TestJsonLines:
    """Large files take a fast path, which must be equally strict."""

    def build_text(self, rows, last):
        return '{"id": "q:1", "a": 1, "b": 0}\n' * rows + last

    def test_late_fraction_key_or_missing_value_is_kept(self, rows):
        assert read_values(self.build_text(rows, '{"id": "z", "a": 0.5, "b": 1}'))["a"][-1] == 0.5
        assert read_values(self.build_text(rows, '{"id": "z", "a": 1, "b": 1, "c": 1}'))["c"][
            -2:
        ] == [
            None,
            1,
        ]
        assert read_values(self.build_text(rows, '{"id": "z", "a": NaN}'))["b"][-1] is None

    @pytest.mark.parametrize("missing_field", [', "b": null', ',"b":null', ', "b": NaN', ""])
    def test_missing_values_use_the_fast_path(self, rows, missing_field, monkeypatch):
        if rows > 2:
            monkeypatch.delattr(json_lines, "read_records")
            monkeypatch.setattr(json_lines, "_CHUNK_BYTES", 2**14)
        row = f'{{"id": "null:", "a": 0.5{missing_field}, "c": true}}\n'
        text = row + self.build_text(rows, "").replace("}", ', "c": false}') + row + "\n"
        actual = read_values(text, id_column="id", candidate_columns=["b", "c"])
        assert actual == {"b": [None, *[0] * rows, None], "c": [1, *[0] * rows, 1]}

    @pytest.mark.parametrize(
        ("last", "code"),
        [
            ('{"id": "z", "a": 1, "a": null}', "duplicate_column"),
            ('{"id": "z", "a": null, "a": 1}', "duplicate_column"),
            ('{"id": "z", "a": 1, "b": 1, "a": 0}', "duplicate_column"),
            ('{"id": "z", "a": "x", "b": 1}', "invalid_cell"),
            ('{"id": "z", "a": [1], "b": 1}', "invalid_cell"),
            ('{"id": "z", "a": 1, "b": 1', "invalid_json"),
            ("[1]", "invalid_json"),
        ],
    )
    def test_late_error_reports_its_line(self, rows, last, code):
        assert expect_error(self.build_text(rows, last), code).errors[0].row == rows + 1


def test_json_extension_gives_a_json_error():
    expect_error({"a.jsonl": "// note\n" + to_json_lines({"a": 1})}, "invalid_json")


def test_lone_surrogate_in_a_name_is_rejected():
    expect_error('{"\\ud800": 1}', "unreadable_file")


def test_a_workbook_names_the_row_that_excel_shows():
    data = build_workbook([["id", "a"], ["x", 1], ["y", "oops"]], corner=(4, 2))
    assert get_location(expect_error(data, "invalid_cell")) == (7, "a")


def test_the_sheet_with_values_is_read():
    first, second = [["a"], [1]], [["b"], [0]]
    assert read_values(build_workbook([["About"], ["Some words"]], [], first)) == {"a": [1]}
    assert "'Sheet2'" in expect_error(build_workbook(first, second), "unclear_sheet").detail
    assert read_values(build_workbook(first, second), sheet="Sheet2") == {"b": [0]}
    expect_error(build_workbook(first), "unknown_sheet", sheet="Other")
    expect_error(build_workbook([]), "empty_table")


def test_cells_without_references_are_read():
    members = read_zip(FILES["xlsx"])
    name = "xl/worksheets/sheet1.xml"
    members[name] = re.sub(rb' r="A?\d+"', b"", members[name])
    assert read_values(build_zip(members)) == EXPECTED


def test_cells_that_only_look_like_percentages_are_not_read_out_of_100():
    expect_error(build_workbook([["a"], [0.85], [0.5]]), "unclear_percent", range={"high": 100})


def test_arrays_are_examples_by_candidates():
    array = np.array([[1, 0], [0.5, np.nan], [0, 1]])
    expected = {"0": [1, 0.5, 0], "1": [0, None, 1]}
    assert read_values(write_to_bytes(np.save, array)) == expected
    assert read_values(write_to_bytes(np.save, np.asfortranarray(array, ">f4"))) == expected
    assert read_values(write_to_bytes(np.save, array.T), transposed=True) == expected
    assert read_values(write_to_bytes(np.save, np.array([True, False]))) == {"0": [1, 0]}
    expect_error(write_to_bytes(np.save, array.T), "maybe_transposed")


def test_a_structured_array_has_names():
    array = np.array([("x", 1), ("y", 0)], [("id", "U1"), ("a", ">i4")])
    assert read_values(write_to_bytes(np.save, array)) == {"a": [1, 0]}


@pytest.mark.parametrize(
    "array", [np.array([{}]), np.zeros((2, 2, 2)), np.array([1j]), np.array(1)]
)
def test_invalid_arrays_are_rejected_without_unpickling(array):
    expect_error(write_to_bytes(np.save, array), "invalid_array")


def read_table_from_frame(frame, **options):
    results, reading = read_frame(frame, build_request(**options), InputLimits())
    return results.table, reading


def test_a_polars_frame_reads_like_its_file():
    table, reading = read_table_from_frame(CATEGORICAL)
    assert (get_columns(table), reading.format, reading.files) == (EXPECTED, "polars", 0)


@pytest.mark.parametrize(
    ("index", "id_column"),
    [
        (None, None),
        (pd.Index(["x", "y", "z"]), "__index_level_0__"),
        (pd.Index([9, 4, 6], name="passage"), "passage"),
        (pd.MultiIndex.from_arrays([[1, 1, 2], [1, 2, 1]], names=["id", "epoch"]), "id"),
    ],
)
def test_a_pandas_index_holds_the_ids(index, id_column):
    table, reading = read_table_from_frame(pd.DataFrame({"a": [1, 0, 1]}, index=index))
    assert (get_columns(table), reading.id_column) == ({"a": [1, 0, 1]}, id_column)


@pytest.mark.parametrize("dtype", ["float32", "Float64", "Int64", "boolean", "object", "category"])
def test_pandas_missing_values_in_every_dtype(dtype):
    frame = pd.DataFrame({0.1: pd.Series([1, np.nan, 0]).astype(dtype), 0.2: [True, False, True]})
    assert get_columns(read_table_from_frame(frame)[0]) == {"0.1": [1, None, 0], "0.2": [1, 0, 1]}


def test_a_long_pandas_frame_and_its_pivot_agree():
    long = pd.DataFrame({"id": [*"xyxy"], "model": [*"aabb"], "score": [1, 0, 0.5, 1]})
    wide = long.pivot(index="id", columns="model", values="score")
    for frame in (long, long.sample(frac=1, random_state=0).sort_index(), wide):
        assert get_columns(read_table_from_frame(frame)[0]) == {"a": [1, 0], "b": [0.5, 1]}


def test_listed_candidates_keep_their_exact_names():
    names = [" a", "", "id", "score"]
    frame = pl.DataFrame(dict.fromkeys(names, range(10)))
    assert (
        list(read_table_from_frame(frame, candidate_columns=names, no_id_column=True)[0].names)
        == names
    )


@pytest.mark.parametrize(
    ("frame", "code"),
    [
        (pd.DataFrame([[1, 0]], columns=[1, "1"]), "duplicate_column"),
        (pd.DataFrame(), "empty_table"),
        (pl.DataFrame({"a": ["85%"]}), "unclear_percent"),
        (FRAME.lazy(), "unsupported_format"),
    ],
)
def test_invalid_frames_are_rejected(frame, code):
    with pytest.raises(InputError) as caught:
        read_table_from_frame(frame, range={"high": 10})
    assert caught.value.code == code


FAILED = pl.DataFrame({"a": [None, 1, None, 0, None], "b": [None, 0, None, 1, None]})
ERRORS = ["#DIV/0!", "#N/A"]


def write_openpyxl_workbook(rows):
    book = openpyxl.Workbook()
    book.active.title = "Empty"
    sheet = book.create_sheet("R&D")
    for row in rows:
        sheet.append(row)
    return write_to_bytes(book.save)


@pytest.mark.parametrize(
    "data",
    [
        write_to_bytes(FAILED.write_parquet),
        write_to_bytes(FAILED.write_ipc),
        write_to_bytes(np.save, np.rec.fromarrays(FAILED.to_numpy().T, names="a,b")),
        FAILED.write_ndjson(),
        FAILED.write_json(),
        to_json_lines({}, {"a": 1, "b": 0}, {}, {"a": 0, "b": 1}, {}),
        FAILED.write_csv(null_value="NA"),
        FAILED.write_csv(null_value="NaN"),
        build_workbook([FAILED.columns, *FAILED.cast(pl.String).fill_null("NA").rows()]),
        write_openpyxl_workbook([["Title"], ["a", "b"], ERRORS, [1, 0], ERRORS, [0, 1], ERRORS]),
    ],
    ids=range(10),
)
def test_a_row_in_which_every_candidate_failed_is_kept(data):
    assert read_values(data) == FAILED.to_dict(as_series=False)


@pytest.mark.parametrize("frame", [FAILED, pd.DataFrame(FAILED.to_numpy(), columns=["a", "b"])])
def test_a_frame_keeps_a_row_in_which_every_candidate_failed(frame):
    assert get_columns(read_table_from_frame(frame)[0]) == FAILED.to_dict(as_series=False)


@pytest.mark.parametrize("write", [build_workbook, write_openpyxl_workbook])
def test_formulas_without_results_are_rejected(write):
    data = write([["a", "b"], [0, "=1-A2"], [1, "=1-A3"]])
    assert get_location(expect_error(data, "formula_not_calculated", missing="worst")) == (2, "B")


def test_formulas_with_results_are_read():
    members = read_zip(build_workbook([["a", "b"], [1, "=1-A2"], [1, "=A3"]]))
    book, sheet = "xl/workbook.xml", "xl/worksheets/sheet1.xml"
    calculated = members[sheet].replace(b"A3</f><v>0", b"A3</f><v>1")
    assert read_values(build_zip(members | {sheet: calculated}))["b"] == [0, 1]
    resaved = members[book].replace(b'fullCalcOnLoad="1"', b"")
    assert read_values(build_zip(members | {book: resaved}))["b"] == [0, 0]


def test_pandas_index_in_feather_is_not_a_candidate():
    # From pandas.DataFrame({"a": [1, 0]}, pandas.Index([9, 4], name="passage")).to_feather
    table, reading = read_table((Path(__file__).parent / "indexed.feather").read_bytes())
    assert (get_columns(table), reading.id_column) == ({"a": [1, 0]}, "passage")
