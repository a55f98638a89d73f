"""Times every question, format and extreme shape, to reveal outliers."""

import gzip
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import polars as pl

import riskbound
from benchmarks.servers import COMMAND, RISKBOUND, Server, columns_of, running
from benchmarks.speed import format_duration, measure_min_times
from benchmarks.tables import generate_losses, print_table

SHAPES = [(200, 12), (20_000, 70), (10**7, 1), (10**6, 10), (200, 1000), (200, 10_000)]
INTERFACES = ["Python", "JSON", "CSV upload", "Command line"]
UPLOADER = httpx.Client(timeout=180)
Rows = Iterator[list[str]]


@dataclass(frozen=True)
class Case:
    """A request. `auxiliary` holds the `labels` or the `tasks`."""

    route: str
    options: dict[str, Any] = field(default_factory=dict)
    data_kind: str = "losses"
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    auxiliary: dict[str, np.ndarray] = field(default_factory=dict)


def time_calls(*runs: Callable[[], object]) -> list[str]:
    return [format_duration(seconds) for seconds in measure_min_times(*runs, runs=3)]


def upload_file(
    server: Server, route: str, path: Path, options: dict[str, Any], data_kind: str = "losses"
) -> None:
    with path.open("rb") as file:
        form = {"files": {data_kind: file}, "data": {"options": json.dumps(options)}}
        UPLOADER.post(f"{server.url}/v1/{route}/file", **form).raise_for_status()


def run_command(*arguments: str) -> None:
    process = subprocess.run([COMMAND, *arguments], capture_output=True)
    # Exit status 1 means that no candidate was certified.
    assert process.returncode in (0, 1), process.stderr


