"""Simulations with known true risks and many ties, with and without multiplicity correction."""

import math
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np

import riskbound
from riskbound.core.allocation import Allocation

DELTA = 0.2
METRICS = ("accuracy", "f1", "balanced_accuracy")
_POSITIVE_RATE = 0.4
_EXAMPLE_COUNT = 300
_EPSILON = 1e-9


def draw_predictions(rng, rates, n=_EXAMPLE_COUNT):
    """Draw predictions: each candidate flips each label independently, at its rate in `rates`."""
    labels = (rng.random(n) < _POSITIVE_RATE).astype(int)
    is_flipped = rng.random((len(rates), n)) < np.array(rates)[:, None]
    return {
        "predictions": {f"c{k:03}": labels ^ row for k, row in enumerate(is_flipped)},
        "labels": labels,
    }


def compute_true_score(metric, rate):
    true_positives, false_positives = _POSITIVE_RATE * (1 - rate), (1 - _POSITIVE_RATE) * rate
    ratios = {
        "precision": true_positives / (true_positives + false_positives),
        "f1": 2 * true_positives / (2 * true_positives + rate),
    }
    return ratios.get(metric, 1 - rate)


def _disable_correction(method):
    """Give each comparison all of δ, as a loop over single tests would."""
    corrected = getattr(Allocation, method)
    return patch.object(
        Allocation, method, lambda *arguments: np.full_like(corrected(*arguments), math.log(DELTA))
    )


def _has_coverage_failure(reply, true_value):
    return any(
        not candidate.score.lower <= true_value <= candidate.score.upper
        for candidate in reply.candidates
    )


def _simulate_ranks(rng, metric, is_corrected):
    with nullcontext() if is_corrected else _disable_correction("get_pairwise_log_alphas"):
        reply = riskbound.compare(**draw_predictions(rng, [0.2] * 40), metric=metric, delta=DELTA)
    is_ranked_low = any(
        candidate.beats or candidate.rank.best > 1 for candidate in reply.candidates
    )
    return is_ranked_low or _has_coverage_failure(reply, compute_true_score(metric, 0.2))


def _simulate_differences(rng, metric, is_corrected):
    """Every true difference equals the tolerance, so no candidate is `better` or `worse`."""
    difference = compute_true_score(metric, 0.02) - compute_true_score(metric, 0.2)
    data = draw_predictions(rng, [0.02] + [0.2] * 120)
    with nullcontext() if is_corrected else _disable_correction("get_log_alphas_against_baseline"):
        reply = riskbound.compare(
            **data, metric=metric, delta=DELTA, baseline="c000", tolerance=difference
        )
    return any(
        candidate.verdict in ("better", "worse")
        or not candidate.difference.lower <= -difference <= candidate.difference.upper
        for candidate in reply.candidates
        if candidate.difference
    )


def _simulate_tolerance(rng, metric, is_corrected):
    """The best candidate costs most, and all others exceed the tolerance by `_EPSILON`."""
    data = draw_predictions(rng, [0] + [0.2] * 200)
    costs = dict.fromkeys(data["predictions"], 1) | {"c000": 2}
    tolerance = 1 - compute_true_score(metric, 0.2) - _EPSILON
    with nullcontext() if is_corrected else _disable_correction("get_log_alphas_against_best"):
        reply = riskbound.select(
            **data, metric=metric, delta=DELTA, tolerance=tolerance, costs=costs
        )
    return bool({*reply.good_enough, reply.cheapest} - {"c000", None})


def _is_any_certified(is_corrected, **request):
    """Every claim in `request` is false, at the boundary of its null hypothesis."""
    reply = riskbound.certify(**request, delta=DELTA)
    return any(
        candidate.certified if is_corrected else candidate.p_value <= DELTA
        for candidate in reply.candidates
    )


def _simulate_requirement(rng, metric, is_corrected):
    requirements = [{"metric": metric, "min_score": compute_true_score(metric, 0.2)}]
    data = draw_predictions(rng, [0.2] * 150)
    return _is_any_certified(
        is_corrected, **data, metric="recall", min_score=0.5, requirements=requirements
    )


def _simulate_each_task(rng, metric, is_corrected):
    easy, hard = draw_predictions(rng, [0.01] * 150), draw_predictions(rng, [0.2] * 150)
    return _is_any_certified(
        is_corrected,
        predictions={
            k: np.r_[column, hard["predictions"][k]] for k, column in easy["predictions"].items()
        },
        labels=np.r_[easy["labels"], hard["labels"]],
        tasks=["easy"] * _EXAMPLE_COUNT + ["hard"] * _EXAMPLE_COUNT,
        each_task=True,
        metric=metric,
        min_score=compute_true_score(metric, 0.2),
    )


def _simulate_baseline(rng, metric, is_corrected):
    margin = compute_true_score(metric, 0.2) - compute_true_score(metric, 0.02)
    data = draw_predictions(rng, [0.02] + [0.2] * 400)
    return _is_any_certified(is_corrected, **data, metric=metric, baseline="c000", margin=margin)


def _simulate_thresholds(rng, metric, is_corrected):
    """Probabilities that are independent of the label have the same score at every threshold."""
    models = 40 if metric == "balanced_accuracy" else 1
    return _is_any_certified(
        is_corrected,
        predictions={f"m{k}": rng.random(_EXAMPLE_COUNT) for k in range(models)},
        labels=rng.integers(2, size=_EXAMPLE_COUNT),
        thresholds=np.arange(1, 20) / 20,
        metric=metric,
        min_score=0.5,
    )


STATEMENTS = {
    "ranks": (_simulate_ranks, METRICS),
    "differences and verdicts": (_simulate_differences, METRICS),
    "good enough, and cheapest": (_simulate_tolerance, METRICS),
    "a requirement": (_simulate_requirement, METRICS),
    "each task": (_simulate_each_task, METRICS),
    "certified against a baseline": (_simulate_baseline, METRICS),
    "thresholds": (_simulate_thresholds, ("accuracy", "precision", "balanced_accuracy")),
}
CASES = [
    (statement, metric) for statement, (_, metrics) in STATEMENTS.items() for metric in metrics
]


def compute_failure_rate(statement, metric, runs, *, is_corrected=True):
    rng, simulate = np.random.default_rng(0), STATEMENTS[statement][0]
    return np.mean([simulate(rng, metric, is_corrected) for _ in range(runs)])


def compute_gate_pass_rate(draw, margin, runs, **options):
    """Plan from a large pilot of `draw(rng, n)`, then run the gate on fresh examples."""
    rng, gate = np.random.default_rng(0), {"baseline": "old", "margin": margin} | options
    n = riskbound.plan(scores=draw(rng, 20_000), **gate).n
    passes = [
        "new" in riskbound.certify(scores=draw(rng, n), **gate).certified for _ in range(runs)
    ]
    return n, np.mean(passes)


def draw_tied_answers(rng, n):
    """Both have 74% accuracy, and they disagree on 10% of the examples."""
    kind = rng.choice(4, n, p=[0.69, 0.05, 0.05, 0.21])
    return {"old": kind <= 1, "new": kind % 2 == 0}


def draw_tied_ratings(rng, n):
    shared = rng.random(n)
    return {name: 0.7 * shared + 0.3 * rng.random(n) for name in ("old", "new")}
