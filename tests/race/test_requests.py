"""Validation of race requests."""

import numpy as np
import polars as pl
import pytest

import riskbound
from riskbound.api import Settings
from tests.conftest import assert_problem, run_in_process
from tests.race.helpers import draw_bernoulli_table, iterate_replies

INITIAL_REQUEST = {"losses": {"a": [], "b": []}, "pool": 40}
VALUES = {"losses": {"a": [0, 1, None], "b": [1]}}
DICTIONARY = {"candidates": [{"name": "a"}, {"name": "b"}]}


@pytest.fixture(scope="module")
def ongoing_request(api):
    return INITIAL_REQUEST | VALUES | {"race_id": api.answer("race", **INITIAL_REQUEST)["race_id"]}


def test_race_id_is_stable_across_releases(ongoing_request):
    assert ongoing_request["race_id"] == "e4a4b998089e0602d7bc00d5271123fcbcf1"


def test_accepts_short_lists_and_nulls(api, ongoing_request):
    assert api.answer("race", **ongoing_request)["evaluations"] == {"used": 3, "full": 80}
    assert (
        api.answer("race", **ongoing_request, example_ids=[5, 6, 7, 8])["evaluations"]["used"] == 3
    )
    assert (
        api.expect_error("race", **ongoing_request, example_ids=[5, 6])["code"] == "ragged_columns"
    )


@pytest.mark.parametrize(
    ("change", "expected_text"),
    [
        ({"pool": 41}, "`pool`"),
        ({"seed": 1}, "`seed`"),
        ({"delta": 0.1}, "`delta`"),
        ({"range": {"high": 2}}, "`range`"),
        ({"clip": True}, "`clip`"),
        ({"losses": {"a": [0]}}, "set of candidates"),
        ({"losses": VALUES["losses"] | {"c": []}}, "set of candidates"),
        ({"dictionary": {"candidates": [{"name": "a", "spec": "new"}]}}, "`dictionary`"),
        ({"dictionary": {"candidates": [{"name": n, "weight": ord(n)} for n in "ab"]}}, "`dict"),
        ({"losses": None, "scores": VALUES["losses"]}, "`losses` or `scores`"),
    ],
)
def test_rejects_changed_parameter_by_name(api, ongoing_request, change, expected_text):
    problem = api.expect_error("race", **ongoing_request | change)
    assert problem["code"] == "race_changed"
    assert expected_text in problem["detail"]
    assert ";" not in problem["detail"]


@pytest.mark.parametrize(
    "change",
    [
        {"tolerance": 0.1, "costs": {"a": 1, "b": 2}},
        {"tasks": ["x", "y", "y"]},
        {"pool": [*map(float, range(20, 40)), *(f" {id_}.0" for id_ in range(20))]},
        {"losses": {"a": [0]}, "dictionary": DICTIONARY},
    ],
)
def test_equivalent_request_keeps_race_id(api, ongoing_request, change):
    assert api.answer("race", **ongoing_request | change)["race_id"] == ongoing_request["race_id"]


@pytest.mark.parametrize("data", [{}, {"scores": {}}, {"scores": {}, "tasks": ["x"]}])
def test_starts_from_dictionary_without_data(api, data):
    assert api.expect_error("race", pool=40, **data)["code"] == "no_candidates"
    race_id = api.answer("race", pool=40, dictionary=DICTIONARY, **data)["race_id"]
    reply = api.answer("race", pool=40, scores=VALUES["losses"], race_id=race_id)
    assert reply["race_id"] == race_id


