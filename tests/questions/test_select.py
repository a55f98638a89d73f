"""`select`: reference tables, a reference implementation, and edge cases."""

import json
import math
import re

import numpy as np
import pytest

from tests.exact import compute_exact_upper_bound

METHODS = [{}, {"method": "hoeffding"}, {"method": "bernstein", "bernstein_constant": 2}]


def get_notes(reply):
    return {note["code"]: note["candidates"] for note in reply["notes"]}


def build_losses(count, n):
    return [1] * count + [0] * (n - count)


@pytest.mark.parametrize("index", range(7))
def test_matches_reference_tables(api, shared, index):
    case = json.loads((shared / "expected" / "select.json").read_text())[index]
    names = {case["holds"]: case["file"], "dictionary": case.get("dictionary")}
    files = {
        part: (name, (shared / "data" / name).read_bytes()) for part, name in names.items() if name
    }
    reply = api.upload("select", files, **case.get("options", {})).json()
    expected, risk = case["expected"], reply["risk"]
    for field in ("selected", "n", "effective_size"):
        assert reply[field] == expected[field]
    assert sorted(reply["best_set"]) == sorted(expected["best_set"])
    assert risk["empirical"] == pytest.approx(expected["empirical_risk"], abs=1e-12)
    for side, sign in (("lower", -1), ("upper", 1)):
        tolerance = 0.002 * abs(expected[side] - risk["empirical"])
        assert -1e-9 <= sign * (risk[side] - expected[side]) <= tolerance + 1e-9
    bound = expected["excess_risk_bound"]
    assert bound - 1e-9 <= reply["excess_risk_bound"] <= bound * 1.002 + 1e-9


def compute_reference_bounds(losses, weights, delta, method, bernstein_constant=None):
    """Evaluate the formulas in docs/methods.md for one candidate at a time."""
    n = len(next(iter(losses.values())))
    mean = {name: sum(values) / n for name, values in losses.items()}
    penalty, bounds = {}, {}
    for name, values in losses.items():
        share = delta * weights[name]
        if method == "gaffke":
            bounds[name] = (
                1 - compute_exact_upper_bound(1 - values, share / 4),
                compute_exact_upper_bound(values, share / 4),
            )
            penalty[name] = bounds[name][1] - mean[name]
            continue
        if method == "hoeffding":
            radius = penalty[name] = math.sqrt(math.log(2 / share) / (2 * n))
        else:
            radius = math.sqrt(math.log(4 / share) / (2 * n))
            penalty[name] = (2 * bernstein_constant + 2 / 3) * math.log(2 / share) / n
        bounds[name] = max(mean[name] - radius, 0), min(mean[name] + radius, 1)
    s = min(losses, key=lambda name: mean[name] + penalty[name])
    excess = {s: None}
    for k in losses.keys() - {s}:
        if method == "gaffke":
            rivals = sum(weight for name, weight in weights.items() if name != k)
            excess[k] = compute_exact_upper_bound(
                losses[s] - losses[k], delta / 2 * weights[s] / rivals
            )
        elif method == "hoeffding":
            excess[k] = mean[s] - mean[k] + penalty[s] + penalty[k]
        else:
            excess[k] = 4 / 3 * (mean[s] - mean[k] + penalty[s])
    return {name: [penalty[name], *bounds[name], excess[name]] for name in losses}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(4))
def test_matches_reference_implementation(api, method, seed):
    rng = np.random.default_rng(seed)
    losses = {name: rng.random(30) ** rng.uniform(0.5, 4) for name in "abcde"}
    weights = dict(zip(losses, rng.dirichlet([0.5] * 5).tolist(), strict=True))
    reply = api.answer(
        "select",
        losses={name: values.tolist() for name, values in losses.items()},
        dictionary={"candidates": [{"name": k, "weight": 7 * w} for k, w in weights.items()]},
        delta=0.1,
        **method,
    )
    expected = compute_reference_bounds(losses, weights, 0.1, **{"method": "gaffke"} | method)
    for candidate in reply["candidates"]:
        actual = [candidate[field] for field in ("penalty", "lower", "upper", "excess_if_best")]
        assert actual == pytest.approx(expected[candidate["name"]], abs=1e-5)
    excess = {name: row[3] or 0 for name, row in expected.items()}
    assert set(reply["best_set"]) == {name for name in excess if excess[name] >= 0}
    assert reply["excess_risk_bound"] == pytest.approx(max(excess.values()), abs=1e-5)
    assert sum(reply["budget"].values()) == pytest.approx(0.1)


