"""Property-based tests of the invariance and monotonicity of replies."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.exact import EDGE_CASE_GENERATORS

fast_settings = settings(max_examples=40, deadline=None, derandomize=True, database=None)
methods = st.sampled_from(
    [{}, {"method": "hoeffding"}, {"method": "bernstein", "bernstein_constant": 1}]
)
RISK_FIELDS = ("empirical_risk", "lower", "upper", "penalized_risk")
WIDTH_FIELDS = ("penalty", "excess_if_best", "oracle_bound")


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n = draw(st.sampled_from([1, 2, 7, 40, 300]))
    kinds = draw(st.lists(st.sampled_from(list(EDGE_CASE_GENERATORS)), min_size=1, max_size=5))
    return {
        f"c{index}": np.abs(EDGE_CASE_GENERATORS[kind](rng, n)) for index, kind in enumerate(kinds)
    }


def multiples_of_one_eighth(min_value, max_value):
    """Draw multiples of 1/8, since a range that ends on a single unrounded value is rejected."""
    return st.floats(min_value, max_value).map(lambda value: round(8 * value) / 8)


def to_lists(table, transform=lambda values: values):
    return {name: transform(values).tolist() for name, values in table.items()}


def assert_equivalent_replies(reply, expected, low=0.0, width=1.0):
    assert (reply["selected"], set(reply["best_set"])) == (
        expected["selected"],
        set(expected["best_set"]),
    )
    expected_candidates = {candidate["name"]: candidate for candidate in expected["candidates"]}
    for candidate in reply["candidates"]:
        for field in (*RISK_FIELDS, *WIDTH_FIELDS):
            shift = low if field in RISK_FIELDS else 0
            actual = None if candidate[field] is None else (candidate[field] - shift) / width
            assert actual == pytest.approx(expected_candidates[candidate["name"]][field], abs=1e-6)


@fast_settings
@given(tables(), methods, st.randoms())
def test_reply_is_invariant_to_row_and_column_order(api, table, method, random):
    n = len(table["c0"])
    rows = random.sample(range(n), n)
    shuffled = {name: table[name][rows] for name in random.sample(list(table), len(table))}
    for route, options in (("select", method), ("certify", {"max_risk": 0.5})):
        expected = api.answer(route, losses=to_lists(table), **options)
        assert api.answer(route, losses=to_lists(shuffled), **options) == expected


@fast_settings
@given(tables(), methods, st.booleans())
def test_reply_is_invariant_to_aliases(api, table, method, with_data):
    dictionary = {"candidates": [{"name": "alias", "same_as": "c0"}]}
    extended_table = table | {"alias": table["c0"]} if with_data else table
    reply = api.answer("select", losses=to_lists(extended_table), dictionary=dictionary, **method)
    assert_equivalent_replies(reply, api.answer("select", losses=to_lists(table), **method))


@fast_settings
@given(tables(), methods, multiples_of_one_eighth(-50, 50), multiples_of_one_eighth(0.5, 1000))
def test_reply_is_invariant_to_rescaling_and_scores(api, table, method, low, width):
    expected = api.answer("select", losses=to_lists(table), **method)
    options = {"range": {"low": low, "high": low + width}, **method}
    losses = to_lists(table, lambda values: low + width * values)
    assert_equivalent_replies(api.answer("select", losses=losses, **options), expected, low, width)
    scores = to_lists(table, lambda values: low + width * (1 - values))
    assert_equivalent_replies(api.answer("select", scores=scores, **options), expected, 0, width)


@fast_settings
@given(tables(), methods, st.floats(1e-6, 0.5), st.floats(1.01, 1000))
def test_smaller_delta_never_narrows_bounds(api, table, method, delta, factor):
    loose, strict = (
        api.answer("select", losses=to_lists(table), delta=value, **method)
        for value in (delta, delta / factor)
    )
    loose_candidates = {candidate["name"]: candidate for candidate in loose["candidates"]}
    for candidate in strict["candidates"]:
        assert candidate["lower"] <= loose_candidates[candidate["name"]]["lower"] + 1e-12
        assert candidate["upper"] >= loose_candidates[candidate["name"]]["upper"] - 1e-12
    # The bound on excess risk is about the selected candidate, which δ may change.
    if strict["selected"] == loose["selected"]:
        assert strict["excess_risk_bound"] >= loose["excess_risk_bound"] - 1e-12
        assert set(strict["best_set"]) >= set(loose["best_set"])
