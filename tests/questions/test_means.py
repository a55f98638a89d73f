"""Aggregated means, rounded and unrounded."""

import math

import pytest
from scipy import stats


def test_binary_means_are_compared_by_intervals(api):
    reply = api.answer("select", mean_losses={"a": 0.1, "b": 0.15}, n=200, binary=True)
    upper, lower = stats.beta.isf(0.0125, 21, 180), stats.beta.ppf(0.0125, 30, 171)
    assert reply["method"] == "gaffke"
    assert reply["excess_risk_bound"] == pytest.approx(upper - lower)
    assert [note["code"] for note in reply["notes"]] == ["unpaired"]


def test_non_binary_means_use_hoeffding_and_assume_no_rounding(api):
    reply = api.answer("select", mean_scores={"a": 0.8, "b": 0.6}, n=200)
    assert (reply["method"], reply["selected"]) == ("hoeffding", "a")
    assert reply["score"]["lower"] == pytest.approx(0.8 - math.sqrt(math.log(80) / 400))
    assert "unrounded_means" in {assumption["code"] for assumption in reply["assumptions"]}


def test_rounded_counts_are_conservative_on_both_sides(api):
    # 79.15% to 79.25% of 10,000 are 7,915 to 7,925 correct answers.
    data = {"mean_scores": {"a": 79.2}, "n": 10_000, "binary": True, "decimals": 1}
    data["range"] = {"low": 0, "high": 100}
    score = api.answer("select", **data)["score"]
    assert score["lower"] == pytest.approx(100 * stats.beta.ppf(0.025, 7915, 2086))
    assert score["upper"] == pytest.approx(100 * stats.beta.isf(0.025, 7926, 2075))
    p = api.answer("certify", min_score=78, **data)["candidates"][0]["p_value"]
    assert p == pytest.approx(stats.binom.sf(7914, 10_000, 0.78))


@pytest.mark.parametrize(
    ("method", "factor"), [({}, 1), ({"method": "bernstein", "bernstein_constant": 1}, 4 / 3)]
)
def test_rounding_widens_all_bounds(api, method, factor):
    data = {"mean_losses": {"a": 0.3, "b": 0.3}, "n": 10**8, **method}
    unrounded, rounded = api.answer("select", **data), api.answer("select", decimals=1, **data)
    assert rounded["risk"]["upper"] - unrounded["risk"]["upper"] == pytest.approx(0.05, abs=1e-6)
    assert unrounded["risk"]["lower"] - rounded["risk"]["lower"] == pytest.approx(0.05, abs=1e-6)
    # The true means may be 0.349 and 0.251.
    for field in ("excess_risk_bound", "oracle_bound", "unpenalized_oracle_bound"):
        assert rounded[field] - unrounded[field] == pytest.approx(factor * 0.1, abs=1e-6)


def test_plan_ignores_pilot_rounding(api):
    pilot = {"mean_losses": {"a": 0.3, "b": 0.3}, "n": 100, "decimals": 1}
    planned = api.answer("plan", target_excess_risk=0.05, **pilot)
    assert planned["n"] == api.answer("plan", target_excess_risk=0.05, size=2)["n"]


def test_rounds_to_count_only_within_tolerance(api):
    data = {"n": 3, "binary": True}
    assert api.answer("select", mean_losses={"a": 0.333}, **data)["risk"]["empirical"] == 1 / 3
    assert "`decimals`" in api.expect_error("select", mean_losses={"a": 0.3}, **data)["detail"]


def test_rejects_copy_with_different_mean(api):
    dictionary = {"candidates": [{"name": "b", "same_as": "a"}]}
    problem = api.expect_error(
        "select", mean_losses={"a": 0.1, "b": 0.2}, n=9, dictionary=dictionary
    )
    assert problem["code"] == "refuted_copy"


@pytest.mark.parametrize("decimals", range(10, 16))
def test_accepts_exact_count_with_many_decimals(api, decimals):
    data = {"mean_scores": {"a": 45.0}, "n": 2580, "binary": True, "range": {"high": 100}}
    rounded, unrounded = (
        api.answer("select", decimals=decimals, **data),
        api.answer("select", **data),
    )
    assert rounded["score"] == pytest.approx(unrounded["score"])


def test_bound_covers_rounding_of_float32_mean(api):
    data = {"n": 10**12, "decimals": 6}
    printed = api.answer("select", mean_losses={"a": 0.9}, **data)["risk"]
    single = api.answer("select", mean_losses={"a": 0.8999999761581421}, **data)["risk"]
    assert single["upper"] >= printed["upper"] - 1e-12
