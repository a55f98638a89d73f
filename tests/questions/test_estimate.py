"""`estimate` is in the units and the direction of the data, in every reply that has it."""

import re

import pytest
from scipy.stats import beta

import riskbound

RATINGS = {"a": [5] * 90 + [1] * 10, "b": [5] * 60 + [1] * 40}


def run_to_completion(**data):
    ((data_kind, columns),) = (
        (data_kind, data.pop(data_kind)) for data_kind in data.keys() & {"scores", "losses"}
    )
    argument = {"scores": "score", "losses": "loss"}[data_kind]
    data[argument] = lambda name, indices: [columns[name][index] for index in indices]
    return riskbound.run_race(candidates=list(columns), examples=range(100), **data)


@pytest.mark.parametrize("data_kind", ["scores", "losses"])
def test_estimate_of_one_candidate_is_the_clopper_pearson_interval(api, data_kind):
    reply = api.answer("select", **{data_kind: {"a": RATINGS["a"]}}, range={"low": 1, "high": 5})
    expected = {
        "empirical": 4.6,
        "lower": 1 + 4 * beta.ppf(0.025, 90, 11),
        "upper": 1 + 4 * beta.ppf(0.975, 91, 10),
    }
    (candidate,) = reply["candidates"]
    assert reply["estimate"] == candidate["estimate"] == pytest.approx(expected, abs=1e-6)
    assert list(reply)[:2] == ["selected", "estimate"]
    assert list(candidate)[:2] == ["name", "estimate"]


@pytest.mark.parametrize("question", [riskbound.select, riskbound.compare, run_to_completion])
@pytest.mark.parametrize("data_kind", ["scores", "losses"])
def test_risk_fields_stay_risks_and_are_not_column_headings(question, data_kind):
    reply = question(**{data_kind: RATINGS}, range=(1, 5))
    for candidate in reply.candidates:
        estimate = candidate.estimate
        expected = (candidate.empirical_risk, candidate.lower, candidate.upper)
        if data_kind == "scores":
            expected = (5 - candidate.empirical_risk, 5 - candidate.upper, 5 - candidate.lower)
        assert (estimate.empirical, estimate.lower, estimate.upper) == pytest.approx(expected)
    assert "CI low" in str(reply)
    assert not re.search("Lower|Upper", str(reply))
