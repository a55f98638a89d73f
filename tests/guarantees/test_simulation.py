"""With known risks, the error rate is within δ, and exceeds δ without each correction."""

from dataclasses import replace

import numpy as np
import pytest

from riskbound.core import allocation, certification, dictionary
from riskbound.questions import CERTIFY, SELECT
from tests.simulation import (
    METHODS,
    SCENARIOS,
    ask_question,
    build_resampling_scenario,
    format_candidate_name,
    has_false_statement,
    parse_candidate_index,
)

DELTA = 0.2
RUNS = 150


def estimate_rate(event, runs=RUNS):
    rng = np.random.default_rng(0)
    return np.mean([bool(event(rng)) for _ in range(runs)])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_familywise_error_rate_is_within_delta(scenario, method):
    assert SCENARIOS[scenario].estimate_failure_rate(method, DELTA, RUNS) <= DELTA


def test_error_rate_on_resampled_real_table_is_within_delta(shared):
    path = shared / "data" / "terminalbench2_passrate.csv"
    losses = 1 - np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, 84)).T
    assert build_resampling_scenario(losses, 88).estimate_failure_rate("gaffke", DELTA, 60) <= DELTA


@pytest.mark.parametrize("method", METHODS)
def test_error_rate_exceeds_delta_without_multiplicity_correction(monkeypatch, method):
    build = dictionary.from_candidates

    def build_uncorrected(*arguments):
        corrected = build(*arguments)
        return replace(
            corrected, weights=corrected.weights**0, log_weights=corrected.log_weights * 0
        )

    monkeypatch.setattr(dictionary, "from_candidates", build_uncorrected)
    assert SCENARIOS["near ties"].estimate_failure_rate(method, DELTA, RUNS) > DELTA


def test_best_set_requires_comparison_correction(monkeypatch):
    def is_best_excluded(rng):
        reply = ask_question(SELECT, SCENARIOS["near ties"].draw(rng), delta=DELTA)
        return format_candidate_name(0) not in reply.best_set

    assert estimate_rate(is_best_excluded) <= DELTA / 2
    monkeypatch.setattr(allocation, "_sum_other_weights", lambda weights: weights)
    assert estimate_rate(is_best_excluded) > DELTA


def draw_null_losses(rng, candidate_count, n=200, continuous=False):
    """Every risk is 0.3, so every claim of a lower risk, or of beating another, is false."""
    if continuous:
        return rng.beta(0.6, 1.4, (candidate_count, n))
    return rng.random((candidate_count, n)) < 0.3


CLAIMS = [{"max_risk": 0.3}, {"baseline": format_candidate_name(0)}]


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize("claim", CLAIMS)
def test_certification_requires_holm_correction(monkeypatch, claim, continuous):
    def has_certificate(rng):
        losses = draw_null_losses(rng, 20, continuous=continuous)
        return ask_question(CERTIFY, losses, delta=DELTA, **claim).certified

    assert estimate_rate(has_certificate, 100) <= DELTA
    monkeypatch.setattr(certification, "adjust_holm", lambda p, *_: p)
    assert estimate_rate(has_certificate, 30) > DELTA


@pytest.mark.parametrize("options", [{}, {"method": "hoeffding"}, *CLAIMS])
def test_preselected_candidates_require_tried(options):
    is_certifying = options in CLAIMS

    def has_error(rng, **tried):
        losses = draw_null_losses(rng, 500)
        submitted = {0} if "baseline" in options else set()
        submitted |= set(np.argsort(losses.mean(axis=1))[:5].tolist())
        question = CERTIFY if is_certifying else SELECT
        reply = ask_question(question, losses, sorted(submitted), delta=DELTA, **options, **tried)
        return reply.certified if is_certifying else has_false_statement(reply, np.full(500, 0.3))

    assert estimate_rate(lambda rng: has_error(rng, tried=500)) <= DELTA
    assert estimate_rate(has_error) > DELTA


@pytest.mark.parametrize("question", [SELECT, CERTIFY])
def test_repeated_analyses_require_looks(question):
    sizes = [25 * 2**look for look in range(8)]

    def has_error_at_any_look(rng, looks):
        losses = draw_null_losses(rng, 1, sizes[-1])
        options = {"delta": DELTA, "looks": looks}
        if question is CERTIFY:
            return any(
                ask_question(CERTIFY, losses[:, :n], max_risk=0.3, **options).certified
                for n in sizes
            )
        return any(
            has_false_statement(ask_question(SELECT, losses[:, :n], **options), [0.3])
            for n in sizes
        )

    assert estimate_rate(lambda rng: has_error_at_any_look(rng, len(sizes))) <= DELTA
    assert estimate_rate(lambda rng: has_error_at_any_look(rng, 1)) > DELTA


@pytest.mark.parametrize("binary", [False, True])
def test_rounded_means_require_decimals(api, binary):
    risks, n = np.array([0.304, 0.3045, 0.3049]), 1_000_000

    def has_error(rng, **decimals):
        means = {
            format_candidate_name(k): round(rng.binomial(n, risk) / n, 2)
            for k, risk in enumerate(risks)
        }
        data = {"mean_losses": means, "n": n, "binary": binary, "delta": DELTA, **decimals}
        reply = SELECT.reply.model_validate(api.answer("select", **data))
        certified = api.answer("certify", max_risk=0.3045, **data)["certified"]
        return has_false_statement(reply, risks), any(
            risks[parse_candidate_index(name)] >= 0.3045 for name in certified
        )

    for question_index in (0, 1):
        assert (
            estimate_rate(lambda rng, index=question_index: has_error(rng, decimals=2)[index], 30)
            <= DELTA
        )
        assert estimate_rate(lambda rng, index=question_index: has_error(rng)[index], 30) > DELTA
