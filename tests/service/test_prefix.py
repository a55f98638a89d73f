"""The page and Swagger UI in a real browser, behind a prefix and with a key."""

import httpx
import pytest

from tests.conftest import run_server

KEY, PREFIX = "open-sesame", "/tools/riskbound"


@pytest.fixture(scope="module")
def origin():
    with run_server("--root-path", f"{PREFIX[1:]}/", RISKBOUND_API_KEY=KEY) as (url, _):
        yield url


@pytest.fixture(params=[PREFIX, ""], ids=["kept", "stripped"])
def page(request, browser, origin):
    """The proxy forwards what is under the prefix, and nothing else."""
    blocked_urls = []

    def forward_request(route):
        url = route.request.url
        if url.startswith(origin + PREFIX):
            route.continue_(url=url.replace(PREFIX, request.param, 1))
        else:
            blocked_urls.append(url)
            route.abort()

    page = browser.new_page()
    page.route("**/*", forward_request)
    yield page
    page.close()
    assert blocked_urls == []


def click_and_get_status(page, name):
    with page.expect_response("**/v1/**") as response_info:
        page.get_by_role("button", name=name, exact=True).click()
    return response_info.value.status


def test_swagger_sends_the_key(page, origin):
    page.goto(f"{origin}{PREFIX}/docs")
    page.locator("#operations-Questions-select .opblock-summary-control").click()
    page.get_by_role("button", name="Try it out").click()
    assert click_and_get_status(page, "Execute") == 401
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(KEY)
    page.locator(".modal-ux button.authorize").click()
    page.locator(".modal-ux button.btn-done").click()
    assert click_and_get_status(page, "Execute") == 200


def test_the_page_sends_the_key(page, origin):
    page.goto(f"{origin}{PREFIX}/")
    assert click_and_get_status(page, "Try the example") == 401
    page.get_by_label("API key").fill(KEY)
    assert click_and_get_status(page, "Try the example") == 200


def test_the_bare_prefix_redirects_to_the_page(origin):
    assert httpx.get(origin + PREFIX).headers["location"] == f"{PREFIX}/"
