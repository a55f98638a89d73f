import pytest

from riskbound.page import render_report
from riskbound.questions import QUESTIONS
from tests.page.driver import Driver


@pytest.fixture(scope="module")
def browser_context(browser):
    """A new context doubles the cost of opening a page, and the page has no persistent storage."""
    with browser.new_context() as context:
        yield context


@pytest.fixture
def driver(browser_context, tmp_path):
    """Fails the test on a script error, a CSP violation, or a non-loopback request."""
    page = browser_context.new_page()
    page.set_default_timeout(20_000)
    errors = []

    def block_request(route):
        errors.append(route.request.url)
        route.abort()

    def record_console_error(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            errors.append(message.text)

    page.route(lambda url: not url.startswith(("http://127.0.0.1:", "file:")), block_request)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", record_console_error)
    yield Driver(page, tmp_path)
    page.close()
    browser_context.clear_permissions()
    assert errors == []


@pytest.fixture
def form(driver, server):
    driver.page.goto(server)
    return driver


@pytest.fixture
def open_report(driver, api):
    """A function that opens the report for a request and returns the reply."""

    def render_and_open(question="select", **request):
        reply = api.answer(question, **request)
        model = next(entry.reply for entry in QUESTIONS if entry.name == question)
        path = driver.write_file("report.html", render_report(model.model_validate(reply)))
        driver.page.goto(path.as_uri())
        return reply

    return render_and_open
