"""`certify`: known p-values, and Holm's step-down against the closed testing procedure."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from riskbound.core.certification import adjust_holm
from tests.exact import compute_exact_tail


def build_losses(count, n=100):
    return [1] * count + [0] * (n - count)


def get_column(reply, field):
    return {candidate["name"]: candidate[field] for candidate in reply["candidates"]}


def test_threshold_matches_binomial_test_with_holm(api):
    counts = {"a": 8, "b": 12, "c": 13}
    reply = api.answer(
        "certify", losses={k: build_losses(c) for k, c in counts.items()}, max_risk=0.2
    )
    p = {name: stats.binom.cdf(count, 100, 0.2) for name, count in counts.items()}
    assert get_column(reply, "p_value") == pytest.approx(p)
    adjusted = {"a": 3 * p["a"], "b": 2 * p["b"], "c": 2 * p["b"]}
    assert get_column(reply, "adjusted_p_value") == pytest.approx(adjusted)
    assert reply["certified"] == ["a"]


@pytest.mark.parametrize("seed", range(20))
def test_holm_matches_closed_weighted_bonferroni(seed):
    rng = np.random.default_rng(seed)
    p, weights, untested = rng.random(6) ** 4, rng.random(6) ** 3, rng.choice([0, 0.7])
    expected = np.zeros(6)
    for size in range(1, 7):
        for subset in map(list, itertools.combinations(range(6), size)):
            joint = min(1, (p[subset] / weights[subset]).min() * (weights[subset].sum() + untested))
            expected[subset] = np.maximum(expected[subset], joint)
    assert adjust_holm(p, weights, untested) == pytest.approx(expected)


@pytest.mark.parametrize("margin", [-5, 0, 3])
def test_combines_baseline_and_threshold_in_data_units(api, margin):
    rng = np.random.default_rng(0)
    old = rng.uniform(20, 70, 40)
    new = old + rng.uniform(-5, 15, 40)
    reply = api.answer(
        "certify",
        scores={"old": old.tolist(), "new": new.tolist()},
        dictionary={"candidates": [{"name": "production", "same_as": "old"}]},
        range={"low": 10, "high": 90},
        baseline="production",
        margin=margin,
        min_score=44,
    )
    (tested,) = reply["candidates"]
    parts = [
        compute_exact_tail((90 - new) / 80, 46 / 80),
        compute_exact_tail((old - new) / 80, -margin / 80),
    ]
    assert [tested["threshold_p_value"], tested["baseline_p_value"]] == pytest.approx(
        parts, rel=1e-6
    )
    assert tested["p_value"] == tested["adjusted_p_value"] == pytest.approx(max(parts), rel=1e-6)


def test_identical_candidate_is_non_inferior_but_not_superior(api):
    data = {"losses": {"old": build_losses(30), "new": build_losses(30)}, "baseline": "old"}
    assert get_column(api.answer("certify", **data), "p_value") == {"new": 1}
    reply = api.answer("certify", margin=-0.05, **data)
    assert get_column(reply, "p_value") == pytest.approx({"new": 0.95**100})
    assert "not worse than that of 'old' by more than 0.05" in reply["summary"]


def test_adjusts_for_tried_and_looks(api):
    data = {
        "losses": {"old": build_losses(40), "a": build_losses(10), "b": build_losses(20)},
        "baseline": "old",
    }
    reply = api.answer("certify", tried=50, looks=3, **data)
    p = get_column(reply, "p_value")
    expected = {"a": 3 * 49 * p["a"], "b": 3 * 48 * p["b"]}
    assert get_column(reply, "adjusted_p_value") == pytest.approx(expected, rel=1e-9, abs=0)


def test_non_binary_means_use_hoeffding_p_value(api):
    reply = api.answer("certify", mean_scores={"a": 0.9, "b": 0.7}, n=200, min_score=0.8)
    assert get_column(reply, "p_value") == pytest.approx({"a": math.exp(-4), "b": 1})


def test_rejects_baseline_with_missing_values(api):
    data = {"losses": {"old": [None] * 50, "new": [0] * 50}, "missing": "worst"}
    assert api.expect_error("certify", baseline="old", **data)["code"] == "missing_baseline_value"
    assert api.answer("certify", baseline="new", **data)["certified"] == []


def test_upload_matches_json(api):
    table = "example_id,a,b\n" + "".join(f"q{row},{row % 2},1\n" for row in range(30))
    scores = {"a": [0, 1] * 15, "b": [1] * 30}
    for route, options in (("certify", {"baseline": "a"}), ("plan", {"target_excess_risk": 0.1})):
        uploaded = api.upload(route, {"scores": ("t.csv", table)}, **options).json()
        assert uploaded | {"reading": None} == api.answer(route, scores=scores, **options)


def test_rejects_missing_values_in_baseline_copy(api):
    problem = api.expect_error(
        "certify",
        losses={"copy": [None] * 50, "new": [0] * 50},
        dictionary={"candidates": [{"name": "old"}, {"name": "copy", "same_as": "old"}]},
        missing="worst",
        baseline="old",
    )
    assert problem["code"] == "missing_baseline_value"


def test_summary_states_that_tried_includes_baseline(api):
    reply = api.answer("certify", losses={"old": [1], "new": [0]}, baseline="old", tried=21)
    assert "of 21 tried, counting the baseline" in reply["summary"]
