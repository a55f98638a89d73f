"""The clients' API keys, path prefixes, retries and error handling."""

import gc
import socket
import time
from email.utils import formatdate
from functools import partial
from types import SimpleNamespace

import anyio
import httpx
import numpy as np
import pytest

import riskbound
from riskbound import cli, errors, example
from riskbound.api.errors import create_error_response
from tests.conftest import run_server

LOSSES = {"a": [0, 1, 0]}
REPLY = riskbound.select(losses=LOSSES)
BUSY_BODY = create_error_response(riskbound.BusyError("busy", "Try again.")).body


@pytest.fixture(params=["sync", "async"])
def select(request):
    def select_sync(url, **settings):
        with riskbound.Client(url, **settings) as client:
            return client.select(losses=LOSSES)

    async def select_async(url, settings):
        async with riskbound.AsyncClient(url, **settings) as client:
            return await client.select(losses=LOSSES)

    if request.param == "sync":
        return select_sync
    return lambda url, **settings: anyio.run(select_async, url, settings)


@pytest.fixture
def delays(monkeypatch):
    recorded = []

    async def record_delay(seconds):
        recorded.append(seconds)

    # Only the client's reference is replaced, since the service's threads also sleep.
    monkeypatch.setattr("riskbound.client.time", SimpleNamespace(sleep=recorded.append))
    monkeypatch.setattr(anyio, "sleep", record_delay)
    return recorded


class FakeTransport(httpx.MockTransport):
    """Returns `responses` in order and then `REPLY`, and records the requests."""

    def __init__(self, *responses):
        super().__init__(self._respond)
        self.requests = []
        self._responses = iter(responses)

    def _respond(self, request):
        self.requests.append(request)
        return next(self._responses, httpx.Response(200, text=REPLY.model_dump_json()))


def build_busy_response(retry_after=None):
    headers = {"retry-after": retry_after} if retry_after else {}
    return httpx.Response(503, content=BUSY_BODY, headers=headers)


@pytest.mark.parametrize("url", ["http://riskbound.test/a/b", "http://riskbound.test/a/b/"])
def test_table_is_posted_as_arrow_under_the_path_prefix(select, url):
    transport = FakeTransport()
    assert select(url, transport=transport) == REPLY
    assert transport.requests[0].url.path == "/a/b/v1/select/file"
    assert b"ARROW1" in transport.requests[0].content


@pytest.mark.parametrize(
    ("api_key", "header"), [(None, "Bearer from-environment"), ("own\n", "Bearer own"), ("", None)]
)
def test_authorization_header(select, monkeypatch, api_key, header):
    monkeypatch.setenv("RISKBOUND_API_KEY", "from-environment")
    transport = FakeTransport()
    select("http://riskbound.test", api_key=api_key, transport=transport)
    assert transport.requests[0].headers.get("authorization") == header


def test_retry_resends_the_body_after_the_retry_after_delay(select, delays):
    headers = "7", formatdate(0, usegmt=True), None, "soon"
    transport = FakeTransport(*map(build_busy_response, headers))
    assert select("http://riskbound.test", transport=transport) == REPLY
    assert delays == [7, 0, 1, 1]
    assert len({len(request.content) for request in transport.requests}) == 1


def test_retry_after_accepts_an_http_date(select, delays, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1000.0)
    transport = FakeTransport(build_busy_response(formatdate(1030, usegmt=True)))
    select("http://riskbound.test", transport=transport)
    assert delays == [30]


@pytest.mark.parametrize(("retry_after", "expected"), [("2", [2, 2]), ("86400", [])])
def test_retries_stop_at_the_retry_limit_or_timeout(select, delays, retry_after, expected):
    transport = FakeTransport(*(build_busy_response(retry_after) for _ in range(9)))
    with pytest.raises(riskbound.BusyError):
        select("http://riskbound.test", retries=2, transport=transport)
    assert delays == expected


def find_error_subclasses(base_class):
    subclasses = {cls for cls in base_class.__subclasses__() if cls.__module__ == errors.__name__}
    return subclasses.union(*map(find_error_subclasses, subclasses))


@pytest.mark.parametrize(
    "error_class", sorted(find_error_subclasses(errors.RiskboundError), key=str)
)
def test_service_error_round_trips(select, error_class):
    error = error_class("some_code", "Why.", [errors.ErrorDetail("Where.", field="delta", row=3)])
    response = create_error_response(error)
    transport = FakeTransport(httpx.Response(response.status_code, content=response.body))
    with pytest.raises(riskbound.RiskboundError) as caught:
        select("http://riskbound.test", retries=0, transport=transport)
    assert (type(caught.value), caught.value.args) == (error_class, error.args)


