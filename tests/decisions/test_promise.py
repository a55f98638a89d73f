"""Each statement's failure rate is at most δ, and exceeds δ without multiplicity correction."""

import pytest
from scipy.stats import binom

from tests.decisions import simulation
from tests.decisions.simulation import CASES, DELTA, compute_failure_rate, compute_gate_pass_rate

RUNS = 50
# A procedure that spends exactly δ stays below this rate 19 times in 20.
MAX_FAILURE_RATE = binom.ppf(0.95, RUNS, DELTA) / RUNS


@pytest.mark.parametrize(("statement", "metric"), CASES)
def test_failure_rate_is_controlled_only_with_correction(statement, metric):
    assert compute_failure_rate(statement, metric, RUNS) <= MAX_FAILURE_RATE
    assert compute_failure_rate(statement, metric, 20, is_corrected=False) > MAX_FAILURE_RATE


@pytest.mark.parametrize(
    ("draw", "margin", "options"),
    [
        (simulation.draw_tied_answers, -0.03, {}),
        (simulation.draw_tied_answers, -0.1, {}),
        (simulation.draw_tied_answers, -0.03, {"tried": 10, "looks": 2}),
        (simulation.draw_tied_ratings, -0.02, {}),
    ],
)
def test_planned_gate_has_80_percent_power(draw, margin, options):
    _, rate = compute_gate_pass_rate(draw, margin, 300, **options)
    assert rate == pytest.approx(0.8, abs=0.06)
