"""The failure rate is at most δ for ratios and macro averages, and not without the correction."""

import itertools

import numpy as np
import pytest
from scipy import special, stats

import riskbound
from riskbound.core.allocation import Allocation
from riskbound.core.bounds.base import Intervals
from riskbound.core.bounds.ratios import F1, PRECISION, _PairedRatioBounds, _RatioBounds
from tests.guarantees.test_enumeration import (
    compute_max_failure_probability,
    enumerate_compositions,
    enumerate_pairs,
)
from tests.metrics import reference
from tests.simulation import format_candidate_name, has_false_statement

# An example's label, and whether each of two candidates errs, in the order of a pair's cells.
TRUTH, *ERRORS = np.array(list(itertools.product((1, 0), (0, 1), (0, 1))), bool).T
RATIOS = {"precision": PRECISION, "f1": F1}


def compute_ratio_risk(metric, predictions, labels, probabilities):
    """`probabilities` has the shape distributions × outcomes."""
    w, x = reference.compute_ratio_terms(metric, predictions, labels)
    return np.where(
        probabilities @ w > 0, probabilities @ (w * x) / np.maximum(probabilities @ w, 1e-300), 1
    )


def compute_sample_probabilities(samples, distributions):
    """Compute the multinomial probabilities, with the shape samples × distributions."""
    orders = special.gammaln(samples[0].sum() + 1) - special.gammaln(samples + 1).sum(axis=1)
    probabilities = np.exp(orders[:, None] + samples @ np.log(np.maximum(distributions, 1e-300)).T)
    assert probabilities.sum(axis=0) == pytest.approx(1)
    return probabilities


@pytest.mark.parametrize("metric", RATIOS)
def test_ratio_interval_coverage_by_enumeration(metric):
    labels, predictions = np.array([[1, 1, 0, 0], [1, 0, 1, 0]], bool)
    samples, distributions = enumerate_compositions(20, 4), enumerate_compositions(20, 4) / 20
    error_counts = samples[:, 2] + samples[:, 1] * (metric == "f1")
    log_alphas = np.full(len(samples), np.log(0.1))
    bounds = _RatioBounds(1.0 * samples[:, 0], 1.0 * error_counts, RATIOS[metric])
    risks, probabilities = (
        compute_ratio_risk(metric, predictions, labels, distributions),
        compute_sample_probabilities(samples, distributions),
    )
    for misses in (
        bounds.compute_upper(log_alphas)[:, None] < risks,
        bounds.compute_lower(log_alphas)[:, None] > risks,
    ):
        assert 0.08 < (probabilities * misses).sum(axis=0).max() <= 0.1


@pytest.mark.parametrize("metric", RATIOS)
def test_paired_ratio_coverage_by_enumeration(metric):
    """The second risk is given exactly, so that no interval's slack can mask a bug."""
    samples, alpha = enumerate_compositions(5, 8), 0.25
    distributions = np.vstack([enumerate_compositions(k, 8) / k for k in (4, 5)])
    first, second = (
        compute_ratio_risk(metric, TRUTH ^ errors, TRUTH, distributions) for errors in ERRORS
    )
    probabilities, ones, worst = (
        compute_sample_probabilities(samples, distributions),
        np.ones(len(samples)),
        0,
    )
    for risk in (0, 0.25, 0.5, 1):
        known = Intervals(0 * ones, ones), Intervals(risk * ones, risk * ones)
        upper = _PairedRatioBounds(1.0 * samples, *known, RATIOS[metric]).compute_upper(
            np.log(alpha * ones)
        )
        misses = (probabilities * (upper[:, None] < first - second - 1e-9)).sum(axis=0)
        worst = max(worst, misses[np.isclose(second, risk)].max())
    assert alpha / 3 < worst <= alpha


@pytest.mark.parametrize(
    ("outcomes", "n", "grid"), [([[0, 1]], 30, 500), (enumerate_pairs((0, 1)), 6, 20)]
)
def test_betting_coverage_by_enumeration(outcomes, n, grid):
    assert (
        compute_max_failure_probability(np.array(outcomes, float), n, grid, "betting", 0.5) <= 0.5
    )


