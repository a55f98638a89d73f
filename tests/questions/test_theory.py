"""The worked examples and the common pitfalls of the two theorems, through the API."""

import math

import pytest

from riskbound.questions import QUESTIONS

BERNSTEIN = {"method": "bernstein", "bernstein_constant": 0.5}

JSON_EXAMPLES = {item.name: item.help.examples for item in QUESTIONS}


def answer_example(api, route, name, **changes):
    return api.answer(route, **JSON_EXAMPLES[route][name][1] | changes)


def index_by_name(items, field):
    return {item["name"]: item[field] for item in items}


def build_family_request(**families):
    """Build a request from `families`, each given as (size, constant loss)."""
    members = [(f"{f}{i}", f, loss) for f, (size, loss) in families.items() for i in range(size)]
    return {
        "losses": {name: [loss] * 2000 for name, _, loss in members},
        "dictionary": {"candidates": [{"name": name, "families": [f]} for name, f, _ in members]},
    }


def test_twelve_labels_merge_to_three_candidates(api):
    reply = answer_example(api, "bounds", "twelve_labels")
    assert (reply["nominal_size"], reply["effective_size"]) == (12, 3)
    assert reply["oracle_bound"] == pytest.approx(0.2188, abs=5e-5)
    assert reply["nominal_oracle_bound"] == pytest.approx(0.2485, abs=5e-5)
    assert reply["terms"]["log_term"] == pytest.approx(math.log(120))


def test_five_copies_count_once(api):
    copies = [{"name": f"copy{index}", "spec": "same"} for index in range(5)]
    others = [{"name": name} for name in "abc"]
    reply = api.answer("deduplicate", dictionary={"candidates": copies + others})
    assert (reply["nominal_size"], reply["effective_size"]) == (8, 4)


@pytest.mark.parametrize(("first", "second", "winner"), [(1, 0, "second"), (0, 1, "first")])
def test_equal_risks_do_not_merge(api, first, second, winner):
    groups = answer_example(api, "deduplicate", "equal_risks")["groups"]
    assert index_by_name(groups, "risk") == {"first": 0.5, "second": 0.5}
    dictionary = JSON_EXAMPLES["deduplicate"]["equal_risks"][1]["dictionary"]
    reply = api.answer(
        "select", losses={"first": [first], "second": [second]}, dictionary=dictionary
    )
    assert (reply["selected"], reply["effective_size"]) == (winner, 2)


def test_sample_agreement_does_not_merge(api):
    reply = answer_example(api, "deduplicate", "sample_agreement")
    assert index_by_name(reply["groups"], "risk") == pytest.approx({"A": 0, "B": 2 / 3})
    assert [(note["code"], note["candidates"]) for note in reply["notes"]] == [
        ("sample_agreement", ["A", "B"])
    ]


def test_equal_empirical_risks_do_not_merge(api):
    reply = api.answer("select", losses={"a": [0, 1], "b": [1, 0]}, method="hoeffding")
    assert reply["effective_size"] == 2
    assert reply["oracle_bound"] == pytest.approx(2 * math.sqrt(math.log(80) / 4))


def test_sums_weights_of_copies(api):
    reply = answer_example(api, "bounds", "summed_weights")
    candidates = reply["candidates"]
    assert index_by_name(candidates, "weight") == pytest.approx({"A": 0.2, "B": 0.8})
    assert [item["terms"]["delta_share"] for item in candidates] == pytest.approx([0.08, 0.02])
    assert index_by_name(candidates, "penalty") == pytest.approx(
        {"A": 0.151743, "B": 0.126864}, abs=5e-7
    )
    assert reply["nominal_oracle_bound"] == pytest.approx(2 * math.sqrt(math.log(200) / 200))


