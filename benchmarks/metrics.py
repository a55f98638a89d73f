"""Compares prediction metrics: speed with scikit-learn, and widths with the paired bootstrap."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import f1_score

import riskbound
from benchmarks.servers import COMMAND, RISKBOUND, running
from benchmarks.tables import DATA_DIRECTORY, generate_losses, print_table

Rows = Iterator[list[str]]

_RESAMPLES = 200_000
_SCRIPT = """
import sys, pandas
from sklearn.metrics import f1_score
table = pandas.read_csv(sys.argv[1])
truth = table.pop("label")
print([f1_score(truth, table[name], pos_label=truth.max()) for name in table])
"""
# Each metric's risk, as a function of the confusion matrix.
_RISKS = {
    "accuracy": lambda tp, fn, fp, tn: (fn + fp) / (tp + fn + fp + tn),
    "recall": lambda tp, fn, fp, tn: fn / (tp + fn),
    "precision": lambda tp, fn, fp, tn: fp / (tp + fp),
    "f1": lambda tp, fn, fp, tn: (fn + fp) / (2 * tp + fn + fp),
    "balanced_accuracy": lambda tp, fn, fp, tn: (fn / (tp + fn) + fp / (fp + tn)) / 2,
}


def generate_predictions(
    example_count: int, candidate_count: int
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    labels = np.random.default_rng(1).random(example_count) < 0.3
    predictions = (generate_losses(example_count, candidate_count, binary=True) == 1) ^ labels
    columns = {f"model-{k}": column.astype(int) for k, column in enumerate(predictions)}
    return labels.astype(int), columns


def get_cpu_seconds(server_pid: int) -> float:
    """Return the CPU time of this process, the server and their children, to 0.01 s. Linux only."""
    child_usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    ticks, processes = 0, [str(server_pid)]
    while processes:
        directory = Path("/proc", processes.pop())
        # The fields utime, stime, cutime and cstime.
        ticks += sum(map(int, (directory / "stat").read_text().rpartition(")")[2].split()[11:15]))
        processes += [
            pid for path in directory.glob("task/*/children") for pid in path.read_text().split()
        ]
    server_seconds = ticks / os.sysconf("SC_CLK_TCK")
    return time.process_time() + child_usage.ru_utime + child_usage.ru_stime + server_seconds


def measure_min_cpu(server_pid: int, run: Callable[[], object], runs: int = 5) -> float:
    def measure_once() -> float:
        start = get_cpu_seconds(server_pid)
        run()
        return get_cpu_seconds(server_pid) - start

    return min(measure_once() for _ in range(runs))


def measure_speeds(directory: Path, classes: tuple[str, str] | None) -> Rows:
    labels, columns = generate_predictions(100_000, 100)
    if classes:
        class_names = np.array(classes, object)
        labels = class_names[labels]
        columns = {name: class_names[column] for name, column in columns.items()}
    options = {"metric": "f1", "positive_label": classes[1] if classes else 1}
    lists = {name: column.tolist() for name, column in columns.items()}
    body = json.dumps({"predictions": lists, "labels": labels.tolist(), **options}).encode()
    path = directory / "predictions.csv"
    pl.DataFrame({"label": labels.tolist(), **lists}).write_csv(path)
    data = {"predictions": columns, "labels": labels, **options}
    kind = "words" if classes else "0/1"
    flags = ["--metric", "f1", "--positive-label", str(options["positive_label"])]
    run = partial(subprocess.run, check=True, capture_output=True)

    def run_sklearn() -> list[float]:
        return [f1_score(labels, x, pos_label=options["positive_label"]) for x in columns.values()]

    with running(RISKBOUND) as server, riskbound.Client(server.url) as client:
        measure, slow_runs = partial(measure_min_cpu, server.pid), 1 if classes else 3
        in_memory = measure(run_sklearn, slow_runs)
        script = measure(partial(run, [sys.executable, "-c", _SCRIPT, path]), slow_runs)
        for workload, call, peer in (
            ("In-process", partial(riskbound.select, **data), in_memory),
            ("JSON", partial(server.post, "select", body), in_memory),
            ("`Client.select`", partial(client.select, **data), in_memory),
            (
                "Command, CSV",
                partial(run, [COMMAND, "select", "--predictions", path, *flags]),
                script,
            ),
        ):
            seconds = measure(call)
            yield [
                f"{workload}, {kind}",
                f"{seconds:.2f} s",
                f"{peer:.2f} s",
                f"{seconds / peer:.2f}",
            ]


def bootstrap_risks(metric: str, labels: np.ndarray, pair: list[np.ndarray]) -> list[np.ndarray]:
    """Return the risks of `pair` on shared resamples, drawn from the eight joint cell counts."""
    counts = np.bincount(4 * (1 - labels) + 2 * (1 - pair[0]) + (1 - pair[1]), minlength=8)
    draws = np.random.default_rng(0).multinomial(len(labels), counts / len(labels), _RESAMPLES)
    cells = draws.reshape(-1, 2, 2, 2)
    return [_RISKS[metric](*cells.sum(axis=other).reshape(-1, 4).T) for other in (3, 2)]


def measure_widths() -> Rows:
    labels, columns = generate_predictions(12_000, 20)
    if (path := DATA_DIRECTORY / "sklearn_magic_probabilities.csv.gz").exists():
        table = pl.read_csv(path, infer_schema_length=None)
        labels = table["label"].to_numpy()
        columns = {x.name: 1 * (x.to_numpy() >= 0.5) for x in table if x.dtype.is_float()}
    order = np.random.default_rng(0).permutation(len(labels))
    for metric in _RISKS:
        for rows in (order[:1000], order):
            predictions = {name: column[rows] for name, column in columns.items()}
            reply = riskbound.select(predictions=predictions, labels=labels[rows], metric=metric)
            first, *rivals = reply.candidates
            alpha, ratios = reply.budget.upper / len(predictions), []
            for rival in rivals:
                first_risks, rival_risks = bootstrap_risks(
                    metric, labels[rows], [predictions[first.name], predictions[rival.name]]
                )
                difference = first.empirical_risk - rival.empirical_risk
                bound = np.nanquantile(
                    first_risks - rival_risks, 1 - reply.budget.comparisons / len(rivals)
                )
                ratios.append((rival.excess_if_best - difference) / (bound - difference))
            our_width = first.upper - first.lower
            peer_width = np.ptp(np.nanquantile(first_risks, [alpha, 1 - alpha]))
            pairs = f"{np.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
            yield [
                metric,
                f"{len(rows):,}",
                f"{our_width:.4f}",
                f"{peer_width:.4f}",
                f"{our_width / peer_width:.2f}",
                pairs,
            ]


def main() -> None:
    header = ["Metric", "Examples", "Interval", "Bootstrap's", "Ratio", "Ratio for differences"]
    print_table("Widths", header, measure_widths())
    with tempfile.TemporaryDirectory() as directory:
        rows = (
            row
            for classes in (None, ("ham", "spam"))
            for row in measure_speeds(Path(directory), classes)
        )
        print_table("F1 on 100,000 × 100", ["Way", "riskbound", "scikit-learn", "Share"], rows)


if __name__ == "__main__":
    main()
