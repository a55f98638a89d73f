"""Compares `compare` and `certify` with statsmodels, scipy and MAPIE, and measures error rates.

Times are the minimum CPU time over interleaved runs.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from mapie.risk_control import BinaryClassificationController, FWERFixedSequenceTesting
from scipy.stats import ttest_rel
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

import riskbound
from benchmarks.servers import columns_of
from benchmarks.speed import Rows, format_comparison, measure_min_times
from benchmarks.tables import DATA_DIRECTORY, load_real_tables, print_table
from tests.decisions import simulation

DELTA = 0.05
MODEL = "boost-0.2-16"
GRID = np.arange(1, 200) / 200
PRECISION = 0.9
DRAWS = 100
RUNS = 400
# The fraction of the examples on which MAPIE's split procedure learns its order.
LEARNING_SHARE = 0.3
# Its default of 1,000 levels takes half a second per draw.
LEARNING_LEVELS = np.logspace(-25, 0, 200)
PROCEDURES = {
    "Holm (default)": "bonferroni_holm",
    "Bonferroni": "bonferroni",
    "Fixed sequence": "fixed_sequence",
    "Fixed sequence, 10 starts": FWERFixedSequenceTesting(n_starts=10),
    "Split fixed sequence": "split_fixed_sequence",
}
Columns = dict[str, np.ndarray]


def count_our_pairs(columns: Columns) -> int:
    return sum(len(candidate.beats) for candidate in riskbound.compare(losses=columns).candidates)


def count_peer_pairs(test: Callable[[np.ndarray, np.ndarray], float], columns: Columns) -> int:
    p_values = [test(*pair) for pair in combinations(columns.values(), 2)]
    return int(multipletests(np.nan_to_num(p_values, nan=1), DELTA, "holm")[0].sum())


def compute_mcnemar_p_value(first: np.ndarray, second: np.ndarray) -> float:
    cells = np.bincount(2 * first + second, minlength=4).reshape(2, 2)
    return mcnemar(cells, exact=True).pvalue


def compute_t_test_p_value(first: np.ndarray, second: np.ndarray) -> float:
    return ttest_rel(first, second).pvalue


def find_our_threshold(probabilities: np.ndarray, labels: np.ndarray) -> float | None:
    name = riskbound.certify(
        predictions={MODEL: probabilities},
        labels=labels,
        thresholds=GRID,
        metric="recall",
        requirements=[{"metric": "precision", "min_score": PRECISION}],
    ).recommended
    return name and float(name.rpartition("@")[2])


def find_peer_threshold(
    procedure: object, probabilities: np.ndarray, labels: np.ndarray
) -> float | None:
    controller = BinaryClassificationController(
        lambda scores: np.column_stack([1 - scores, scores]),
        "precision",
        PRECISION,
        confidence_level=1 - DELTA,
        list_predict_params=GRID,
        fwer_method=procedure,
    )
    learning_count = 0
    if procedure == "split_fixed_sequence":
        learning_count = round(LEARNING_SHARE * len(labels))
        controller.learn_fixed_sequence_order(
            probabilities[:learning_count], labels[:learning_count], LEARNING_LEVELS, binary=True
        )
    controller = controller.calibrate(probabilities[learning_count:], labels[learning_count:])
    return controller.best_predict_param


def measure_speeds(probabilities: np.ndarray, labels: np.ndarray) -> Rows:
    measure = partial(measure_min_times, runs=3, clock=time.process_time)
    tables = load_real_tables()
    for name, peer, test, target in (
        ("swebench_verified", "statsmodels' McNemar", compute_mcnemar_p_value, 20),
        ("sklearn_magic_brier", "scipy's t-test", compute_t_test_p_value, 2),
    ):
        columns = columns_of(tables[name])
        calls = partial(count_our_pairs, columns), partial(count_peer_pairs, test, columns)
        our_count, peer_count = (call() for call in calls)
        yield [
            *format_comparison(f"All pairs, `{name}`", peer, *measure(*calls), target),
            f"{our_count:,} of {peer_count:,}, {our_count / peer_count:.1%}",
        ]
    times = measure(
        partial(find_our_threshold, probabilities, labels),
        partial(find_peer_threshold, "bonferroni_holm", probabilities, labels),
    )
    workload = f"{len(GRID)} thresholds, {len(labels):,} examples"
    yield [*format_comparison(workload, "MAPIE", *times, 2), ""]


def measure_recalls(probabilities: np.ndarray, labels: np.ndarray) -> Rows:
    """Resample the table as the population. If no threshold is certified, the recall is 0."""
    selectors = {"riskbound": find_our_threshold} | {
        f"MAPIE: {name}": partial(find_peer_threshold, option)
        for name, option in PROCEDURES.items()
    }
    rng = np.random.default_rng(0)
    samples = [rng.integers(len(labels), size=(DRAWS, n)) for n in (1000, 3000, 12_000)]
    for name, choose in selectors.items():
        cells, miss_count = [], 0
        for draws in samples:
            thresholds = [choose(probabilities[rows], labels[rows]) for rows in draws]
            selected = [
                labels[probabilities >= cutoff] for cutoff in thresholds if cutoff is not None
            ]
            miss_count += sum(positives.mean() <= PRECISION for positives in selected)
            cells.append(f"{sum(map(np.sum, selected)) / labels.sum() / DRAWS:.3f}")
        yield [name, *cells, f"{miss_count / (DRAWS * len(samples)):.1%}"]


def measure_failure_rates() -> Iterator[list[str]]:
    for statement, (_, metrics) in simulation.STATEMENTS.items():
        rates = (partial(simulation.compute_failure_rate, statement, metric) for metric in metrics)
        yield [
            statement,
            *(f"{rate(RUNS):.1%} ({rate(RUNS // 10, is_corrected=False):.0%})" for rate in rates),
        ]


def main() -> None:
    if DATA_DIRECTORY.is_dir():
        table = pd.read_csv(DATA_DIRECTORY / "sklearn_magic_probabilities.csv.gz")
        data = table[MODEL].to_numpy(), table["label"].to_numpy()
        with warnings.catch_warnings(action="ignore"):
            header = ["Work", "riskbound", "Peer", "Ratio", "Target", "Pairs, of the peer's"]
            print_table("Decisions", header, measure_speeds(*data))
            header = ["Procedure", "n = 1,000", "3,000", "12,000", "Precision missed"]
            print_table(
                f"True recall at a precision above {PRECISION}", header, measure_recalls(*data)
            )
    title = f"Replies with a false statement at δ = {simulation.DELTA} (and with no correction)"
    print_table(
        title, ["Statement", "A mean", "A ratio", "A mean of means"], measure_failure_rates()
    )


if __name__ == "__main__":
    main()
