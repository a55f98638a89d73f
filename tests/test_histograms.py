"""Requests that hold histograms in place of values."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import beta, gamma, norm

from riskbound.core.dirichlet import compute_upper_bounds
from riskbound.core.histograms import build_exact_histograms
from riskbound.datasets.samples.histogram import Histogram, is_feasible_difference

TRILLION = 10**12


def build_histogram(counts, **fields):
    return {"values": list(counts), "counts": list(counts.values()), **fields}


def count_values(values, step=0):
    values = np.round(values / step) * step if step else values
    distinct, counts = np.unique(values, return_counts=True)
    return {"values": distinct.tolist(), "counts": counts.tolist(), "step": step}


def build_binary_histogram(count, n=100):
    return build_histogram({0: n - count, 1: count})


def build_differences(reference, **histograms):
    return {"difference_histograms": {"reference": reference, "histograms": histograms}}


def to_histogram_fields(columns, reference, data_kind="loss_histograms", step=0):
    others = {
        name: values - columns[reference] for name, values in columns.items() if name != reference
    }
    differences = build_differences(
        reference, **{name: count_values(values, step) for name, values in others.items()}
    )
    return {
        data_kind: {name: count_values(values, step) for name, values in columns.items()}
    } | differences


def to_lists(columns):
    return {name: values.tolist() for name, values in columns.items()}


def get_fields(reply, *fields):
    ordered = sorted(reply["candidates"], key=lambda candidate: candidate["name"])
    return np.array([[candidate[field] or 0 for field in fields] for candidate in ordered])


def get_note_codes(reply):
    return [note["code"] for note in reply["notes"]]


RATINGS = dict(zip("abc", np.random.default_rng(0).integers(1, 6, (3, 200)), strict=True))
TWO = {"loss_histograms": {"a": build_binary_histogram(10), "b": build_binary_histogram(20)}}
NESTED = build_histogram({0: 90, 1: 10})
COPY = {"dictionary": {"candidates": [{"name": "twin", "same_as": "a"}]}}


@pytest.mark.parametrize(
    ("data_kind", "histogram_kind"), [("losses", "loss_histograms"), ("scores", "score_histograms")]
)
@pytest.mark.parametrize(
    "options",
    [{}, {"tried": 10}, {"method": "hoeffding"}, {"method": "bernstein", "bernstein_constant": 1}],
)
def test_select_matches_per_example_values(api, data_kind, histogram_kind, options):
    options = options | {"range": {"low": 1, "high": 5}}
    expected = api.answer("select", **{data_kind: to_lists(RATINGS)}, **options)
    body = to_histogram_fields(RATINGS, expected["selected"], histogram_kind)
    reply = api.answer("select", **body, **options)
    fields = ("lower", "upper", "penalty", "excess_if_best")
    assert get_fields(reply, *fields) == pytest.approx(get_fields(expected, *fields), abs=1e-12)
    for field in ("summary", "best_set", "budget", "notes", "grid_step"):
        assert reply[field] == expected[field]


def test_certify_matches_per_example_values(api):
    options = {"range": {"low": 1, "high": 5}, "baseline": "b", "margin": -0.3, "min_score": 2.7}
    expected = api.answer("certify", scores=to_lists(RATINGS), **options)
    reply = api.answer(
        "certify", **to_histogram_fields(RATINGS, "b", "score_histograms"), **options
    )
    fields = ("threshold_p_value", "baseline_p_value", "adjusted_p_value")
    assert get_fields(reply, *fields) == pytest.approx(get_fields(expected, *fields), rel=1e-9)


def test_compares_intervals_without_differences(api):
    reply = api.answer("select", **TWO)
    assert reply["budget"] == {"upper": 0.025, "lower": 0.025, "comparisons": 0}
    assert reply["risk"]["upper"] == pytest.approx(beta.isf(0.0125, 11, 90))
    rival = reply["candidates"][1]
    assert rival["excess_if_best"] == pytest.approx(reply["risk"]["upper"] - rival["lower"])
    assert get_note_codes(reply) == ["unpaired"]
    assert api.expect_error("certify", **TWO, baseline="a")["code"] == "needs_pairs"


def test_ignores_order_duplicates_and_zero_counts(api):
    unnormalized = {"values": [1, 0.5, 0, 1, 7], "counts": [4, 0, 90, 6, 0]}
    reply = api.answer("select", loss_histograms={"a": unnormalized})
    assert reply == api.answer("select", loss_histograms={"a": build_binary_histogram(10)})


@pytest.mark.parametrize("count", [0, 1, 1000, TRILLION // 3, TRILLION - 1, TRILLION])
def test_trillion_binary_examples(api, count):
    reply = api.answer("select", loss_histograms={"a": build_binary_histogram(count, TRILLION)})
    assert reply["n"] == TRILLION
    # At this size the bound is that of a Poisson or a normal count.
    if count <= 1000:
        expected = gamma.isf(0.025, count + 1) / TRILLION
    else:
        mean = count / TRILLION
        expected = min(1, mean + norm.isf(0.025) * math.sqrt(mean * (1 - mean) / TRILLION))
    assert reply["risk"]["upper"] == pytest.approx(expected, abs=1e-10 if count > 1000 else 1e-13)
    assert reply["risk"]["lower"] <= count / TRILLION <= reply["risk"]["upper"]


@pytest.mark.parametrize("distinct", [5, 100_000])
def test_trillion_examples_match_normal_bound(api, distinct):
    values = np.linspace(0, 1, distinct) ** 2
    body = {"values": values.tolist(), "counts": [TRILLION // distinct] * distinct}
    risk = api.answer("select", loss_histograms={"a": body})["risk"]
    radius = norm.isf(0.025) * values.std() / math.sqrt(TRILLION)
    for distance in (risk["upper"] - values.mean(), values.mean() - risk["lower"]):
        assert 0.9999 <= distance / radius <= 1.002


def test_pairs_separate_a_hundred_errors_in_a_trillion(api):
    body = {
        "a": build_binary_histogram(10**11, TRILLION),
        "b": build_binary_histogram(10**11 + 100, TRILLION),
    }
    pairs = build_differences("a", b=build_binary_histogram(100, TRILLION))
    assert api.answer("select", loss_histograms=body)["best_set"] == ["a", "b"]
    assert api.answer("select", loss_histograms=body, **pairs)["best_set"] == ["a"]


@pytest.mark.parametrize("data_kind", ["losses", "scores"])
@pytest.mark.parametrize("offset", [-0.499, 0.499])
@pytest.mark.parametrize("method", ["gaffke", "hoeffding"])
def test_step_widens_bounds_by_at_most_step(api, data_kind, offset, method):
    step = 0.05
    columns = {"a": (RATINGS["a"] + offset) * step, "b": (RATINGS["b"] + 2) * step}
    expected = api.answer("select", **{data_kind: to_lists(columns)}, method=method)
    histogram_kind = {"losses": "loss_histograms", "scores": "score_histograms"}[data_kind]
    body = to_histogram_fields(columns, expected["selected"], histogram_kind, step)
    reply = api.answer("select", **body, method=method)
    fields = ("lower", "upper", "excess_if_best")
    widening = (get_fields(reply, *fields) - get_fields(expected, *fields)) * [-1, 1, 1]
    assert widening.min() >= -1e-9
    assert widening[:, :2].max() <= step
    assert (reply["grid_step"], get_note_codes(reply)) == (step, ["rounded_to_grid"])


@pytest.mark.parametrize("endpoint", [0, 1])
def test_step_is_conservative_with_mass_at_endpoint(api, endpoint):
    values, step = np.linspace(0, 1, 1001), 0.001
    counts = np.where(values == endpoint, TRILLION // 2, TRILLION // 2000)
    body = {"values": values.tolist(), "counts": counts.tolist(), "step": step}
    risk = api.answer("select", loss_histograms={"a": body})["risk"]
    worst = np.minimum(np.stack([values, 1 - values]) + step / 2, 1)
    upper, mirrored = compute_upper_bounds(
        build_exact_histograms(worst, np.stack([counts] * 2) * 1.0), np.log([0.025] * 2)
    )
    assert risk["upper"] >= upper - 1e-9
    assert risk["lower"] <= 1 - mirrored + 1e-9


def test_reply_reports_preparation(api):
    preparation = {"rows": 300, "filled": {"b": 2}, "clipped": {"a": 1}}
    reply = api.answer("select", **TWO, **build_differences("a", b=NESTED), preparation=preparation)
    assert get_note_codes(reply) == ["repeats_averaged", "missing_filled", "clipped"]
    assert (
        reply["summary"]
        != api.answer("select", **TWO, **build_differences("a", b=NESTED))["summary"]
    )
    pairs = build_differences("b", a=build_histogram({0: 90, -1: 10}))
    problem = api.expect_error("certify", **TWO, **pairs, preparation=preparation, baseline="b")
    assert problem["code"] == "missing_baseline_value"


def test_wrong_reference_error_names_required_reference(api):
    problem = api.expect_error(
        "select", **TWO, **build_differences("b", a=build_histogram({0: 90, -1: 10}))
    )
    assert (problem["code"], problem["errors"][0]["candidate"]) == ("wrong_reference", "a")


THIRDS = build_histogram({0: 1, 0.5: 1, 1: 1})
HUGE = build_binary_histogram(10**11, TRILLION)
CONTRADICTIONS = {
    "another total": (
        build_binary_histogram(10),
        build_binary_histogram(20),
        build_histogram({0: 91, 1: 10}),
    ),
    "the wrong sign": (
        build_binary_histogram(10),
        build_binary_histogram(20),
        build_histogram({0: 90, -1: 10}),
    ),
    "another mean": (
        build_binary_histogram(10),
        build_binary_histogram(20),
        build_histogram({0: 89, 1: 11}),
    ),
    "too little spread": (
        build_binary_histogram(10),
        build_binary_histogram(20),
        build_histogram({0.1: 100}),
    ),
    "too much spread": (
        build_binary_histogram(10),
        build_binary_histogram(20),
        build_histogram({-1: 11, 0: 68, 1: 21}),
    ),
    "a value that cannot occur": (
        build_binary_histogram(10),
        build_binary_histogram(20),
        build_histogram({-0.5: 20, 0: 50, 2 / 3: 30}),
    ),
    "beyond the range": (
        build_binary_histogram(10),
        build_binary_histogram(20),
        build_histogram({0: 95, 2: 5}),
    ),
    "a tail that is too heavy": (THIRDS, THIRDS, build_histogram({-1: 1, 0: 1, 1e100: 1})),
    "one in a trillion": (
        HUGE,
        build_binary_histogram(10**11 + 1, TRILLION),
        build_binary_histogram(0, TRILLION),
    ),
    "a mean difference that the pairs omit": (
        HUGE,
        build_binary_histogram(10**11 + 900_000, TRILLION),
        build_histogram({-1: 10**10, 0: TRILLION - 2 * 10**10, 1: 10**10}),
    ),
    "one pair too many": (
        build_binary_histogram(5, TRILLION),
        build_binary_histogram(5, TRILLION),
        build_histogram({-1: 6, 0: TRILLION - 12, 1: 6}),
    ),
    "a rare value overlooked": (
        build_histogram({0: TRILLION - 1000, 0.3: 1000}),
        build_histogram({0: TRILLION - 2000, 0.3: 2000}),
        build_binary_histogram(0, TRILLION),
    ),
}


@pytest.mark.parametrize("name", CONTRADICTIONS)
def test_rejects_inconsistent_histograms(api, name):
    a, b, difference = CONTRADICTIONS[name]
    problem = api.expect_error(
        "select", loss_histograms={"a": a, "b": b}, **build_differences("a", b=difference)
    )
    assert (problem["code"], problem["errors"][0]["candidate"]) == ("inconsistent_histograms", "b")


CROSSED = build_histogram({-1: 5, 0: 90, 1: 5})
WITH_COPY = {
    "loss_histograms": TWO["loss_histograms"] | {"twin": build_binary_histogram(10)}
} | COPY


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (
            {
                "loss_histograms": {
                    "a": build_binary_histogram(1),
                    "b": build_binary_histogram(1, 99),
                }
            },
            "inconsistent_histograms",
        ),
        ({"loss_histograms": {"a": build_binary_histogram(0, 0)}}, "invalid_histogram"),
        ({"loss_histograms": {"a": build_binary_histogram(1, TRILLION + 1)}}, "invalid_histogram"),
        ({"loss_histograms": {"a": build_histogram({0: TRILLION + 1})}}, "invalid_field"),
        ({"loss_histograms": {"a": build_histogram({0: 1.5})}}, "invalid_field"),
        ({"loss_histograms": {"a": build_histogram({0: 2, 1: -1})}}, "invalid_field"),
        ({"loss_histograms": {"a": {"values": [0, 1], "counts": [1]}}}, "invalid_field"),
        ({"loss_histograms": {"a": build_histogram({0: 1}, step=-1)}}, "invalid_field"),
        ({"loss_histograms": {"a": build_histogram({1.5: 1})}}, "out_of_range"),
        (
            {"loss_histograms": {"a": build_histogram({1.5: 1})}, "clip": True},
            "conflicting_options",
        ),
        ({"losses": {"a": [0]}} | build_differences("a"), "conflicting_options"),
        (TWO | build_differences("a"), "no_data"),
        (TWO | build_differences("z", b=NESTED), "unknown_reference"),
        (TWO | build_differences("a", b=NESTED, z=NESTED), "unknown_reference"),
        (TWO | build_differences("a", a=CROSSED, b=NESTED), "inconsistent_histograms"),
        (TWO | build_differences("a", b=build_histogram({1: 100}, step=4)), "invalid_histogram"),
        (TWO | {"preparation": {"filled": {"z": 1}}}, "unknown_reference"),
        (
            {"loss_histograms": {"a": build_binary_histogram(1), "twin": build_binary_histogram(2)}}
            | COPY,
            "refuted_copy",
        ),
        (WITH_COPY | build_differences("a", b=NESTED, twin=CROSSED), "refuted_copy"),
        (
            WITH_COPY
            | build_differences(
                "b", a=build_histogram({-1: 10, 0: 90}), twin=build_histogram({-1: 11, 0: 88, 1: 1})
            ),
            "refuted_copy",
        ),
    ],
)
def test_rejects_invalid_histograms(api, body, code):
    assert api.expect_error("select", **body)["code"] == code


def test_one_copy_represents_its_group(api):
    expected = api.answer(
        "select", **WITH_COPY, **build_differences("a", b=NESTED, twin=build_binary_histogram(0))
    )
    assert api.answer("select", **WITH_COPY, **build_differences("twin", b=NESTED)) == expected


UNIT = st.floats(0, 1) | st.sampled_from([0, 0.1, 0.25, 1 / 3, 1])


@settings(max_examples=300, deadline=None, database=None)
@given(
    st.lists(st.tuples(UNIT, UNIT, st.integers(1, 10**10)), min_size=1, max_size=40),
    st.sampled_from([0, 0.001, 0.25]),
    st.sampled_from([np.float64, np.float32]),
)
def test_accepts_all_true_differences(rows, step, precision):
    first, second, counts = np.array(rows, np.float64).T
    first, second = first.astype(precision), second.astype(precision)

    def build_rounded(values):
        values = values.astype(np.float64)
        return Histogram.from_counts(
            np.round(values / step) * step if step else values, counts, step / 2
        )

    assert is_feasible_difference(
        build_rounded(first - second), build_rounded(first), build_rounded(second)
    )
