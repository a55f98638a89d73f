"""Measures a race's savings and error rate, against two heuristics for early stopping."""

import math
import time
import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import optuna

import riskbound
from benchmarks.tables import generate_losses, load_real_tables, print_table
from riskbound.core.racing import Schedule
from tests.race import simulation

SEEDS = range(20)
SIMULATED_DELTA, SIMULATED_RUNS = 0.1, 400
# The first has missing values, and the second has the same candidates as `sklearn_magic_01`.
_EXCLUDED_TABLES = ("swebench_pro_missing", "sklearn_magic_brier")


def run_race(losses: np.ndarray, **options: float) -> riskbound.RaceReply:
    return riskbound.run_race(
        loss=lambda row, examples: losses[row, examples],
        candidates=range(len(losses)),
        examples=range(losses.shape[1]),
        **options,
    )


def run_wilcoxon_pruner(losses: np.ndarray, rng: np.random.Generator) -> tuple[int, int]:
    """Return the selected row and the evaluation count, with defaults and the race's looks."""
    pruner, (count, n) = optuna.pruners.WilcoxonPruner(), losses.shape

    def build_trial(row: int, steps: np.ndarray) -> optuna.trial.FrozenTrial:
        values = dict(zip(steps.tolist(), losses[row, steps].tolist(), strict=True))
        return optuna.trial.create_trial(
            value=losses[row, steps].mean(), intermediate_values=values
        )

    best, *others = rng.permutation(count).tolist()
    # Only the attributes that the pruner reads. A real study copies its best trial at every call.
    study = SimpleNamespace(
        best_trial=build_trial(best, np.arange(n)), direction=optuna.study.StudyDirection.MINIMIZE
    )
    evaluation_count = n
    for row in others:
        order = rng.permutation(n)
        for size in Schedule.from_pool_size(n).sizes.tolist():
            if pruner.prune(study, partial_trial := build_trial(row, order[:size])):
                break
        evaluation_count += size
        if size == n and partial_trial.value < study.best_trial.value:
            best, study.best_trial = row, partial_trial
    return best, evaluation_count


def run_successive_halving(losses: np.ndarray, rng: np.random.Generator) -> tuple[int, int]:
    """Each round doubles the examples and keeps the better half. The last two use them all."""
    count, n = losses.shape
    active, order = rng.permutation(count), rng.permutation(n)
    evaluation_count = previous_size = 0
    for rounds_left in reversed(range(math.ceil(math.log2(count)))):
        size = math.ceil(n / 2**rounds_left)
        evaluation_count += len(active) * (size - previous_size)
        previous_size = size
        ranking = np.argsort(losses[np.ix_(active, order[:size])].mean(axis=1), kind="stable")
        active = active[ranking[: math.ceil(len(active) / 2)]]
    return int(active[0]), evaluation_count


def build_rows(name: str, losses: np.ndarray) -> tuple[list[str], list[str]]:
    def format_saving(used: list[int]) -> str:
        return f"{losses.size / np.mean(used):.1f}×"

    def format_outcome(runs: list[tuple[int, int]]) -> str:
        selected, used = zip(*runs, strict=True)
        return f"{format_saving(used)}, {np.count_nonzero(~is_best[list(selected)])}"

    means = losses.mean(axis=1)
    is_best = means <= means.min() + 1e-12
    full_bound = riskbound.select(losses=dict(enumerate(losses))).excess_risk_bound
    exact = [run_race(losses, seed=seed) for seed in SEEDS]
    tolerant = [run_race(losses, seed=seed, tolerance=2 * full_bound) for seed in SEEDS]
    savings = [
        f"{name}, {losses.shape[1]:,} × {len(losses)}",
        format_saving([reply.evaluations.used for reply in exact]),
        f"{np.mean([reply.excess_risk_bound for reply in exact]) / full_bound:.2f}",
        format_saving([reply.evaluations.used for reply in tolerant]),
    ]
    peers = [
        [peer(losses, np.random.default_rng(seed)) for seed in SEEDS]
        for peer in (run_wilcoxon_pruner, run_successive_halving)
    ]
    race_runs = [
        [(int(reply.selected), reply.evaluations.used) for reply in runs]
        for runs in (exact, tolerant)
    ]
    return savings, [name, *map(format_outcome, [*race_runs, *peers])]


def measure_error_rates() -> Iterator[tuple[str, str]]:
    for draw, ablation, suffix in (
        *((draw, nullcontext, "") for draw in simulation.SCENARIOS),
        (
            simulation.near_ties,
            simulation.disable_look_correction,
            ", if the looks were not paid for",
        ),
        (simulation.sorted_pool, simulation.disable_shuffling, ", if it were not shuffled"),
    ):
        with ablation():
            rate = simulation.estimate_failure_rate(draw, SIMULATED_DELTA, SIMULATED_RUNS)
        yield draw.__name__.replace("_", " ") + suffix, f"{rate:.3f}"


def measure_overhead() -> Iterator[tuple[str, str, str]]:
    for kind, is_binary in (("zeros and ones", True), ("continuous", False)):
        losses, start = generate_losses(12_000, 160, binary=is_binary), time.process_time()
        used = run_race(losses).evaluations.used
        yield kind, f"{used:,}", f"{time.process_time() - start:.2f}"


def main() -> None:
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    tables = {
        name: losses for name, losses in load_real_tables().items() if name not in _EXCLUDED_TABLES
    }
    if "sklearn_magic_01" in tables:
        tables["sklearn_magic_01"] = np.unique(tables["sklearn_magic_01"], axis=0)
    savings, peers = zip(*(build_rows(*table) for table in tables.items()), strict=True)
    header = ["Table", "Saved", "Bound ÷ the full table's", "Saved at twice that bound"]
    print_table(f"Savings, over {len(SEEDS)} seeds", header, savings)
    header = ["Table", "Race", "Race at twice the bound", "WilcoxonPruner", "Successive halving"]
    print_table(
        f"Saving, and runs of {len(SEEDS)} that picked another than the best", header, peers
    )
    title = f"Races with any false reply, of {SIMULATED_RUNS} at δ = {SIMULATED_DELTA}"
    print_table(title, ["Problem", "Share"], measure_error_rates())
    header = ["Losses", "Evaluations", "CPU seconds"]
    print_table("A race on 12,000 × 160", header, measure_overhead())


if __name__ == "__main__":
    main()