@pytest.mark.parametrize(
    ("status", "error_class", "code", "hint"),
    [
        (200, riskbound.ServiceError, "unexpected_reply", "the service's version"),
        (302, riskbound.ServiceError, "unexpected_reply", "Redirects are not followed"),
        (400, riskbound.ServiceError, "unexpected_reply", "rejected the request"),
        (401, riskbound.UnauthorizedError, "unauthorized", "RISKBOUND_API_KEY"),
        (403, riskbound.UnauthorizedError, "forbidden", "denied access"),
        (404, riskbound.ServiceError, "not_found", "path prefix"),
        (407, riskbound.UnauthorizedError, "unauthorized", "HTTP_PROXY"),
        (408, riskbound.StalledUploadError, "upload_timeout", "request timeout"),
        (413, riskbound.LimitError, "max_body_bytes_exceeded", "size limit"),
        (422, riskbound.ServiceError, "unexpected_reply", "rejected the request"),
        (429, riskbound.BusyError, "rate_limited", "rate limit"),
        (502, riskbound.ServiceError, "bad_gateway", "no valid response"),
        (503, riskbound.BusyError, "busy", "no available backend"),
        (504, riskbound.ServiceError, "timed_out", "upstream timeout"),
        (520, riskbound.ServiceError, "unexpected_reply", "Check their logs"),
    ],
)
def test_gateway_response_gets_the_error_for_its_status(select, status, error_class, code, hint):
    for body in ("", "<html>secret\x1b[2J", '{"detail": "secret"}'):
        transport = FakeTransport(httpx.Response(status, text=body))
        with pytest.raises(
            error_class, match=f"riskbound.test/.*status {status}.*{hint}"
        ) as caught:
            select("http://user:secret@riskbound.test", retries=0, transport=transport)
        assert (type(caught.value), caught.value.code) == (error_class, code)
        assert "secret" not in str(caught.value)


def build_rate_limit_response(retry_after):
    return httpx.Response(429, text="<html>", headers={"retry-after": retry_after})


def test_rate_limited_request_is_retried(select, delays):
    transport = FakeTransport(
        build_rate_limit_response("3"), build_busy_response("2"), httpx.Response(429)
    )
    assert select("http://riskbound.test", transport=transport) == REPLY
    assert delays == [3, 2, 1]


@pytest.mark.parametrize(
    ("status", "exit_status", "request_count", "message"),
    [(429, 0, 2, ""), (403, 3, 1, "denied access"), (413, 2, 1, "size limit"), (502, 3, 1, "502")],
)
def test_command_behind_a_gateway(
    monkeypatch, capsys, delays, status, exit_status, request_count, message
):
    transport = FakeTransport(httpx.Response(status, headers={"retry-after": "3"}))
    monkeypatch.setattr(
        "riskbound.cli.commands.Client", partial(riskbound.Client, transport=transport)
    )
    monkeypatch.setattr("sys.excepthook", None)  # Restores the hook that Typer replaces.
    arguments = ["select", "--losses", str(example.LOSSES), "--url", "http://riskbound.test"]
    assert cli.run(arguments) == exit_status
    assert (len(transport.requests), delays) == (request_count, [3] * (request_count - 1))
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("is_listening", "code"), [(False, "connection_failed"), (True, "timed_out")]
)
def test_connection_failure_and_timeout(select, is_listening, code):
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        if is_listening:
            listener.listen()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(riskbound.ServiceError, match=url) as caught:
            select(url, timeout=0.2 if is_listening else None)
    assert caught.value.code == code


@pytest.mark.parametrize(
    "settings",
    [
        {"url": "localhost:8080"},
        {"url": "http://"},
        {"url": "http://riskbound.test:port"},
        {"url": "http://riskbound.test:99999"},
        {"url": "http://riskbound.test?x=1"},
        {"timeout": 0},
        {"timeout": float("nan")},
        {"api_key": "sec\nret"},
    ],
)
def test_constructor_rejects_invalid_settings(settings):
    with pytest.raises(riskbound.InputError) as caught:
        riskbound.Client(**{"url": "http://riskbound.test"} | settings)
    assert [detail.field for detail in caught.value.errors] == list(settings)


def test_unclosed_client_leaks_no_socket(server):
    assert riskbound.Client(server).select(losses=LOSSES) == REPLY
    gc.collect()  # An open socket would warn here, which fails the test.


def test_server_with_path_prefix_api_key_and_body_limit():
    environment = {"RISKBOUND_API_KEY": "key", "RISKBOUND_MAX_BODY_BYTES": "100000"}
    large_table = np.random.default_rng(0).random((500_000, 2))
    with run_server("--root-path", "/ml", **environment) as (url, _):
        client = riskbound.Client(f"{url}/ml", api_key="key")
        assert client.select(losses=LOSSES) == REPLY
        # The rejection arrives while the upload is in progress.
        with pytest.raises(riskbound.LimitError):
            client.select(losses=large_table)
        with pytest.raises(riskbound.UnauthorizedError):
            riskbound.Client(f"{url}/ml", api_key="other").select(losses=LOSSES)
        with pytest.raises(riskbound.ServiceError) as caught:
            riskbound.Client(f"{url}/wrong", api_key="key").info()
        assert caught.value.code == "not_found"