@pytest.mark.parametrize(
    ("change", "code", "field"),
    [
        ({"race_id": None}, "missing_race_id", "race_id"),
        ({"race_id": "abc"}, "invalid_field", "race_id"),
        ({"missing": "worst"}, "conflicting_options", "missing"),
        ({"looks": 2}, "conflicting_options", "looks"),
        ({"tried": 9}, "conflicting_options", "tried"),
        ({"method": "hoeffding"}, "unknown_field", "method"),
        ({"average": "tasks", "tasks": ["x", "y", "y"]}, "conflicting_options", "average"),
        ({"costs": {"a": 1}}, "incomplete_costs", "costs"),
        *(
            (
                {"losses": None, "predictions": {"a": values}, "labels": [1], "metric": "f1"},
                "needs_values",
                "predictions",
            )
            for values in ([], [1])
        ),
        ({"tolerance": -1}, "invalid_field", "tolerance"),
        *(
            ({"pool": pool}, "invalid_field", "pool")
            for pool in (None, 0, 1.5, True, "40", [], [[]])
        ),
        ({"pool": ["x", " "]}, "missing_label", "pool"),
        ({"pool": [7, "7"]}, "repeated_id", "pool"),
        ({"example_ids": [1, 2, 1]}, "repeated_id", None),
        ({"example_ids": [1, 2, "007"]}, "outside_pool", None),
        ({"losses": {"a": [0] * 41, "b": []}}, "outside_pool", None),
        ({"losses": {"a": [2], "b": []}}, "out_of_range", None),
        ({"losses": None, "mean_losses": {"a": 0.1}, "n": 9}, "needs_values", "mean_losses"),
        (
            {"losses": None, "loss_histograms": {"a": {"values": [0], "counts": [9]}}},
            "needs_values",
            "loss_histograms",
        ),
    ],
)
def test_rejects_invalid_request(api, ongoing_request, change, code, field):
    problem = api.expect_error("race", **ongoing_request | change)
    assert (problem["code"], problem["errors"][0].get("field")) == (code, field)


def test_rejects_lazy_frame():
    with pytest.raises(riskbound.InputError, match="Collect the frame"):
        riskbound.race(losses=pl.LazyFrame({"a": [0.0]}), pool=40)


def test_limits_pool_and_next_size(api):
    problem = assert_problem(api.post("race", INITIAL_REQUEST | {"pool": 10**8}), 413)
    assert "`pool`" in problem["detail"]
    body = {"losses": {str(k): [] for k in range(100)}, "pool": [f"{k:x>999}" for k in range(19)]}
    with run_in_process(Settings(max_body_bytes=10**6)) as limited_api:
        assert "`next`" in assert_problem(limited_api.post("race", body), 413)["detail"]


def test_client_replies_match_function(server):
    table, ids = (
        draw_bernoulli_table({"id": 0.1, "b": 0.7}, 60),
        ["007", "7", "NA", *range(100, 157)],
    )
    with riskbound.Client(server) as client:
        assert list(iterate_replies(table, ids, send_request=client.race)) == list(
            iterate_replies(table, ids)
        )
        assert list(iterate_replies(table, send_request=client.race)) == list(
            iterate_replies(table)
        )


def test_client_errors_match_function(server, ongoing_request):
    with pytest.raises(riskbound.InputError, match="`seed`"):
        riskbound.Client(server).race(**ongoing_request, seed=1)


@pytest.mark.parametrize(
    "losses",
    [
        {"a": [0] * 100, "b": [0] * 100, "c": [1] * 95 + [None] * 5},
        {"a": [0] * 100, "c": [1] * 95},
        {str(step): np.where(np.arange(100) % step, np.nan, 0) for step in (1, 2, 4)},
        {"a": [0] * 100, "c": [1] * 5 + [None] * 95},
    ],
    ids=["trailing", "ragged", "nested", "most"],
)
def test_select_suggests_race_for_short_columns(losses):
    with pytest.raises(riskbound.InputError, match="`race`") as raised:
        riskbound.select(losses=losses)
    assert "missing`" not in raised.value.detail
    assert "null" not in raised.value.detail


def test_select_suggests_missing_for_sparse_nulls():
    with pytest.raises(riskbound.InputError, match="`missing`"):
        riskbound.select(losses={"a": [None, None, *[0] * 98], "b": [*[0] * 99, None]})
