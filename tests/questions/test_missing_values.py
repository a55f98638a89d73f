"""Sentinels, `na_values`, the diagnosis of missing values, and their effect on the winner."""

import json

import duckdb
import httpx
import numpy as np
import polars as pl
import pytest

import riskbound
from riskbound import InputError

RATINGS = {"large": [-1, 8, 9, 8] * 10, "small": [6, 7, 6, 7] * 10}


def to_relation(frame):
    return duckdb.from_arrow(frame.to_arrow())


@pytest.fixture(
    params=[lambda frame: frame, pl.DataFrame.lazy, to_relation], ids=["memory", "polars", "duckdb"]
)
def load(request):
    return lambda columns: request.param(pl.DataFrame(columns))


def get_error(function=riskbound.select, **arguments):
    with pytest.raises(InputError) as raised:
        function(**arguments)
    return raised.value


def get_notes(reply):
    return {note.code: note for note in reply.notes}


@pytest.mark.parametrize(
    ("values", "options"),
    [
        ([-1, 8, 9, 7], {"range": (-1, 10)}),
        ([-1, 0, 1, 10], {"range": (-10, 10)}),
        ([-1, 8, 9, 7], {"range": (0, 10)}),
        ([-999, 0, 1, 1], {"range": (-999, 1)}),
        ([-999, -1, 0, 1], {"range": (-1000, 1000)}),
        ([-1.0, 0.3, 0.9, 1.0], {"range": (-1, 1)}),
        ([-1, 0, 1, 1], {"clip": True}),
    ],
)
def test_sentinel_is_rejected_for_any_range(load, values, options):
    error = get_error(scores=load({"a": values * 5, "b": values[::-1] * 5}), **options)
    assert error.code == "sentinel_value"
    assert error.errors[0].candidate == "a"


@pytest.mark.parametrize(
    ("values", "bound"),
    [
        ([-1, 0, 1, 1], 1),
        ([-1, 1, 1, 1], 1),
        ([-1, 0, 1, 2], 2),
        ([-4, -2, 3, 5], 5),
        ([-0.25, 0.0, 0.5, 1.0], 1),
    ],
)
def test_signed_values_are_accepted(load, values, bound):
    scores = load({"a": values * 5, "b": values[::-1] * 5})
    reply = riskbound.select(scores=scores, range=(-bound, bound))
    assert reply.estimate.empirical == pytest.approx(np.mean(values))


def test_listed_value_is_missing(load):
    arguments = {"scores": load(RATINGS), "range": (0, 10), "na_values": [-1]}
    assert get_error(**arguments).code == "missing_value"
    reply = riskbound.select(**arguments, missing="worst")
    assert {item.name: item.estimate.empirical for item in reply.candidates} == pytest.approx(
        {"small": 6.5, "large": 6.25}
    )
    note = get_notes(reply)["missing_changed_winner"]
    assert note.candidates == ["large", "small"]
    assert "8.333" in note.message
    assert note.message in reply.summary


def test_empty_list_confirms_the_value(load):
    reply = riskbound.select(scores=load(RATINGS), range=(-1, 10), na_values=[])
    assert reply.candidates[1].estimate.empirical == pytest.approx(6)


def test_range_error_suggests_na_values_first(load):
    detail = get_error(scores=load({"a": [0, 1, -1, 1] * 5, "b": [1, 0, 0, 1] * 5})).detail
    assert "list it in `na_values` and keep `range`" in detail
    assert "`clip`" not in detail


@pytest.mark.parametrize(
    ("classes", "sentinel"),
    [([0, 1, 2], -100), ([0, 1, 2], -1), ([0, 1, 2], 255), (["O", "B", "I"], "-100")],
)
@pytest.mark.parametrize("is_long", [False, True])
def test_unlabeled_rows_are_left_out(load, classes, sentinel, is_long):
    predicted = [*classes, classes[0]] * 8
    columns = {"label": [*classes, sentinel] * 8, "a": predicted, "b": predicted[::-1]}
    frame = pl.DataFrame(columns).with_row_index("id")
    if is_long:
        frame = frame.unpivot(index=["id", "label"], variable_name="model", value_name="prediction")
    arguments = {"predictions": load(frame), "metric": "accuracy"}
    assert get_error(**arguments).code == "sentinel_value"
    reply = riskbound.select(**arguments, na_values=[int(sentinel)])
    assert (reply.selected, reply.n, reply.estimate.empirical) == ("a", 24, 1)
    assert "8 rows" in get_notes(reply)["unlabeled_rows"].message
    assert "8 unlabeled rows" in reply.summary
    assert riskbound.select(**arguments, na_values=[]).estimate.empirical == 0.75


@pytest.mark.parametrize(
    ("labels", "predicted"),
    [([-1, 1, 1, 1], [1, 1, 1, 1]), ([-1, 0, 1, 1], [-1, 0, 1, 0]), ([0, 1, 1, 7], [0, 1, 1, 1])],
)
def test_real_classes_are_accepted(load, labels, predicted):
    predictions = load({"label": labels * 2, "a": predicted * 2})
    assert riskbound.select(predictions=predictions, metric="accuracy").estimate.empirical == 0.75


