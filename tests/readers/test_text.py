import gzip
import subprocess
import sys

import pytest

from riskbound.errors import UnsupportedFormatError
from tests.readers.helpers import (
    expect_error,
    get_columns,
    get_ids,
    get_location,
    read_table,
    read_values,
)

CLEAN = "id,a,b\nq1,0.5,1\nq2,0.25,0\nq3,0.851,1\n"
EXPECTED = {"a": [0.5, 0.25, 0.851], "b": [1, 0, 1]}
CSV_VARIANTS = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in members": gzip.compress(CLEAN[:9].encode()) + gzip.compress(CLEAN[9:].encode()),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'id,a,b\nq1,"0,5",1\nq2,"0,25",0\nq3,"0,851",1\n',
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed endings": CLEAN.replace("\n", "\r", 2),
    "no final newline": CLEAN.rstrip(),
    "title": "Results; March\n\n" + CLEAN,
    "title with commas": "Results, March, final\n" + CLEAN,
    "padded title": "Results,,\n,,\n" + CLEAN,
    "title over two lines": '"Results\nMarch"\n' + CLEAN,
    "notes": "Model,x\nRows,3\n" + CLEAN,
    "comment": "# made by a, b, c, d\n" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n").replace("q2", ",,\n  \nq2"),
    "blank columns": ",id,a,,b,\n,q1,0.5,,1,\n,q2,0.25,,0,\n,q3,0.851,,1,\n",
    "trailing separators": CLEAN.replace("1\n", "1,\n"),
    "padding": CLEAN.replace(",", " , ").replace("\n", "\xa0\n"),
    "padded quotes": 'id, "a", "b"\n "q1" , "0.5", 1\nq2, 0.25, 0\nq3, 0.851, 1\n',
    "booleans": "id,a,b\nq1,0.5,TRUE\nq2,0.25,false\nq3,0.851,True\n",
    "percent": "id,a,b\nq1,50%,1\nq2,25 %,0\nq3,85.1%,1\n",
    "wide digits": CLEAN.replace("0.25", "０．２５"),
    "a note with a line break": 'id,a,b,why\nq1,0.5,1,"x,\ny"\nq2,0.25,0,\nq3,0.851,1,z\n',
}


@pytest.mark.parametrize("variant", CSV_VARIANTS)
def test_csv_variants_give_the_same_table(variant):
    table, reading = read_table(CSV_VARIANTS[variant])
    assert get_columns(table) == EXPECTED
    assert get_ids(table) == ["q1", "q2", "q3"]
    assert (reading.id_column, reading.rows, reading.examples) == ("id", 3, 3)


@pytest.mark.parametrize(
    "names", [("NA", "None"), ("0.1", "0.2"), ("模型", "نموذج"), ("^a.*$", "*"), ("f1", "f2")]
)
def test_a_candidate_may_have_any_name(names):
    assert list(read_values(CLEAN.replace("a,b", ",".join(names)))) == list(names)


@pytest.mark.parametrize("start", ["x^2", "PAR1", "[a]", "ARROW1"])
def test_a_header_that_starts_like_another_format_is_text(start):
    assert read_values(f"{start},b\n1,0\n") == {start: [1], "b": [0]}


def test_ids_are_text_and_compare_by_their_characters():
    table, _ = read_table("id,a\n007,1\n7,0\nNA,1\ncafe\u0301,0\ncaf\u00e9,1\n")
    assert (table.n, get_ids(table)) == (4, ["007", "7", "NA", "café", "café"])


def test_a_late_fraction_is_not_rounded():
    assert read_values("a,b\n" + "1,0\n" * 5000 + "0.5,1\n")["a"][-1] == 0.5


@pytest.mark.parametrize("marker", ["", " ", "NA", "n/a", "NaN", "null", "None", "#N/A"])
def test_missing_value_markers(marker):
    assert read_values(f"id,a,b\nq1,{marker},1\nq2,0,{marker}\n") == {
        "a": [None, 0],
        "b": [1, None],
    }


def test_a_candidate_with_no_values_is_missing_and_not_dropped():
    assert read_values("id,a,b\nq1,1,\nq2,0,\n")["b"] == [None, None]


def test_title_above_a_single_column_is_skipped():
    assert read_values("Monthly report\n\na\n0\n1\n") == {"a": [0, 1]}


@pytest.mark.parametrize(
    "cell", ['"x = 0; return x"', '"x; 1; y"', '"a|b"', '"a\tb"', "x = 0; return x", '"""a""; b"']
)
def test_other_separators_in_a_cell_are_text(cell):
    text = "id,code,a,b\n" + "".join(f"q{row},{cell},1,0\n" for row in range(5))
    assert read_values(text) == {"a": [1] * 5, "b": [0] * 5}


@pytest.mark.parametrize(
    ("text", "code", "row"),
    [
        ("name,a\nq0,0\nid,a\nq1,1\n", "invalid_cell", 3),
        ("name,a\nq0,0\nq1,0\n\nid,a,b\nq2,1,1\n", "long_row", 5),
        ("id,a\nq0,0\nq1,error,run it again\nq2,1,x\n", "long_row", 3),
        ("name,a,b\nq0,0,1\nq1,error,error,again\nq2,1,1,x\n", "long_row", 3),
        ("q0,0,1\nid,a,b,c\nq1,1,1,1\n", "missing_header", 1),
    ],
)
def test_results_are_never_skipped_as_a_title(text, code, row):
    assert expect_error(text, code, missing="worst").errors[0].row == row


