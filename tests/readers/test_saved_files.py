"""Keyed and nested JSON, space-separated tables, label files and directories of repeats."""

import json

import pandas as pd
import pytest

from tests.readers.helpers import (
    expect_error,
    get_columns,
    get_ids,
    get_location,
    read_dataset,
    read_table,
    read_values,
    to_json_lines,
)

EXPECTED = {"ridge": [1, 0, 1], "forest": [0.5, 0, 1]}
FRAME = pd.DataFrame(EXPECTED, index=["q1", "q2", "q3"])


def test_records_are_joined_by_key():
    files = {
        "a.json": json.dumps({"x": {"passed": True}, "y": {"passed": False}}),
        "b.json": json.dumps({"y": {"passed": True}, "x": None}),
    }
    assert read_values(files, value_column="passed") == {"a": [1, 0], "b": [None, 1]}


def test_plain_values_are_joined_by_key():
    assert read_values({f"{name}.json": FRAME[name].to_json() for name in FRAME}) == EXPECTED


def test_reads_both_keyed_orientations_of_pandas():
    table, _ = read_table(FRAME.to_json(orient="index"))
    assert (get_columns(table), get_ids(table)) == (EXPECTED, ["q1", "q2", "q3"])
    assert read_values(FRAME.reset_index(names="id").to_json()) == EXPECTED


def test_keys_that_may_be_candidates_require_transposed():
    error = expect_error(FRAME.to_json(), "unclear_id_column")
    assert read_values(FRAME.to_json(), **error.readings[0].options) == EXPECTED
    error = expect_error({"means.json": '{"ridge": 0.7, "forest": 0.8}'}, "unclear_id_column")
    assert (error.readings[0].key, error.readings[0].needs) == ("mean_scores", ["n"])
    checkpoints = {f"step{step}": {"accuracy": step / 10} for step in range(1, 5)}
    expect_error(json.dumps(checkpoints), "unclear_id_column")


NESTED = [
    {"id": id_, "model": model, "score": 1, "judge": {"top.1": {"mean": value}}}
    for model, values in EXPECTED.items()
    for id_, value in zip("xyz", values, strict=True)
]


@pytest.mark.parametrize("text", [json.dumps(NESTED), to_json_lines(*NESTED)])
def test_nested_value_is_read_only_by_name(text):
    assert read_values(text, value_column="judge.top.1.mean") == EXPECTED
    assert read_values(text) == {"ridge": [1, 1, 1], "forest": [1, 1, 1]}
    assert "judge.top.1.mean" in expect_error(text, "unknown_column", value_column="mean").detail


@pytest.mark.parametrize("title", ["", "Results of the 3 runs in March\n", "Results\n\n"])
@pytest.mark.parametrize(
    "text",
    [
        "id ridge forest\nq1 1 0.5\nq2 0 0\nq3 1 1\n",
        '  id     ridge  forest \n "q 1"   1      0.5\n  q2     0      0  \n  q3     1      1\n',
        "id ridge forest\nq1\t1 0.5\nq2\t0 0\nq3\t1 1\n",
        "ridge forest\r\n1 0,5\r\n0 0\r\n1 1\r\n",
    ],
)
def test_reads_space_separated_table(title, text):
    assert read_values(title + text) == EXPECTED


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("my model\n1\n0\n", {"my model": [1, 0]}),
        ("my model\n85 %\n70 %\n", {"my model": [0.85, 0.7]}),
        ("Results of run 3\n\nridge\n1\n0\n", {"ridge": [1, 0]}),
    ],
)
def test_spaces_do_not_split_one_column(text, expected):
    assert read_values(text) == expected


def test_space_separated_row_must_be_full():
    text = "id a b\n" + "".join(f"q{index} 1 {index % 2}\n" for index in range(40)) + "last  1\n"
    assert get_location(expect_error(text, "short_row"))[0] == 42


LABELLED = {
    "truth.csv": "id,label\n3,cat\n1,cat\n2,dog\n",
    "a.csv": "id,prediction\n1,cat\n2,dog\n3,cat\n",
    "b.jsonl": to_json_lines(*({"id": id_, "prediction": "dog"} for id_ in (2.0, 3.0, 1.0))),
}


@pytest.mark.parametrize("column", ["prediction", "label", "answer"])
def test_label_file_is_joined_by_id(column):
    files = {name: text.replace("prediction", column) for name, text in LABELLED.items()}
    dataset, _ = read_dataset(files, key="predictions")
    assert dataset.table.names == ("a", "b")
    assert (dataset.table.values == dataset.labels.values).tolist() == [[1, 1, 1], [0, 1, 0]]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("id,label\n1,cat\n2,dog\n", "missing_label"),
        ("id,label\n1,cat\n2,dog\n3,cat\n4,cat\n", "different_examples"),
        ("id,label\n1,cat\n2,dog\n3,cat\n3,dog\n", "conflicting_labels"),
        ("uid,label\n1,cat\n2,dog\n3,cat\n", "no_id_column"),
    ],
)
def test_label_file_must_match_the_predictions(text, code):
    expect_error(LABELLED | {"truth.csv": text}, code, key="predictions")


def build_files(paths):
    return {f"{path}.csv": "id,score\nx,1\ny,0\n" for path in paths.split()}


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("run1/ridge run2/ridge", ("ridge",)),
        ("run1/ridge run1/wald run2/ridge run2/wald", ("ridge", "wald")),
        ("ridge/seed1 ridge/seed2 wald/seed1 wald/seed2", ("ridge", "wald")),
        ("ridge/a ridge/b wald/c wald/d", ("ridge", "wald")),
        ("ridge/1 ridge/2", ("ridge",)),
        ("ridge_1 ridge_2", ("ridge",)),
        ("ridge/1/out ridge/2/out wald/1/out wald/2/out", ("ridge", "wald")),
    ],
)
def test_repeats_do_not_become_candidates(paths, expected):
    table, _ = read_table(build_files(paths), files_are="repeats")
    assert (table.names, table.n, table.row_count) == (expected, 2, 4)


@pytest.mark.parametrize(
    ("paths", "levels"),
    [
        ("a/x a/y b/x b/y", ["file", "folder"]),
        ("ridge/out wald/out", ["file", "folder"]),
        ("m1/s1 m1/s2 m2/s1 m2/s2", ["file", "folder"]),
        ("k1/a k1/b k2/a k2/b", ["file", "folder"]),
        ("lauf1/ridge lauf1/wald lauf2/ridge lauf2/wald", ["file", "folder"]),
        ("a_1 a_2 b_1 b_2", []),
    ],
)
def test_ambiguous_repeats_require_named_by(paths, levels):
    error = expect_error(build_files(paths), "overlapping_files", files_are="repeats")
    assert [suggestion.options["named_by"] for suggestion in error.readings] == levels


def test_keys_of_record_arrays_need_an_explicit_role():
    records = [{"id": f"q{index}", "score": index % 2} for index in range(4)]
    text = json.dumps({"oak": records, "elm": [record | {"score": 1} for record in records]})
    reading, *_ = expect_error(text, "unclear_repeats").readings
    assert reading.options == {"name_columns": ["group"]}
    assert read_values(text, **reading.options) == {"oak": [0, 1, 0, 1], "elm": [1, 1, 1, 1]}
    expect_error(json.dumps({"train": records[:2], "test": records[2:]}), "training_rows")
