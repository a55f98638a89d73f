"""The δ budget that a reply reports equals the total alpha of its bounds."""

import numpy as np
import pytest
from scipy import stats

import riskbound
from riskbound.core.allocation import DeltaSplit
from riskbound.core.methods import upper_bound
from riskbound.core.methods.bernstein import BernsteinMethod
from riskbound.core.methods.hoeffding import HoeffdingMethod

N, DELTA, LOOKS = 200, 0.1, 2
ERRORS = {"a": 30, "b": 45, "c": 60}
WEIGHTS = {"a": 0.5, "b": 0.2, "c": 0.3}
# The errors are nested: each candidate fails on every example that a better one fails on.
LOSSES = {name: np.arange(N) < errors for name, errors in ERRORS.items()}
CUSTOM_SPLIT = DeltaSplit(0.6, 0.1, 0.3)


def run_select(**options):
    dictionary = {
        "candidates": [{"name": name, "weight": weight} for name, weight in WEIGHTS.items()]
    }
    return riskbound.select(
        losses=LOSSES, dictionary=dictionary, delta=DELTA, looks=LOOKS, **options
    )


def compute_tail_probability(wins, difference):
    """P(D₀ − B ≥ `difference`): the appended 1's Dirichlet weight minus that of `wins` −1s."""

    def compute_conditional_probability(appended_weight):
        return stats.beta.cdf(
            (appended_weight - difference) / (1 - appended_weight), wins, N - wins
        )

    return stats.beta(1, N).expect(compute_conditional_probability, lb=0, ub=0.5, epsabs=1e-12)


@pytest.mark.parametrize("uses_custom_split", [False, True])
def test_default_method_uses_reported_budget(monkeypatch, uses_custom_split):
    if uses_custom_split:
        monkeypatch.setattr(upper_bound, "SELECTION", CUSTOM_SPLIT)
    reply = run_select()
    budget, (selected, *others) = reply.budget, reply.candidates
    assert sum(vars(budget).values()) == pytest.approx(DELTA / LOOKS)
    assert budget.lower == pytest.approx(0.005 if uses_custom_split else 0.0125)
    upper_alphas = [
        stats.binom.cdf(ERRORS[candidate.name], N, candidate.upper)
        for candidate in reply.candidates
    ]
    lower_alphas = [
        stats.binom.sf(ERRORS[candidate.name] - 1, N, candidate.lower)
        for candidate in reply.candidates
    ]
    assert (sum(upper_alphas), sum(lower_alphas)) == pytest.approx((budget.upper, budget.lower))
    for best in others:
        alpha = compute_tail_probability(ERRORS[best.name] - ERRORS["a"], best.excess_if_best)
        share = selected.weight / (1 - best.weight)
        assert alpha == pytest.approx(budget.comparisons * share, rel=1e-3)


@pytest.mark.parametrize("uses_custom_split", [False, True])
@pytest.mark.parametrize(
    ("name", "method"), [("hoeffding", HoeffdingMethod), ("bernstein", BernsteinMethod)]
)
def test_closed_form_methods_use_reported_budget(monkeypatch, name, method, uses_custom_split):
    if uses_custom_split:
        monkeypatch.setattr(method, "split", CUSTOM_SPLIT)
    constant = 1 if method is BernsteinMethod else None
    reply = run_select(method=name, bernstein_constant=constant)

    def sum_alphas(side):
        radii = [
            getattr(candidate, side) - candidate.empirical_risk for candidate in reply.candidates
        ]
        return np.exp(-2 * N * np.square(radii)).sum()

    assert (sum_alphas("upper"), sum_alphas("lower")) == pytest.approx(
        (reply.budget.upper, reply.budget.lower)
    )
    if method is BernsteinMethod:
        alphas = [np.exp(-N * candidate.penalty / (2 + 2 / 3)) for candidate in reply.candidates]
        assert sum(alphas) == pytest.approx(reply.budget.comparisons)
