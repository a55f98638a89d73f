"""The views of comparisons and tolerances match the reply."""

from decimal import Decimal

import numpy as np
import pytest

DIFFERENCES = "Differences from the baseline"


def build_nested_scores(**means):
    return {
        name: [int(index < 1000 * mean) for index in range(1000)] for name, mean in means.items()
    }


VALUES = build_nested_scores(top=0.9, base=0.8, near=0.799, doubt=0.78, low=0.5)


@pytest.mark.parametrize("data_kind", ["scores", "losses"])
def test_differences_are_rounded_outward_and_plotted_around_zero(driver, open_report, data_kind):
    reply = open_report("compare", **{data_kind: VALUES}, baseline="base", tolerance=0.02)
    labels = {"better": "Better", "no_worse": "No regression", "undecided": "Undecided"}
    labels |= {"worse": "Worse", None: "Baseline"}
    card, intervals = driver.get_card(DIFFERENCES), driver.get_row_values(DIFFERENCES)
    assert card.locator(".badge").all_inner_texts() == [
        labels[candidate["verdict"]] for candidate in reply["candidates"]
    ]
    assert driver.get_headline() == "1 of 4 candidates is worse by more than 0.02"
    for candidate, row in zip(
        reply["candidates"], card.locator(".interval:not(.axis)").all(), strict=True
    ):
        if difference := candidate["difference"]:
            lower, upper = map(Decimal, intervals[candidate["name"]].split(" to "))
            assert 0 <= Decimal(repr(difference["lower"])) - lower < 0.001
            assert 0 <= upper - Decimal(repr(difference["upper"])) < 0.001
            lower_x, zero, tolerance = (
                row.locator(part).bounding_box()["x"] for part in (".limits", ".zero", ".tolerance")
            )
            assert (lower_x > zero) == (difference["lower"] > 0)
            assert (tolerance < zero) == (data_kind == "scores")


def test_rank_ranges_match_reply(driver, open_report):
    reply = open_report("compare", scores=VALUES)
    ranks = {
        candidate["name"]: sorted({*candidate["rank"].values()})
        for candidate in reply["candidates"]
    }
    assert driver.get_row_values("Ranges of rank") == {
        name: " to ".join(map(str, endpoints)) for name, endpoints in ranks.items()
    }
    assert driver.get_headline() == "top is the best"


def test_shows_good_enough_cheapest_and_missing_count(driver, open_report):
    values = VALUES | {"low": [None, None, *VALUES["low"][2:]]}
    costs = dict.fromkeys(values, 5) | {"near": 2, "low": 1}
    open_report(scores=values, tolerance=0.14, costs=costs, missing="worst")
    assert driver.get_card("Good enough").locator("dt + dd").all_inner_texts() == ["3 of 5", "near"]
    assert driver.get_plot_labels()[2:] == ["near Cheapest", "doubt", "low 2 missing"]


@pytest.mark.parametrize(("count", "baseline"), [(20_000, "p7"), (1000, None)])
def test_many_candidates_keep_dom_small(driver, open_report, count, baseline):
    means = {f"p{index}": mean for index, mean in enumerate(np.linspace(0.9, 0.1, count).tolist())}
    open_report("compare", mean_scores=means, n=5000, baseline=baseline)
    assert driver.get_card("Answer").is_visible()
    assert driver.page.locator("*").count() < 1000


def test_cheapest_may_be_an_alias(driver, open_report):
    dictionary = {"candidates": [{"name": "top"}, {"name": "spot", "same_as": "top"}]}
    costs = dict.fromkeys(VALUES, 5) | {"spot": 1}
    open_report("certify", scores=VALUES, min_score=0.85, costs=costs, dictionary=dictionary)
    assert driver.get_card("Answer").locator("dt + dd").inner_text() == "spot"


def test_truncated_reply_has_no_counts_or_plots(driver, open_report):
    reply = open_report("compare", scores=VALUES, baseline="base", first_candidates=2)
    assert driver.get_card("Answer").locator(".summary").inner_text() == reply["summary"]
    assert driver.page.locator("dl, .plot").count() == 0
