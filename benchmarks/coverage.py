"""Measures the rate of replies with a false statement, against winner ± 1.96 standard errors."""

import math
from collections.abc import Iterator

import numpy as np

from benchmarks.tables import load_real_tables, print_table
from tests.simulation import METHODS, SCENARIOS, Scenario, build_resampling_scenario

DELTA = 0.05
RUNS = 2000
# A table with fewer examples is resampled at its own size.
SAMPLE_SIZES = (200, 2000)


def estimate_naive_failure_rate(scenario: Scenario) -> float:
    rng = np.random.default_rng(0)
    miss_count = 0
    for _ in range(RUNS):
        losses = scenario.draw(rng)
        winner = losses.mean(axis=1).argmin()
        standard_error = losses[winner].std(ddof=1) / math.sqrt(losses.shape[1])
        miss_count += abs(losses[winner].mean() - scenario.risks[winner]) > 1.96 * standard_error
    return miss_count / RUNS


def generate_rows() -> Iterator[list[str]]:
    tables = [
        (name, build_resampling_scenario(losses, n))
        for name, losses in load_real_tables().items()
        for n in sorted({min(losses.shape[1], max_n) for max_n in SAMPLE_SIZES})
    ]
    for name, scenario in [*SCENARIOS.items(), *tables]:
        candidate_count, n = scenario.draw(np.random.default_rng(0)).shape
        rates = [
            "no true C"
            if method == "bernstein" and scenario.constant > 1e12
            else f"{scenario.estimate_failure_rate(method, DELTA, RUNS):.2%}"
            for method in METHODS
        ]
        yield [
            name,
            f"{n:,} × {candidate_count}",
            *rates,
            f"{estimate_naive_failure_rate(scenario):.1%}",
        ]


if __name__ == "__main__":
    header = ["Problem", "Examples × candidates", *METHODS, "Winner ± 1.96 SE"]
    print_table(
        f"Replies with a false statement, of {RUNS:,} at δ = {DELTA}", header, generate_rows()
    )
