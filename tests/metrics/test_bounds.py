"""The betting and ratio bounds against worked examples and a slow reference implementation."""

import json
import math

import numpy as np
import pytest

import riskbound
from riskbound.core.bounds.base import Intervals
from riskbound.core.bounds.betting import BettingEstimator
from riskbound.core.bounds.ratios import F1, PRECISION, RatioEstimator, RatioSample
from riskbound.core.bounds.roots import find_root_upper_bounds
from riskbound.core.sample import MacroAveragedSample
from riskbound.datasets.samples.values import ValueSample, build_complete_sample
from tests.exact import EDGE_CASE_GENERATORS
from tests.metrics import reference

FIRST, BOTH = np.array([0]), np.array([0, 1])
UNKNOWN = Intervals(np.zeros(2), np.ones(2))
RATIOS = {"precision": PRECISION, "f1": F1}
SIZES = [(1,), (9,), (3, 40), (1, 2, 2, 700), (3000,), (150, 4000)]


def assert_accurate(bound, exact, mean):
    assert -1e-9 <= bound - exact <= 0.002 * abs(exact - mean) + 1e-9


def test_betting_on_one_example():
    # The odds are 16, 8, 4, 2 and 1, and E(t) = 1 + (mean stake)·t / (1 − t).
    stake = np.mean([16 / 17, 8 / 9, 4 / 5, 2 / 3, 1 / 2])
    reply = riskbound.select(losses={"a": [0]}, method="betting", delta=0.5)
    assert (reply.risk.lower, reply.risk.upper) == (0, pytest.approx(3 / (3 + stake), abs=1e-9))


def test_precision_and_f1_without_errors():
    data = {"predictions": {"a": [1] * 25 + [0] * 75}, "labels": [1] * 25 + [0] * 75}
    fraction = 1 - 0.025 ** (1 / 25)
    assert riskbound.select(**data, metric="precision").risk.upper == pytest.approx(fraction)
    assert riskbound.select(**data, metric="f1").risk.upper == pytest.approx(
        fraction / (2 - fraction)
    )
    # F1 is 0.8 where a third of the counted examples are errors.
    (tested,) = riskbound.certify(**data, metric="f1", min_score=0.8).candidates
    assert tested.p_value == pytest.approx((2 / 3) ** 25)


@pytest.mark.parametrize("metric", RATIOS)
def test_zero_denominator_gives_worst_value_and_full_interval(metric):
    score = riskbound.select(predictions={"a": [0] * 50}, labels=[0] * 50, metric=metric).score
    assert (score.empirical, score.lower, score.upper) == (0, 0, 1)


@pytest.mark.parametrize("sizes", SIZES, ids=str)
@pytest.mark.parametrize(
    "kind", [*(x for x in EDGE_CASE_GENERATORS if "differences" not in x), "binary"]
)
def test_betting_matches_reference(kind, sizes):
    rng = np.random.default_rng(sum(sizes))
    draw = EDGE_CASE_GENERATORS.get(kind, lambda rng, n: 1.0 * (rng.random(n) < rng.random()))
    losses = np.array([np.concatenate([draw(rng, n) for n in sizes]) for _ in BOTH], float)
    tasks, alpha = np.repeat(np.arange(len(sizes)), sizes), 10 ** rng.uniform(-9, -0.7)
    sample = build_complete_sample(losses, BOTH)
    estimator = BettingEstimator(MacroAveragedSample(sample, tasks) if len(sizes) > 1 else sample)
    for bounds, values, middle in (
        (estimator.bound_risks(FIRST), losses[0], 1),
        (estimator.bound_differences(FIRST, 1, UNKNOWN), losses[0] - losses[1], 0),
    ):
        mean, exact = (
            reference.compute_macro_average(values, tasks),
            reference.compute_betting_upper(values, tasks, alpha),
        )
        assert_accurate(bounds.compute_upper(np.log([alpha]))[0], exact, mean)
        mirrored = reference.compute_betting_upper(middle - values, tasks, alpha)
        assert_accurate(middle - bounds.compute_lower(np.log([alpha]))[0], mirrored, middle - mean)
        if exact - mean > 1e-6 and exact < 0.999:
            p = reference.compute_betting_p_value(values, tasks, exact)
            assert p <= bounds.compute_p_values(exact)[0] <= 1.01 * p


