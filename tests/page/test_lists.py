"""Long lists and long names, on mobile and in print."""

import pytest

from tests.page.driver import RANKING_TITLE, extract_pdf_text

MOBILE_VIEWPORT = {"width": 375, "height": 667}
MEAN_SCORES = {f"model{index:02}": 0.8 - index / 1000 for index in range(60)}


def test_print_includes_every_name_and_row(driver, open_report):
    reply = open_report(mean_scores=MEAN_SCORES, n=500, method="hoeffding")
    text = extract_pdf_text(driver.page.pdf(format="A4"))
    assert reply["best_set"] == list(MEAN_SCORES)
    assert f"is{','.join(MEAN_SCORES)}." in text
    # In the plot, the best set and the penalties.
    assert text.count("model59") == 3
    assert len(driver.get_plot_labels()) == 12


@pytest.mark.parametrize("width", [320, 1300])
def test_long_names_are_not_clipped(driver, open_report, width):
    driver.page.set_viewport_size({"width": width, "height": 800})
    stem = "organisation/model-70b-instruct_temperature=0.7_" * 3
    open_report(mean_scores={f"{stem}seed={index}": 0.5 + index / 10 for index in range(3)}, n=100)
    is_clipped = "el => el.scrollHeight > el.clientHeight + 1 || el.scrollWidth > el.clientWidth"
    assert [label.evaluate(is_clipped) for label in driver.page.locator(".row-label").all()] == [
        False
    ] * 3


def test_names_preserve_whitespace(driver, open_report):
    open_report(mean_scores={"a b": 0.5, "a   b": 0.4}, n=100)
    assert driver.page.locator(".row-label").all_inner_texts() == ["a b", "a   b"]


@pytest.mark.parametrize(
    ("card", "row"), [(RANKING_TITLE, ".row-label"), ("Penalties", "td .name")]
)
def test_search_matches_stay_above_virtual_keyboard(driver, open_report, card, row):
    driver.page.set_viewport_size(MOBILE_VIEWPORT)
    open_report(mean_scores=MEAN_SCORES, n=500)
    search = driver.get_card(card).get_by_role("searchbox")
    search.evaluate("search => search.scrollIntoView(false)")
    search.press_sequentially(" MODEL  37 ")
    match = driver.get_card(card).locator(row)
    assert match.all_text_contents() == ["model37"]
    assert (
        0 <= search.bounding_box()["y"] < match.bounding_box()["y"] < MOBILE_VIEWPORT["height"] / 2
    )
