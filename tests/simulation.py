"""Scenarios with known risks, and a check of every statement in a reply against those risks."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.table import Table
from riskbound.pipeline import load_query
from riskbound.questions import SELECT

METHODS = ("gaffke", "hoeffding", "bernstein")
FLOAT_TOLERANCE = 1e-12


def format_candidate_name(index):
    return f"c{index:05}"


def parse_candidate_index(name):
    return int(name[1:])


def ask_question(question, losses, indices=None, **options):
    """`losses` is candidates × examples; `indices` selects the candidates to submit."""
    indices = range(len(losses)) if indices is None else indices
    table = Table(
        tuple(map(format_candidate_name, indices)), np.asarray(losses, dtype=float)[list(indices)]
    )
    return load_query(question, {"losses": ExampleDataset(table)} | options).answer()


def run_select(losses, method, constant, **options):
    if method == "bernstein":
        options["bernstein_constant"] = constant
    return ask_question(SELECT, losses, method=method, **options)


def has_false_statement(reply, risks):
    """Return whether any statement is false. `risks` is candidates (× distributions)."""
    candidates = sorted(reply.candidates, key=lambda candidate: candidate.name)
    risks = np.asarray(risks)[[parse_candidate_index(candidate.name) for candidate in candidates]]
    best = risks.argmin(axis=0)
    selected = [candidate.name for candidate in candidates].index(reply.selected)
    excess = risks[selected] - risks.min(axis=0) - FLOAT_TOLERANCE

    def get_field(field):
        values = [getattr(candidate, field) for candidate in candidates]
        return np.array([np.inf if value is None else value for value in values])

    is_uncovered = (get_field("lower") - FLOAT_TOLERANCE > risks.T) | (
        get_field("upper") + FLOAT_TOLERANCE < risks.T
    )
    in_best_set = np.array([candidate.name in reply.best_set for candidate in candidates])
    return (
        is_uncovered.any(axis=-1)
        | ~in_best_set[best]
        | (excess > reply.excess_risk_bound)
        | (excess > get_field("excess_if_best")[best])
        | (excess > get_field("oracle_bound")[best])
    )


@dataclass(frozen=True)
class Scenario:
    """`draw(rng)` returns candidates × examples; `constant` is the minimum Bernstein constant."""

    risks: np.ndarray
    draw: Callable
    constant: float
    weights: np.ndarray | None = None

    def estimate_failure_rate(self, method, delta, runs):
        rng = np.random.default_rng(0)
        options = {"delta": delta}
        if self.weights is not None:
            candidates = [
                {"name": format_candidate_name(index), "weight": weight}
                for index, weight in enumerate(self.weights)
            ]
            options["dictionary"] = {"candidates": candidates}
        replies = (
            run_select(self.draw(rng), method, self.constant, **options) for _ in range(runs)
        )
        return np.mean([has_false_statement(reply, self.risks) for reply in replies])


def build_resampling_scenario(population, n):
    """Resample the columns of `population` uniformly. Its first best row is the true best."""
    risks = population.mean(axis=1)
    excess_risks = risks - risks.min()
    variances = (population - population[risks.argmin()]).var(axis=1)
    # If distinct candidates tie exactly for best, no finite constant is valid.
    with np.errstate(divide="ignore"):
        constant = (variances[variances > 0] / excess_risks[variances > 0]).max()

    def draw(rng):
        return population[:, rng.integers(population.shape[1], size=n)]

    return Scenario(risks, draw, float(constant))


def build_bernoulli_scenario(risks, n, weights=None):
    variances = risks * (1 - risks)
    constant = ((variances[1:] + variances[0]) / (risks[1:] - risks[0])).max()

    def draw(rng):
        return rng.random((len(risks), n)) < risks[:, None]

    return Scenario(risks, draw, float(constant), weights)


def _build_population(generate):
    return generate(np.random.default_rng(1), np.arange(30)[:, None], (30, 5000))


def _generate_rare_large_losses(rng, candidate_index, shape):
    return np.where(rng.random(shape) < 0.01 + candidate_index / 3000, 1, rng.random(shape) / 50)


def _generate_correlated_losses(rng, candidate_index, shape):
    return 1 / (
        1
        + np.exp(
            1 - candidate_index / 200 - 2 * rng.normal(size=shape[1]) - rng.normal(size=shape) / 2
        )
    )


SCENARIOS = {
    "near ties": build_bernoulli_scenario(0.45 + np.arange(30) / 3000, 400),
    "rare large losses": build_resampling_scenario(
        _build_population(_generate_rare_large_losses), 150
    ),
    # The true best has the smallest weight.
    "skewed weights": build_bernoulli_scenario(
        0.3 + np.arange(12) / 200, 400, 2.0 ** np.arange(12)
    ),
    "correlated": build_resampling_scenario(_build_population(_generate_correlated_losses), 60),
}