def format_flags(options: dict[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        text = ",".join(map(str, value)) if isinstance(value, list) else value
        yield f"--{name.replace('_', '-')}={text}"


def time_interfaces(server: Server, directory: Path, case: Case) -> list[str]:
    route, data_kind, options = case.route, case.data_kind, case.options
    path = directory / "results.csv"
    auxiliary = {name.removesuffix("s"): column for name, column in case.auxiliary.items()}
    pl.DataFrame(case.columns | auxiliary).write_csv(path)
    file_options = options | ({"task_column": "task"} if "task" in auxiliary else {})
    data = {data_kind: case.columns, **case.auxiliary}
    body = json.dumps(data | options, default=np.ndarray.tolist).encode()
    return time_calls(
        partial(getattr(riskbound, route), **data, **options),
        partial(server.post, route, body),
        partial(upload_file, server, route, path, file_options, data_kind),
        partial(run_command, route, f"--{data_kind}", str(path), *format_flags(file_options)),
    )


def build_cases(examples: int, candidates: int) -> dict[str, Case]:
    losses = generate_losses(examples, candidates, binary=False, seed=1)
    loss_case = partial(Case, columns=columns_of(losses))
    rng = np.random.default_rng(1)
    labels, tasks = rng.random(examples) < 0.3, rng.integers(8, size=examples)
    probabilities = columns_of(np.where(labels, 1 - losses, losses))
    classes = {name: (column >= 0.5).astype(int) for name, column in probabilities.items()}
    prediction_case = partial(
        Case, data_kind="predictions", auxiliary={"labels": labels.astype(int)}
    )
    race = {"pool": examples}
    race["race_id"] = riskbound.race(losses=dict.fromkeys(classes, ()), **race).race_id
    grid = {"metric": "recall", "min_score": 0.5, "thresholds": (np.arange(1, 20) / 20).tolist()}
    return {
        "select": loss_case("select"),
        "select, with a tolerance": loss_case("select", {"tolerance": 0.01}),
        "select, `hoeffding`": loss_case("select", {"method": "hoeffding"}),
        "select, `bernstein`": loss_case(
            "select", {"method": "bernstein", "bernstein_constant": 1}
        ),
        "select, 8 tasks alike": loss_case(
            "select", {"average": "tasks"}, auxiliary={"tasks": tasks}
        ),
        "select, F1": prediction_case("select", {"metric": "f1"}, columns=classes),
        "select, balanced accuracy": prediction_case(
            "select", {"metric": "balanced_accuracy"}, columns=classes
        ),
        "select, Brier score": prediction_case(
            "select", {"metric": "brier"}, columns=probabilities
        ),
        "compare, all pairs": loss_case("compare"),
        "compare, all pairs, F1": prediction_case("compare", {"metric": "f1"}, columns=classes),
        "compare, baseline": loss_case("compare", {"baseline": "model-0"}),
        "certify, limit": loss_case("certify", {"max_risk": 0.25}),
        "certify, baseline": loss_case("certify", {"baseline": "model-0"}),
        "certify, recall at 19 thresholds": prediction_case("certify", grid, columns=probabilities),
        "race, with every value in": loss_case("race", race),
        "plan": loss_case("plan", {"target_excess_risk": 0.002}),
        "deduplicate": loss_case("deduplicate"),
    }


def time_questions(server: Server, directory: Path, examples: int, candidates: int) -> Rows:
    for name, case in build_cases(examples, candidates).items():
        yield [name, *time_interfaces(server, directory, case)]


def time_shapes(server: Server, directory: Path) -> Rows:
    for examples, candidates in SHAPES:
        columns = columns_of(generate_losses(examples, candidates, binary=False, seed=2))
        times = time_interfaces(server, directory, Case("select", {}, "losses", columns))
        yield [f"{examples:,} × {candidates:,}", *times]


def time_leaderboards(server: Server, directory: Path) -> Rows:
    for size in (20, 20_000):
        means = {f"model-{index}": 0.4 + index * 7 % 500 / 1000 for index in range(size)}
        path, options = directory / "leaderboard.csv", {"n": 1000}
        pl.DataFrame({"model": list(means), "accuracy": list(means.values())}).write_csv(path)
        times = time_calls(
            partial(riskbound.select, mean_scores=means, **options),
            partial(server.post, "select", json.dumps({"mean_scores": means} | options).encode()),
            partial(upload_file, server, "select", path, options, "mean_scores"),
            partial(run_command, "select", "--mean-scores", str(path), *format_flags(options)),
        )
        yield [f"{size:,}", *times]


def time_summary_requests(server: Server) -> Rows:
    for size in (2000, 20_000):
        names = [f"model-{index}" for index in range(size)]
        candidates = [{"name": name, "spec": name, "families": [name[-2:]]} for name in names]
        dictionary = {"dictionary": {"candidates": candidates}}
        means = {"mean_losses": {name: index % 500 / 1000 for index, name in enumerate(names)}}
        histogram = {"values": [0, 0.5, 1], "counts": [10**9, 10**8, 10**7]}
        requests = {
            "bounds": ("bounds", dictionary | {"n": 1000}),
            "deduplicate": ("deduplicate", dictionary),
            "select, binary means": ("select", means | {"n": 1000, "binary": True}),
            "select, histograms": ("select", {"loss_histograms": dict.fromkeys(names, histogram)}),
        }
        for name, (route, body) in requests.items():
            yield [
                name,
                f"{size:,}",
                *time_calls(partial(server.post, route, json.dumps(body).encode())),
            ]


def time_formats(server: Server, directory: Path) -> Rows:
    losses = generate_losses(20_000, 70, binary=False, seed=3)
    wide = pl.DataFrame(columns_of(losses)).with_row_index("example_id")
    long = wide.unpivot(index="example_id", variable_name="model", value_name="loss")
    writers: dict[str, Callable[[Path], object]] = {
        "wide.csv": wide.write_csv,
        "wide.csv.gz": lambda path: path.write_bytes(gzip.compress(wide.write_csv().encode(), 6)),
        "semicolons.csv": partial(wide.write_csv, separator=";", decimal_comma=True),
        "long.csv": long.write_csv,
        "wide.parquet": wide.write_parquet,
        "wide.arrow": wide.write_ipc,
        "wide.jsonl": wide.write_ndjson,
        "long.jsonl": long.write_ndjson,
        "wide.xlsx": wide.write_excel,
        "wide.npy": partial(np.save, arr=losses.T),
    }
    for name, write in writers.items():
        write(path := directory / name)
        times = time_calls(
            partial(riskbound.select, losses=path), partial(upload_file, server, "select", path, {})
        )
        yield [name, f"{path.stat().st_size / 1e6:.0f} MB", *times]


def main() -> None:
    with running(RISKBOUND) as server, tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for examples, candidates in ((200, 12), (20_000, 70)):
            rows = time_questions(server, directory, examples, candidates)
            print_table(f"{examples:,} × {candidates}", ["Question", *INTERFACES], rows)
        print_table(
            "A leaderboard", ["Candidates", *INTERFACES], time_leaderboards(server, directory)
        )
        print_table("Selecting on floats", ["Shape", *INTERFACES], time_shapes(server, directory))
        print_table(
            "Without values", ["Question", "Candidates", "JSON"], time_summary_requests(server)
        )
        header = ["File", "Size", "Python", "Upload"]
        print_table("Selecting on 20,000 × 70 floats", header, time_formats(server, directory))


if __name__ == "__main__":
    main()
