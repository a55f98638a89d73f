"""Simulates races with known risks, to estimate the probability that any reply is false."""

from unittest import mock

import numpy as np

from riskbound.core.racing import Schedule
from riskbound.pipeline import load_query
from riskbound.questions import RACE
from riskbound.questions.race.state import RacePlan
from tests.simulation import FLOAT_TOLERANCE, format_candidate_name

POOL_SIZE = 2000


def near_ties(rng):
    risks = 0.45 + np.arange(3) / 1000
    return rng.random((3, POOL_SIZE)) < risks[:, None], risks


def sorted_pool(rng):
    """The true best has high losses in the first rows, as in a benchmark sorted by topic."""
    losses, risks = near_ties(rng)
    return losses[:, np.argsort(losses[1] * 1 - losses[0], kind="stable")], risks


def rare_large_losses(rng):
    probabilities = np.array([0.02, 0.021, 0.05])
    return np.where(
        rng.random((3, POOL_SIZE)) < probabilities[:, None], 1, 0.01
    ), 0.01 + 0.99 * probabilities


def many_that_stop_at_different_looks(rng):
    risks = 0.3 + (np.arange(20) / 25) ** 2
    return rng.random((20, POOL_SIZE)) < risks[:, None], risks


SCENARIOS = (near_ties, sorted_pool, rare_large_losses, many_that_stop_at_different_looks)


def disable_look_correction():
    sizes = Schedule.from_pool_size(POOL_SIZE).sizes
    uncorrected = Schedule(sizes, np.ones(len(sizes)))
    return mock.patch.object(Schedule, "from_pool_size", return_value=uncorrected)


def disable_shuffling():
    return mock.patch(
        f"{RacePlan.__module__}.compute_example_order", lambda ids, _: range(len(ids))
    )


def estimate_failure_rate(draw, delta, runs):
    """Return the fraction of races with any false reply: the error under adversarial stopping."""
    rng, failures = np.random.default_rng(0), 0
    for seed in range(runs):
        losses, risks = draw(rng)
        names = [{"name": format_candidate_name(k)} for k in range(len(risks))]
        fields = {
            "dictionary": {"candidates": names},
            "pool": POOL_SIZE,
            "delta": delta,
            "seed": seed,
        }
        query = load_query(RACE, fields)
        inputs = query.build_inputs()
        plan = RacePlan(query.options, inputs)
        losses = losses[:, list(map(int, plan.ids))].astype(float)
        state = plan.compute_state(losses, np.zeros(len(risks), int))
        while state.active_groups and not _has_false_statement(state.selection, risks):
            state = plan.compute_state(losses, state.next_sizes)
        failures += _has_false_statement(state.selection, risks)
    return failures / runs


def _has_false_statement(selection, risks):
    lower, upper = selection.assessment.intervals
    excess = risks[selection.selected] - risks.min()
    is_outside = ((risks < lower - FLOAT_TOLERANCE) | (risks > upper + FLOAT_TOLERANCE)).any()
    return bool(is_outside or excess > selection.excess_if_best[risks.argmin()] + FLOAT_TOLERANCE)