def test_long_cells_are_read_and_import_keeps_the_csv_field_limit():
    check = "import csv, riskbound.readers.files; assert csv.field_size_limit() == 2**17"
    subprocess.run([sys.executable, "-c", check], check=True)
    for cell in ("x" * 2**18, "y\n" * 2**17):
        assert read_values(f'id,a,said\nq1,1,"{cell}"\nq2,0,z\n') == {"a": [1, 0]}


@pytest.mark.parametrize(
    ("text", "code", "row", "column"),
    [
        ("id,a,b\nq1,1,0\nq2,1,O.5\n", "invalid_cell", 3, "b"),
        ("Title\n\nid,a,b\n\nq1,1,0\nq2,1,O.5\n", "invalid_cell", 6, "b"),
        (",a\nq1,0.5x\nq2,1\n", "invalid_cell", 2, "a"),
        ("id,a,b\nq1,1,-\nq2,1,0\n", "invalid_cell", 2, "b"),
        ("id,a,b\nq1,1,pass\nq2,1,fail\n", "invalid_cell", 2, "b"),
        ("id,a,b\nq1,1,0.5 s\nq2,1,0.7 s\n", "invalid_cell", 2, "b"),
        ("id,a,b\nq1,1,0\nq2,1e999,0\n", "invalid_cell", 3, "a"),
        ("id,a,b\nq1,1,0\nid,a,b\nq2,1,0\n", "invalid_cell", 3, "a"),
        ("id,a, a\nq1,1,0\n", "duplicate_column", 1, "a"),
        ("id,a,b\nq1,1,0\nq2,1\nq3,1,0\n", "short_row", 3, "b"),
        ('id,a,b\n"q,1",1,0\nq2,1\n', "short_row", 3, "b"),
        ("id,a,b\nq1,1,0\nq2,0,5,1\n", "long_row", 3, "4"),
        ('id,a,b\n"q1,1,0\n"q2,1,0\nq3,0,0\n', "open_quote", 2, None),
        ('id,a\nq1,1\nq2,"', "open_quote", 3, None),
        ("q1,PASS\nq2,FAIL\n", "missing_header", 1, "1"),
        ("q1,1,0\nq2,0,1\n", "missing_header", 1, "2"),
        ("0.5,0.25\n1,0\n", "missing_header", 1, "1"),
        ("q1,TRUE,NA\nq2,FALSE,TRUE\n", "missing_header", 1, "2"),
        ("id,a,\nq1,1,0\n", "missing_header", 1, "Unnamed: 2"),
        ("id,a\nq1,1\n,0\n", "missing_label", 3, "id"),
        ("id,a\nq1,1\nq2,0\nMean,0.5\n", "summary_row", 4, "id"),
        ("id;a\nq1;0,5\nq2;0,7\nq3;1.5\n", "unclear_number", 4, "a"),
        ('id,a\nq1,900\nq2,"1,234"\n', "unclear_number", 3, "a"),
        ("id;a\nq1;900\nq2;1.234\n", "unclear_number", 3, "a"),
        ("id;a\n" + "q;0,5\n" * 9 + "z;1.234\n", "unclear_number", 11, "a"),
        ("id;a\n1.5;900\n1.6;1.234\n", "unclear_number", 3, "a"),
        ("id;a;b\nq1;0.5;900\nq2;0.5;1,234\n", "unclear_number", 3, "b"),
        ("id,a\nq1,50%\nq2,1\n", "unclear_percent", 3, "a"),
    ],
)
def test_errors_report_row_and_column(text, code, row, column):
    assert get_location(expect_error(text, code)) == (row, column)


def test_typos_are_listed_up_to_a_cap_and_never_echoed():
    error = expect_error("a\n1\n" + "secret\n" * 100, "invalid_cell")
    assert [cause.row for cause in error.errors] == list(range(3, 23))
    assert "secret" not in repr(error)


@pytest.mark.parametrize("text", ["", "\n\n", "id,a\n"])
def test_file_without_rows_is_rejected(text):
    assert "no rows" in expect_error(text, "empty_table").detail


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("rows_before", [0, 5000])
def test_non_utf8_encodings_are_rejected(encoding, rows_before):
    text = "id,a\n" + "q,1\n" * rows_before + "é,0\n"
    assert isinstance(expect_error(text.encode(encoding), "not_utf8"), UnsupportedFormatError)


def test_options_resolve_ambiguous_text():
    assert read_values("0.1,0.2\n1,0\n", header_row=1) == {"0.1": [1], "0.2": [0]}
    assert read_values("a\n0,5\n1\n", separator=";") == {"a": [0.5, 1]}
    assert read_values('a\n"1,234"\n', decimal_mark=",") == {"a": [1.234]}
    assert read_values("id;a\nq;1.234\n", decimal_mark=".") == {"a": [1.234]}


def test_a_percentage_is_read_on_the_scale_of_the_range():
    text = "a\n85%\n0.5%\n0\n"
    assert read_values(text) == {"a": [0.85, 0.005, 0]}
    assert read_values(text, range={"high": 100}) == {"a": [85, 0.5, 0]}
    assert "percent_as" in expect_error(text, "unclear_percent", range={"high": 10}).detail
    assert read_values(text, range={"high": 10}, percent_as="fraction")["a"][0] == 0.85
    expect_error("a,b\n85%,0.9\n", "unclear_percent", range={"high": 100})


def test_the_table_locates_its_cells():
    table, reading = read_table({"x/r.csv": "Title\nid,a,b\nq1,1,0\n\nq2,1,7\n"})
    cause = table.describe_cell(1, 1, "is out of range")
    assert (cause.file, cause.row, cause.column, cause.example) == ("x/r.csv", 5, "b", "q2")
    assert len(reading.remarks) == 2