def test_dominant_weight_preserves_rival_alpha(api):
    losses = {"big": [1.0] * 40, "small": [0.0] * 40}
    weights = [{"name": "big", "weight": 1}, {"name": "small", "weight": 1e-20}]
    reply = api.answer("select", losses=losses, dictionary={"candidates": weights})
    assert reply["selected"] == "small"
    assert reply["candidates"][1]["excess_if_best"] == pytest.approx(1 - 2 * 0.025 ** (1 / 40))


@pytest.mark.parametrize("order", ["abc", "cba", "bca"])
def test_best_set_keeps_ties_and_identical_columns(api, order):
    columns = {"a": [0, 1, 0, 1], "b": [1, 0, 1, 0], "c": [-0.0, 1, 0, 1]}
    reply = api.answer("select", losses={name: columns[name] for name in order})
    assert (reply["selected"], reply["best_set"]) == ("a", ["a", "b", "c"])
    assert get_notes(reply) == {"sample_agreement": ["a", "c"]}


@pytest.mark.parametrize("method", METHODS)
def test_single_example_eliminates_no_candidate(api, method):
    reply = api.answer("select", losses={"a": [0.38], "b": [0.56], "c": [0.5]}, **method)
    assert reply["best_set"] == ["a", "c", "b"]
    assert ("vacuous" in get_notes(reply)) == bool(method)


@pytest.mark.parametrize("constants", [[0, 0.5, 1], [0.5]])
def test_best_set_contains_selected(api, constants):
    reply = api.answer("select", losses={f"c{value}": [value] * 1000 for value in constants})
    assert (reply["best_set"], reply["excess_risk_bound"]) == ([f"c{constants[0]}"], 0)


@pytest.mark.parametrize(
    ("count", "n", "upper"), [(7, 100, 0.138920), (29, 100, 0.389266), (0, 25, 0.137185)]
)
def test_binary_bounds_are_exact_for_values_and_means(api, count, n, upper):
    for data in (
        {"losses": {"a": build_losses(count, n)}},
        {"mean_losses": {"a": count / n}, "n": n, "binary": True},
        {"mean_scores": {"a": 1 - count / n}, "n": n, "binary": True},
    ):
        reply = api.answer("select", **data)
        assert reply["risk"]["upper"] == pytest.approx(upper, abs=5e-7)
        assert reply["budget"] == {"upper": 0.025, "lower": 0.025, "comparisons": 0}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [0, 1, 29, 30])
def test_bounds_stay_in_range(api, method, count):
    risk = api.answer("select", losses={"a": build_losses(count, 30)}, **method)["risk"]
    assert 0 <= risk["lower"] <= risk["empirical"] <= risk["upper"] <= 1
    assert risk["lower"] < risk["upper"]


def test_missing_values_count_in_denominator(api):
    losses = {"a": [0, 0, None, None]}
    problem = api.expect_error("select", losses=losses)
    assert [(item["candidate"], item["example"]) for item in problem["errors"]] == [
        ("a", "2"),
        ("a", "3"),
    ]
    reply = api.answer("select", losses=losses, missing="worst")
    assert (reply["risk"]["empirical"], get_notes(reply)) == (0.5, {"missing_filled": ["a"]})
    assert "missing values counted as the worst" in reply["summary"]
    assert (
        api.answer("select", scores={"a": [1, None]}, missing="worst")["score"]["empirical"] == 0.5
    )


def test_repeats_count_as_one_example(api):
    reply = api.answer("select", losses={"a": [0, 1] * 50}, example_ids=["x", "y"] * 50)
    assert (reply["n"], get_notes(reply)) == (2, {"repeats_averaged": []})


def test_fills_and_clips_before_averaging_repeats(api):
    reply = api.answer(
        "select",
        losses={"a": [7, -1.5, None, 0.2]},
        example_ids=[1, 1, 1, 2],
        missing="worst",
        clip=True,
    )
    assert reply["risk"]["empirical"] == pytest.approx((2 / 3 + 0.2) / 2)
    assert get_notes(reply)["clipped"] == ["a"]
    assert "clipped to [0, 1]" in reply["summary"]


