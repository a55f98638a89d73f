"""Runs servers on loopback, and measures all of their processes. Linux only."""

import http.client
import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

_BIN = Path(sys.executable).parent
COMMAND = str(_BIN / "riskbound")
RISKBOUND = (COMMAND, "serve")
PLAIN = (str(_BIN / "uvicorn"), "benchmarks.plain:app", "--timeout-keep-alive", "600")


_SAMPLE_INTERVAL_SECONDS = 0.05


def read_process_tree(pid: int, file_name: str) -> list[str]:
    """Read /proc/<pid>/<file_name> of `pid` and of all its descendants."""
    texts = []
    with suppress(FileNotFoundError, ProcessLookupError):  # The process has exited.
        texts.append(Path(f"/proc/{pid}/{file_name}").read_text())
        for path in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in path.read_text().split():
                texts += read_process_tree(int(child), file_name)
    return texts


def sum_field_mib(texts: list[str], field: str) -> float:
    return sum(map(int, re.findall(rf"^{field}:\s*(\d+)", "".join(texts), re.MULTILINE))) / 1024


@dataclass
class Server:
    port: int
    pid: int
    connection: http.client.HTTPConnection
    peak_resident_mib: float = 0

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def post(self, route: str, body: bytes) -> None:
        self.connection.request("POST", f"/v1/{route}", body, {"Content-Type": "application/json"})
        response = self.connection.getresponse()
        text = response.read()
        assert response.status == 200, text

    def cpu_seconds(self) -> float:
        """User and system time of all processes, including those that have exited."""
        stats = [text.rpartition(")")[2].split() for text in read_process_tree(self.pid, "stat")]
        ticks = sum(int(value) for fields in stats for value in fields[11:15])
        return ticks / os.sysconf("SC_CLK_TCK")

    def peak_mib(self) -> float:
        """The sum of the processes' peak resident sizes, with shared pages counted once."""
        self.sample_memory()
        rollups = read_process_tree(self.pid, "smaps_rollup")
        duplicate_mib = sum_field_mib(rollups, "Rss") - sum_field_mib(rollups, "Pss")
        return self.peak_resident_mib - duplicate_mib

    def sample_memory(self) -> None:
        resident_mib = sum_field_mib(read_process_tree(self.pid, "status"), "VmHWM")
        self.peak_resident_mib = max(self.peak_resident_mib, resident_mib)


@contextmanager
def running(command: Sequence[str]) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=180)
    root = Path(__file__).parents[1]
    with subprocess.Popen([*command, "--port", str(port)], cwd=root, **quiet) as process:
        try:
            while connection.sock is None:
                assert process.poll() is None, "the server did not start"
                time.sleep(0.05)
                with suppress(ConnectionRefusedError):
                    connection.connect()
            server = Server(port, process.pid, connection)
            threading.Thread(target=_sample_until_exit, args=(server, process), daemon=True).start()
            with closing(connection):
                yield server
        finally:
            process.terminate()


def _sample_until_exit(server: Server, process: subprocess.Popen[bytes]) -> None:
    """A worker can be replaced after a request, and its peak would then be lost."""
    while process.returncode is None:
        server.sample_memory()
        time.sleep(_SAMPLE_INTERVAL_SECONDS)


def columns_of(losses: np.ndarray) -> dict[str, np.ndarray]:
    """Zeros and ones are whole numbers, as in the tables that people have."""
    typed = losses.astype(int) if np.isin(losses[0], (0, 1)).all() else losses
    return {f"model-{index}": column for index, column in enumerate(typed)}


def json_body(losses: np.ndarray, **options: object) -> bytes:
    lists = {name: column.tolist() for name, column in columns_of(losses).items()}
    return json.dumps({"losses": lists, **options}).encode()
