import subprocess
import sys

import pytest

from tests.readers.helpers import expect_error, get_columns, get_ids, read_table, read_values

EXPECTED = {"a": [1, 0], "b": [0.5, 1]}


@pytest.mark.parametrize(
    "name", ["example_id", "Example ID", "ID", "questionId", "item", "", "Unnamed: 0"]
)
def test_detects_id_column(name):
    table, reading = read_table(f"{name},a,b\nx,1,0.5\ny,0,1\n")
    assert (get_columns(table), get_ids(table)) == (EXPECTED, ["x", "y"])
    assert reading.id_column == (name or "Unnamed: 0")


@pytest.mark.parametrize("name", ["", "index", "__index_level_0__", "x_id"])
def test_ignores_and_reports_index_columns(name):
    table, reading = read_table(f"{name},example_id,a,b\n0,x,1,0.5\n1,y,0,1\n")
    assert get_columns(table) == EXPECTED
    assert reading.ignored_columns == [name or "Unnamed: 0"]


@pytest.mark.parametrize("name", ["Epoch", "fold", "run_id", "seed", "temperature"])
def test_ignores_constant_metadata_columns(name):
    table, reading = read_table(f"{name},example_id,a,b\n1,x,1,0.5\n1,y,0,1\n")
    assert (get_columns(table), reading.ignored_columns) == (EXPECTED, [name])


def test_candidate_columns_overrides_detection():
    text = "id,epoch,model\n1,0,1\n0,1,1\n"
    table, reading = read_table(text, candidate_columns=["id", "epoch", "model"], no_id_column=True)
    assert get_columns(table) == {"id": [1, 0], "epoch": [0, 1], "model": [1, 1]}
    assert reading.id_column is None


def test_candidate_columns_preserves_repeats():
    table, reading = read_table("id,a,b\nx,1,0\nx,0,1\n", candidate_columns=["a"])
    assert (table.n, reading.ignored_columns) == (1, ["b"])


def test_repeats_count_as_one_example():
    rows = "".join(f"{id_},{epoch},1\n" for id_ in (0, 1) for epoch in range(50))
    _, reading = read_table("id,epoch,a\n" + rows)
    assert (reading.rows, reading.examples) == (100, 2)


@pytest.mark.parametrize(
    "header", ["question_id,model,score", "Item,Prompt,Correct", "prompt,system,f1", "task,agent,x"]
)
def test_joins_long_table_by_id(header):
    table, reading = read_table(f"{header}\nx,a,1\ny,b,1\ny,a,0\nx,b,0.5\n")
    assert (get_columns(table), reading.shape, reading.rows) == (EXPECTED, "long", 4)
    assert table.describe_cell(1, 0, "is odd").row == 5


def test_absent_row_or_repeat_is_missing_value():
    text = "item,prompt,run,score\nx,a,1,1\nx,a,2,0\nx,b,1,1\ny,a,1,1\ny,a,2,1\n"
    assert read_values(text) == {"a": [1, 0, 1, 1], "b": [1, None, None, None]}


def test_per_example_prompt_is_not_name_column():
    assert read_values("id,prompt,score\n1,Why?,1\n2,How?,0\n") == {"score": [1, 0]}


def test_numeric_model_column_is_candidate():
    assert list(read_values("id,model,baseline\nx,1,0\n")) == ["model", "baseline"]


