"""`compare`, against known values and independent reference implementations."""

import math
from itertools import permutations

import numpy as np
import pytest
from scipy.stats import binomtest

import riskbound
from riskbound.core import dirichlet
from riskbound.core.bounds.base import ConfidenceBounds, Estimator
from riskbound.core.bounds.betting import BettingEstimator
from riskbound.core.bounds.ratios import _PairedRatioBounds
from riskbound.core.dirichlet.screening import bound_log_p_above, bound_log_p_below
from tests.decisions.simulation import METRICS, draw_predictions
from tests.decisions.tables import (
    NAMES,
    WEIGHTINGS,
    build_nested_losses,
    draw_losses,
    name_columns,
    sort_by_name,
)
from tests.exact import EDGE_CASE_GENERATORS, compute_exact_tail, meets_accuracy_rule


def get_winning_pairs(reply):
    return {(candidate.name, loser) for candidate in reply.candidates for loser in candidate.beats}


def test_matches_known_ranks():
    """Each of the six ordered pairs has alpha 0.0075, which is between 1/2^8 and 1/2^7."""
    reply = riskbound.compare(losses=build_nested_losses(100, a=10, b=17, c=25))
    assert get_winning_pairs(reply) == {("a", "c"), ("b", "c")}
    assert [(candidate.rank.best, candidate.rank.worst) for candidate in reply.candidates] == [
        (1, 2),
        (1, 2),
        (3, 3),
    ]


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_pairs_match_exact_tests(weighting, binary):
    options, weights, tried = WEIGHTINGS[weighting]
    ordered = list(permutations(range(6), 2))
    total = sum(weights[j] * weights[k] for j, k in ordered)
    for seed in range(3):
        losses = draw_losses(seed, binary=binary)
        reply = riskbound.compare(losses=name_columns(losses), delta=0.2, looks=2, **options)
        expected = {
            (NAMES[j], NAMES[k])
            for j, k in ordered
            if compute_exact_tail(losses[j] - losses[k], 0)
            <= 0.09 * (1 / (tried * (tried - 1)) if tried else weights[j] * weights[k] / total)
        }
        assert get_winning_pairs(reply) == expected
        assert 0 < len(expected) < 15
        for candidate in reply.candidates:
            assert candidate.rank.best == 1 + sum(loser == candidate.name for _, loser in expected)
            assert candidate.rank.worst == 6 - sum(
                winner == candidate.name for winner, _ in expected
            )


@pytest.mark.parametrize(("win_count", "loss_count"), [(1, 0), (8, 0), (12, 3), (30, 29), (3, 20)])
def test_binary_p_value_matches_mcnemar(win_count, loss_count):
    """Both computations agree, so choosing between them from the sample is valid."""
    differences = [-1] * win_count + [1] * loss_count + [0] * 25
    expected = binomtest(win_count, win_count + loss_count, alternative="greater").pvalue
    assert compute_exact_tail(differences, 0) == pytest.approx(expected, rel=1e-12)
    if 1e-8 < (delta := expected / 0.45) < 0.4:
        losses = {"a": np.equal(differences, 1), "b": np.equal(differences, -1)}
        assert get_winning_pairs(riskbound.compare(losses=losses, delta=delta * 1.000001)) == {
            ("a", "b")
        }
        assert not get_winning_pairs(riskbound.compare(losses=losses, delta=delta * 0.999999))


@pytest.mark.parametrize("kind", EDGE_CASE_GENERATORS)
def test_screening_bounds_bracket_p_value(kind):
    rng = np.random.default_rng(0)
    for _ in range(40):
        values = EDGE_CASE_GENERATORS[kind](rng, int(rng.integers(1, 120)))
        for sample in (-values, np.clip(values - values.mean() - rng.random() ** 3, -1, 1)):
            if (lead := -sample.sum()) > 0:
                moments = np.array([lead]), np.array([sample @ sample])
                log_p = math.log(compute_exact_tail(sample, 0))
                assert (
                    bound_log_p_below(*moments) - 1e-12
                    <= log_p
                    <= bound_log_p_above(*moments) + 1e-12
                )


@pytest.mark.parametrize("metric", ["f1", "precision"])
def test_screening_preserves_ratio_pairs(metric, monkeypatch):
    data = draw_predictions(np.random.default_rng(0), np.linspace(0.02, 0.4, 25))
    screened = get_winning_pairs(riskbound.compare(**data, metric=metric))
    monkeypatch.setattr(_PairedRatioBounds, "are_below", ConfidenceBounds.are_below)
    assert screened == get_winning_pairs(riskbound.compare(**data, metric=metric))
    assert 50 < len(screened) < 250


