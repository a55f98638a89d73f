"""Every input type is either equivalent to a dict of lists or rejected."""

import json
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest

import riskbound

COLUMNS = {"a": [0, 1, 0, 0, 0], "b": [1, 1, 0, 1, 1]}
ARRAY = np.array(list(COLUMNS.values())).T
DICTIONARY = {"candidates": [{"name": "c", "same_as": "a"}]}


def run_select(**arguments):
    return riskbound.select(**arguments).model_dump(exclude={"reading"})


def capture_error(**arguments):
    with pytest.raises(riskbound.InputError) as caught:
        riskbound.select(**arguments)
    return caught.value


def test_dict_matches_the_json_route(api):
    reply = riskbound.select(losses=COLUMNS)
    assert reply.selected == "a"
    assert reply.model_dump(mode="json") == api.answer("select", losses=COLUMNS)


@pytest.mark.parametrize(
    "convert",
    [
        tuple,
        np.array,
        pd.Series,
        pl.Series,
        lambda column: np.array(column, bool),
        lambda column: np.array(column, np.float32),
        lambda column: np.array(column, object),
        lambda column: pd.Series(column, dtype="Int64"),
        lambda column: list(map(Decimal, column)),
        lambda column: list(map(Fraction, column)),
        lambda column: list(map(np.int8, column)),
    ],
)
def test_accepts_numeric_column_types(convert):
    converted = {name: convert(column) for name, column in COLUMNS.items()}
    assert run_select(losses=converted) == run_select(losses=COLUMNS)


@pytest.mark.parametrize(
    "arguments",
    [
        {"losses": ARRAY, "candidate_names": ("a", "b")},
        {"losses": ARRAY.view(np.matrix), "candidate_names": COLUMNS.keys()},
        {"losses": ARRAY.T, "candidate_names": np.array(["a", "b"]), "transposed": True},
        {"losses": pd.DataFrame(COLUMNS)},
        {"losses": pl.DataFrame(COLUMNS)},
    ],
)
def test_accepts_arrays_and_frames(arguments):
    assert run_select(**arguments) == run_select(losses=COLUMNS)


def test_array_columns_get_default_names():
    assert run_select(losses=ARRAY) == run_select(losses={0: COLUMNS["a"], 1: COLUMNS["b"]})
    assert run_select(losses=ARRAY[:, 0]) == run_select(losses={"0": COLUMNS["a"]})


def test_wide_array_requires_explicit_layout():
    assert capture_error(losses=ARRAY.T).code == "maybe_transposed"
    assert capture_error(losses=ARRAY.T, candidate_names=["a", "b"]).code == "invalid_field"
    assert riskbound.select(losses=ARRAY.T, transposed=False).n == 2
    assert riskbound.select(losses=ARRAY.T, candidate_names=list("vwxyz")).n == 2


def test_path_matches_the_file_route(api, tmp_path):
    (path := tmp_path / "results.csv").write_text("id,notes,a\np,x,0\np,y,1\n")
    expected = api.upload("select", {"losses": (path.name, path.read_bytes())}).json()
    assert [note["code"] for note in expected["notes"][:2]] == [
        "ignored_columns",
        "repeats_averaged",
    ]
    assert riskbound.select(losses=path).model_dump(mode="json") == expected


def test_accepts_path_directory_and_path_list(tmp_path):
    ids = [f"q{number}" for number in range(5)]
    for step, (name, column) in zip((1, -1), COLUMNS.items(), strict=True):
        pl.DataFrame({"id": ids, name: column})[::step].write_csv(tmp_path / f"{name}.csv")
    assert run_select(losses=tmp_path) == run_select(losses=COLUMNS)
    paths = tmp_path / "a.csv", str(tmp_path / "b.csv")
    assert run_select(losses=paths) == run_select(losses=COLUMNS)
    assert run_select(losses=str(tmp_path / "a.csv")) == run_select(losses={"a": COLUMNS["a"]})


@pytest.mark.parametrize(
    "column",
    [
        [0, None, 0],
        [0, float("nan"), 0],
        [0, pd.NA, 0],
        np.ma.array([0, 0, 0], mask=[0, 1, 0]),
        pd.Series([False, None, False], dtype="boolean"),
        pl.Series([False, None, False]),
    ],
)
def test_missing_value_is_rejected_or_imputed(column):
    error = capture_error(losses={"a": column})
    assert (error.code, error.errors[0].example) == ("missing_value", "1")
    assert run_select(losses={"a": column}, missing="worst")["risk"]["empirical"] == 1 / 3


def test_masked_array_cells_are_missing():
    assert capture_error(losses=np.ma.masked_equal(ARRAY, 1)).code == "missing_value"


@pytest.mark.parametrize(
    "cell", ["0.5", b"1", 1j, float("inf"), 10**400, [0], np.timedelta64(1, "s"), object()]
)
def test_non_numeric_cell_error_has_its_location(cell):
    error = capture_error(losses={"a": [0.5, cell]}, clip=True)
    assert (error.code, error.errors[0].example) == ("not_a_number", "1")


