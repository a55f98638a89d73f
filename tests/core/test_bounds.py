"""Gaffke's bound and p-value, checked against closed forms and the exact recursion."""

import json

import mpmath
import numpy as np
import pytest
from scipy import stats

from riskbound.core.dirichlet import compute_p_values, compute_upper_bounds, contour
from riskbound.core.histograms import (
    BIN_GROWTH,
    build_exact_histograms,
    compress_histogram,
    compress_samples,
)
from tests.exact import (
    EDGE_CASE_GENERATORS,
    compute_exact_tail,
    compute_exact_upper_bound,
    meets_accuracy_rule,
)


def compute_sample_bound(sample, alpha):
    return compute_upper_bounds(
        compress_samples(np.sort(sample)[None], BIN_GROWTH), np.log([alpha])
    )[0]


def compute_histogram_bound(values, counts, alpha):
    histogram = compress_histogram(np.array(values, float), np.array(counts, float), BIN_GROWTH)
    return compute_upper_bounds(histogram, np.log([alpha]))[0]


def compute_p_value(sample, threshold):
    sorted_values = np.sort(sample)[None]
    return compute_p_values(
        lambda _, growth: compress_samples(sorted_values, growth), np.arange(1), threshold
    )[0]


def test_recursion_matches_divided_difference_formula():
    sample, threshold = [0.1, 0.25, 0.3, 0.62, 0.9], 0.55
    with mpmath.workdps(50):
        knots = [mpmath.mpf(value) for value in [*sample, 1]]
        tail = sum(
            (knot - threshold) ** len(sample) / mpmath.fprod(knot - k for k in knots if k != knot)
            for knot in knots
            if knot > threshold
        )
    assert compute_exact_tail(sample, threshold) == pytest.approx(float(tail), rel=1e-13)


def test_bound_matches_closed_form():
    # Above 1/2 the tail of the sample {0, 1/2} is (1 − m)² / (1 · 1/2).
    assert compute_sample_bound([0, 0.5], 0.02) == pytest.approx(0.9, abs=1e-5)
    assert compute_p_value([0, 0.5], 0.9) == pytest.approx(0.02, rel=1e-7)


@pytest.mark.parametrize(("errors", "n"), [(0, 1), (0, 25), (7, 100), (199, 200), (3, 10**6)])
def test_binary_bound_equals_clopper_pearson(errors, n):
    expected = stats.binomtest(errors, n, alternative="less").proportion_ci(0.99).high
    sample = np.arange(n) < errors
    assert compute_sample_bound(sample.astype(float), 0.01) == pytest.approx(expected, abs=1e-9)
    assert compute_p_value(sample.astype(float), expected) == pytest.approx(0.01, rel=1e-4)


def test_p_value_is_conservative_with_values_at_threshold():
    # The contour then extends far from the saddle, where an inexact saddle matters most.
    rng = np.random.default_rng(1)
    for _ in range(200):
        values = np.sort(2 * rng.random(2) - 1)
        sample = values.repeat([rng.integers(1, 3), rng.integers(1, 10)])
        assert compute_p_value(sample, values[1]) >= compute_exact_tail(sample, values[1]) * (
            1 - 1e-12
        )


def test_bounds_match_reference_values(shared):
    lines = (shared / "expected" / "gaffke_upper.jsonl").read_text().splitlines()
    assert len(lines) > 80
    for case in map(json.loads, lines):
        values, counts, expected = case["values"], case["counts"], case["upper"]
        assert case["high"] == 1
        bound = compute_histogram_bound(values, counts, case["alpha"])
        distance = expected - np.average(values, weights=counts)
        tolerance = 0 if len({*values, 1}) <= 2 else 0.002 * distance
        assert expected - 1e-9 <= bound <= expected + tolerance + 1e-9, case


@pytest.mark.parametrize("kind", EDGE_CASE_GENERATORS)
def test_bounds_meet_accuracy_rule(kind):
    rng = np.random.default_rng(list(kind.encode()))
    for n in (1, 2, 2, 2, 3, 3, 5, 12, 40, 90, 200, 450):
        sample = EDGE_CASE_GENERATORS[kind](rng, n)
        for alpha in (0.25, *10 ** -rng.uniform([0.7, 2, 6, 15], [2, 6, 15, 100])):
            assert meets_accuracy_rule(compute_sample_bound(sample, alpha), sample, alpha), (
                n,
                alpha,
            )


