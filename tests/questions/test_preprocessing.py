"""Preprocessing: how a reply reports it, and which options an error suggests."""

import numpy as np
import polars as pl
import pytest

import riskbound

ERRORS = np.random.default_rng(0).exponential(3, (40, 2))


def build_eager_frame(values):
    return pl.DataFrame(values, schema=["a", "b"], orient="row", nan_to_null=True)


def build_lazy_frame(values):
    return build_eager_frame(values).lazy()


parametrize_frames = pytest.mark.parametrize("frame", [build_eager_frame, build_lazy_frame])


def get_select_error(**arguments):
    with pytest.raises(riskbound.InputError) as exception_info:
        riskbound.select(**arguments)
    return exception_info.value


@parametrize_frames
@pytest.mark.parametrize("value_range", [(0, ERRORS.max()), (ERRORS.min(), 50)])
@pytest.mark.parametrize("clip", [False, True])
def test_rejects_range_derived_from_data(frame, value_range, clip):
    assert (
        get_select_error(losses=frame(ERRORS), range=value_range, clip=clip).code
        == "range_from_data"
    )


@parametrize_frames
@pytest.mark.parametrize(
    ("high", "occurrences"), [(50, 1), (42.5, 1), (0.1 * 333, 1), (np.pi**3, 2)]
)
def test_accepts_round_or_repeated_range_endpoint(frame, high, occurrences):
    values = ERRORS.copy()
    values[:occurrences, 0] = high
    assert riskbound.select(losses=frame(values), range=(0, high)).n == 40


def test_rejects_range_derived_from_means():
    means = {"a": 0.8123, "b": 0.7}
    assert get_select_error(mean_scores=means, n=100, range=(0, 0.8123)).code == "range_from_data"


@parametrize_frames
@pytest.mark.parametrize(("cell", "option"), [(np.nan, "`missing`"), (7.0, "`clip`")])
@pytest.mark.parametrize(("rows", "is_suggested"), [([3, 9, 20], True), (range(0, 40, 2), False)])
def test_suggests_missing_and_clip_only_for_few_cells(frame, cell, option, rows, is_suggested):
    values = np.zeros((40, 2))
    values[list(rows)] = cell
    assert (option in get_select_error(losses=frame(values)).detail) == is_suggested


@parametrize_frames
@pytest.mark.parametrize("metric", ["mse", "mae"])
def test_metric_rejects_candidate_with_over_half_clipped(frame, metric):
    def build_arguments(clipped_count):
        values = np.c_[np.ones(40), 100.0 * (np.arange(40) < clipped_count)]
        return {"predictions": frame(values).with_columns(label=0), "metric": metric}

    options = {"range": (0, 4), "clip": True}
    assert riskbound.select(**build_arguments(20), **options).selected == "a"
    error = get_select_error(**build_arguments(21), **options)
    assert (error.code, "'b' has 21 of 40" in error.detail) == ("out_of_range", True)


@parametrize_frames
def test_clip_requires_one_candidate_mostly_in_range(frame):
    latencies = np.tile([[900.0, 200], [900, 300], [100, 900]], (10, 1))
    assert riskbound.select(losses=frame(latencies), range=(0, 500), clip=True).selected == "b"
    assert (
        get_select_error(losses=frame(latencies), range=(0, 150), clip=True).code == "out_of_range"
    )


@pytest.mark.parametrize("is_lazy", [False, True])
def test_clipped_fraction_uses_candidate_row_count(is_lazy):
    rows = [("a", index, 0.5) for index in range(10)] * 3 + [("b", x, 7.0) for x in range(10)]
    frame = pl.DataFrame(rows, schema=["model", "id", "loss"], orient="row")
    error = get_select_error(losses=frame.lazy() if is_lazy else frame, clip=True)
    assert "'b' has 10 of 10" in error.detail


def test_reports_filled_values():
    scores = {"a": [1] * 80 + [0] * 20, "b": [1] * 40 + [None] * 60, "c": [0] * 99 + [None]}
    reply = riskbound.select(scores=scores, missing="worst")
    assert "no other candidate is truly better on those values." in reply.summary
    assert "'b' has the best mean score, 1 against 0.8 for 'a'" in reply.summary
    assert {item.name: item.filled for item in reply.candidates} == {"a": 0, "b": 60, "c": 1}
    assert reply.notes[0].message.endswith("60 of 'b', 1 of 'c'.")


@pytest.mark.parametrize("is_lazy", [False, True])
def test_summary_names_pooled_tasks(is_lazy):
    frame = pl.DataFrame({"id": [1, 2, 1], "suite": ["sums", "sums", "code"], "a": [1, 0, 1]})
    reply = riskbound.select(scores=frame.lazy() if is_lazy else frame, task_column="suite")
    assert "3 examples pooled from 2 tasks ('code', 'sums')" in reply.summary
    assert "pooled_tasks" in [item.code for item in reply.assumptions]


@pytest.mark.parametrize("options", [{}, {"min_score": 0.5}])
def test_means_add_plain_means_assumption(options):
    question = riskbound.certify if options else riskbound.select
    reply = question(mean_scores={"a": 0.9}, n=200, **options)
    (assumption,) = (item for item in reply.assumptions if item.code == "plain_means")
    assert assumption.status == "trusted"
    assert "200 examples. F1" in assumption.statement
