"""API keys, proxies, retries and failed responses."""

import pytest

from tests.conftest import run_server

API_KEY = "open-sesame"
BUSY_RESPONSE = {"status": 503, "json": {"detail": "Too busy."}, "headers": {"Retry-After": "0"}}


def test_prompts_for_api_key_and_never_stores_it(driver):
    page, urls = driver.page, []
    page.on("request", lambda request: urls.append(request.url))
    with run_server(RISKBOUND_API_KEY=API_KEY) as (url, _):
        page.goto(url)
        assert not page.get_by_label("API key").is_visible()
        driver.upload_table()
        assert driver.get_roles() == {}
        assert "needs an API key" in driver.submit_for_error()
        page.keyboard.type("wrong")
        assert "refused" in driver.submit_for_error()
        page.get_by_label("API key").fill(API_KEY)
        reply = driver.submit_for_reply()
        assert driver.get_roles()["bee"] == "candidate"
        assert driver.run_curl_command(RISKBOUND_API_KEY=API_KEY) == reply
    stored = page.evaluate("JSON.stringify(sessionStorage)"), page.context.storage_state()
    assert API_KEY not in repr([urls, page.url, page.content(), stored])


@pytest.mark.parametrize("slash", ["", "/"])
def test_works_behind_prefix_stripping_proxy(driver, server, slash):
    base_url, urls = f"{server}/tools/riskbound", []

    def strip_prefix(route):
        urls.append(route.request.url)
        route.continue_(url=f"{server}/{route.request.url.removeprefix(base_url).lstrip('/')}")

    driver.page.route(f"{server}/**", strip_prefix)
    driver.page.goto(f"{base_url}{slash}?from=menu")
    driver.page.get_by_role("button", name="Try the example").click()
    assert driver.get_curl_command().startswith(f"curl {base_url}/v1/select/file ")
    assert driver.page.get_by_text("API reference").get_attribute("href") == f"{base_url}/docs"
    assert [url.startswith(base_url) for url in urls] == [True] * 5


def test_retries_busy_service(form):
    form.page.route("**/v1/*/file", lambda route: route.fulfill(**BUSY_RESPONSE), times=3)
    form.upload_table()
    assert form.submit_for_reply()["n"] == 200


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (BUSY_RESPONSE, "Too busy."),
        (BUSY_RESPONSE | {"headers": {"Retry-After": "3600"}}, "Too busy."),
        ({"status": 503, "body": "upstream down"}, "busy or unavailable"),
        ({"status": 413, "body": "<h1>Too large</h1>"}, "too large"),
        ({"status": 502, "body": "<h1>Bad gateway</h1>"}, "status 502"),
        ({"status": 200, "body": "<h1>Sign in</h1>"}, "login page"),
        ({"status": 200, "body": "null"}, "login page"),
        ({"status": 500, "json": {"detail": "Broken.", "errors": {"a": 1}}}, "Broken."),
        (None, "No reply came"),
    ],
)
def test_reports_failed_response(form, reply, expected):
    form.page.route(
        "**/v1/*/file", lambda route: route.fulfill(**reply) if reply else route.abort()
    )
    form.upload_table()
    assert expected in form.submit_for_error()


def test_form_change_aborts_pending_request(form):
    pending_routes = []
    form.page.route("**/v1/*/file", lambda route: pending_routes.append(route), times=1)
    form.upload_table()
    with form.page.expect_request("**/v1/*/file"):
        form.page.locator("#submit").click()
    with form.page.expect_event("requestfailed"):
        form.set_direction("Lower")
    assert not form.page.get_by_role("alert").is_visible()
    assert form.submit_for_reply()["selected"] == "ant"