COUNTER_ROWS = "".join(f"{row},1\n" for row in range(1, 9))
AMBIGUOUS_TABLES = [
    ("id,question_id,a\n1,x,1\n2,x,0\n", "unclear_id_column", {"id_column": "question_id"}, 1),
    ("id,question,a\n1,x,1\n2,x,0\n", "unclear_id_column", {"id_column": "id"}, 2),
    ("epoch,a\n1,1\n2,0\n", "unclear_id_column", {"no_id_column": True}, 2),
    ("Thema,a\nx,1\nx,0\ny,1\ny,1\n", "unclear_column", {"id_column": "thema"}, 2),
    (",a\n5,1\n5,0\n", "unclear_id_column", {"id_column": "Unnamed: 0"}, 1),
    ("sample,a\n1,1\n0,0\n1,0\n", "unclear_id_column", {"candidate_columns": ["sample"]}, 3),
    ("编号,a\n" + COUNTER_ROWS, "unclear_id_column", {"id_column": "编号"}, 8),
    ("task,id,a\nm,1,1\nc,1,0\n", "unclear_repeats", {"task_column": "task"}, 2),
    ("id,Modell,x\n1,a,1\n1,b,0\n", "unclear_repeats", {"name_columns": ["Modell"]}, 1),
    (
        "id,model,temperature,run_id,score\n1,a,0,r,1\n1,a,1,s,0\n",
        "unclear_repeats",
        {"name_columns": ["model", "temperature"]},
        1,
    ),
    ("id,score,bleu\nx,1,0\n", "unclear_shape", {"value_column": "score"}, 1),
    ("id,model,acc,loss\nx,a,1,0\n", "unclear_value_column", {"value_column": "acc"}, 1),
    ("model,x,y,z\na,1,0,1\nb,0,1,1\n", "maybe_transposed", {"transposed": True}, 3),
    (",x,y,z\na,1,0,1\nb,0,1,1\n", "maybe_transposed", {"transposed": False}, 2),
    ("id,q1,q2,q3\na,1,0,1\n", "maybe_transposed", {"transposed": True}, 3),
]


@pytest.mark.parametrize(("text", "code", "options", "example_count"), AMBIGUOUS_TABLES)
def test_ambiguous_table_requires_explicit_option(text, code, options, example_count):
    assert "`" in expect_error(text, code).detail
    assert read_table(text, **options)[0].n == example_count


def test_transposed_table_ignores_summary_column():
    table, reading = read_table("model,x,y,Mean\na,1,0,0.5\nb,0.5,1,0.75\n", transposed=True)
    assert (get_columns(table), get_ids(table), reading.ignored_columns) == (
        EXPECTED,
        ["x", "y"],
        ["Mean"],
    )
    detail = table.describe_cell(1, 0, "is odd")
    assert (detail.row, detail.column) == (3, "x")
    expect_error("model,x\na,1\na,0\n", "duplicate_candidate", transposed=True)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"id_column": "nope"}, "unknown_column"),
        ({"ignore_columns": ["nope"]}, "unknown_column"),
        ({"id_column": "id", "no_id_column": True}, "conflicting_options"),
        ({"id_column": "id", "ignore_columns": ["id"]}, "conflicting_options"),
        ({"metric": "a"}, "conflicting_options"),
        ({"ignore_columns": ["a"]}, "no_candidates"),
    ],
)
def test_rejects_invalid_column_options(options, code):
    expect_error("id,a\nx,1\n", code, **options)


@pytest.mark.parametrize(
    "names",
    [
        ("a.csv", "b.csv.gz"),
        ("runs/a.csv", "runs/b.csv"),
        ("runs/a/out.csv", "runs/b/out.csv"),
        ("a\\out.csv", "b\\out.csv"),
    ],
)
@pytest.mark.parametrize("measure", ["score", "f1"])
def test_joins_candidate_files_by_id(names, measure):
    texts = f"id,{measure}\nx,1\ny,0\n", f"id,{measure}\ny,1\nx,0.5\n"
    table, _ = read_table(dict(zip(names, texts, strict=True)))
    assert get_columns(table) == EXPECTED
    detail = table.describe_cell(1, 0, "is odd")
    assert (detail.file, detail.row) == (names[1], 3)


def test_distinguishes_directories_with_same_base_name():
    text = "id,score\nx,1\n"
    assert list(read_values({"r/a/out/x.csv": text, "r/b/out/x.csv": text})) == ["a/out", "b/out"]


def test_ids_match_across_formats():
    assert (
        read_values({"1.csv": "id,a\n7,1\n8,0\n", "2.jsonl": '{"id":8,"b":1}\n{"id":7.0,"b":0.5}'})
        == EXPECTED
    )


@pytest.mark.parametrize(
    ("text", "code"),
    [("score\n1\n0\n", "no_id_column"), (",score\n0,1\n1,0\n2,1\n", "unclear_id_column")],
)
def test_rejects_implicit_positional_join(text, code):
    assert "position" in expect_error({"a.csv": text, "b.csv": text}, code).detail