@pytest.mark.parametrize("binary", [True, False])
def test_screening_preserves_macro_average_pairs(binary, monkeypatch):
    request = {
        "losses": name_columns(draw_losses(0, binary=binary, candidates=60, n=150)),
        "tasks": ["large"] * 90 + ["small", "alike"] * 30,
        "average": "tasks",
    }
    screened = get_winning_pairs(riskbound.compare(**request))
    monkeypatch.setattr(BettingEstimator, "compare_pairs", Estimator.compare_pairs)
    assert screened == get_winning_pairs(riskbound.compare(**request))
    assert 200 < len(screened) < 1500


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_difference_bounds_match_exact_bounds(weighting):
    options, weights, tried = WEIGHTINGS[weighting]
    losses = draw_losses(0, binary=False)
    reply = riskbound.compare(losses=name_columns(losses), baseline="b", **options)
    for k, candidate in enumerate(sort_by_name(reply)):
        if k == 1:
            assert (candidate.difference, candidate.verdict) == (None, None)
            continue
        alpha = 0.0225 * (1 / (tried - 1) if tried else weights[k] / (weights.sum() - weights[1]))
        assert meets_accuracy_rule(candidate.difference.upper, losses[k] - losses[1], alpha)
        assert meets_accuracy_rule(-candidate.difference.lower, losses[1] - losses[k], alpha)


@pytest.mark.parametrize("weighting", ["equal", "weights"])
def test_budget_matches_alphas_used(weighting, monkeypatch):
    alphas, solve = [], dirichlet.compute_upper_bounds

    def record_bounds(histograms, log_alphas):
        alphas.append(np.exp(log_alphas))
        return solve(histograms, log_alphas)

    def record_screening(sums, squares, n, log_alphas):
        alphas.append(np.exp(log_alphas[~np.eye(6, dtype=bool)]))
        return np.zeros((2, 6, 6), bool)

    monkeypatch.setattr(dirichlet, "compute_upper_bounds", record_bounds)
    monkeypatch.setattr("riskbound.core.bounds.gaffke.screen_means", record_screening)
    losses = name_columns(draw_losses(0, binary=False))
    for baseline in (None, "c"):
        alphas.clear()
        options = {"delta": 0.3, "looks": 3, "baseline": baseline} | WEIGHTINGS[weighting][0]
        budget = riskbound.compare(losses=losses, **options).budget
        intervals, comparisons = alphas
        actual = [*(side.sum() for side in np.split(intervals, 2)), comparisons.sum()]
        assert actual == pytest.approx([budget.lower, budget.upper, budget.comparisons])
        assert actual == pytest.approx([0.005, 0.005, 0.09])


def test_verdicts_agree_for_losses_and_scores():
    errors = build_nested_losses(
        1000, old=100, better=60, same=100, close=110, doubtful=122, worse=200
    )
    verdicts = ["better", "no_worse", "undecided", None, "no_worse", "worse"]
    as_losses = riskbound.compare(losses=errors, baseline="old", tolerance=0.025)
    percents = {name: 100 - 100 * np.array(item) for name, item in errors.items()}
    as_scores = riskbound.compare(scores=percents, range=(0, 100), baseline="old", tolerance=2.5)
    for reply in (as_losses, as_scores):
        assert [item.verdict for item in sort_by_name(reply)] == verdicts
        assert reply.worse == ["worse"]
    loss, score = (sort_by_name(reply)[-1].difference for reply in (as_losses, as_scores))
    assert (score.empirical, score.lower, score.upper) == pytest.approx(
        (-10, -100 * loss.upper, -100 * loss.lower)
    )


@pytest.mark.parametrize("metric", [*METRICS, "precision", "recall", "specificity", "brier"])
@pytest.mark.parametrize("baseline", [None, "c002"])
def test_result_is_invariant_to_order(metric, baseline):
    rng = np.random.default_rng(0)
    data, rows = draw_predictions(rng, np.linspace(0.05, 0.4, 6)), rng.permutation(300)
    shuffled = {name: column[rows] for name, column in reversed(data["predictions"].items())}
    options = {"metric": metric, "baseline": baseline}
    reply = riskbound.compare(**data, **options)
    assert reply == riskbound.compare(predictions=shuffled, labels=data["labels"][rows], **options)
    assert reply.worse if baseline else get_winning_pairs(reply)


def test_means_are_compared_by_intervals():
    means = {"mean_scores": {"a": 0.9, "b": 0.88, "c": 0.6}, "n": 1000}
    radius = math.sqrt(math.log(120) / 2000)
    ranked = riskbound.compare(**means)
    assert get_winning_pairs(ranked) == {("a", "c"), ("b", "c")}
    assert (ranked.budget.comparisons, [note.code for note in ranked.notes]) == (0, ["unpaired"])
    reply = riskbound.compare(**means, baseline="a")
    assert reply.worse == ["c"]
    assert reply.candidates[-1].difference.upper == pytest.approx(-0.3 + 2 * radius)


def test_candidate_limit_applies_only_without_baseline():
    losses = name_columns(np.zeros((1001, 3)))
    with pytest.raises(riskbound.LimitError, match=r"up to 1,000 candidates.*`baseline`"):
        riskbound.compare(losses=losses)
    assert len(riskbound.compare(losses=losses, baseline="c0000").candidates) == 1001
    del losses["c0000"]
    assert riskbound.compare(losses=losses).candidates[0].rank.worst == 1000
    with pytest.raises(riskbound.LimitError, match="Shorten the names"):
        riskbound.compare(losses={name * 50: column for name, column in losses.items()})