def test_selects_larger_family_if_advantage_exceeds_penalty(api):
    reply = api.answer(
        "select", **build_family_request(small=(2, 0.120), large=(128, 0.116)), **BERNSTEIN
    )
    penalties = index_by_name(reply["families"], "penalty")
    assert penalties == pytest.approx({"small": 0.004229, "large": 0.007695}, abs=5e-7)
    penalized = index_by_name(reply["candidates"], "penalized_risk")
    assert [penalized["small0"], penalized["large0"]] == pytest.approx(
        [0.124229, 0.123695], abs=5e-7
    )
    assert reply["selected"] == "large0"
    assert reply["oracle_bound"] == pytest.approx(0.01026, abs=5e-6)
    assert reply["candidates"][0]["terms"]["c"] == pytest.approx(5 / 3)
    assert "doubtful_constant" not in {note["code"] for note in reply["notes"]}
    assert (
        answer_example(api, "select", "two_family_sizes")["oracle_bound"] == reply["oracle_bound"]
    )


@pytest.mark.parametrize("delta", [0.05, 0.001])
def test_penalty_increase_for_fourfold_family_size(api, delta):
    penalties = index_by_name(
        answer_example(api, "bounds", "four_times_the_size", delta=delta)["families"], "penalty"
    )
    assert penalties["large"] - penalties["small"] == pytest.approx(0.00231049, abs=5e-9)


def test_three_singleton_families(api):
    reply = answer_example(api, "bounds", "three_singletons")
    assert [item["penalty"] for item in reply["families"]] == pytest.approx(
        [0.013648] * 3, abs=5e-7
    )
    assert reply["oracle_bound"] == pytest.approx(0.018197, abs=5e-7)
    selection = api.answer(
        "select", **build_family_request(a=(1, 0.3), b=(1, 0.2999), c=(1, 0.4)), **BERNSTEIN
    )
    assert selection["selected"] == selection["empirical_best"] == "b0"


def test_unpenalized_bound_uses_full_dictionary(api):
    reply = answer_example(api, "bounds", "two_family_sizes")
    expected = 20 / 9 * math.log(2 * 130 / 0.05) / 2000
    assert reply["unpenalized_oracle_bound"] == pytest.approx(expected)
    assert index_by_name(reply["families"], "oracle_bound")["small"] < expected


@pytest.mark.parametrize("method", [{}, {"method": "hoeffding"}, BERNSTEIN])
def test_corrects_for_multiplicity(api, method):
    winner = [0, 1, 0, 0] * 25
    single = api.answer("select", losses={"winner": winner}, **method)
    rivals = {f"rival{index}": [1, 1, 0, 0] * 25 for index in range(50)}
    multiple = api.answer("select", losses={"winner": winner} | rivals, **method)
    assert multiple["risk"]["upper"] > single["risk"]["upper"] + 0.03


def test_log_term_includes_family_count_and_delta(api):
    reply = api.answer(
        "bounds", n=100, delta=0.01, family_sizes={"a": 7, "b": 1, "c": 1}, **BERNSTEIN
    )
    assert reply["terms"]["log_term"] == pytest.approx(math.log(2 * 3 * 7 / 0.01))


def test_bernstein_requires_and_checks_constant(api):
    assert (
        api.expect_error("bounds", n=100, size=2, method="bernstein")["code"] == "missing_constant"
    )
    reply = api.answer("select", losses={"a": [0, 1] * 500, "b": [1, 0] * 500}, **BERNSTEIN)
    assert [(note["code"], note["candidates"]) for note in reply["notes"]] == [
        ("doubtful_constant", ["b"])
    ]
    assert {item["code"]: item["status"] for item in reply["assumptions"]}[
        "bernstein_condition"
    ] == "trusted"


def test_selected_family_may_exclude_empirical_best(api):
    reply = api.answer(
        "select", **build_family_request(small=(2, 0.120), large=(128, 0.118)), **BERNSTEIN
    )
    assert (reply["selected"], reply["empirical_best"]) == ("small0", "large0")
    assert "large0" in reply["best_set"]
    assert reply["oracle_bound"] == index_by_name(reply["families"], "oracle_bound")["large"]
    assert 0.002 <= reply["excess_risk_bound"] <= reply["oracle_bound"]


def test_zero_empirical_risk_has_positive_upper_bound(api):
    risk = api.answer("select", losses={"a": [0] * 10}, method="hoeffding")["risk"]
    assert risk == pytest.approx(
        {"empirical": 0, "lower": 0, "upper": math.sqrt(math.log(40) / 20)}
    )