def test_rejects_files_with_different_value_columns():
    expect_error({"a.csv": "id,score\nx,1\n", "b.csv": "id,reward\nx,0\n"}, "unclear_value_column")


def test_overlapping_files_require_files_are():
    files = {f"{model}/{task}.csv": "id,score\n1,1\n2,0\n" for model in "ab" for task in "mc"}
    assert "files_are" in expect_error(files, "overlapping_files").detail
    assert get_ids(read_table(files, files_are="tasks")[0]) == ["m/1", "m/2", "c/1", "c/2"]
    assert get_ids(read_table(files, files_are="repeats", named_by="folder")[0]) == [
        "1",
        "1",
        "2",
        "2",
    ]


def test_concatenates_files_with_disjoint_ids():
    assert read_values({"m.csv": "id,a,b\nx,1,0.5\n", "c.csv": "id,b,a\ny,1,0\n"}) == EXPECTED


def test_layout_imports_no_dataframe_library():
    code = (
        "import sys, riskbound.readers.layout.decision;"
        "print({'polars', 'fastexcel'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


ROWS = ["1,0", "0,0", "1,1", "1,0", "0,1", "1,0"]


def build_csv_with_column(name, cells):
    rows = (
        f"q{index},{row},{cell}\n"
        for index, (row, cell) in enumerate(zip(ROWS, cells, strict=True))
    )
    return f"id,a,b,{name}\n" + "".join(rows)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("target", "111011"),
        ("label", "111011"),
        ("Gold", ["TRUE", "NA", "", "TRUE", "FALSE", "TRUE"]),
        ("hnsw_index", [0.5, 1, 1, 1, 0, 1]),
        ("All", [0.5, 0, 1, 0.5, 0.5, 0.5]),
        ("best", "101111"),
    ],
)
def test_rejects_ambiguous_candidate_column(name, cells):
    text = build_csv_with_column(name, cells)
    assert expect_error(text, "unclear_column").errors[0].column == name
    assert list(read_values(text, ignore_columns=[name])) == ["a", "b"]
    assert list(read_values(text, candidate_columns=["a", "b", name])) == ["a", "b", name]


@pytest.mark.parametrize(
    ("name", "cells", "is_candidate"),
    [
        ("baseline", "111011", True),
        ("mean", "111011", True),
        ("best", "101101", True),
        ("gold", "172093", False),
        ("study_id", "111111", False),
        ("notes", ["timeout", "", "", "", "", ""], False),
    ],
)
def test_values_resolve_ambiguous_column_name(name, cells, is_candidate):
    assert (name in read_values(build_csv_with_column(name, cells))) == is_candidate


@pytest.mark.parametrize("cells", [["error", "Timeout"] * 3, ["#REF!"] * 6, "------", "✓✗✓✓✗✓"])
def test_rejects_candidate_with_only_placeholders(cells):
    assert expect_error(build_csv_with_column("c", cells), "invalid_cell").errors[0].column == "c"


def test_rejects_values_in_id_named_column():
    text = "test_id,test_ood\n" + "\n".join(ROWS)
    expect_error(text, "unclear_id_column")
    assert read_table(text, candidate_columns=["test_id", "test_ood"])[0].n == 6


@pytest.mark.parametrize("means", ["0.67,0.33", f"{4 / 6},{2 / 6}"])
def test_rejects_summary_row_with_any_label(means):
    unlabelled = "\n".join(["a,b", *ROWS, "", means])
    assert expect_error(unlabelled, "summary_row").errors[0].row == 9
    assert read_table(unlabelled, no_id_column=True)[0].n == 7
    labelled = "id,a,b\n" + "".join(f"q{index},{row}\n" for index, row in enumerate(ROWS))
    expect_error(f"{labelled}Accuracy,{means}", "summary_row")
    expect_error(f"{labelled}Mean,{means}", "summary_row", id_column="id")
    expect_error(f"{labelled}Mean,{means}\nMax,1,1", "summary_row")


def test_last_row_of_constant_table_is_example():
    assert read_table("a,b\n" + "0.5,1\n" * 9)[0].n == 9
