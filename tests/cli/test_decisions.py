"""Each decision, for each metric, is the same through every interface."""

import json
import shlex

import anyio
import numpy as np
import pandas as pd
import polars as pl
import pytest

import riskbound
from riskbound.cli.syntax import format_arguments
from riskbound.metrics import METRICS
from tests.decisions.tables import build_nested_losses

_RANDOM = np.random.default_rng(0)
LABELS = _RANDOM.integers(2, size=400)
TASKS = ["sums"] * 250 + ["code"] * 150
PREDICTIONS = {
    name: (1 / (1 + np.exp(skill * (1 - 2 * LABELS) + _RANDOM.normal(size=400)))).round(3)
    for name, skill in (("old", 1), ("new", 2), ("broken", 0))
}
COSTS = {"old": 2, "new": 3, "broken": 0.5}


def generate_decisions(metric):
    metric_class = METRICS[metric]
    threshold = {"min_score": 0.7} if metric_class.higher_is_better else {"max_risk": 0.5}
    yield "compare", {}
    yield "compare", {"baseline": "old", "tolerance": 0.01, "costs": COSTS}
    yield "select", {"tolerance": 0.3, "costs": COSTS}
    yield "certify", threshold | {"baseline": "old", "margin": -0.05, "each_task": True}
    yield "certify", {"requirements": [{"metric": "precision", "min_score": 0.7}], "costs": COSTS}
    if metric_class.higher_is_better:
        yield "certify", threshold | {"thresholds": [0.7, 0.3, 0.5]}
    if metric_class.is_example_mean:
        yield "plan", {"baseline": "old", "margin": -0.05}


def normalize_reply(reply):
    """Drop `reading` and round floats, since a file's rows may be summed in another order."""
    fields = reply if isinstance(reply, dict) else reply.model_dump(mode="json")
    text = json.dumps(fields | {"reading": None})
    return json.loads(text, parse_float=lambda number: round(float(number), 9))


@pytest.mark.parametrize("metric", METRICS)
def test_interfaces_return_same_decision(metric, api, server, riskbound_command, tmp_path):
    table = pd.DataFrame({"id": range(400), "task": TASKS, "label": LABELS, **PREDICTIONS})
    table.to_csv(file := tmp_path / "predictions.csv", index=False)
    data = {"predictions": {k: v.tolist() for k, v in PREDICTIONS.items()}}
    data |= {"labels": LABELS.tolist(), "tasks": TASKS}
    common = {"metric": metric}
    if METRICS[metric].requires_range:
        common |= {"range": {"low": 0, "high": 2}, "clip": True}

    async def ask_async(name, request):
        async with riskbound.AsyncClient(server) as client:
            return await getattr(client, name)(**request)

    for name, decision_options in generate_decisions(metric):
        options = common | decision_options
        file_options = options | {"task_column": "task"}
        reply = getattr(riskbound, name)(**data, **options)
        arguments = format_arguments({"predictions": file, "json": True} | file_options)
        result = riskbound_command(f"{name} {shlex.join(arguments)}")
        with riskbound.Client(server) as client:
            others = [
                json.loads(result.out),
                api.answer(name, **data, **options),
                api.upload(
                    name, {"predictions": ("p.csv", file.read_bytes())}, **file_options
                ).json(),
                getattr(client, name)(predictions=table, **file_options),
                anyio.run(ask_async, name, data | options),
            ]
        for other in others:
            assert normalize_reply(other) == normalize_reply(reply)
        is_regression = name == "compare" and "baseline" in decision_options
        assert result.status == (is_regression or (name == "certify" and not reply.certified))
        if is_regression:
            assert (reply.worse, reply.cheapest) == (["broken"], "new")


@pytest.mark.parametrize(
    ("errors", "options", "status"),
    [(104, "", 0), (60, "", 0), (130, "", 1), (130, "--tolerance 0.03", 0), (130, "--delta 7", 2)],
)
def test_compare_exits_with_1_only_on_significant_regression(
    riskbound_command, errors, options, status
):
    pd.DataFrame(build_nested_losses(1000, main=100, branch=errors)).to_csv(
        "errors.csv", index_label="id"
    )
    assert (
        riskbound_command(f"compare --losses errors.csv --baseline main {options}").status == status
    )


