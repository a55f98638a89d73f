"""Compares the minimum time of riskbound and of its peers over interleaved runs."""

import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial

import httpx
import numpy as np
import pandas as pd

import riskbound
from benchmarks import peers
from benchmarks.servers import COMMAND, PLAIN, RISKBOUND, columns_of, json_body, running
from benchmarks.tables import EXAMPLE_PATH, generate_losses, load_real_columns, print_table

Rows = Iterator[list[str]]


def measure_min_times(
    *functions: Callable[[], object], runs: int = 7, clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    best = [float("inf")] * len(functions)
    for _ in range(runs):
        for index, run in enumerate(functions):
            start = clock()
            run()
            best[index] = min(best[index], clock() - start)
    return best


def format_duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def format_comparison(
    workload: str, peer: str, our_time: float, peer_time: float, target: float | None
) -> list[str]:
    ratio = peer_time / our_time
    goal = "" if target is None else f"{target:g}×{'' if ratio >= target else ', missed'}"
    return [
        workload,
        format_duration(our_time),
        f"{peer}: {format_duration(peer_time)}",
        f"{ratio:.3g}×",
        goal,
    ]


def benchmark_json() -> Rows:
    cases = [
        (20_000, 70, "0/1", 4),
        (100_000, 100, "0/1", 4),
        (100_000, 100, "floats of 6 digits", 3),
        (100_000, 100, "floats in full", 4),
        (200, 12, "0/1", 0.25),
        (200, 12, "floats in full", 0.25),
    ]
    for examples, candidates, kind, target in cases:
        losses = generate_losses(examples, candidates, binary=kind == "0/1")
        body = json_body(losses.round(6) if kind == "floats of 6 digits" else losses)
        workload = f"JSON, {kind}, {examples:,} × {candidates}"
        with running(RISKBOUND) as service, running(PLAIN) as plain:
            posts = (partial(server.post, "select", body) for server in (service, plain))
            yield format_comparison(
                workload,
                "plain",
                *measure_min_times(*posts, runs=7 if examples > 200 else 500),
                target,
            )
            if kind == "floats in full" and examples > 200:
                ratio = service.peak_mib() / plain.peak_mib()
                memory = [f"{service.peak_mib():.0f} MiB", f"plain: {plain.peak_mib():.0f} MiB"]
                goal = "60%" if ratio <= 0.6 else "60%, missed"
                yield ["The same, peak memory", *memory, f"{ratio:.0%}", goal]


def benchmark_client() -> Rows:
    for binary in (True, False):
        frame = pd.DataFrame(columns_of(generate_losses(100_000, 100, binary=binary)))
        # The conversion to lists is excluded from the peer's time.
        body = {"losses": frame.to_dict("list")}
        with (
            running(RISKBOUND) as service,
            running(PLAIN) as plain,
            riskbound.Client(service.url) as client,
        ):
            times = measure_min_times(
                partial(client.select, losses=frame),
                partial(httpx.post, f"{plain.url}/v1/select", json=body, timeout=180),
                runs=7,
            )
        workload = f"`Client.select`, {'0/1' if binary else 'floats'}, 100,000 × 100"
        yield format_comparison(workload, "`httpx.post` to plain", *times, 10)


def benchmark_in_process() -> Rows:
    for name, losses_by_name in load_real_columns().items():
        losses = np.array(list(losses_by_name.values()))
        columns = peers.drop_duplicate_columns(losses)
        peer_calls = [
            partial(peers.compute_mcs_size, columns, method, 0.05) for method in peers.MCS_METHODS
        ]
        frame = pd.DataFrame(losses_by_name).astype(int if peers.is_binary(losses) else float)
        our_time, *peer_times = measure_min_times(
            partial(riskbound.select, losses=frame), *peer_calls, runs=25
        )
        kind, target = ("0/1", 10) if peers.is_binary(losses) else ("other values", 8)
        workload = f"`{name}`, {kind}, {len(frame):,} × {len(losses)}"
        yield format_comparison(workload, "arch", our_time, min(peer_times), target)


def benchmark_command() -> Rows:
    command = [COMMAND, "select", "--losses", EXAMPLE_PATH]
    (seconds,) = measure_min_times(
        partial(subprocess.run, command, check=True, capture_output=True)
    )
    goal = "1 s" if seconds < 1 else "1 s, missed"
    yield ["`riskbound select` on the example", format_duration(seconds), "", "", goal]


def main() -> None:
    benchmarks = (benchmark_json, benchmark_client, benchmark_in_process, benchmark_command)
    rows = (row for benchmark in benchmarks for row in benchmark())
    print_table("Speed", ["Work", "riskbound", "Peer", "Ratio", "Target"], rows)


if __name__ == "__main__":
    main()
