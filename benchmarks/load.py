"""Measures the service under load, on Linux: python -m benchmarks.load [section ...] [-k text]

Each row starts its own `riskbound serve` on loopback, with the default settings.
"""

import argparse
import gzip
import http.client
import io
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace

import msgspec
import numpy as np
import polars as pl
import xlsxwriter

from benchmarks.servers import RISKBOUND, running
from benchmarks.tables import print_table

MIB = 2**20


@dataclass(frozen=True)
class Call:
    path: str
    body: bytes | None = None
    content_type: str = "application/json"
    is_chunked: bool = False

    def send(self, connection: http.client.HTTPConnection) -> tuple[int, float]:
        body: object = self.body
        if self.body and self.is_chunked:
            body = (self.body[offset : offset + MIB] for offset in range(0, len(self.body), MIB))
        start = time.perf_counter()
        method = "POST" if body else "GET"
        connection.request(method, self.path, body, {"Content-Type": self.content_type})
        response = connection.getresponse()
        response.read()
        return response.status, time.perf_counter() - start

    def send_to(self, port: int) -> tuple[int, float]:
        with closing(connect(port)) as connection:
            return self.send(connection)


def connect(port: int) -> http.client.HTTPConnection:
    return http.client.HTTPConnection("127.0.0.1", port, timeout=180)


def as_json(route: str = "select", **fields: object) -> Call:
    return Call(f"/v1/{route}", msgspec.json.encode(fields))


def as_files(*contents: bytes) -> Call:
    head = b'--cut\r\nContent-Disposition: form-data; name="scores"; filename="%d"\r\n\r\n'
    parts = [head % index + content + b"\r\n" for index, content in enumerate(contents)]
    body = b"".join([*parts, b"--cut--\r\n"])
    return Call("/v1/select/file", body, "multipart/form-data; boundary=cut")


def table(rows: int, candidates: int, decimals: int = 6) -> pl.DataFrame:
    values = np.random.default_rng(0).random((candidates, rows)).round(decimals)
    columns = {f"model-{index}": column for index, column in enumerate(values)}
    return pl.DataFrame(columns).cast(pl.Float64 if decimals else pl.Int8)


def json_table(frame: pl.DataFrame, **fields: object) -> Call:
    columns = {c.name: msgspec.Raw(msgspec.json.encode(c.to_list())) for c in frame}
    return as_json(scores=columns, **fields)


def csv(frame: pl.DataFrame) -> bytes:
    return frame.write_csv().encode()


def parquet(frame: pl.DataFrame) -> bytes:
    frame.write_parquet(file := io.BytesIO())
    return file.getvalue()


def long_table(rows: int, candidates: int) -> pl.DataFrame:
    wide = table(rows, candidates, 0).with_row_index("id")
    return wide.unpivot(index="id", variable_name="model", value_name="score")


