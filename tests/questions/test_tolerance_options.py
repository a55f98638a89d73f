"""`tolerance`: range validation, and partial results from an engine."""

import polars as pl
import pytest

import riskbound

SCORES = {"main": [1] * 50, "branch": [0] * 50}


@pytest.mark.parametrize("tolerance", [1, 5])
@pytest.mark.parametrize(
    ("route", "options"),
    [("select", {}), ("compare", {"baseline": "main"}), ("race", {"pool": 50})],
)
def test_rejects_tolerance_as_wide_as_range(api, route, options, tolerance):
    problem = api.expect_error(route, scores=SCORES, tolerance=tolerance, **options)
    assert (problem["code"], problem["errors"][0]["field"]) == ("out_of_range", "tolerance")


def test_engine_summary_notes_incomplete_good_enough():
    scores = [1, 1, 0] * 50
    frame = pl.DataFrame({"a": scores, "b": [0, *scores[1:]], "c": [1, 0, *scores[2:]]})
    in_memory, from_engine = (
        riskbound.select(scores=x, tolerance=0.08) for x in (frame, frame.lazy())
    )
    assert (in_memory.good_enough, from_engine.good_enough) == (["a", "b", "c"], ["a"])
    assert "more may be shown" in from_engine.summary
    assert "more may be shown" not in in_memory.summary
