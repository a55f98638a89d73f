"""Admission control and upload timeouts, on a real server."""

import json
import socket
import time
import urllib.error
import urllib.request

import httpx
import pytest

from tests.conftest import assert_problem, run_server
from tests.service.processes import wait_until
from tests.service.wire import (
    BODY,
    FORM,
    JSON,
    MIB,
    open_admitted_request,
    open_request,
    post_select,
    read_response,
)

LARGE = BODY.ljust(20 * MIB)


@pytest.fixture(scope="module")
def single_body_url():
    """A server with capacity for one large body, and no queue."""
    with run_server(
        RISKBOUND_MAX_BODY_BYTES=str(30 * MIB),
        RISKBOUND_MAX_HELD_BYTES=str(30 * MIB),
        RISKBOUND_MAX_QUEUE_SECONDS="0",
        RISKBOUND_MAX_STALL_SECONDS="60",
    ) as (url, _):
        yield url


@pytest.fixture
def busy_url(single_body_url):
    with open_admitted_request(single_body_url, len(LARGE)) as connection:
        yield single_body_url
        connection.sendall(LARGE)
        assert read_response(connection).status_code == 200


@pytest.fixture(scope="module")
def short_timeout_url():
    with run_server(RISKBOUND_MAX_STALL_SECONDS="0.2", RISKBOUND_MAX_HELD_BYTES=str(MIB)) as (
        url,
        _,
    ):
        yield url


def test_a_busy_service_rejects_before_the_body_is_sent(busy_url):
    with open_request(busy_url, len(LARGE)) as connection:
        response = read_response(connection)
    assert assert_problem(response, 503)["code"] == "busy"
    assert int(response.headers["retry-after"]) > 0


@pytest.mark.parametrize("is_chunked", [False, True])
@pytest.mark.parametrize(("copies", "status"), [(1, 503), (2, 413)])
def test_a_client_that_reads_after_sending_receives_the_error(busy_url, is_chunked, copies, status):
    body = iter([LARGE] * copies) if is_chunked else LARGE * copies
    with pytest.raises(urllib.error.HTTPError) as caught:
        urllib.request.urlopen(urllib.request.Request(f"{busy_url}/v1/select", body, JSON))
    with caught.value as response:
        # A chunked body exceeds the capacity before its length is known.
        assert json.load(response)["status"] == (503 if is_chunked else status)


def test_small_requests_do_not_queue_behind_large_ones(busy_url):
    assert post_select(busy_url).status_code == 200
    assert post_select(busy_url, iter([BODY])).status_code == 200


def test_a_chunked_body_is_read_up_to_the_limit(single_body_url):
    assert post_select(single_body_url, iter([LARGE])).json() == post_select(single_body_url).json()
    too_long = post_select(single_body_url, iter([LARGE, LARGE]))
    assert assert_problem(too_long, 413)["code"] == "max_body_bytes_exceeded"


@pytest.mark.parametrize(("path", "headers"), [("/v1/select", JSON), ("/v1/select/file", FORM)])
@pytest.mark.parametrize("length", [100, 2 * MIB, None])
def test_a_stalled_upload_times_out(short_timeout_url, path, headers, length):
    with open_admitted_request(short_timeout_url, length, path=path, headers=headers) as connection:
        assert (
            "RISKBOUND_MAX_STALL_SECONDS"
            in assert_problem(read_response(connection), 408)["detail"]
        )
        assert connection.recv(1) == b""


def test_a_very_slow_upload_counts_as_a_stall(short_timeout_url):
    with open_admitted_request(short_timeout_url, 2 * MIB) as connection:
        connection.settimeout(0.02)
        for _ in range(3000):
            try:
                connection.recv(1, socket.MSG_PEEK)
                break
            except TimeoutError:
                connection.sendall(b" ")
        else:
            pytest.fail("the upload was never stopped")
        assert_problem(read_response(connection), 408)


def test_a_disconnect_releases_the_reservation(single_body_url):
    with open_admitted_request(single_body_url, len(LARGE)) as connection:
        connection.sendall(BODY)
    metrics_url = f"{single_body_url}/metrics"
    wait_until(lambda: 'route="/v1/select",status="499"} 1' in httpx.get(metrics_url).text)
    assert post_select(single_body_url, LARGE).status_code == 200


def test_sigterm_to_the_supervisor_finishes_the_requests_in_flight():
    with (
        run_server(RISKBOUND_WORKERS="2") as (url, process),
        open_admitted_request(url, len(BODY)) as upload,
    ):
        process.terminate()
        time.sleep(1)
        assert process.poll() is None
        upload.sendall(BODY)
        assert read_response(upload).json()["selected"] == "a"
        process.wait(60)
