"""The result view matches the reply and claims nothing beyond it."""

from decimal import Decimal
from itertools import combinations

import numpy as np
import pytest

from tests.page.driver import RANKING_TITLE

MEANS = {"ant": 0.31, "bee": 0.8123, "cat": 0.79, "dog": 0.5, "eel": 0.6}
INJECTION_NAMES = [
    "<img src=x onerror=alert(1)>",
    "</script><script>alert(1)</script>",
    "<!-- &amp; `code` $script",
    "\u202egnirts",
    "__proto__",
    "0",
]


def build_request(count):
    means = np.linspace(0.9, 0.1, count).tolist()
    return {"mean_scores": {f"p{index}": mean for index, mean in enumerate(means)}, "n": 5000}


def to_decimal(number):
    return Decimal(str(number).replace(",", ""))


@pytest.mark.parametrize("data_kind", ["mean_scores", "mean_losses"])
@pytest.mark.parametrize(("low", "high"), [(0, 1), (-3, 7), (0, 1e-9), (1e6, 9e9), (0, 1e-100)])
def test_bounds_are_rounded_outward_in_request_units(driver, open_report, data_kind, low, high):
    means = {name: low + (high - low) * mean for name, mean in MEANS.items()}
    reply = open_report(**{data_kind: means}, n=777, range={"low": low, "high": high})
    intervals = (
        driver.get_card(RANKING_TITLE).locator(".interval:not(.axis) .figures").all_text_contents()
    )
    statistics = driver.get_card("Answer").locator("dt + dd").all_text_contents()
    assert statistics[0] == intervals[0]
    assert to_decimal(statistics[1]) >= to_decimal(reply["excess_risk_bound"])
    for text, row, candidate in zip(
        intervals, driver.get_table_rows("Penalties"), reply["candidates"], strict=True
    ):
        bounds = candidate["score"] or candidate
        lower, upper = map(to_decimal, text.split(" to "))
        tolerance = to_decimal(high - low) / 500
        assert 0 <= to_decimal(bounds["lower"]) - lower < tolerance
        assert 0 <= upper - to_decimal(bounds["upper"]) < tolerance
        assert to_decimal(row["Penalty"]) >= to_decimal(candidate["penalty"])
        assert to_decimal(row["Oracle bound if best"]) >= to_decimal(candidate["oracle_bound"])
        mean = row["Mean score" if data_kind == "mean_scores" else "Mean loss"]
        assert abs(to_decimal(mean) - to_decimal(means[candidate["name"]])) < tolerance


def test_plot_is_ranked_styled_and_to_scale(driver, open_report):
    reply = open_report(mean_scores=MEANS, n=500, method="bernstein", bernstein_constant=1)
    assert driver.get_plot_labels() == ["bee", "cat", "eel", "dog", "ant"]
    assert driver.get_plot_labels(".selected") == [reply["selected"]]
    assert driver.get_plot_labels(".contender") == reply["best_set"][1:] == ["cat"]

    ticks = driver.page.locator(".axis .track span").all()
    boxes = [tick.bounding_box() for tick in ticks]
    pixel_to_value = np.poly1d(
        np.polyfit(
            [box["x"] + box["width"] / 2 for box in boxes],
            [float(tick.text_content()) for tick in ticks],
            1,
        )
    )
    rows = driver.page.locator(".interval:not(.axis)").all()
    for row, candidate in zip(rows, reply["candidates"], strict=True):
        score = candidate["score"]
        for part, endpoints in {
            ".limits": [score["lower"], score["upper"]],
            ".penalty": [score["empirical"] - candidate["penalty"], score["empirical"]],
        }.items():
            box = row.locator(part).bounding_box()
            assert pixel_to_value([box["x"], box["x"] + box["width"]]) == pytest.approx(
                endpoints, abs=0.002
            )
    assert "does not show that a candidate is worse" in driver.get_card(RANKING_TITLE).inner_text()


