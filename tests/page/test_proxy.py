"""Behind a real nginx, with TLS and a path prefix."""

import shutil
import socket
import subprocess
import time
from string import Template

import pytest

from tests.conftest import run_server
from tests.page.driver import Driver, build_csv

PREFIX = "/tools/riskbound"
CONFIGURATION = Template("""
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    server {
        listen 127.0.0.1:$port ssl;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        client_max_body_size 200k;
        location / { return 404; }
        location $prefix/ { proxy_pass $upstream; }
    }
}
""")
CERTIFICATE_COMMAND = (
    "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -keyout key.pem -out certificate.pem "
    "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
)

pytestmark = pytest.mark.skipif(
    not (shutil.which("nginx") and shutil.which("openssl")),
    reason="nginx or OpenSSL is not installed",
)


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    directory = tmp_path_factory.mktemp("nginx")
    subprocess.run(CERTIFICATE_COMMAND.split(), cwd=directory, check=True, capture_output=True)
    return directory / "certificate.pem"


@pytest.fixture(scope="module")
def service():
    with run_server("--root-path", PREFIX) as (url, _):
        yield url


@pytest.fixture(scope="module", params=["/", ""], ids=["prefix stripped", "prefix kept"])
def base_url(request, service, certificate):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    path = certificate.with_name("nginx.conf")
    upstream = service + request.param
    path.write_text(CONFIGURATION.substitute(port=port, prefix=PREFIX, upstream=upstream))
    with subprocess.Popen(["nginx", "-p", path.parent, "-c", path, "-e", "stderr"]) as nginx:
        try:
            while not is_listening(port):
                assert nginx.poll() is None, "nginx did not start"
                time.sleep(0.05)
            yield f"https://127.0.0.1:{port}{PREFIX}"
        finally:
            nginx.terminate()


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def form(browser, base_url, tmp_path):
    """Fails the test on a request that leaves TLS or the prefix."""
    page = browser.new_page(ignore_https_errors=True)
    urls = []
    page.context.on("request", lambda request: urls.append(request.url))
    page.goto(base_url)
    yield Driver(page, tmp_path)
    page.close()
    assert [url for url in urls if not url.startswith((base_url, "blob:", "data:"))] == []


def test_page_and_curl_command_work_behind_proxy(form, certificate):
    form.click_button("Try the example")
    assert form.download_reply()["n"] == 1200
    form.upload_table()
    reply = form.submit_for_reply()
    assert reply["selected"] == "bee"
    assert form.run_curl_command(CURL_CA_BUNDLE=str(certificate)) == reply


def test_reports_upload_rejected_by_proxy(form):
    form.upload_table(build_csv({"a": 0.5, "b": 0.6}, n=60_000))
    assert "too large for the service, or for a proxy" in form.submit_for_error()


def test_api_reference_works_behind_proxy(form, base_url):
    with form.page.expect_popup() as popup:
        form.page.get_by_role("link", name="API reference").click()
    block = popup.value.locator("#operations-Questions-select")
    block.locator(".opblock-summary-control").click()
    block.get_by_role("button", name="Try it out").click()
    with popup.value.expect_response(f"{base_url}/v1/select") as response:
        block.get_by_role("button", name="Execute").click()
    assert response.value.json()["selected"] == "step-by-step"
