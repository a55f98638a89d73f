"""The key, errors, request ids, logs, metrics and SageMaker's routes."""

import json
import logging
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from riskbound.api import Settings
from riskbound.api.logs import JsonFormatter
from riskbound.questions import QUESTIONS
from tests.conftest import assert_problem, run_in_process, run_server
from tests.service.wire import BODY, FORM, JSON, build_form, post_select

KEY = "open-sesame"
SECRET = "PRIVATE"


@pytest.fixture(scope="module")
def authenticated_api():
    with run_in_process(Settings(api_key=KEY)) as api:
        yield api


def get_request_counts(text):
    return {
        (sample.labels["route"], sample.labels["status"]): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
        if sample.name == "riskbound_requests_total"
    }


@pytest.mark.parametrize("header", [b"", b"Bearer", b"Bearer open", b"Basic open-sesame", b"\xff"])
def test_every_computing_route_requires_the_key(authenticated_api, header):
    paths = authenticated_api.request("GET", "/openapi.json").json()["paths"]
    computing = [path for path, methods in paths.items() if "post" in methods]
    assert len(computing) == 1 + sum(2 if question.options else 1 for question in QUESTIONS)
    for path in [*computing, "/invocations"]:
        response = authenticated_api.request("POST", path, headers={"authorization": header})
        assert assert_problem(response, 401)["code"] == "unauthorized"
        assert response.headers["www-authenticate"] == "Bearer"


def test_a_valid_key_is_accepted_and_other_routes_need_none(authenticated_api):
    headers = JSON | {"authorization": f"bearer {KEY}"}
    assert (
        authenticated_api.request("POST", "/v1/select", content=BODY, headers=headers).status_code
        == 200
    )
    for path in ("/", "/docs", "/openapi.json", "/health", "/ping", "/metrics", "/v1/info"):
        response = authenticated_api.request("GET", path)
        assert response.status_code == 200
        assert KEY not in response.text
    assert authenticated_api.request("GET", "/v1/info").json()["requires_key"]


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("GET", "/absent", {}, 404),
        ("GET", "/v1/select/", {}, 404),
        ("GET", "/static-offline-docs/absent.js", {}, 404),
        ("GET", "/v1/select", {}, 405),
        ("POST", "/static-offline-docs/swagger-ui.css", {}, 405),
        ("POST", "/v1/select", JSON, 400),
        ("POST", "/v1/select/file", FORM, 400),
        ("POST", "/v1/select", FORM, 415),
        ("POST", "/v1/select/file", JSON, 415),
        ("POST", "/v1/select", JSON | {"content-encoding": "gzip"}, 415),
    ],
)
def test_every_error_is_a_problem_with_an_id(api, method, path, headers, status):
    response = api.request(method, path, headers=headers)
    assert_problem(response, status)
    assert response.headers["x-request-id"]


def test_the_messages_of_other_libraries_are_redacted():
    record = logging.makeLogRecord({"name": "a_parser", "msg": "Bad cell %s", "args": (SECRET,)})
    assert SECRET not in JsonFormatter().format(record)


@pytest.mark.parametrize("header", [b"", b"a b", b"<b>", b"a" * 65, b"a\n", b"\xe9", b'"'])
def test_only_a_valid_request_id_is_echoed(api, header):
    def get_request_id(value):
        return api.request("GET", "/ping", headers={"x-request-id": value}).headers["x-request-id"]

    assert get_request_id("job-7.try_2") == "job-7.try_2"
    assert re.fullmatch("[0-9a-f]{32}", get_request_id(header))
    assert get_request_id(header) != get_request_id(header)


def test_logs_and_metrics_contain_no_user_data(capfd):
    upload = build_form(("losses", f"{SECRET}.csv", f"a,{SECRET}\n0,0\n1,{SECRET}\n".encode()))
    with run_server(RISKBOUND_API_KEY=SECRET) as (url, _):
        with httpx.Client(base_url=url, headers={"authorization": f"Bearer {SECRET}"}) as client:
            answered = client.post(f"/v1/select?{SECRET}", json={"losses": {SECRET: [0]}})
            client.post("/v1/select", json={SECRET: 1})
            client.post("/v1/select/file", content=upload, headers=FORM)
            client.post("/v1/select/file", content=f"--cut\r\n{SECRET} \r\n", headers=FORM)
            client.request(SECRET, f"/{SECRET}")
        metrics = httpx.get(f"{url}/metrics").text
    log = "".join(capfd.readouterr())
    assert SECRET not in log + metrics
    lines = [line for line in map(json.loads, log.splitlines()) if "status" in line]
    assert [line["status"] for line in lines] == [200, 422, 422, 400, 404]
    assert lines[0]["request_id"] == answered.headers["x-request-id"]
    assert (lines[1]["route"], lines[1]["code"]) == ("/v1/select", "unknown_field")
    assert get_request_counts(metrics)["other", "404"] == 1


def test_metrics_are_summed_over_the_workers():
    with run_server("--workers", "2") as (url, _), ThreadPoolExecutor(4) as threads:
        assert {response.status_code for response in threads.map(post_select, [url] * 40)} == {200}
        for response in threads.map(httpx.get, [f"{url}/metrics"] * 8):
            assert get_request_counts(response.text)["/v1/select", "200"] == 40
            # Only the collector that reads every worker's file leaves these out.
            assert "_created" not in response.text


def test_a_missing_metrics_directory_fails_neither_requests_nor_startup(tmp_path):
    """A restarted server process gets the directory that its supervisor created earlier."""
    directory = tmp_path / "metrics"
    directory.write_text("A file blocks the directory.")
    with run_server(PROMETHEUS_MULTIPROC_DIR=str(directory)) as (url, _):
        assert post_select(url).status_code == 200
        assert "TMPDIR" in assert_problem(httpx.get(f"{url}/metrics"), 503)["detail"]
        directory.unlink()
        for _ in range(3):
            assert [post_select(url).status_code for _ in range(4)] == [200] * 4
            assert get_request_counts(httpx.get(f"{url}/metrics").text)["/v1/select", "200"] == 4
            # The scrape itself is counted before its reply is sent.
            shutil.rmtree(directory)


def test_sagemaker_selects_from_json_and_from_files(api):
    def invoke(content, headers):
        return api.request("POST", "/invocations", content=content, headers=headers)

    assert invoke(BODY, JSON).json() == api.post("select", BODY).json()
    assert invoke(build_form(("scores", "t.csv", b"a,b\n0,1\n")), FORM).json()["selected"] == "b"
    assert [api.request(method, "/ping").status_code for method in ("GET", "POST")] == [200, 200]