ERRORS = build_nested_losses(1000, old=100, new=60, close=65, broken=200)


@pytest.mark.parametrize(
    ("name", "options", "field"),
    [
        ("compare", {"baseline": "old", "tolerance": 0.01}, "candidates"),
        ("select", {"tolerance": 0.02, "costs": COSTS | {"close": 1}}, "cheapest"),
        ("certify", {"baseline": "old", "costs": COSTS | {"close": 1}}, "recommended"),
        ("plan", {"baseline": "old", "margin": -0.02}, "n"),
    ],
)
def test_engine_matches_in_memory_decision(name, options, field, server):
    expected = normalize_reply(getattr(riskbound, name)(losses=ERRORS, **options))[field]
    assert expected
    with riskbound.Client(server) as client:
        for interface in (riskbound, client):
            reply = getattr(interface, name)(losses=pl.LazyFrame(ERRORS), **options)
            assert normalize_reply(reply)[field] == expected


@pytest.mark.parametrize(
    ("name", "options", "expected_text"),
    [
        ("compare", {}, "all pairs"),
        ("certify", {"max_risk": 0.1, "each_task": True}, "`each_task`"),
        ("certify", {"requirements": [{"metric": "new", "max_risk": 0.1}]}, "`requirements`"),
    ],
)
def test_engine_rejects_unsupported_option_by_name(name, options, expected_text):
    with pytest.raises(riskbound.UnsupportedFormatError, match=expected_text):
        getattr(riskbound, name)(losses=pl.LazyFrame(ERRORS), **options)


MEANS = {"mean_losses": {name: np.mean(losses) for name, losses in ERRORS.items()}, "n": 1000}
HISTOGRAMS = {
    "loss_histograms": {
        name: {"values": [0, 1], "counts": np.bincount(losses)} for name, losses in ERRORS.items()
    }
}


@pytest.mark.parametrize("data", [MEANS, MEANS | {"binary": True}, HISTOGRAMS])
def test_means_and_histograms_support_or_reject_each_option(data):
    assert riskbound.compare(**data).candidates[0].beats == ["broken"]
    assert riskbound.compare(**data, baseline="new").worse == ["broken"]
    assert "close" in riskbound.select(**data, tolerance=0.12).good_enough
    for question, options, code in [
        (riskbound.certify, {"max_risk": 0.1, "each_task": True}, "no_tasks"),
        (riskbound.certify, {"requirements": [{"metric": "x", "max_risk": 1}]}, "needs_values"),
        (riskbound.certify, {"max_risk": 0.1, "thresholds": [0.5]}, "conflicting_options"),
        (riskbound.plan, {"baseline": "old", "margin": -0.1}, "needs_pairs"),
    ]:
        with pytest.raises(riskbound.InputError) as raised:
            question(**data, **options)
        assert raised.value.code == code


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"baseline": "old"}, "margin"),
        ({"margin": -0.1}, "margin"),
        ({"baseline": "old", "margin": -2}, "margin"),
        ({"baseline": "old", "margin": -0.1, "method": "hoeffding"}, "method"),
        ({"baseline": "old", "margin": -0.1, "target_excess_risk": 0.1}, "target_excess_risk"),
        ({"baseline": "none", "margin": -0.1}, "baseline"),
    ],
)
def test_invalid_gate_plan_names_field(options, field):
    with pytest.raises(riskbound.InputError) as raised:
        riskbound.plan(losses=ERRORS, **options)
    assert raised.value.errors[0].field == field


def test_gate_plan_summary_states_assumptions():
    gate = {"baseline": "old", "margin": -0.02}
    assert "as many disagreements as 'broken'" in riskbound.plan(losses=ERRORS, **gate).summary
    assert (
        "no disagreement"
        in riskbound.plan(losses=build_nested_losses(20, old=2, new=2), **gate).summary
    )
    with pytest.raises(riskbound.InputError, match="from a pilot"):
        riskbound.plan(size=2, **gate)