@pytest.mark.parametrize(("average", "is_covered"), [("tasks", True), ("examples", False)])
def test_unequal_tasks_coverage_by_enumeration(average, is_covered):
    sizes, delta, risks = (2, 24), 0.2, np.linspace(0, 1, 41)
    target, failure = np.add.outer(risks, risks) / 2, 0
    for errors in itertools.product(*(range(size + 1) for size in sizes)):
        losses = np.concatenate([np.arange(n) < k for k, n in zip(errors, sizes, strict=True)])
        tasks = np.repeat(["small", "large"], sizes)
        risk = riskbound.select(
            losses={"a": losses}, tasks=tasks, average=average, delta=delta
        ).risk
        probability = np.outer(
            *(stats.binom.pmf(k, n, risks) for k, n in zip(errors, sizes, strict=True))
        )
        failure += probability * ((target < risk.lower) | (target > risk.upper))
    assert (failure.max() <= delta) == is_covered


def draw_rare_positives(rng, size=40):
    labels = np.arange(50_000) < 1000
    misses = 0.3 + np.arange(size)[:, None] / 5000
    return (
        labels ^ (rng.random((size, len(labels))) < np.where(labels, misses, 0.006)),
        labels,
        3000,
    )


def draw_many_rare_positives(rng):
    return draw_rare_positives(rng, 200)


def draw_near_copies(rng):
    labels = np.arange(20_000) < 4000
    common = labels ^ (rng.random(len(labels)) < 0.15)
    return common ^ (rng.random((20, len(labels))) < 0.004), labels, 500


def build_prediction_problem(population, metric):
    predictions, labels, n = population(np.random.default_rng(1))
    if metric in RATIOS:
        uniform = np.full((1, len(labels)), 1 / len(labels))
        risks = np.array(
            [compute_ratio_risk(metric, row, labels, uniform)[0] for row in predictions]
        )
    else:
        risks = np.array(
            [reference.compute_macro_average(row != labels, labels) for row in predictions]
        )

    def draw(rng):
        rows = rng.integers(len(labels), size=n)
        columns = {format_candidate_name(k): row for k, row in enumerate(predictions[:, rows])}
        return {"predictions": columns, "labels": labels[rows], "metric": metric}

    return risks, draw


def build_unequal_tasks_problem():
    tasks = np.repeat([0, 1, 2], [12, 100, 1500])
    probabilities = np.array([0.5, 0.3, 0.1]) + np.arange(100)[:, None] / 5000

    def draw(rng):
        losses = rng.random((len(probabilities), len(tasks))) < probabilities[:, tasks]
        columns = {format_candidate_name(k): row for k, row in enumerate(losses)}
        return {"losses": columns, "tasks": tasks, "average": "tasks"}

    return probabilities.mean(axis=1), draw


PROBLEMS = {
    "rare positives, F1": lambda: build_prediction_problem(draw_rare_positives, "f1"),
    "rare positives, precision": lambda: build_prediction_problem(draw_rare_positives, "precision"),
    "rare positives, balanced": lambda: build_prediction_problem(
        draw_many_rare_positives, "balanced_accuracy"
    ),
    "near-copies, F1": lambda: build_prediction_problem(draw_near_copies, "f1"),
    "unequal tasks": build_unequal_tasks_problem,
}
DELTA, RUNS = 0.3, 20


def estimate_failure_rate(problem):
    (risks, draw), rng = PROBLEMS[problem](), np.random.default_rng(0)
    replies = (riskbound.select(**draw(rng), delta=DELTA) for _ in range(RUNS))
    return np.mean([has_false_statement(reply, risks) for reply in replies])


@pytest.mark.parametrize("problem", PROBLEMS)
def test_failure_rate_is_within_delta(problem):
    assert estimate_failure_rate(problem) <= DELTA


@pytest.mark.parametrize("problem", PROBLEMS)
def test_failure_rate_exceeds_delta_without_correction(problem, monkeypatch):
    def get_log_alphas(self, *_):
        return np.full(len(self.dictionary.weights), np.log(DELTA / 2))

    monkeypatch.setattr(Allocation, "_divide_by_weight", get_log_alphas)
    monkeypatch.setattr(
        Allocation, "get_log_alphas_against_best", lambda self, *_: get_log_alphas(self)[1:]
    )
    assert estimate_failure_rate(problem) > DELTA


def test_failure_rate_exceeds_delta_for_f1_as_mean():
    """A leaderboard of F1 counts every example, though only the few positives are informative."""
    (risks, draw), rng = PROBLEMS["rare positives, F1"](), np.random.default_rng(0)
    replies = []
    for data in (draw(rng) for _ in range(RUNS)):
        means = riskbound.select(**data).candidates
        scores = {
            candidate.name: round(candidate.score.empirical * 3000) / 3000 for candidate in means
        }
        replies.append(riskbound.select(mean_scores=scores, n=3000, binary=True, delta=DELTA))
    assert np.mean([has_false_statement(reply, risks) for reply in replies]) > DELTA
