"""The answer card flags inconclusive results."""

import pytest


def get_overline_color(form):
    return form.page.locator(".overline").evaluate("node => getComputedStyle(node).color")


def test_empty_certification_is_not_styled_as_success(form):
    form.select_question("certify")
    form.upload_table()
    form.set_options(min_score="0.5")
    form.submit_for_reply()
    success_color = get_overline_color(form)
    form.set_options(min_score="0.99")
    form.submit_for_reply()
    assert form.get_headline() == "Nothing is certified"
    assert get_overline_color(form) != success_color


def test_vacuous_bound_is_not_the_headline(form):
    form.select_question("bounds")
    form.set_options(n="10", size="100")
    assert form.submit_for_reply()["oracle_bound"] > 1
    assert form.get_headline() == "Too few examples to guarantee anything"


def test_vacuous_selection_shows_warning(driver, open_report):
    open_report(losses={"a": [0.1], "b": [0.2]}, method="hoeffding")
    assert (
        "nothing shows that this choice is near the best" in driver.get_card("Answer").inner_text()
    )
    assert driver.get_card("Answer").locator("dt + dd").nth(1).inner_text() == "Any amount"


def test_vacuous_target_has_own_headline(form):
    form.select_question("plan")
    form.set_options(target_excess_risk="5", size="10")
    form.submit_for_reply()
    assert form.get_headline() == "Any choice meets this target"


@pytest.mark.parametrize(
    ("question", "options"), [("plan", {"target_excess_risk": "0.05"}), ("bounds", {"n": "500"})]
)
def test_single_candidate_shows_no_numbers(form, question, options):
    form.select_question(question)
    form.set_options(size="1", **options)
    form.submit_for_reply()
    assert form.get_headline() == "There is nothing to choose"
    assert not any(character.isdigit() for character in form.get_card("Answer").inner_text())


@pytest.mark.parametrize("other_scores", [[0.3, 0.2, 0.1], [0.2, 0.2, 0.2]])
def test_tie_for_first_shows_warning(driver, open_report, other_scores):
    reply = open_report(
        scores={"a": [0.1, 0.2, 0.3] * 50, "b": other_scores * 50, "c": [0.1] * 150}
    )
    (other,) = {"a", "b"} - {reply["selected"]}
    assert driver.get_card("Answer").locator(".warning").all_inner_texts() == [
        f"A tie with {other}: the mean score is the same."
    ]


def test_small_lead_is_not_a_tie(driver, open_report):
    open_report(mean_scores={"a": 0.5, "b": 0.499999}, n=1000)
    assert driver.get_card("Answer").locator(".warning").count() == 0
