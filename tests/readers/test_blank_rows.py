"""No row that could hold a result is skipped."""

import polars as pl
import pytest

from tests.readers.helpers import (
    build_workbook,
    expect_error,
    read_dataset,
    read_table,
    read_values,
)

FAILED_ROW_CASES = {
    "commas": ("a,b\n1,0\n,\n0,1\n,\n", [1, None, 0, None]),
    "tabs": ("a\tb\n1\t0\n\t\n0\t1\n", [1, None, 0]),
    "beside a blank line": ("a,b\n1,0\n\n,\n0,1\n\n\n", [1, None, 0]),
    "beside outputs": ("a,b,output\n1,0,x\n,,\n0,1,y\n", [1, None, 0]),
    "beside names": ("name,a\nx,1\n,\ny,0\n", [1, None, 0]),
    "between single-column values": ("a\n\n1\n\n0\n", [None, 1, None, 0]),
    "after single-column values": ("a\n1\n0\n\n\n", [1, 0, None, None]),
    "as polars writes it": (pl.DataFrame({"a": [1, 0, None]}).write_csv(), [1, 0, None]),
    "CR line endings": ("a\r1\r0\r  \r", [1, 0, None]),
    "as pandas writes it": ('a\n1\n0\n""\n', [1, 0, None]),
    "blank worksheet row": (build_workbook([["a", "b"], [1, 0], [], [0, 1]]), [1, None, 0]),
}


@pytest.mark.parametrize("case", FAILED_ROW_CASES)
def test_blank_row_without_ids_is_rejected_with_two_suggestions(case):
    data, expected = FAILED_ROW_CASES[case]
    failed, skipped = expect_error(data, "missing_value").readings
    assert read_values(data, **failed.options)["a"] == expected
    assert read_values(data, **skipped.options)["a"] == [1, 0]


@pytest.mark.parametrize(
    "data",
    [
        "a,b\n1,0\n\n0,1\n\n\n",
        "id,a\np,1\n,\nq,0\n,\n",
        ",a\np,1\n,\nq,0\n",
        build_workbook([["id", "a"], ["p", 1], [], ["q", 0]]),
    ],
    ids=range(4),
)
@pytest.mark.parametrize("missing", ["refuse", "worst"])
def test_blank_rows_that_cannot_be_examples_are_skipped(data, missing):
    assert read_values(data, missing=missing)["a"] == [1, 0]
    assert "Blank rows were skipped" in read_table(data)[1].remarks[0]


@pytest.mark.parametrize("data", ["a\n1\n0\n\n", "a\r\n1\r\nNA\r\n\r\n", "0.5\n0\n\n"])
def test_missing_option_does_not_resolve_a_trailing_blank_line(data):
    assert "last line is blank" in expect_error(data, "missing_value", missing="worst").detail
    assert read_table(data, is_partial=True)[0].row_count == 2


def test_candidate_named_like_an_id_keeps_its_failed_rows():
    expect_error("text,image\n1,0.5\n,\n0,1\n", "missing_value")


def test_blank_row_in_a_race_is_pending():
    results, _ = read_dataset("a,b\n1,0\n,\n0,1\n", is_partial=True)
    assert results.table.row_count == 3
