"""Invalid input gets an error response with the right code and location."""

import json

import pytest

from tests.conftest import assert_problem

TABLE = {"losses": {"a": [0, 1], "b": [1, 1]}}
MEANS = {"mean_losses": {"a": 0.5, "b": 0.25}, "n": 100}
FAMILIES = {"candidates": [{"name": name, "families": ["f"]} for name in "ab"]}


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        *((cell, "not_a_number") for cell in ("NaN", "Infinity", "-Infinity", "1e999", '"0.5"')),
        *((cell, "not_a_number") for cell in ("[1]", "{}", "9" * 400)),
        ("1.5", "out_of_range"),
        ("-1e-9", "out_of_range"),
        ("null", "missing_value"),
    ],
)
def test_reports_invalid_cell_location(api, cell, code):
    body = f'{{"losses": {{"a": [0, 0, 0], "b": [0, {cell}, 1]}}, "example_ids": ["p", "q", "r"]}}'
    problem = assert_problem(api.post("select", body), 422)
    (cause,) = problem["errors"]
    assert (problem["code"], cause["candidate"], cause["example"]) == (code, "b", "q")
    assert "'b'" in problem["detail"]
    assert "'q'" in problem["detail"]


def test_reports_invalid_cell_in_long_column(api):
    column = [0.123456789] * 200_000
    column[150_001] = "x"
    assert api.expect_error("select", losses={"a": column})["errors"][0]["example"] == "150001"


def test_limits_error_details_and_omits_cell_values(api):
    problem = api.expect_error("select", scores={"a": [77.125] * 50_000})
    assert len(problem["errors"]) == 20
    assert "percentages" in problem["detail"]
    assert "77.125" not in json.dumps(problem)


@pytest.mark.parametrize(
    ("losses", "code"),
    [
        ({"a": [0, 1], "b": [0]}, "ragged_columns"),
        ({"a": [0], "b": [0, 1]}, "ragged_columns"),
        ({"a": [0], "b": []}, "empty_column"),
        ({"b": []}, "empty_column"),
        ({"a": [0], "b": 0.5}, "invalid_field"),
    ],
)
def test_reports_invalid_column(api, losses, code):
    problem = api.expect_error("select", losses=losses)
    assert (problem["code"], problem["errors"][0]["candidate"]) == (code, "b")


@pytest.mark.parametrize(
    "body",
    [
        '{"losses": {"a": [0], "a": [1]}}',
        '{"losses": {"a": [0], "\\u0061": [1]}}',
        '{"mean_losses": {"a": 0, "a": 1}, "n": 5}',
        '{"losses": {"a": [0]}, "delta": 0.1, "delta": 0.2}',
    ],
)
def test_rejects_duplicate_keys(api, body):
    assert assert_problem(api.post("select", body), 422)["code"] == "repeated_name"


@pytest.mark.parametrize("body", [b"", b"[1]", b'{"losses": ', b"\xff\xfe{}", b'{"\xff": 1}'])
def test_rejects_body_that_is_not_json_object(api, body):
    assert assert_problem(api.post("select", body), 400)["code"] == "invalid_json"


def test_suggests_name_for_misspelled_field(api):
    problem = api.expect_error("select", **TABLE, detla=0.1)
    assert problem["code"] == "unknown_field"
    assert "`delta`" in problem["detail"]