@pytest.mark.parametrize("metric", RATIOS)
@pytest.mark.parametrize("seed", range(8))
def test_paired_ratios_match_reference(metric, seed):
    rng = np.random.default_rng(seed)
    n, alpha = [1, 6, 30, 60][seed % 4], 10 ** rng.uniform(-4, -0.7)
    labels = rng.random(n) < rng.choice([0.1, 0.5, 0.9])
    predictions = labels ^ (rng.random((2, n)) < rng.choice([0, 0.1, 0.5], (2, 1)))
    sample = RatioSample(
        build_complete_sample(1.0 * (predictions != labels), BOTH), labels, RATIOS[metric]
    )
    estimator, log_alphas = RatioEstimator(sample), np.log([alpha])
    intervals = estimator.bound_risks(BOTH).compute_intervals(*[log_alphas.repeat(2)] * 2)
    exact = [reference.compute_ratio_interval(metric, row, labels, alpha) for row in predictions]
    assert np.transpose(intervals) == pytest.approx(np.array(exact), abs=1e-9)

    bounds, difference = (
        estimator.bound_differences(FIRST, 1, intervals),
        sample.means[0] - sample.means[1],
    )
    upper = reference.compute_pair_upper(metric, *predictions, labels, exact, alpha)
    assert_accurate(bounds.compute_upper(log_alphas)[0], upper, difference)
    lower = reference.compute_pair_upper(metric, *predictions[::-1], labels, exact[::-1], alpha)
    assert_accurate(-bounds.compute_lower(log_alphas)[0], lower, -difference)
    for threshold in (-1, -0.2, 0, 0.05, 0.4):
        p = reference.compute_pair_p_value(metric, *predictions, labels, exact[1], threshold)
        assert p * (1 - 1e-8) <= bounds.compute_p_values(threshold)[0] <= 1.002 * p + 1e-12
        if not math.isclose(p, alpha, rel_tol=0.02):
            assert bounds.are_below(threshold, log_alphas)[0] == (p < alpha)


def test_binary_and_float_samples_give_same_bounds():
    rng = np.random.default_rng(0)
    losses, classes = 1.0 * (rng.random((2, 331)) < 0.2), rng.choice(3, 331, p=[0.1, 0.3, 0.6])
    log_alphas, results = np.log([0.01]), []
    for sample in (build_complete_sample(losses, BOTH), ValueSample(losses, BOTH)):
        estimators = (
            BettingEstimator(MacroAveragedSample(sample, classes)),
            RatioEstimator(RatioSample(sample, classes > 1, F1)),
        )
        results.append(
            [
                [
                    *bounds.compute_intervals(log_alphas, log_alphas),
                    bounds.compute_p_values(0.25),
                    estimator.sample.means[:1],
                ]
                for estimator in estimators
                for bounds in (
                    estimator.bound_risks(FIRST),
                    estimator.bound_differences(FIRST, 1, UNKNOWN),
                )
            ]
        )
    assert np.array(results[0]) == pytest.approx(np.array(results[1]), abs=1e-8)


def test_root_is_rounded_up_within_bracket():
    roots = np.array([-2, 0, 1 / 3, 1, 5])
    results = find_root_upper_bounds(
        lambda x, rows: (roots[rows] - x) ** 3, np.zeros(5), np.ones(5), 1e-6
    )
    assert ((results >= roots.clip(0, 1)) & (results <= roots.clip(0, 1) + 1e-6)).all()


REFERENCES = range(7)


@pytest.mark.parametrize("index", REFERENCES)
def test_matches_reference_results(shared, index):
    lines = map(json.loads, (shared / "expected/questions.jsonl").read_text().splitlines())
    cases = [
        x for x in lines if x["question"] == "select" and {"metric", "method"} & {*x["options"]}
    ]
    assert len(cases) == len(REFERENCES)
    case, expected = cases[index], cases[index]["expected"]
    reply = riskbound.select(**{case["key"]: shared / "data" / case["file"]}, **case["options"])
    for field in ("selected", "n", "effective_size"):
        assert getattr(reply, field) == expected[field]
    assert sorted(reply.best_set) == expected["best_set"]
    mean = expected["empirical_risk"]
    assert reply.risk.empirical == pytest.approx(mean, abs=1e-12)
    assert_accurate(reply.risk.upper, expected["upper"], mean)
    assert_accurate(-reply.risk.lower, -expected["lower"], -mean)
    assert_accurate(reply.excess_risk_bound, expected["excess_risk_bound"], 0)