@pytest.mark.parametrize("kind", EDGE_CASE_GENERATORS)
def test_p_values_are_conservative_within_tolerance(kind):
    rng = np.random.default_rng(list(kind.encode()))
    for n in (1, 2, 3, 12, 90, 300):
        sample = EDGE_CASE_GENERATORS[kind](rng, n)
        standard_error = np.append(sample, 1).std() / np.sqrt(n)
        for distance in (-6, -1, -0.05, 0, 0.05, 1, 3, 8):
            threshold = min(sample.mean() + distance * standard_error, 1)
            relaxed_threshold = threshold - 0.002 * abs(threshold - sample.mean()) - 1e-9
            p = compute_p_value(sample, threshold)
            assert p >= compute_exact_tail(sample, threshold) * (1 - 1e-13), (n, distance)
            assert p <= max(compute_exact_tail(sample, relaxed_threshold) * (1 + 1e-11), 1e-15), (
                n,
                distance,
            )


@pytest.mark.parametrize(("sample", "threshold"), [([1, 1], 1), ([0.3, 0.5], 0.3), ([0, 0], 0)])
def test_p_value_is_one_when_no_value_is_below_threshold(sample, threshold):
    assert compute_p_value(np.array(sample, float), threshold) == 1


@pytest.mark.parametrize(("n", "alpha"), [(10**9, 1e-100), (10**12, 0.01), (10**12, 1e-9)])
def test_bound_is_accurate_where_betaincinv_is_not(n, alpha):
    # At such a low rate, the error count is Poisson.
    expected = stats.gamma.isf(alpha, 1000) / n
    bound = compute_histogram_bound([0, 1], [n - 999, 999], alpha)
    assert expected * (1 - 1e-5) - 1e-15 <= bound <= expected * (1 + 1e-4) + 1e-15


def test_huge_counts_converge_to_normal_bound():
    values, counts = np.array([0, 0.3, 0.8]), np.array([5e11, 3e11, 2e11])
    mean = np.average(values, weights=counts)
    standard_error = np.sqrt(np.average((values - mean) ** 2, weights=counts) / 1e12)
    bound = compute_histogram_bound(values, counts, 1e-6)
    assert (bound - mean) / standard_error == pytest.approx(stats.norm.isf(1e-6), rel=1e-4)
    histogram = build_exact_histograms(values[None], counts[None])
    p = [compute_p_values(lambda *_: histogram, np.arange(1), r)[0] for r in (0.1, bound, 0.5)]
    assert p == pytest.approx([1, 1e-6, 0], rel=0.01, abs=1e-100)


def test_solver_failure_falls_back_to_wider_bound(monkeypatch):
    sample = np.random.default_rng(0).random(30)
    monkeypatch.setattr(contour, "_MAX_STEPS", 0)
    assert compute_exact_upper_bound(sample, 0.01) + 0.01 < compute_sample_bound(sample, 0.01) < 1
    assert compute_exact_tail(sample, 0.75) * 2 < compute_p_value(sample, 0.75) < 1


def test_batch_matches_individual_rows():
    rng = np.random.default_rng(1)
    samples = np.sort([generate(rng, 300) for generate in EDGE_CASE_GENERATORS.values()] * 30)
    alphas = 10 ** -rng.uniform(1, 9, len(samples))
    batched = compute_upper_bounds(compress_samples(samples, BIN_GROWTH), np.log(alphas))
    individual = [
        compute_sample_bound(sample, alpha) for sample, alpha in zip(samples, alphas, strict=True)
    ]
    assert batched == pytest.approx(individual, abs=1e-12)


@pytest.mark.parametrize("kind", EDGE_CASE_GENERATORS)
def test_binning_preserves_three_moments_and_never_lowers_fourth(kind):
    sample = np.sort(EDGE_CASE_GENERATORS[kind](np.random.default_rng(2), 5000))
    values, counts = np.unique(sample, return_counts=True)
    for histogram in (
        compress_samples(sample[None], BIN_GROWTH),
        compress_histogram(values, counts.astype(float), BIN_GROWTH),
    ):
        assert histogram.values.size < 200
        moments = [(histogram.counts * histogram.values**power).sum() for power in range(5)]
        assert moments[:4] == pytest.approx([(sample**power).sum() for power in range(4)], abs=1e-9)
        assert moments[4] >= (sample**4).sum() - 1e-9
