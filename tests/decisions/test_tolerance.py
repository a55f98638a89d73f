"""`select` with `tolerance` and `costs`, against brute force."""

import math

import numpy as np
import pytest

import riskbound
from riskbound.core import tolerance as tolerance_module
from tests.decisions.simulation import METRICS, draw_predictions
from tests.decisions.tables import (
    NAMES,
    WEIGHTINGS,
    build_nested_losses,
    draw_losses,
    name_columns,
    sort_by_name,
)
from tests.exact import compute_exact_upper_bound


def assert_tolerance_bounds(bounds, request, epsilon):
    """Assert that each candidate enters `good_enough` when `tolerance` exceeds its bound."""
    for tolerance in (
        bound + side for bound in bounds for side in (-epsilon, epsilon) if bound > epsilon
    ):
        good_enough = riskbound.select(**request, tolerance=tolerance).good_enough
        for name, bound in zip(NAMES, bounds, strict=True):
            if abs(bound - tolerance) > 0.9 * epsilon:
                assert (name in good_enough) == (bound < tolerance)


def compute_max_excess(reply, compute_excess):
    candidates = sort_by_name(reply)
    rivals = [k for k, candidate in enumerate(candidates) if candidate.in_best_set]
    assert len(rivals) > 1
    return [
        max(
            min(compute_excess(j, k), candidate.upper - candidates[k].lower)
            for k in rivals
            if k != j
        )
        for j, candidate in enumerate(candidates)
    ]


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_bound_is_maximum_over_best_set(weighting, binary):
    options, weights, tried = WEIGHTINGS[weighting]
    losses = draw_losses(1, binary=binary, n=40, spread=0.3)
    request = {"losses": name_columns(losses)} | options

    def compute_excess(j, k):
        share = 1 / (tried * (tried - 1)) if tried else weights[j] / (weights.sum() - weights[k])
        return compute_exact_upper_bound(losses[j] - losses[k], 0.025 * share)

    assert_tolerance_bounds(
        compute_max_excess(riskbound.select(**request), compute_excess), request, 1e-3
    )


@pytest.mark.parametrize("method", ["hoeffding", "bernstein"])
def test_closed_form_bounds(method):
    options, weights, _ = WEIGHTINGS["weights"]
    means, logs = np.array([0.2, 0.21, 0.19, 0.25, 0.3, 0.2]), np.log(2 / (0.05 * weights))
    request = {"mean_losses": name_columns(means), "n": 1000, "method": method} | options
    request["bernstein_constant"] = 1 if method == "bernstein" else None

    def compute_excess(j, k):
        if method == "bernstein":
            return 4 / 3 * (means[j] - means[k] + 8 / 3 * logs[j] / 1000)
        return means[j] - means[k] + math.sqrt(logs[j] / 2000) + math.sqrt(logs[k] / 2000)

    assert_tolerance_bounds(
        compute_max_excess(riskbound.select(**request), compute_excess), request, 1e-9
    )


@pytest.mark.parametrize("max_pairs", [tolerance_module.MAX_PAIRS, 5])
@pytest.mark.parametrize("metric", METRICS)
def test_least_tolerance_is_sufficient_and_minimal(metric, max_pairs, monkeypatch):
    monkeypatch.setattr(tolerance_module, "MAX_PAIRS", max_pairs)
    for seed in range(4):
        request = draw_predictions(np.random.default_rng(seed), [0.2] * 12) | {"metric": metric}
        reply = riskbound.select(**request, tolerance=0)
        assert (reply.good_enough, reply.cheapest) == ([], None)
        printed = float(reply.summary.split("a tolerance of ")[1].split()[0])
        for tolerance in (reply.least_tolerance, printed):
            assert riskbound.select(**request, tolerance=tolerance).good_enough
        if "intervals alone" not in reply.summary:
            smaller = reply.least_tolerance - 1e-7
            assert not riskbound.select(**request, tolerance=smaller).good_enough


def test_finds_cheapest_when_pair_limit_is_exceeded(monkeypatch):
    losses = name_columns(draw_losses(0, binary=False, candidates=90, n=200, spread=0))
    request = {
        "losses": losses,
        "tolerance": 0.12,
        "costs": dict(zip(losses, range(90), strict=True)),
    }
    unlimited = riskbound.select(**request)
    monkeypatch.setattr(tolerance_module, "MAX_PAIRS", 100)
    limited = riskbound.select(**request)
    assert set(limited.good_enough) < set(unlimited.good_enough)
    assert limited.cheapest == unlimited.cheapest
    assert "intervals alone" in limited.summary
    assert "intervals alone" not in unlimited.summary


def test_result_is_invariant_to_loop_order():
    """With 30 ties, the few candidates that pass the first rivals use the transposed loop order."""
    losses = draw_losses(2, binary=True, candidates=30, n=40, spread=0)
    reply = riskbound.select(losses=name_columns(losses), tolerance=0.33)
    alpha, candidates = 0.025 / 29, sort_by_name(reply)
    expected = {
        candidate.name
        for j, candidate in enumerate(candidates)
        if all(
            candidate.upper - rival.lower <= 0.33
            or compute_exact_upper_bound(losses[j] - losses[k], alpha) <= 0.33
            for k, rival in enumerate(candidates)
            if k != j and rival.in_best_set
        )
    }
    assert set(reply.good_enough) == expected
    assert 0 < len(expected) < 8


COPIES = {
    "losses": build_nested_losses(1000, large=100, hosted=105, old=107, tiny=400),
    "dictionary": {"candidates": [{"name": "own", "same_as": "hosted"}]},
    "costs": {"large": 9, "hosted": 10, "own": 1, "old": 5, "tiny": 0},
}


@pytest.mark.parametrize(
    ("question", "options", "field"),
    [
        (riskbound.select, {"tolerance": 0.03}, "cheapest"),
        (riskbound.compare, {"tolerance": 0.03, "baseline": "old"}, "cheapest"),
        (riskbound.certify, {"max_risk": 0.2}, "recommended"),
    ],
)
def test_cheapest_names_cheapest_copy(question, options, field):
    reply = question(**COPIES, **options)
    assert getattr(reply, field) == "own"
    assert "is 'own'." in reply.summary
    assert "hosted (+1 copy)" in [row.cells["Candidate"] for row in reply.to_view(2).tables[0].rows]
    with pytest.raises(riskbound.InputError, match="no entry for 'hosted', 'old', 'tiny'"):
        question(**COPIES | {"costs": {"large": 1}}, **options)


def test_threshold_inherits_model_cost():
    data = draw_predictions(np.random.default_rng(0), [0.05, 0.1])
    reply = riskbound.certify(
        **data,
        dictionary={"candidates": [{"name": "copy", "same_as": "c001"}]},
        costs={"c000": 2, "c001": 3, "copy": 1},
        thresholds=[0, 0.5],
        metric="f1",
        min_score=0.7,
    )
    assert reply.recommended == "copy@0.5"