@pytest.mark.parametrize(
    ("question", "body", "code"),
    [
        ("select", {}, "no_data"),
        ("select", {"losses": {}}, "invalid_field"),
        ("select", {"losses": [[0, 1]]}, "invalid_field"),
        ("select", TABLE | {"scores": {"a": [0]}}, "conflicting_options"),
        ("select", TABLE | {"example_ids": ["p"]}, "ragged_columns"),
        ("select", TABLE | {"n": 2}, "conflicting_options"),
        ("select", TABLE | {"decimals": 0}, "conflicting_options"),
        ("select", TABLE | {"delta": 0.6}, "invalid_field"),
        ("select", TABLE | {"delta": "0.05"}, "invalid_field"),
        ("select", TABLE | {"delta": float("nan")}, "not_a_number"),
        ("select", TABLE | {"range": {"low": 1, "high": 1}}, "invalid_field"),
        ("select", TABLE | {"range": {"low": -1e308, "high": 1e308}}, "invalid_field"),
        ("select", TABLE | {"range": {"low": 1e15, "high": 1e15 + 1}}, "invalid_field"),
        ("select", TABLE | {"bernstein_constant": 1}, "conflicting_options"),
        ("select", TABLE | {"tried": 1}, "tried_too_small"),
        ("select", TABLE | {"tried": 5, "dictionary": FAMILIES}, "conflicting_options"),
        (
            "select",
            TABLE | {"tried": 5, "method": "bernstein", "bernstein_constant": 1},
            "conflicting_options",
        ),
        ("select", {"mean_losses": {"a": 0.5}}, "invalid_field"),
        ("select", MEANS | {"method": "gaffke"}, "needs_values"),
        ("select", MEANS | {"clip": True}, "conflicting_options"),
        ("select", MEANS | {"example_ids": ["p"]}, "conflicting_options"),
        ("select", MEANS | {"decimals": 1}, "not_rounded"),
        ("select", MEANS | {"n": 10, "binary": True}, "not_a_count"),
        ("select", MEANS | {"n": 10, "binary": True, "decimals": 2}, "not_a_count"),
        ("select", {"mean_scores": {"a": 79.2}, "n": 500}, "out_of_range"),
        ("bounds", {"n": 10}, "no_candidates"),
        ("bounds", {"size": 10}, "invalid_field"),
        ("bounds", {"n": 10, "size": 2, "family_sizes": {"a": 1}}, "conflicting_options"),
        ("bounds", {"n": 10, "size": 2, "method": "gaffke"}, "needs_values"),
        ("bounds", {"n": 10, "family_sizes": {"a": 1}, "tried": 3}, "conflicting_options"),
        ("deduplicate", {}, "no_candidates"),
        ("certify", TABLE, "no_claim"),
        ("certify", TABLE | {"min_score": 0.5}, "conflicting_options"),
        ("certify", TABLE | {"max_risk": 5}, "out_of_range"),
        ("certify", TABLE | {"max_risk": 0.5, "margin": 0.1}, "conflicting_options"),
        ("certify", TABLE | {"max_risk": 0.5, "method": "gaffke"}, "unknown_field"),
        ("certify", TABLE | {"baseline": "c"}, "unknown_reference"),
        ("certify", TABLE | {"baseline": "a", "margin": 2}, "out_of_range"),
        ("certify", {"losses": {"a": [0]}, "baseline": "a"}, "no_claim"),
        ("certify", MEANS | {"baseline": "a", "binary": True}, "needs_pairs"),
        ("plan", {"size": 5}, "invalid_field"),
        ("plan", {"size": 5, "target_excess_risk": 0}, "invalid_field"),
        ("plan", TABLE | {"size": 5, "target_excess_risk": 0.1}, "conflicting_options"),
        ("plan", MEANS | {"binary": True, "target_excess_risk": 0.1}, "needs_pairs"),
    ],
)
def test_rejects_invalid_request(api, question, body, code):
    assert api.expect_error(question, **body)["code"] == code


@pytest.mark.parametrize(
    "column",
    ["[0, 1, 1]", "[0,1,1]", "[0.0, 1.0, 1.0]", "[0.0, 0.1, 1.0]", "[0, 10, 1]", "[0,  1 ,1 ]"],
)
def test_parses_all_json_number_formats(api, column):
    body = f'{{"losses": {{"a": {column}}}, "range": {{"low": 0, "high": 10}}}}'
    reply = api.post("select", body).json()
    assert reply["risk"]["empirical"] == pytest.approx(sum(json.loads(column)) / 3)


@pytest.mark.parametrize(
    ("form", "code"),
    [
        ({"scores": (None, "results.csv")}, "no_data"),
        ({"options": (None, "{}")}, "no_data"),
        ({"scores": ("a.csv", "a\n1\n"), "losses": ("a.csv", "a\n1\n")}, "conflicting_options"),
        ({"scores": ("a.csv", "a\n1\n"), "delta": (None, "0.1")}, "unknown_field"),
        ({"scores": ("a.csv", "a\n1\n"), "options": (None, '{"n": 3}')}, "conflicting_options"),
        ({"example": (None, "nothing")}, "unknown_reference"),
    ],
)
def test_rejects_invalid_form(api, form, code):
    assert assert_problem(api.request("POST", "/v1/select/file", files=form), 422)["code"] == code
