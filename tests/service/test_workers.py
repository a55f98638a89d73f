"""Workers enforce the memory limit and the timeout, and a failure affects only its request."""

import gzip
import io
import json
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from riskbound.api import Settings, shared_files, tasks, workers
from riskbound.api.logs import JsonFormatter
from tests.conftest import assert_problem, run_in_process
from tests.service import faults
from tests.service.processes import is_running, wait_until
from tests.service.wire import BODY, MIB

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_DATA and /proc")

MEMORY_LIMIT = 256 * MIB
SECRET = "PRIVATE"


@pytest.fixture(scope="module")
def limited_api():
    with run_in_process(Settings(max_memory_bytes=MEMORY_LIMIT)) as api:
        yield api


@pytest.fixture
def fault_injection(monkeypatch):
    monkeypatch.setattr(tasks, "answer_json", faults.run_fault)


def inject(api, *call, is_large=False):
    return api.post("select", json.dumps(call).ljust(2 * MIB if is_large else 0))


def write_parquet(**columns):
    pl.select(**columns).write_parquet(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.usefixtures("fault_injection")
@pytest.mark.parametrize(
    "function",
    ["allocate_with_numpy", "allocate_with_polars", "allocate_with_mmap", "allocate_in_reader"],
)
def test_a_failed_allocation_gets_413(limited_api, function):
    problem = assert_problem(inject(limited_api, function, MEMORY_LIMIT + 32 * MIB), 413)
    assert problem["code"] == "max_memory_bytes_exceeded"
    assert "RISKBOUND_MAX_MEMORY_BYTES" in problem["detail"]
    assert inject(limited_api, function, 8 * MIB).status_code == 200


@pytest.mark.usefixtures("fault_injection")
def test_a_small_body_can_use_the_whole_memory_limit(limited_api):
    size = MEMORY_LIMIT - 16 * MIB
    assert inject(limited_api, "allocate_with_numpy", size).json() == size


@pytest.mark.parametrize(
    "create_file",
    [
        lambda: write_parquet(a=pl.repeat(0.5, 20_000_000), b=0.25),
        lambda: gzip.compress(b"a,b\n" + b"0,1\n" * 20_000_000, 1),
    ],
)
def test_a_small_file_that_needs_too_much_memory_gets_413(limited_api, create_file):
    response = limited_api.upload("select", {"scores": ("t", create_file())})
    assert assert_problem(response, 413)["code"] == "max_memory_bytes_exceeded"


def test_a_reply_that_needs_too_much_memory_gets_413_unless_it_is_truncated(limited_api):
    scores = {f"m{index}": [0, 1] * 200 for index in range(200)}
    body = {"scores": scores, "tasks": [f"{index:😀>1000}" for index in range(400)]}
    assert (
        assert_problem(limited_api.post("select", body), 413)["code"] == "max_memory_bytes_exceeded"
    )
    assert limited_api.post("select", body | {"first_candidates": 1}).status_code == 200


@pytest.mark.usefixtures("fault_injection")
def test_a_worker_is_reused_unless_it_retains_memory(limited_api):
    pid = inject(limited_api, "get_pid", is_large=True).json()
    assert inject(limited_api, "retain_memory", 200 * MIB, is_large=True).json() == pid
    assert inject(limited_api, "allocate_with_numpy", 200 * MIB, is_large=True).status_code == 200
    wait_until(lambda: not is_running(pid))


@pytest.mark.usefixtures("fault_injection")
def test_memory_that_polars_has_freed_does_not_count(limited_api):
    assert inject(limited_api, "free_and_allocate", 160 * MIB, is_large=True).status_code == 200


@pytest.mark.usefixtures("fault_injection")
def test_the_thread_count_does_not_depend_on_the_host(limited_api):
    assert inject(limited_api, "get_thread_count").json() == 2


@pytest.mark.usefixtures("fault_injection")
def test_workers_are_forked_from_a_single_threaded_process(limited_api):
    """This fails if a module that the fork server imports starts to import polars eagerly."""
    assert inject(limited_api, "count_fork_server_threads").json() == 1


@pytest.mark.usefixtures("fault_injection")
@pytest.mark.parametrize("name", ["SIGABRT", "SIGSEGV", "SIGKILL"])
def test_a_crash_fails_one_request_and_is_not_reported_as_exhaustion(api, caplog, capfd, name):
    problem = assert_problem(inject(api, "exit_with_signal", name, SECRET), 500)
    assert problem["code"] == "worker_crashed"
    assert caplog.records[0].fields == {"exit_code": -signal.Signals[name]}
    assert SECRET not in caplog.text + "".join(capfd.readouterr())
    for is_large in (False, True):
        assert inject(api, "get_pid", is_large=is_large).status_code == 200


@pytest.mark.usefixtures("fault_injection")
def test_a_worker_killed_while_idle_is_replaced(limited_api):
    pid = inject(limited_api, "get_pid").json()
    os.kill(pid, signal.SIGKILL)
    assert inject(limited_api, "get_pid").json() != pid
    assert [inject(limited_api, "get_pid").status_code for _ in range(3)] == [200] * 3


@pytest.mark.usefixtures("fault_injection")
@pytest.mark.parametrize(
    ("function", "type_name"), [("raise_key_error", "KeyError"), ("raise_panic", "PanicException")]
)
def test_an_unexpected_error_is_logged_without_its_message(api, caplog, function, type_name):
    response = inject(api, function, SECRET)
    request_id = response.headers["x-request-id"]
    assert request_id in assert_problem(response, 500)["detail"]
    text = JsonFormatter().format(caplog.records[0])
    line = json.loads(text)
    assert (line["request_id"], line["exception"]) == (request_id, type_name)
    assert line["traceback"][-1].endswith(f"in {function}")
    assert SECRET not in text + response.text


@pytest.mark.usefixtures("fault_injection")
def test_a_timeout_gets_413_and_ends_the_computation(tmp_path):
    with run_in_process(Settings(max_compute_seconds=1)) as api:
        problem = assert_problem(
            inject(api, "sleep", 60, str(tmp_path / "pid"), is_large=True), 413
        )
        wait_until(lambda: not is_running((tmp_path / "pid").read_text()))
    assert problem["code"] == "max_compute_seconds_exceeded"
    assert "RISKBOUND_MAX_COMPUTE_SECONDS" in problem["detail"]


@pytest.mark.usefixtures("fault_injection")
def test_a_slow_request_moves_to_the_large_pool(api, monkeypatch):
    monkeypatch.setattr(workers, "_SMALL_CPU_SECONDS", 0.1)
    large_pid = inject(api, "get_pid", is_large=True).json()
    assert inject(api, "use_cpu", 0.2).json() == large_pid


def test_slow_requests_with_small_bodies_do_not_block_a_trivial_one(monkeypatch):
    generator = np.random.default_rng(0)
    labels = generator.integers(0, 2, 2000)
    logits = 4 * labels - 2 + generator.normal(0, 1.5, (10, 2000))
    body = {
        "predictions": dict(enumerate((1 / (1 + np.exp(-logits))).round(3).tolist())),
        "labels": labels.tolist(),
        "metric": "f1",
        "thresholds": [k / 100 for k in range(1, 100)],
        "tolerance": 0.05,
    }
    monkeypatch.setattr(workers, "_SMALL_CPU_SECONDS", 0.2)
    # The assertion is on the order of replies, because durations depend on the host's load.
    settings = Settings(max_compute_seconds=1, max_queue_seconds=120)
    with run_in_process(settings) as api, ThreadPoolExecutor(4) as threads:
        slow_requests = [threads.submit(api.post, "select", body) for _ in range(4)]
        time.sleep(0.3)
        assert api.post("select", BODY).status_code == 200
        assert sum(not request.done() for request in slow_requests) >= 2
    for request in slow_requests:
        assert assert_problem(request.result(), 413)["code"] == "max_compute_seconds_exceeded"


def test_other_platforms_use_spawn_and_named_files(api, monkeypatch, tmp_path):
    expected = api.post("select", BODY).json()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    for module in (workers, shared_files):
        monkeypatch.setattr(module, "sys", SimpleNamespace(platform="darwin"))
    with run_in_process(Settings()) as portable_api:
        assert portable_api.post("select", BODY.ljust(2 * MIB)).json() == expected
        assert list(tmp_path.glob("riskbound-*"))
    assert list(tmp_path.glob("riskbound-*")) == []


def test_both_pools_give_the_same_answer(api):
    assert api.post("select", BODY.ljust(2 * MIB)).json() == api.post("select", BODY).json()


@pytest.mark.usefixtures("fault_injection")
def test_a_large_reply_arrives_complete(api):
    response = inject(api, "create_reply", 3 * MIB, is_large=True)
    assert response.json() == "x" * 3 * MIB
    assert response.headers["content-length"] == str(3 * MIB + 2)
