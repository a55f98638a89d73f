"""The step-down over neighbouring thresholds, against its definition."""

import numpy as np
import pytest
from scipy.stats import binom

import riskbound
from riskbound.core.certification import adjust_holm


def run_reference_step_down(delta, p, weights, untested, models):
    """Recompute every weight and certify all hypotheses that pass, until none does."""
    certified = set()
    while True:
        current_weights = {k: weights[k] for k in range(len(p)) if k not in certified}
        for k in certified:
            same_model = [j for j in current_weights if models[j] == models[k]]
            nearest = [j for j in same_model if j < k][-1:] + [j for j in same_model if j > k][:1]
            for j in nearest:
                current_weights[j] += weights[k] / len(nearest)
        total_weight = sum(current_weights.values()) + untested
        if not (
            passing := {
                k for k in current_weights if p[k] <= delta * current_weights[k] / total_weight
            }
        ):
            return certified
        certified |= passing


@pytest.mark.parametrize("seed", range(40))
def test_adjusted_p_value_is_minimum_certifying_delta(seed):
    rng = np.random.default_rng(seed)
    models = np.sort(rng.integers(rng.integers(1, 6), size=12))
    weights, untested = rng.dirichlet(np.ones(12)), rng.choice([0, 0.5])
    # Few different values, so that some tie.
    p = rng.choice(10 ** rng.uniform(-4, 0, 8), 12)
    for k, adjusted in enumerate(adjust_holm(p, weights, untested, models)):
        assert k not in run_reference_step_down(adjusted * (1 - 1e-9), p, weights, untested, models)
        if adjusted < 1:
            assert k in run_reference_step_down(adjusted * (1 + 1e-9), p, weights, untested, models)


def test_matches_known_adjusted_p_values():
    """The second hypothesis inherits the first's weight of 1/3, and the third inherits both."""
    p, thirds = np.array([0.01, 0.03, 0.045]), np.full(3, 1 / 3)
    assert adjust_holm(p, thirds, 0, np.zeros(3, int)) == pytest.approx([0.03, 0.045, 0.045])
    assert adjust_holm(p, thirds, 0) == pytest.approx([0.03, 0.06, 0.06])


@pytest.mark.parametrize(
    ("options", "weights", "untested"),
    [
        ({}, [1 / 2, 1 / 2], 0),
        ({"tried": 10}, [0.1, 0.1], 0.8),
        (
            {
                "dictionary": {
                    "candidates": [{"name": "a", "weight": 9}, {"name": "b", "weight": 1}]
                }
            },
            [0.9, 0.1],
            0,
        ),
    ],
)
def test_certify_with_thresholds_matches_reference(options, weights, untested):
    rng, grid = np.random.default_rng(1), np.arange(1, 20) / 20
    labels = rng.integers(2, size=600)
    models = {name: 1 / (1 + np.exp(1 - 2 * labels + rng.normal(size=600))) for name in "ab"}
    request = {"labels": labels, "metric": "recall", "min_score": 0.15} | options
    request["requirements"] = [{"metric": "precision", "min_score": 0.75}]
    reply = riskbound.certify(predictions=models, thresholds=grid, **request)

    names, p, recalls = [], [], {}
    for name, probabilities in models.items():
        for threshold in grid.tolist():
            is_positive = probabilities >= threshold
            true_positives = labels[is_positive].sum()
            names.append(f"{name}@{threshold}")
            p.append(
                max(binom.sf(true_positives - 1, [is_positive.sum(), labels.sum()], [0.75, 0.15]))
            )
            recalls[names[-1]] = true_positives
    expected = run_reference_step_down(
        0.05, p, np.repeat(weights, 19) / 19, untested, np.repeat([0, 1], 19)
    )
    assert set(reply.certified) == {names[k] for k in expected}
    assert 2 < len(expected) < 30
    assert recalls[reply.recommended] == max(map(recalls.get, reply.certified))
    reversed_models = dict(reversed(models.items()))
    assert reply == riskbound.certify(
        predictions=reversed_models, thresholds=rng.permutation(grid), **request
    )
