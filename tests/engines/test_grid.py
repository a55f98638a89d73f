"""Continuous values are rounded to a grid, and every bound remains conservative."""

import numpy as np
import polars as pl
import pytest

from riskbound.client.requests import build_http_request
from riskbound.engines.counting import Grid
from riskbound.library.arguments import load_arguments
from riskbound.questions import CERTIFY, SELECT
from tests.engines.comparison import (
    answer_in_memory,
    assert_within_grid_step,
    build_continuous_table,
)


@pytest.mark.parametrize("data_kind", ["losses", "scores"])
@pytest.mark.parametrize(("low", "high"), [(0, 1), (-3, 100 / 7), (999_999, 1_000_000)])
def test_bounds_are_conservative_within_grid_step(engine, data_kind, low, high):
    table = build_continuous_table(5000).select(pl.all() * (high - low) + low)
    assert_within_grid_step(engine, table, data_kind=data_kind, range={"low": low, "high": high})


@pytest.mark.parametrize("offset", [-0.499, 0.499])
def test_biased_rounding_is_conservative(engine, offset):
    step = 1 / Grid.from_range(0, 1, 5000, 3).intervals
    jitter = np.random.default_rng(1).random(5000) * step / 2000
    on_grid = build_continuous_table(5000).select(
        (pl.all() / step).round().clip(1, 1 / step - 1) * step
    )
    assert_within_grid_step(engine, on_grid.with_columns(pl.col("a") + offset * step + jitter))


def test_rounding_only_increases_p_values(engine):
    options = {"operation": CERTIFY, "baseline": "c", "max_risk": 0.41, "margin": 0.002}
    table = build_continuous_table(5000)
    exact = {
        candidate.name: candidate for candidate in answer_in_memory(table, **options).candidates
    }
    for actual in engine.answer(table, **options).candidates:
        for field in ("threshold_p_value", "baseline_p_value"):
            assert 1 <= getattr(actual, field) / getattr(exact[actual.name], field) < 1.5


@pytest.mark.parametrize("spread", [1, 1e-4, 1e-9])
def test_continuous_values_are_rounded_to_grid(engine, spread):
    table = build_continuous_table(40_000).select(pl.all() * spread)
    fields = build_http_request(load_arguments(SELECT, {"losses": engine.load(table)})).arguments[
        "json"
    ]
    histograms = fields["loss_histograms"], fields["difference_histograms"]["histograms"]
    for histogram in (member for group in histograms for member in group.values()):
        assert histogram["step"] == 1 / 20_000
        positions = np.array(histogram["values"]) / histogram["step"]
        assert positions == pytest.approx(positions.round(), abs=1e-6)


def test_grid_step_is_small_relative_to_penalty(engine):
    reply = engine.answer(build_continuous_table(40_000))
    assert reply.grid_step / 2 < 0.02 * reply.candidates[0].penalty
    assert "rounded_to_grid" in [note.code for note in reply.notes]


@pytest.mark.parametrize("candidate_count", [1, 20, 1000, 20_000])
def test_total_bin_count_is_bounded(candidate_count):
    assert Grid.from_range(0, 1, 10**12, candidate_count).intervals * candidate_count <= 3_000_000
