"""Time the readers against polars and against baseline input: python -m benchmarks.reading"""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import riskbound
from benchmarks.servers import columns_of
from benchmarks.speed import Rows, format_duration, measure_min_times
from benchmarks.tables import generate_losses, print_table
from riskbound.limits import InputLimits
from riskbound.readers import ReadRequest, open_paths
from riskbound.readers.files import read_files

SHAPES = ((100_000, 100), (200, 10_000), (10_000_000, 1))
FORMATS = {"CSV": "csv", "Parquet": "parquet", "Arrow": "ipc", "JSON Lines": "ndjson"}


def make_frame(rows: int, candidates: int) -> pl.DataFrame:
    values = np.random.default_rng(0).random((rows, candidates)).round(6)
    frame = pl.DataFrame(values, schema=[f"m{index}" for index in range(candidates)])
    ids = pl.format("q{}", pl.int_range(rows)).alias("example_id")
    return frame.select(ids, pl.all()) if candidates > 1 else frame


def read_with_riskbound(path: Path) -> object:
    with open_paths([path]) as sources:
        return read_files(sources, ReadRequest(data_kind="losses"), InputLimits())


def read_to_array(read: Callable[[], pl.DataFrame]) -> object:
    return read().drop("example_id", strict=False).to_numpy()


def format_row(
    workload: str, baseline_name: str, times: Sequence[float], max_ratio: float | None
) -> list[str]:
    riskbound_time, baseline_time = times
    target = (
        ""
        if max_ratio is None
        else f"{max_ratio:g}×{'' if riskbound_time / baseline_time <= max_ratio else ', missed'}"
    )
    return [
        workload,
        format_duration(riskbound_time),
        f"{baseline_name}: {format_duration(baseline_time)}",
        f"{riskbound_time / baseline_time:.2f}×",
        target,
    ]


def benchmark_against_polars(directory: Path) -> Rows:
    for rows, candidates in SHAPES:
        frame = make_frame(rows, candidates)
        for title, name in FORMATS.items():
            path = directory / f"results.{name}"
            getattr(frame, f"write_{name}")(path)
            read = partial(getattr(pl, f"read_{name}"), path)
            times = measure_min_times(
                partial(read_with_riskbound, path), partial(read_to_array, read), runs=9
            )
            max_ratio = 2 if candidates > rows and title in ("Parquet", "Arrow") else None
            yield format_row(f"{title}, {rows:,} × {candidates:,}", "polars", times, max_ratio)


def benchmark_against_baseline_input(directory: Path) -> Rows:
    frame = make_frame(100_000, 100)
    baseline_path, variant_path = directory / "plain", directory / "other"
    readers = [partial(read_with_riskbound, path) for path in (variant_path, baseline_path)]
    frame.write_csv(baseline_path)
    frame.write_csv(variant_path, separator=";", decimal_comma=True)
    times = measure_min_times(*readers, runs=5)
    yield format_row("CSV with decimal commas, 100,000 × 100", "with points", times, 1.5)

    frame = make_frame(5_000_000, 2)
    frame.write_ndjson(baseline_path)
    frame.with_columns(frame["m0"].scatter(4_000_000, None)).write_ndjson(variant_path)
    times = measure_min_times(*readers, runs=3)
    yield format_row("JSON Lines with one null, 5,000,000 × 2", "without it", times, None)

    outcomes = generate_losses(500, 134, binary=True)
    tables = pd.DataFrame(columns_of(outcomes)), columns_of(outcomes)
    calls = [partial(riskbound.select, losses=table) for table in tables]
    times = measure_min_times(*calls, runs=100)
    yield format_row("`select` on a pandas frame, 500 × 134", "on a dict", times, 1.3)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        rows = chain(
            benchmark_against_polars(Path(name)), benchmark_against_baseline_input(Path(name))
        )
        print_table("Reading", ["Input", "riskbound", "Against", "Ratio", "At most"], rows)


if __name__ == "__main__":
    main()