def test_regression_label_sentinel(load):
    columns = {"label": [1.5, 2.5, 4.0, -999.0] * 5, "a": [1.0, 2.0, 3.5, 2.0] * 5}
    arguments = {"predictions": load(columns), "metric": "mae", "range": (0, 2000)}
    assert get_error(**arguments).code == "sentinel_value"
    assert riskbound.select(**arguments, na_values=[-999]).estimate.empirical == pytest.approx(0.5)


def test_all_labels_listed(load):
    predictions = load({"label": [0, 1] * 5, "a": [0, 0] * 5})
    error = get_error(predictions=predictions, metric="accuracy", na_values=[0, 1])
    assert error.code == "missing_label"


def test_requirement_leaves_out_unlabeled_rows():
    reply = riskbound.certify(
        predictions={"a": [0, 1, 2, 0] * 20},
        labels=[0, 1, 2, -100] * 20,
        metric="accuracy",
        na_values=[-100],
        requirements=[{"losses": {"a": [0, 0, 0, 1] * 20}, "max_risk": 0.2}],
    )
    assert reply.summary.startswith("Certified on 60 examples")
    assert reply.passed


def test_aggregated_data():
    assert get_error(mean_scores={"a": 0.5}, n=9, na_values=[-1]).code == "conflicting_options"
    histograms = {"a": {"values": [-1, 7, 8], "counts": [3, 5, 5]}}
    assert get_error(score_histograms=histograms, range=(-1, 10)).code == "sentinel_value"


def test_service_and_client_agree(server, load):
    options = {"range": [0, 10], "na_values": [-1], "missing": "worst", "confidence": 0.9}
    expected = riskbound.select(scores=RATINGS, **options).summary
    files = {
        "scores": ("a.csv", pl.DataFrame(RATINGS).write_csv()),
        "options": (None, json.dumps(options)),
    }
    assert (
        httpx.post(f"{server}/v1/select", json=options | {"scores": RATINGS}).json()["summary"]
        == expected
    )
    assert httpx.post(f"{server}/v1/select/file", files=files).json()["summary"] == expected
    client = riskbound.Client(server)
    assert client.select(scores=load(RATINGS), **options).summary == expected
    predictions = load({"label": [0, 1, 2, -100] * 5, "a": [0, 1, 2, 0] * 5})
    reply = client.select(predictions=predictions, metric="accuracy", na_values=[-100])
    assert "15 examples (leaving out 5 unlabeled rows)" in reply.summary


def test_race_counts_listed_values_as_failed_runs():
    arguments = {
        "score": lambda name, rows: [RATINGS[name][row] for row in rows],
        "candidates": list(RATINGS),
        "examples": range(40),
        "range": (0, 10),
        "na_values": [-1],
    }
    options = {"pool": 40, "range": (0, 10), "na_values": [-1], "missing": "worst"}
    expected = riskbound.run_race(**arguments, missing="worst", confidence=0.95)
    reply = riskbound.race(scores=RATINGS, race_id=expected.race_id, **options)
    assert reply.summary == expected.summary
    assert {item.name: item.filled for item in reply.candidates} == {"large": 10, "small": 0}


@pytest.mark.parametrize(
    ("columns", "diagnosis"),
    [
        ({"a": [1] * 40, "b": [0] * 10 + [None] * 30}, "`race`"),
        ({"a": [1] * 40, "b": [0, None] * 20, "c": [0, None, None, None] * 10}, "`race`"),
        ({"a": [1] * 40, "b": [0, None, 1, 1] * 10}, "too many to be occasional"),
        ({"a": [1] * 40, "b": [None] * 40}, "no values at all"),
        ({"a": [1] * 20 + [None] * 20, "b": [None] * 20 + [0] * 20}, "identically written ids"),
    ],
)
def test_race_is_suggested_only_for_early_stopping(columns, diagnosis):
    detail = get_error(scores=columns).detail
    assert diagnosis in detail
    assert ("`race`" in detail) == (diagnosis == "`race`")
    assert ('"worst"' in detail) == diagnosis.startswith("too many")


def test_winner_note_is_absent_if_the_winner_is_the_same():
    reply = riskbound.select(scores={"a": [1, 1, 1, None] * 9, "b": [0, 1] * 18}, missing="worst")
    assert "missing_changed_winner" not in get_notes(reply)


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "f1"])
def test_winner_note_for_predictions(metric):
    predictions = {"a": [1, 0, None, None] * 20, "b": [1, 0, 1, 0, 1, 0, 0, 0] * 10}
    reply = riskbound.select(
        predictions=predictions, labels=[1, 0] * 40, metric=metric, missing="worst"
    )
    assert get_notes(reply)["missing_changed_winner"].candidates == ["a", "b"]


@pytest.mark.parametrize(("confidence", "delta"), [(0.95, 0.05), (0.9, 0.1), (0.999999999, 1e-9)])
def test_confidence_is_converted_exactly(confidence, delta):
    arguments = {"scores": {"a": [], "b": []}, "pool": 50}
    assert riskbound.race(**arguments, confidence=confidence) == riskbound.race(
        **arguments, delta=delta
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"confidence": 95}, "For 95%, give 0.95"),
        ({"confidence": 0.05}, "For 95%, give 0.95"),
        ({"confidence": 0.95, "delta": 0.05}, "either `confidence` or `delta`"),
        ({"range": [0, 1, 2]}, "two numbers"),
    ],
)
def test_invalid_confidence_or_range(options, message):
    assert message in get_error(scores={"a": [0, 1]}, **options).detail
