"""The lifetime of a real server's processes and temporary files."""

import json
import os
import signal
import sys
import time
from contextlib import contextmanager

import httpx
import numpy as np
import pytest

from tests.conftest import run_server
from tests.service.processes import get_state, is_running, list_descendants, wait_until
from tests.service.wire import BODY, MIB, open_admitted_request, post_select, read_response

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")


@contextmanager
def start_slow_request(url, descendants):
    """Compare half a million pairs. Yield the pid of the worker once it is computing."""
    columns = np.random.default_rng(0).random((1000, 100)) / 2 + np.linspace(0, 0.5, 1000)[:, None]
    body = json.dumps({"losses": dict(enumerate(columns.tolist()))}).encode()
    with open_admitted_request(url, len(body), path="/v1/compare") as connection:
        connection.sendall(body)
        yield wait_until(lambda: next(filter(is_computing, descendants), None))


def is_computing(pid):
    return not list_descendants(pid) and all(
        get_state(pid) == "R" and not time.sleep(0.03) for _ in range(10)
    )


def test_a_disconnect_ends_the_computation():
    with run_server() as (url, process):
        with start_slow_request(url, list_descendants(process.pid)) as worker_pid:
            pass
        wait_until(lambda: not is_running(worker_pid))
        assert 'route="/v1/compare",status="499"' in httpx.get(f"{url}/metrics").text
        assert post_select(url, BODY.ljust(2 * MIB)).status_code == 200


@pytest.mark.parametrize("worker_count", ["1", "2"])
def test_no_process_or_file_outlives_a_killed_server(tmp_path, worker_count):
    with run_server("--workers", worker_count, TMPDIR=str(tmp_path)) as (url, process):
        # A resource tracker, and for each server process a fork server and three workers.
        expected_count = {"1": 5, "2": 11}[worker_count]
        wait_until(lambda: len(list_descendants(process.pid)) == expected_count)
        descendants = list_descendants(process.pid)
        with start_slow_request(url, descendants):
            process.kill()
            wait_until(lambda: not any(map(is_running, descendants)), timeout=20)
    assert list(tmp_path.iterdir()) == []


def test_sigterm_to_every_process_finishes_the_requests_in_flight(tmp_path, capfd):
    """systemd stops a service in this way."""
    with (
        run_server(TMPDIR=str(tmp_path)) as (url, process),
        open_admitted_request(url, len(BODY)) as connection,
    ):
        descendants = list_descendants(process.pid)
        for pid in (process.pid, *descendants):
            os.kill(pid, signal.SIGTERM)
        time.sleep(0.5)
        assert all(map(is_running, (process.pid, *descendants)))
        connection.sendall(BODY)
        assert read_response(connection).json()["selected"] == "a"
        wait_until(lambda: not any(map(is_running, (process.pid, *descendants))))
    assert list(tmp_path.iterdir()) == []
    assert {json.loads(line)["level"] for line in capfd.readouterr().err.splitlines()} == {"INFO"}
