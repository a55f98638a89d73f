"""Select among 20 candidates on 100 million Parquet rows: python -m benchmarks.engine

Each interface runs in a separate process, whose peak resident memory is reported.
"""

import argparse
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

CANDIDATE_COUNT = 20
ROWS_PER_CHUNK = 250_000
# The file, and the ids that an engine may spill to disk.
DISK_BYTES_PER_ROW = 4 * CANDIDATE_COUNT + 40
MEMORY_GOAL_MIB = 2048

DUCKDB_SCRIPT = """
import sys, duckdb, riskbound
config = {"memory_limit": "1GB", "temp_directory": sys.argv[1] + ".spill"}
connection = duckdb.connect(config=config)
connection.execute("SET enable_progress_bar = false")
print(riskbound.select(losses=connection.read_parquet(sys.argv[1])).model_dump_json())
"""
COMMANDS = {
    "command": [str(Path(sys.executable).with_name("riskbound")), "select", "--json", "--losses"],
    "duckdb": [sys.executable, "-c", DUCKDB_SCRIPT],
}


def make_chunk(start: int, row_count: int, *, binary: bool) -> pl.DataFrame:
    """Candidate k has a true risk of 0.4 + k/10,000, and all share each example's difficulty."""
    rng = np.random.default_rng(start)
    difficulty = rng.random(row_count, np.float32)
    columns = {"example_id": np.arange(start, start + row_count)}
    for k in range(CANDIDATE_COUNT):
        losses = 0.6 * difficulty + 0.2 * rng.random(row_count, np.float32) + k / 10_000
        columns[f"model_{k}"] = rng.random(row_count, np.float32) < losses if binary else losses
    return pl.DataFrame(columns)


def write_table(path: Path, row_count: int, binary: bool) -> None:
    def generate_chunks(*_: object) -> Iterator[pl.DataFrame]:
        for start in range(0, row_count, ROWS_PER_CHUNK):
            yield make_chunk(start, min(ROWS_PER_CHUNK, row_count - start), binary=binary)

    table = register_io_source(generate_chunks, schema=make_chunk(0, 1, binary=binary).schema)
    table.sink_parquet(path, compression="lz4")


def measure_peak_memory(interface: str, path: Path) -> float:
    start = time.perf_counter()
    with subprocess.Popen([*COMMANDS[interface], str(path)], stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{interface} failed")
    reply, peak = json.loads(output), usage.ru_maxrss / 1024
    cpu_seconds = usage.ru_utime + usage.ru_stime
    print(
        f"| {interface} | {time.perf_counter() - start:.0f} s | {cpu_seconds:.0f} s "
        f"| {peak:,.0f} MiB | {reply['n']:,} | {reply['selected']} | {reply['grid_step']} "
        f"| {reply['candidates'][0]['penalty']:.2g} |",
        flush=True,
    )
    return peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--binary", action="store_true", help="0/1 losses, not continuous ones")
    parser.add_argument("--interfaces", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        required = arguments.rows * DISK_BYTES_PER_ROW
        if shutil.disk_usage(directory).free < required:
            sys.exit(f"This needs {required / 1e9:.0f} GB of disk. Set TMPDIR to a larger one.")
        path = Path(directory, "losses.parquet")
        # A child inherits its parent's peak memory, so the parent must not write the table itself.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(write_table, (path, arguments.rows, arguments.binary))
        print(f"{path.stat().st_size / 1e9:.1f} GB of Parquet\n")
        print("| Interface | Wall | CPU | Peak memory | n | Selected | Grid step | Penalty |")
        print("|---" * 8 + "|", flush=True)
        peaks = [measure_peak_memory(interface, path) for interface in arguments.interfaces]
    if max(peaks) >= MEMORY_GOAL_MIB:
        sys.exit(f"The goal of {MEMORY_GOAL_MIB:,} MiB was missed.")


if __name__ == "__main__":
    main()
