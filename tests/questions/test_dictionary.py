"""Groups, families and weights."""

import math

import pytest


def build_dictionary(**candidates):
    return {"candidates": [{"name": name} | fields for name, fields in candidates.items()]}


def get_groups(api, dictionary, **fields):
    reply = api.answer("deduplicate", dictionary=dictionary, **fields)
    return {group["name"]: group["aliases"] for group in reply["groups"]}


@pytest.mark.parametrize(
    ("first", "second", "merged"),
    [
        ({"a": 1, "b": [2, {"c": 3}]}, {"b": [2.0, {"c": 3}], "a": 1.0}, True),
        (0, -0.0, True),
        (False, False, True),
        ({"a": True}, {"a": 1}, False),
        ([False], [0], False),
        ("1", 1, False),
        ([1, 2], [2, 1], False),
        (2**53, 2**53 + 1, False),
        ({"a": None}, {"a": "None"}, False),
        (["a,b"], ["a", "b"], False),
        (None, None, False),
    ],
)
def test_merges_equal_json_specs(api, first, second, merged):
    assert (
        len(get_groups(api, build_dictionary(a={"spec": first}, b={"spec": second}))) == 2 - merged
    )


def test_merges_transitively_under_original_name(api):
    dictionary = build_dictionary(
        a={"same_as": "m"},
        m={"spec": "x"},
        n={"spec": "x", "outcome_losses": [0, 1, 0.5]},
        z={"outcome_losses": [0, 1, 0.9]},
    ) | {"outcome_probabilities": [0.75, 0.25, 0]}
    (group,) = api.answer("deduplicate", dictionary=dictionary)["groups"]
    assert (group["name"], group["aliases"], group["risk"]) == ("m", ["a", "n", "z"], 0.25)
    assert group["evidence"] == ["outcome_losses", "same_as", "spec"]


def test_merges_long_same_as_chain(api):
    chain = {f"c{index}": {"same_as": f"c{index + 1}"} for index in range(5000)}
    assert list(get_groups(api, build_dictionary(**chain, c5000={}))) == ["c5000"]


def test_group_needs_data_for_only_one_member(api):
    dictionary = build_dictionary(
        original={}, copy={"same_as": "original"}, late={"same_as": "other"}
    )
    assert get_groups(api, dictionary, losses={"copy": [0], "other": [1]}) == {
        "original": ["copy"],
        "other": ["late"],
    }


def test_rejects_copy_that_differs_beyond_tolerance(api):
    request = {"dictionary": build_dictionary(b={"same_as": "a"}), "range": {"low": 0, "high": 100}}
    assert (
        api.answer("select", losses={"a": [1, 2], "b": [1, 2.00005]}, **request)["selected"] == "a"
    )
    problem = api.expect_error(
        "select", losses={"a": [1, 1, 2], "b": [1, 1, 2.0002]}, example_ids=list("ppq"), **request
    )
    (cause,) = problem["errors"]
    assert (problem["code"], cause["candidate"], cause["example"]) == ("refuted_copy", "b", "q")


def test_overlapping_families(api):
    dictionary = build_dictionary(
        a={"families": ["small"]},
        a2={"same_as": "a", "families": ["large"]},
        b={"families": ["large"]},
        b2={"same_as": "b"},
        c={"families": ["large", "large"]},
    )
    reply = api.answer("bounds", n=100, dictionary=dictionary)
    weights = {candidate["name"]: candidate["weight"] for candidate in reply["candidates"]}
    assert weights == pytest.approx({"a": 1 / 2, "b": 1 / 6, "c": 1 / 6})
    sizes = [(f["name"], f["nominal_size"], f["effective_size"]) for f in reply["families"]]
    assert sizes == [("large", 5, 3), ("small", 2, 1)]
    for field, inverse_weight in (("", 6), ("unpenalized_", 3), ("nominal_", 10)):
        expected = 2 * math.sqrt(math.log(2 * inverse_weight / 0.05) / 200)
        assert reply[f"{field}oracle_bound"] == pytest.approx(expected)


def test_supports_huge_sizes_and_scales_with_range(api):
    expected = 10 * 2 * math.sqrt((math.log(40) + 2000 * math.log(2)) / 2e6)
    for sizes in ({"size": 2**2000}, {"family_sizes": {"a": 1, "b": 2**1999}}):
        reply = api.answer("bounds", n=10**6, range={"low": -5, "high": 5}, **sizes)
        assert reply["oracle_bound"] == pytest.approx(expected)
        assert reply["effective_size"] > 2**1999


@pytest.mark.parametrize(
    ("dictionary", "code"),
    [
        (build_dictionary(a={"same_as": "nobody"}), "unknown_reference"),
        (build_dictionary(a={"same_as": "a"}), "circular_reference"),
        (build_dictionary(a={"same_as": "b"}, b={"same_as": "a"}), "circular_reference"),
        (build_dictionary(a={"spec": {}}), "empty_spec"),
        (build_dictionary(a={"spec": ""}), "empty_spec"),
        (build_dictionary(a={"spec": []}), "empty_spec"),
        ({"candidates": [{"name": "a"}, {"name": "a"}]}, "repeated_name"),
        (build_dictionary(a={"weight": 1}), "incomplete_weights"),
        (build_dictionary(a={"weight": 1e-300}, b={"weight": 1e100}), "weight_too_small"),
        (build_dictionary(a={"weight": 0}, b={"weight": 1}), "invalid_field"),
        (build_dictionary(a={"families": ["f"]}), "incomplete_families"),
        (
            build_dictionary(a={"families": ["f"], "weight": 1}, b={"weight": 1}),
            "conflicting_options",
        ),
        (build_dictionary(a={"colour": "red"}), "unknown_field"),
        (build_dictionary(c={}), "no_data"),
        (build_dictionary(a={"spec": 1}, b={"spec": 1}), "refuted_copy"),
        (build_dictionary(a={"outcome_losses": [0]}), "invalid_outcomes"),
        (build_dictionary(a={}) | {"outcome_probabilities": [1]}, "invalid_outcomes"),
        (
            build_dictionary(a={"outcome_losses": [0]}) | {"outcome_probabilities": [0.9]},
            "invalid_outcomes",
        ),
        (
            build_dictionary(a={"outcome_losses": [0, 1]}) | {"outcome_probabilities": [1]},
            "invalid_outcomes",
        ),
        (
            build_dictionary(a={"outcome_losses": [2]}) | {"outcome_probabilities": [1]},
            "out_of_range",
        ),
        (
            build_dictionary(a={"outcome_losses": [0]}, c={"same_as": "a", "outcome_losses": [1]})
            | {"outcome_probabilities": [1]},
            "refuted_copy",
        ),
    ],
)
def test_rejects_invalid_dictionary(api, dictionary, code):
    assert (
        api.expect_error("select", losses={"a": [0], "b": [1]}, dictionary=dictionary)["code"]
        == code
    )
