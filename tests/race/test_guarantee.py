"""The probability that any reply of a race is false is at most δ."""

import numpy as np
import pytest

from tests.race import simulation
from tests.race.helpers import iterate_replies
from tests.race.simulation import estimate_failure_rate
from tests.simulation import format_candidate_name, has_false_statement

DELTA = 0.3
RUNS = 100


@pytest.mark.parametrize("draw", simulation.SCENARIOS)
def test_failure_rate_is_at_most_delta(draw):
    assert estimate_failure_rate(draw, DELTA, RUNS) <= DELTA


def test_guarantee_fails_without_look_correction():
    with simulation.disable_look_correction():
        assert estimate_failure_rate(simulation.near_ties, DELTA, RUNS) > 1.5 * DELTA


def test_guarantee_fails_without_shuffling():
    with simulation.disable_shuffling():
        assert estimate_failure_rate(simulation.sorted_pool, DELTA, RUNS) > 1.5 * DELTA


def test_all_reply_statements_hold():
    rng, failures, risks = np.random.default_rng(0), [], np.array([0.3, 0.31, 0.38, 0.6])
    for _ in range(25):
        losses = rng.random((4, 300)) < risks[:, None]
        table = {format_candidate_name(k): values for k, values in enumerate(losses)}
        race = list(iterate_replies(table, delta=DELTA, tolerance=0.07))
        outside_tolerance = {
            format_candidate_name(k) for k in np.flatnonzero(risks > risks.min() + 0.07)
        }
        failures.append(
            any(
                has_false_statement(reply, risks) or outside_tolerance & {*reply.good_enough}
                for reply in race
            )
        )
    assert np.mean(failures) <= DELTA