def test_paired_test_eliminates_despite_overlapping_intervals(api):
    reply = api.answer(
        "select", losses={"a": build_losses(300, 1000), "b": build_losses(350, 1000)}
    )
    assert reply["best_set"] == ["a"]
    assert reply["candidates"][1]["lower"] < reply["risk"]["upper"]


def test_result_is_invariant_to_row_order(api):
    shuffled = np.random.default_rng(0).permutation(build_losses(100, 200)).tolist()
    assert api.answer("select", losses={"a": sorted(shuffled)}) == api.answer(
        "select", losses={"a": shuffled}
    )


def test_selects_highest_score(api):
    reply = api.answer(
        "select", scores={"a": [5, 5, 5, 1], "b": [1, 1, 1, 5]}, range={"low": 1, "high": 5}
    )
    assert (reply["selected"], reply["score"]["empirical"], reply["risk"]["empirical"]) == (
        "a",
        4,
        1,
    )
    assert reply["score"]["lower"] == pytest.approx(5 - reply["risk"]["upper"])


def test_breaks_penalized_tie_by_empirical_risk(api):
    bounds = {
        "n": 100,
        "dictionary": {"candidates": [{"name": "a", "weight": 3}, {"name": "z", "weight": 1}]},
    }
    a, z = (item["penalty"] for item in api.answer("bounds", **bounds)["candidates"])
    assert (
        api.answer("select", mean_losses={"a": 0.5 - a, "z": 0.5 - z + 1e-13}, **bounds)["selected"]
        == "z"
    )


@pytest.mark.parametrize("seed", range(10))
def test_summary_rounds_outward(api, seed):
    rng = np.random.default_rng(seed)
    low, width = rng.normal() * 10.0 ** rng.integers(-3, 4), 10 ** rng.uniform(-5, 5)
    scores = {name: (low + width * rng.random(20)).tolist() for name in "ab"}
    reply = api.answer("select", scores=scores, range={"low": low, "high": low + width})
    match = re.search(r"between (\S+) and (\S+), .* at most (\S+),", reply["summary"])
    lower, upper, excess = map(float, match.groups())
    assert 0 <= reply["score"]["lower"] - lower < width / 100
    assert 0 <= upper - reply["score"]["upper"] < width / 100
    assert 0 <= excess - reply["excess_risk_bound"] < width / 100


@pytest.mark.parametrize("method", METHODS)
def test_looks_divide_delta(api, method):
    losses = {"a": build_losses(3, 40), "b": build_losses(9, 40)}
    with_looks = api.answer("select", losses=losses, looks=4, **method)
    smaller = api.answer("select", losses=losses, delta=0.0125, **method)
    assert with_looks["candidates"] == smaller["candidates"]
    assert with_looks["budget"] == smaller["budget"]


def test_tried_corrects_for_all_ordered_pairs(api):
    a, b = np.array(build_losses(3, 40), float), np.array(build_losses(9, 40)[::-1], float)
    reply = api.answer("select", losses={"a": a.tolist(), "b": b.tolist()}, tried=20)
    assert reply["risk"]["upper"] == pytest.approx(compute_exact_upper_bound(a, 0.0125 / 20))
    assert reply["excess_risk_bound"] == pytest.approx(
        compute_exact_upper_bound(a - b, 0.025 / 380), abs=1e-5
    )


@pytest.mark.parametrize(("tried", "comparisons"), [(1, 0), (2, 0.025)])
def test_tried_sets_budget_for_single_candidate(api, tried, comparisons):
    reply = api.answer("select", losses={"a": [0, 1]}, tried=tried)
    assert reply["budget"]["comparisons"] == comparisons


def test_tried_with_hoeffding(api):
    reply = api.answer("select", mean_losses={"a": 0.1, "b": 0.2}, n=200, tried=12)
    assert reply["oracle_bound"] == reply["unpenalized_oracle_bound"]
    assert reply["oracle_bound"] == pytest.approx(0.2485, abs=5e-5)
    assert reply["nominal_oracle_bound"] is None


def test_assumptions_mention_clipping(api):
    assumptions = api.answer("select", losses={"a": [0, 7]}, clip=True)["assumptions"]
    statements = {item["code"]: item["statement"] for item in assumptions}
    assert statements["sample_in_range"].endswith("[0, 1] once clipped.")
    assert "clipped to [0, 1]" in statements["bounded"]
