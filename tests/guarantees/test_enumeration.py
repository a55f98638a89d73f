"""The exact probability of a false statement, summed over every possible sample."""

import itertools

import numpy as np
import pytest
from scipy import special

from riskbound.core import certification
from riskbound.questions import CERTIFY
from tests.simulation import (
    FLOAT_TOLERANCE,
    METHODS,
    ask_question,
    format_candidate_name,
    has_false_statement,
    parse_candidate_index,
    run_select,
)


def enumerate_compositions(total, parts):
    choices = itertools.combinations_with_replacement(range(parts), total)
    return np.array([np.bincount(choice, minlength=parts) for choice in choices])


def compute_event_probability(event, outcomes, n, distributions):
    """`outcomes` is candidates × outcomes; each row of `distributions` sums to 1."""
    failure, total = np.zeros((2, len(distributions)))
    for counts in enumerate_compositions(n, outcomes.shape[1]):
        permutation_count = special.factorial(n) / special.factorial(counts).prod()
        probability = permutation_count * (distributions[:, counts > 0] ** counts[counts > 0]).prod(
            axis=1
        )
        failure += probability * event(np.repeat(outcomes, counts, axis=1))
        total += probability
    assert total == pytest.approx(1)
    return failure


def compute_max_failure_probability(outcomes, n, grid, method, delta, constant=4.0):
    """Maximize over all distributions whose probabilities are multiples of 1/`grid`."""
    distributions = enumerate_compositions(grid, outcomes.shape[1]) / grid
    risks = outcomes @ distributions.T

    def has_error(losses):
        return has_false_statement(run_select(losses, method, constant, delta=delta), risks)

    failure = compute_event_probability(has_error, outcomes, n, distributions)
    if method == "bernstein":
        difference = outcomes[0] - outcomes[-1]
        excess_risks = np.abs(distributions @ difference)
        failure = failure[
            distributions @ difference**2 - excess_risks**2 <= constant * excess_risks
        ]
    return failure.max()


def enumerate_pairs(values):
    return np.array(list(itertools.product(values, repeat=2)), dtype=float).T


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("delta", [0.05, 0.5])
@pytest.mark.parametrize(
    ("values", "n", "grid"),
    [
        ((0, 1), 1, 1000),
        ((0, 1), 30, 1000),
        ((0.2, 0.7), 20, 1000),
        ((0, 0.1, 1), 2, 100),
        ((0, 0.5, 1), 10, 100),
        ((0, 0.9, 1), 10, 100),
    ],
)
def test_one_candidate_failure_probability_is_within_delta(method, delta, values, n, grid):
    assert (
        compute_max_failure_probability(np.array([values], dtype=float), n, grid, method, delta)
        <= delta
    )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("delta", [0.05, 0.5])
@pytest.mark.parametrize(("values", "n", "grid"), [((0, 1), 9, 30), ((0, 0.3, 1), 3, 8)])
def test_two_candidate_failure_probability_is_within_delta(method, delta, values, n, grid):
    assert compute_max_failure_probability(enumerate_pairs(values), n, grid, method, delta) <= delta


def test_default_method_is_nearly_tight():
    assert compute_max_failure_probability(np.array([[0.0, 1]]), 30, 1000, "gaffke", 0.05) > 0.045


def compute_max_false_certificate_probability(outcomes, n, grid, delta, claim):
    distributions = enumerate_compositions(grid, outcomes.shape[1]) / grid
    risks = outcomes @ distributions.T
    is_false = risks >= claim.get("max_risk", np.inf) - FLOAT_TOLERANCE
    if "baseline" in claim:
        is_false |= risks - risks[0] >= -claim.get("margin", 0) - FLOAT_TOLERANCE

    def has_error(losses):
        certified = ask_question(CERTIFY, losses, delta=delta, **claim).certified
        return is_false[list(map(parse_candidate_index, certified))].any(axis=0)

    return compute_event_probability(has_error, outcomes, n, distributions).max()


@pytest.mark.parametrize(
    "claim",
    [
        {"max_risk": 0.5},
        {"baseline": format_candidate_name(0)},
        {"baseline": format_candidate_name(0), "margin": -0.25, "max_risk": 0.75},
    ],
)
@pytest.mark.parametrize(
    ("values", "n", "grid", "delta"), [((0, 1), 10, 20, 0.1), ((0, 0.3, 1), 3, 8, 0.4)]
)
def test_false_certificate_probability_is_within_delta(values, n, grid, delta, claim):
    probability = compute_max_false_certificate_probability(
        enumerate_pairs(values), n, grid, delta, claim
    )
    assert delta / 10 < probability <= delta


def test_false_certificates_exceed_delta_without_holm(monkeypatch):
    monkeypatch.setattr(certification, "adjust_holm", lambda p, *_: p)
    claim = {"max_risk": 0.5}
    assert (
        compute_max_false_certificate_probability(enumerate_pairs((0, 1)), 10, 20, 0.1, claim) > 0.1
    )
