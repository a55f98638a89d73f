"""`plan`: exact sample sizes, and estimates from a pilot."""

import numpy as np
import pytest


@pytest.mark.parametrize("target", [0.9, 0.05, 1e-5])
@pytest.mark.parametrize(
    "options",
    [
        {"size": 100},
        {"size": 2**1000, "looks": 3, "range": {"low": 1, "high": 5}},
        {"size": 10, "tried": 500},
        {"family_sizes": {"a": 2, "b": 128}, "method": "bernstein", "bernstein_constant": 0.5},
    ],
)
def test_exact_plan_returns_minimum_n(api, options, target):
    plan = api.answer("plan", target_excess_risk=target, **options)
    at_n, below_n = (api.answer("bounds", n=plan["n"] - offset, **options) for offset in (0, 1))
    assert plan["exact"]
    assert plan["planned_bound"] == at_n["oracle_bound"] <= target < below_n["oracle_bound"]


def test_exact_plan_matches_known_value(api):
    # 2 · ln(2 · 100 / 0.05) / 0.05² = 6635.2
    assert api.answer("plan", size=100, target_excess_risk=0.05)["n"] == 6636


@pytest.mark.parametrize("options", [{"size": 3}, {"losses": {"a": [0, 1], "b": [1, 0]}}])
def test_unreachable_target_returns_null_n(api, options):
    plan = api.answer("plan", target_excess_risk=1e-9, **options)
    assert plan["n"] is None
    assert "out of reach" in plan["summary"]


def test_treats_near_ties_in_pilot_as_ties(api):
    a, b = [1] * 20 + [0] * 180, [0] * 175 + [1] * 25
    plan = api.answer("plan", losses={"a": a, "b": b}, target_excess_risk=0.01)
    variance = np.var(np.subtract(a, b))
    assert plan["n"] == pytest.approx(1.96**2 * variance / 0.01**2, rel=0.1)
    assert not plan["exact"]
    assert "estimate" in plan["summary"]
    assert "ten times too large" in plan["summary"]


def test_uses_significant_difference_in_pilot(api):
    plan = api.answer(
        "plan",
        losses={"a": [1] * 20 + [0] * 180, "b": [0] * 100 + [1] * 100},
        target_excess_risk=1e-6,
    )
    assert plan["n"] < 200
    assert "ten times" not in plan["summary"]


def test_closed_form_method_uses_pilot_candidate_count(api):
    options = {"target_excess_risk": 0.1, "method": "hoeffding"}
    plan = api.answer("plan", losses={"a": [0], "b": [1]}, **options)
    assert (plan["n"], plan["exact"]) == (api.answer("plan", size=2, **options)["n"], True)


def test_planned_n_usually_meets_target(api):
    rng = np.random.default_rng(0)
    risks = np.array([0.2, 0.2, 0.21, 0.22, 0.25, 0.3])

    def draw_losses(n):
        difficulty = np.where(rng.random((6, n)) < 0.7, rng.random(n), rng.random((6, n)))
        return dict(zip("abcdef", (difficulty < risks[:, None]).astype(int).tolist(), strict=True))

    plans = [
        api.answer("plan", losses=draw_losses(200), target_excess_risk=0.03)["n"] for _ in range(40)
    ]
    meets_target = [
        api.answer("select", losses=draw_losses(n))["excess_risk_bound"] <= 0.03 for n in plans
    ]
    assert np.mean(meets_target) >= 0.8


NEAR_TIE = {"a": [1] * 20 + [0] * 180, "b": [0] * 170 + [1] * 30}


def test_estimate_is_invariant_to_range(api):
    unscaled = api.answer("plan", losses=NEAR_TIE, target_excess_risk=0.01)
    percent = {name: [100 * value for value in values] for name, values in NEAR_TIE.items()}
    scaled = api.answer("plan", losses=percent, range={"high": 100}, target_excess_risk=1)
    assert scaled["n"] == unscaled["n"]


@pytest.mark.parametrize(
    ("options", "expected_phrase"),
    [
        ({"size": 10, "tried": 500}, "the true best of those sent"),
        (
            {"mean_losses": {"a": 0.1, "b": 0.4}, "n": 10, "decimals": 1},
            "results that are not rounded",
        ),
        ({"losses": NEAR_TIE, "target_excess_risk": 1e-7}, "may be within reach"),
    ],
)
def test_summary_states_assumptions(api, options, expected_phrase):
    assert (
        expected_phrase in api.answer("plan", **{"target_excess_risk": 0.05} | options)["summary"]
    )


@pytest.mark.parametrize(
    "pilot",
    [{"losses": NEAR_TIE}, {"mean_losses": {"a": 0.1, "b": 0.13}, "n": 200, "binary": True}],
)
def test_notes_implausible_bernstein_constant(api, pilot):
    options = {"method": "bernstein", "target_excess_risk": 0.01, **pilot}
    for constant, codes in ((0, ["doubtful_constant"]), (10, [])):
        plan = api.answer("plan", bernstein_constant=constant, **options)
        assert [note["code"] for note in plan["notes"]] == codes
