"""Measures the accuracy of sample size plans, by resampling the real tables as populations."""

from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.tables import load_real_tables, print_table
from riskbound.questions import PLAN, SELECT
from tests.simulation import ask_question

PILOT_SIZE = 200
PILOT_COUNT = 50
DRAW_COUNT = 60
# Targets, as fractions of the median pilot's bound.
TARGET_FRACTIONS = (1 / 2, 1 / 4)


def find_min_n(compute_bound: Callable[[int], float], target: float) -> int:
    """Find the minimum n, in steps of 19%, at which 80% of draws meet `target`."""
    n = PILOT_SIZE
    while np.mean([compute_bound(n) <= target for _ in range(DRAW_COUNT)]) < 0.8:
        n = round(n * 2**0.25)
    return n


def run_trials(population: np.ndarray) -> Iterator[tuple[float, int, np.ndarray, np.ndarray]]:
    """Yield each target, its minimum n, each pilot's planned n, and whether that met it."""
    rng = np.random.default_rng(0)

    def draw(n: int) -> np.ndarray:
        return population[:, rng.integers(population.shape[1], size=n)]

    def compute_bound(n: int) -> float:
        return ask_question(SELECT, draw(n)).excess_risk_bound

    median_bound = np.median([compute_bound(PILOT_SIZE) for _ in range(DRAW_COUNT)])
    for fraction in TARGET_FRACTIONS:
        target = float(f"{fraction * median_bound:.2g}")
        planned_sizes = [
            ask_question(PLAN, draw(PILOT_SIZE), target_excess_risk=target).n
            for _ in range(PILOT_COUNT)
        ]
        is_met = [compute_bound(n) <= target for n in planned_sizes]
        yield target, find_min_n(compute_bound, target), np.array(planned_sizes), np.array(is_met)


def generate_rows() -> Iterator[list[str]]:
    all_met, all_ratios = [], []
    for name, population in load_real_tables().items():
        for target, min_n, planned_sizes, is_met in run_trials(population):
            all_met.extend(is_met)
            all_ratios.extend(planned_sizes / min_n)
            ratio = np.median(planned_sizes / min_n)
            yield [name, f"{target:g}", f"{min_n:,}", f"{is_met.mean():.0%}", f"{ratio:.1f}"]
    yield ["pooled", "", "", f"{np.mean(all_met):.0%}", f"{np.median(all_ratios):.1f}"]


if __name__ == "__main__":
    header = ["Table", "Target", "Least n", "Planned n meets it", "Median planned n ÷ least n"]
    print_table(
        f"Plans from {PILOT_COUNT} pilots of {PILOT_SIZE} examples", header, generate_rows()
    )
