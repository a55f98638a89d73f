"""Swagger UI in a real browser, with all external requests blocked."""

import pytest

from riskbound.questions import QUESTIONS
from tests.conftest import ROOT

ROUTES = {question.name: question.help.examples for question in QUESTIONS} | {
    f"{question.name}_file": question.help.built_in_tables
    for question in QUESTIONS
    if question.options
}
ROUTES["preview"] = ("digits",)


@pytest.fixture
def swagger(browser, server):
    page = browser.new_page()
    external_urls = []

    def block_request(route):
        external_urls.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith(server), block_request)
    page.goto(f"{server}/docs")
    yield page
    page.close()
    assert external_urls == []


def open_operation(swagger, operation_id):
    block = swagger.locator(f".opblock[id$='-{operation_id}']")
    block.locator(".opblock-summary-control").click()
    block.get_by_role("button", name="Try it out").click()
    return block


def execute_operation(swagger, block, status=200):
    with swagger.expect_response("**/v1/**") as response:
        block.get_by_role("button", name="Execute").click()
    assert response.value.status == status, response.value.text()
    return response.value


@pytest.mark.parametrize("operation_id", ROUTES)
def test_every_example_runs_from_try_it_out(swagger, operation_id):
    block = open_operation(swagger, operation_id)
    chooser = block.locator(".examples-select-element, [data-property-name=example] select").first
    replies = set()
    for name in ROUTES[operation_id]:
        chooser.select_option(name)
        replies.add(execute_operation(swagger, block).text())
    assert len(replies) == len(ROUTES[operation_id])


def choose_file(block):
    picker = block.locator("[data-property-name=scores] input[type=file]")
    picker.set_input_files(ROOT / "examples" / "digits_errors.csv")


def choose_example(block):
    block.locator("[data-property-name=example] select").select_option("digits")


def test_chosen_file_overrides_example(swagger):
    block = open_operation(swagger, "select_file")
    choose_example(block)
    choose_file(block)
    assert execute_operation(swagger, block).json()["score"]["empirical"] > 0.1


def test_example_is_not_used_by_default(swagger):
    block = open_operation(swagger, "select_file")
    assert execute_operation(swagger, block, 422).json()["detail"].startswith("No file came.")


def test_empty_file_inputs_are_ignored(swagger):
    block = open_operation(swagger, "select_file")
    choose_file(block)
    for part in ("losses", "scores"):
        block.locator(f"[data-property-name={part}]").get_by_role("button", name="Add").click()
    assert execute_operation(swagger, block).json()["reading"]["files"] == 1


@pytest.mark.parametrize("choose", [choose_file, choose_example])
def test_file_route_works_after_reset(swagger, choose):
    block = open_operation(swagger, "select_file")
    block.locator("[data-property-name=options] textarea").fill('{"delta": 0.2}')
    block.get_by_role("button", name="Reset").click()
    choose(block)
    assert execute_operation(swagger, block).json()["delta"] == 0.05


def test_reset_clears_file_input(swagger):
    block = open_operation(swagger, "select_file")
    choose_file(block)
    block.get_by_role("button", name="Reset").click()
    assert block.locator("[data-property-name=scores] input[type=file]").input_value() == ""
    choose_file(block)
    assert execute_operation(swagger, block).json()["n"] == 1200