def far_cell() -> bytes:
    with xlsxwriter.Workbook(file := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column(0, 0, ["a", 0, 1])
        sheet.write(1_000_000, 10_000, 1)
    return file.getvalue()


def dictionary(size: int, spec: Callable[[int], object] = lambda seed: {"seed": seed}) -> Call:
    candidates = [{"name": f"model-{index}", "spec": spec(index)} for index in range(size)]
    return as_json("bounds", n=1000, dictionary={"candidates": candidates})


def with_ids(rows: int) -> Call:
    return json_table(table(rows, 2, 0), example_ids=[f"q{index}" for index in range(rows)])


def chunked(call: Call) -> Call:
    return replace(call, is_chunked=True)


Cases = dict[str, Callable[[], Call]]
CONCURRENT: Cases = {
    "JSON, 100,000 × 100": lambda: json_table(table(100_000, 100)),
    "The same, chunked": lambda: chunked(json_table(table(100_000, 100))),
    "CSV, 100,000 × 100": lambda: as_files(csv(table(100_000, 100))),
    "JSON of 0 and 1, 445,000 × 100": lambda: json_table(table(445_000, 100, 0)),
    "CSV of 0 and 1, 445,000 × 100": lambda: as_files(csv(table(445_000, 100, 0))),
    "Long CSV, 53,000 × 100": lambda: as_files(csv(long_table(53_000, 100))),
    "Parquet of 0 and 1, 500,000 × 100": lambda: as_files(parquet(table(500_000, 100, 0))),
    "JSON, 20 × 20,000": lambda: json_table(table(20, 20_000, 2)),
}
OVER_LIMIT: Cases = {
    "Bytes": lambda: Call("/v1/select", b" " * 270_000_000),
    "Bytes, chunked": lambda: chunked(Call("/v1/select", b" " * 270_000_000)),
    "Cells, JSON": lambda: json_table(table(510_000, 100, 0)),
    "Cells, gzipped CSV": lambda: as_files(gzip.compress(b"a,b\n" + b"0,1\n" * 10**8)),
    "Cells, Parquet": lambda: as_files(parquet(table(600_000, 100, 0))),
    "Cells, a workbook with one far cell": lambda: as_files(far_cell()),
    "Candidates, means": lambda: as_json(n=9, mean_scores=dict.fromkeys(range(10**6), 1)),
    "Candidates, dictionary": lambda: dictionary(150_000),
    "Values in a spec": lambda: dictionary(1, lambda _: [[]] * 5_000_000),
    "Files": lambda: as_files(*[b"a\n1\n"] * 100_000),
    "Nesting": lambda: Call("/v1/select", b'{"dictionary":' + b"[" * 10**7),
    "Name length": lambda: as_json(scores={"a" * 10**7: [1]}),
}
GROWTH: Cases = {
    "JSON, 10,000 × 100": lambda: json_table(table(10_000, 100)),
    "JSON, 100,000 × 100": lambda: json_table(table(100_000, 100)),
    "JSON, 500,000 × 100 in 245 MB": lambda: json_table(table(500_000, 100, 2)),
    "JSON, 1,000 × 2,000": lambda: json_table(table(1000, 2000, 2)),
    "JSON, 1,000 × 20,000": lambda: json_table(table(1000, 20_000, 2)),
    "JSON with ids, 1,000,000 × 2": lambda: with_ids(10**6),
    "JSON with ids, 10,000,000 × 2": lambda: with_ids(10**7),
    "Long CSV, 10,000 × 100": lambda: as_files(csv(long_table(10_000, 100))),
    "Long CSV, 100,000 × 100": lambda: as_files(csv(long_table(100_000, 100))),
    "Dictionary of 2,000": lambda: dictionary(2000),
    "Dictionary of 20,000": lambda: dictionary(20_000),
    "Dictionary of 20,000 with 40 values each": lambda: dictionary(
        20_000, lambda seed: {f"option-{index}": seed for index in range(40)}
    ),
}
HEALTH = Call("/health")
SMALL = as_json(losses=table(200, 12).to_dict(as_series=False))


def measure_max_latency(call: Call, port: int, stop_event: threading.Event) -> float:
    seconds = [0.0]
    while not stop_event.wait(0.05):
        status, latency = call.send_to(port)
        assert status == 200, f"{call.path} gave {status}"
        seconds.append(latency)
    return max(seconds)


def measure(call: Call, clients: int) -> list[str]:
    with running(RISKBOUND) as server, ThreadPoolExecutor(clients + 2) as threads:
        port = server.port
        SMALL.send_to(port)
        idle, stop_event = server.peak_mib(), threading.Event()
        probes = [
            threads.submit(measure_max_latency, probe, port, stop_event)
            for probe in (HEALTH, SMALL)
        ]
        try:
            statuses, seconds = zip(*threads.map(call.send_to, [port] * clients), strict=True)
        finally:
            stop_event.set()
        return [
            f"{len(call.body or b'') / 1e6:.1f}",
            ", ".join(f"{count} × {status}" for status, count in sorted(Counter(statuses).items())),
            f"{max(seconds):.2f}",
            f"{server.peak_mib():.0f} (+{server.peak_mib() - idle:.0f})",
            *(f"{probe.result():.2f}" for probe in probes),
        ]


def main() -> None:
    sections = {"crowd": (CONCURRENT, 16), "limits": (OVER_LIMIT, 1), "growth": (GROWTH, 1)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("-k", default="", help="only the rows whose name holds this text")
    arguments = parser.parse_args()
    header = ["Request", "MB", "Replies", "Seconds", "Peak MiB", "`/health`, s", "Small request, s"]
    for section in arguments.sections:
        cases, clients = sections[section]
        rows = ([name, *measure(cases[name](), clients)] for name in cases if arguments.k in name)
        print_table(section, header, rows)


if __name__ == "__main__":
    main()