def test_rejects_series_with_different_indexes():
    a = pd.Series(COLUMNS["a"], index=list("vwxyz"))
    b = pd.Series(COLUMNS["b"], index=list("vwxyz"))
    assert run_select(losses={"a": a, "b": b}) == run_select(losses=COLUMNS)
    assert capture_error(losses={"a": a, "b": b[::-1]}).code == "different_indexes"
    assert capture_error(losses={"a": a}, example_ids=b[::-1]).code == "different_indexes"
    assert run_select(losses=pd.DataFrame({"a": a, "b": b[::-1]})) == run_select(losses=COLUMNS)


def test_rejects_unnamed_index_with_duplicates():
    runs = pd.Series([0, 1, 0, 0], index=["p", "q", "p", "q"])
    assert capture_error(losses={"a": runs}).code == "unclear_repeats"
    assert riskbound.select(losses={"a": runs}, example_ids=runs.index).n == 2


def test_options_accept_numpy_scalars_and_tuples():
    builtin = {"delta": 0.125, "tried": 9, "range": {"low": -1, "high": 2}, "clip": True}
    converted = {
        "delta": np.float32(0.125),
        "tried": np.int64(9),
        "range": (-1, 2),
        "clip": np.True_,
    }
    ids = np.array([1, 1, 2, 3, 4])
    expected = run_select(losses=COLUMNS, example_ids=ids.tolist(), **builtin)
    assert run_select(losses=COLUMNS, example_ids=ids, method=None, **converted) == expected


def test_accepts_pandas_means_and_numpy_histograms():
    means = pd.DataFrame(COLUMNS).mean()
    expected = run_select(mean_losses={"a": 0.2, "b": 0.8}, n=5)
    assert run_select(mean_losses=means, n=np.int32(5)) == expected
    values, counts = np.unique(COLUMNS["a"], return_counts=True)
    from_histogram = run_select(loss_histograms={"a": {"values": values, "counts": counts}})
    assert from_histogram["risk"] == run_select(losses={"a": COLUMNS["a"]})["risk"]


def test_dictionary_accepts_dict_model_and_path(tmp_path):
    path = tmp_path / "dictionary.json"
    path.write_text(json.dumps(DICTIONARY))
    model = riskbound.DeclaredDictionary(
        candidates=[riskbound.DeclaredCandidate(name="c", same_as="a")]
    )
    expected = run_select(losses=COLUMNS, dictionary=DICTIONARY)
    assert (expected["nominal_size"], expected["effective_size"]) == (3, 2)
    for dictionary in (model, path, str(path)):
        assert run_select(losses=COLUMNS, dictionary=dictionary) == expected


def test_input_array_is_not_mutated():
    array = np.array([[2.0, np.nan], [0.0, 1.0]])
    before = array.copy()
    riskbound.select(scores=array, clip=True, missing="worst")
    np.testing.assert_array_equal(array, before)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({}, "no_data"),
        ({"losses": COLUMNS, "scores": COLUMNS}, "conflicting_options"),
        ({"losses": COLUMNS, "detla": 0.1}, "unknown_field"),
        ({"losses": COLUMNS, "delta": "0.1"}, "invalid_field"),
        ({"losses": COLUMNS, "range": (0, 1, 2)}, "invalid_field"),
        ({"losses": COLUMNS, "dictionary": "absent.json"}, "file_not_found"),
        ({"losses": ""}, "file_not_found"),
        ({"losses": "absent.csv"}, "file_not_found"),
        ({"losses": COLUMNS, "id_column": "a"}, "conflicting_options"),
        ({"losses": COLUMNS, "transposed": True}, "conflicting_options"),
        ({"losses": COLUMNS, "candidate_names": ["x", "y"]}, "conflicting_options"),
        ({"losses": pd.DataFrame(COLUMNS), "example_ids": [1] * 5}, "conflicting_options"),
        ({"losses": ARRAY, "candidate_names": ["x", "x"]}, "repeated_name"),
        ({"losses": {1: [0], "1": [1]}}, "repeated_name"),
        ({"losses": {"é": [0], "e\u0301": [1]}}, "repeated_name"),
        ({"mean_losses": pd.Series([0.1, 0.2], ["a", "a"]), "n": 5}, "repeated_name"),
        ({"losses": {None: [0]}}, "invalid_field"),
        ({"losses": {"\ud800": [0]}}, "invalid_field"),
        ({"losses": {"a": {"q1": 0, "q2": 1}}}, "invalid_field"),
        ({"losses": {"a": {0, 1}}}, "invalid_field"),
        ({"losses": {"a": 0.5}}, "invalid_field"),
        ({"losses": {"a": [0], "b": [0, 1]}}, "ragged_columns"),
        ({"losses": np.zeros((3, 2, 2))}, "invalid_array"),
        ({"losses": np.zeros(3, [("a", float)])}, "invalid_array"),
        ({"losses": np.zeros((0, 2))}, "empty_column"),
        ({"losses": [[0, 1], [1, 0]]}, "unsupported_format"),
        ({"losses": pd.DataFrame(COLUMNS).mean()}, "unsupported_format"),
    ],
)
def test_invalid_arguments_error_codes(arguments, code):
    assert capture_error(**arguments).code == code
