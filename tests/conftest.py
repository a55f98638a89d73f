import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import anyio.from_thread
import httpx
import pytest

from riskbound.api import Settings, create_app

ROOT = Path(__file__).parent.parent
COMMAND = str(Path(sys.executable).with_name("riskbound"))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items):
    """Run the files that use `browser` last.

    Once `browser` has started, Playwright's event loop makes `asyncio.run` fail in this thread.
    """
    yield
    browser_files = {item.path for item in items if "browser" in item.fixturenames}
    items.sort(key=lambda item: item.path in browser_files)


class Api:
    """The service in this process, called as over HTTP."""

    def __init__(self, portal, client):
        self._portal = portal
        self._client = client

    def request(self, method, path, **arguments):
        return self._portal.call(lambda: self._client.request(method, path, **arguments))

    def post(self, route, body):
        """`body` is JSON text, or a value to write as Python's json module does."""
        text = body if isinstance(body, str | bytes) else json.dumps(body)
        headers = {"content-type": "application/json"}
        return self.request("POST", f"/v1/{route}", content=text, headers=headers)

    def upload(self, route, files, **options):
        return self.request(
            "POST", f"/v1/{route}/file", files=files, data={"options": json.dumps(options)}
        )

    def answer(self, route, **body):
        response = self.post(route, body)
        assert response.status_code == 200, response.text
        return response.json()

    def expect_error(self, route, **body):
        return assert_problem(self.post(route, body), 422)


def assert_problem(response, status):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()


@contextmanager
def run_in_process(settings):
    """Run the app in this process. Without its lifespan, only the workers in use start."""
    app = create_app(settings)
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://riskbound.test")
    with (
        anyio.from_thread.start_blocking_portal() as portal,
        portal.wrap_async_context_manager(client),
    ):
        try:
            yield Api(portal, client)
        finally:
            portal.call(app.state.executor.stop)


@contextmanager
def run_server(*arguments, **environment):
    """Run `riskbound serve` on a free loopback port, and give its address and its process."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [COMMAND, "serve", "--port", str(port), *arguments]
    with subprocess.Popen(command, env=os.environ | environment) as process:
        try:
            while not _is_up(port):
                assert process.poll() is None, "the server did not start"
                time.sleep(0.05)
            yield url, process
        finally:
            process.terminate()


def _is_up(port):
    """httpx would load the CA certificates on every attempt, and slow the server's start."""
    try:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", "/health")
            connection.getresponse().read()
    except OSError:
        return False
    return True


@pytest.fixture(scope="session")
def api():
    with run_in_process(Settings()) as api:
        yield api


@pytest.fixture(scope="session")
def server():
    with run_server() as (url, _):
        yield url


@pytest.fixture(scope="session")
def shared():
    path = ROOT.parent / "shared"
    if not path.is_dir():
        pytest.skip("the reference tables are not beside this checkout")
    return path


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