@pytest.mark.parametrize("width", [320, 1300])
def test_nothing_overlaps_or_overflows(driver, open_report, width):
    driver.page.set_viewport_size({"width": width, "height": 800})
    request = build_request(30)
    request["mean_scores"]["W" * 900] = 0.95
    open_report(**request)
    assert driver.page.evaluate("document.documentElement.scrollWidth") == width
    parts = (
        driver.page.locator(".interval.selected")
        .locator(".rank, .row-label, .track, .figures")
        .all()
    )
    assert len(parts) == 4
    for a, b in combinations([part.bounding_box() for part in parts], 2):
        assert any(
            first[start] + first[size] <= second[start] + 0.5
            for first, second in ((a, b), (b, a))
            for start, size in (("x", "width"), ("y", "height"))
        )


def test_pagination_reaches_20000_candidates_with_small_dom(driver, open_report):
    open_report(**build_request(20_000))
    assert driver.page.locator("*").count() < 1000
    plot = driver.get_card(RANKING_TITLE)
    plot.get_by_role("button", name="Next").click()
    assert driver.get_plot_labels()[0] == "p12"
    plot.get_by_role("searchbox").fill("P19999")
    assert driver.get_plot_labels() == ["p19999"]
    plot.get_by_role("img").click()
    assert int(driver.get_plot_labels()[0][1:]) == pytest.approx(10_000, abs=100)
    plot.get_by_role("searchbox").fill("nobody")
    assert "No name matches" in plot.inner_text()


def test_names_are_rendered_as_text(driver, open_report):
    candidates = [{"name": name, "families": [name]} for name in INJECTION_NAMES]
    candidates += [{"name": f"{name}!", "same_as": name} for name in INJECTION_NAMES]
    reply = open_report(
        losses={name: [0, 1] for name in INJECTION_NAMES}, dictionary={"candidates": candidates}
    )
    assert sorted(driver.get_plot_labels()) == sorted(INJECTION_NAMES)
    assert {row["Family"] for row in driver.get_table_rows("Families")} == set(INJECTION_NAMES)
    aliases = {
        row["Candidate"]: row["Its copies"] for row in driver.get_table_rows("Duplicate groups")
    }
    assert aliases == {name: f"{name}!" for name in INJECTION_NAMES}
    assert repr(INJECTION_NAMES[2]) in driver.get_card("Notes").text_content()
    assert driver.page.locator("img").count() == 0
    assert driver.download_reply() == reply


def test_statistics_include_reply_qualifications(driver, open_report):
    reply = open_report(
        losses={"a": [0, None, 0], "b": [1, 2, 1]}, missing="worst", clip=True, tried=9
    )
    statistics = driver.get_card("Answer").locator("dl, dl + p").all_text_contents()
    assert (
        statistics[0].count("the true best")
        == statistics[0].count("the true best of those sent")
        == 2
    )
    assert "missing values counted as the worst and values clipped to the range" in statistics[1]
    assert "True clipped loss" in statistics[0]
    trusted, checked = driver.get_card("Assumptions").locator("ul").all_text_contents()
    for assumption in reply["assumptions"]:
        assert assumption["statement"] in (
            trusted if assumption["status"] == "trusted" else checked
        )


def test_warning_notes_come_first(driver, open_report):
    losses = {f"{name}{index}": [index / 10] for name in "ab" for index in range(9)}
    open_report(losses=losses, method="hoeffding")
    assert driver.page.locator("h3").first.text_content() == "Notes"
    assert "saying nothing" in driver.get_card("Notes").locator("li").first.text_content()


def test_single_candidate_has_no_comparison(driver, open_report):
    open_report(losses={"only": [0] * 25})
    assert driver.get_card("Answer").locator("dt + dd").all_text_contents() == ["0.000 to 0.138"]


def test_names_best_mean_when_not_selected(driver, open_report):
    weights = [{"name": "a", "weight": 1e-9}, {"name": "b", "weight": 1}]
    open_report(mean_losses={"a": 0.3, "b": 0.31}, n=100, dictionary={"candidates": weights})
    assert driver.get_plot_labels() == ["b", "a"]
    assert "'a' has the best mean loss" in driver.get_card("Answer").inner_text()
