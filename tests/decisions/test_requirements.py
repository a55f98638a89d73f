"""`certify` with several parts: `requirements` from every source, and `each_task`."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import riskbound
from riskbound.core.bounds.ratios import _RatioBounds
from tests.decisions.simulation import draw_predictions
from tests.decisions.tables import build_nested_losses, sort_by_name

CORRECT = {
    name: 1 - np.array(column) for name, column in build_nested_losses(200, a=10, b=4, c=60).items()
}
UNSAFE = build_nested_losses(200, a=2, b=30, c=0)
IDS = [f"q{row}" for row in range(200)]
LONG = pd.concat(
    pd.DataFrame({"model": name, "id": range(200), "correct": column, "unsafe": UNSAFE[name]})
    for name, column in CORRECT.items()
).reset_index(drop=True)
BY_COLUMN = {"min_score": 0.85, "requirements": [{"metric": "unsafe", "max_risk": 0.05}]}


def write_logs(directory, **extra_metrics):
    for name, rows in LONG.groupby("model"):
        (directory / name).mkdir()
        records = (
            {"doc_id": row.id, "doc": {}, "doc_hash": str(row.id), "filter": "none"}
            | {
                "metrics": ["acc", "unsafe", *extra_metrics],
                "acc": row.correct,
                "unsafe": row.unsafe,
            }
            | extra_metrics
            for row in rows.itertuples()
        )
        file = directory / name / "samples_sums_2026-03-01T09-00-00.123456.jsonl"
        file.write_text("\n".join(map(json.dumps, records)))
    return directory


@pytest.mark.parametrize("source", ["own values", "a long table", "a log"])
def test_claim_p_value_is_maximum_over_parts(source, tmp_path, server):
    requirements = [{"losses": dict(reversed(UNSAFE.items())), "max_risk": 0.05}]
    request = {
        "own values": {"scores": CORRECT, "min_score": 0.85, "requirements": requirements},
        "a long table": {"scores": LONG.sample(frac=1, random_state=0)} | BY_COLUMN,
        "a log": {"scores": write_logs(tmp_path), "metric": "acc"} | BY_COLUMN,
    }[source]
    reply = riskbound.certify(**request)
    with riskbound.Client(server) as client:
        assert client.certify(**request) == reply
    assert (reply.certified, reply.recommended) == (["a"], "a")
    for candidate, errors in zip(sort_by_name(reply), [(10, 2), (4, 30), (60, 0)], strict=True):
        p, means = binom.cdf(errors, 200, [0.15, 0.05]), [1 - errors[0] / 200, errors[1] / 200]
        assert [part.p_value for part in candidate.parts] == pytest.approx(p)
        assert [part.mean for part in candidate.parts] == pytest.approx(means)
        assert candidate.p_value == pytest.approx(p.max())
        assert candidate.weakest_part == candidate.parts[p.argmax()].claim
    failures = [row.cells["Fails on"] for row in reply.to_view().tables[0].rows]
    assert "mean score above 0.85" in failures
    assert sum(cell.endswith("below 0.05 (has 0.15)") for cell in failures) == 1


def test_rejects_log_requirement_with_wrong_direction(tmp_path):
    """Perplexity is logged as log-likelihoods, which are below any positive `max_risk`."""
    requirements = [{"metric": "perplexity", "max_risk": 5, "range": (-9, 9)}]
    with pytest.raises(riskbound.InputError, match="Give its requirement a `min_score`"):
        riskbound.certify(
            scores=write_logs(tmp_path, perplexity=-2), metric="acc", requirements=requirements
        )


@pytest.mark.parametrize(
    ("losses", "message"),
    [
        ({"a": UNSAFE["a"]}, "do not both have 'b', 'c'"),
        ({name: column[1:] for name, column in UNSAFE.items()}, "has 199 values"),
        (
            {name: pd.Series(column, IDS)[::-1] for name, column in UNSAFE.items()},
            "different indexes",
        ),
    ],
)
def test_rejects_misaligned_requirement_values(losses, message):
    scores = {name: pd.Series(column, IDS) for name, column in CORRECT.items()}
    with pytest.raises(riskbound.InputError, match=message):
        riskbound.certify(scores=scores, requirements=[{"losses": losses, "max_risk": 0.05}])


def test_each_task_detects_failing_task():
    scores = {"even": np.tile([0] + [1] * 9, 100), "uneven": [1] * 953 + [0] * 47}
    request = {"scores": scores, "tasks": ["English"] * 900 + ["Welsh"] * 100, "min_score": 0.8}
    assert len(riskbound.certify(**request).certified) == 2
    reply = riskbound.certify(**request, each_task=True)
    assert reply.certified == ["even"]
    assert reply.candidates[0].p_value == pytest.approx(binom.cdf(10, 100, 0.2))
    assert reply.candidates[1].weakest_part == "mean score above 0.8 in 'Welsh'"


def test_ratio_baseline_intervals_consume_delta(monkeypatch):
    alphas, solve = [], _RatioBounds.compute_intervals

    def record_alphas(self, *log_alphas):
        alphas.append(np.exp(log_alphas).sum())
        return solve(self, *log_alphas)

    monkeypatch.setattr(_RatioBounds, "compute_intervals", record_alphas)
    data = draw_predictions(np.random.default_rng(0), [0.3, 0.1], 900)
    request = {"metric": "f1", "baseline": "c000", "tasks": list("xyz") * 300, "each_task": True}
    (tested,) = riskbound.certify(**data, **request).candidates
    assert alphas == pytest.approx([0.005 / 3] * 3)
    assert tested.adjusted_p_value / tested.p_value == pytest.approx(1 / 0.9)


def test_summary_counts_examples_of_all_parts():
    data = draw_predictions(np.random.default_rng(0), [0.05])
    requirements = [{"metric": "precision", "min_score": 0.7}]
    reply = riskbound.certify(**data, metric="recall", requirements=requirements)
    assert reply.summary.startswith("Certified on 300 examples")


def test_part_limit_exempts_threshold_and_baseline(monkeypatch):
    monkeypatch.setattr("riskbound.questions.certify.claim.MAX_TASK_RESULTS", 2)
    assert riskbound.certify(scores=CORRECT, min_score=0.85, baseline="c").certified == ["b", "a"]
    with pytest.raises(riskbound.LimitError, match="has 4 parts"):
        riskbound.certify(scores=CORRECT, min_score=0.85, tasks=list("wxyz") * 50, each_task=True)


def test_baseline_name_requires_threshold_suffix():
    request = draw_predictions(np.random.default_rng(0), [0.3, 0.1]) | {
        "metric": "f1",
        "thresholds": [0.5],
    }
    with pytest.raises(riskbound.InputError, match=r"as in 'c000@0\.5'"):
        riskbound.certify(**request, baseline="c000")
    assert riskbound.certify(**request, baseline="c000@0.5").certified == ["c001@0.5"]


@pytest.mark.parametrize("max_risk", [0.5, 300])
def test_out_of_range_requirement_suggests_range(max_risk):
    requirement = {"metric": "latency", "max_risk": max_risk}
    request = {"scores": LONG.drop(columns="unsafe").assign(latency=40), "min_score": 0.85}
    with pytest.raises(riskbound.InputError, match=r"^In requirement 1: .*`range` of its own"):
        riskbound.certify(**request, requirements=[requirement])
    reply = riskbound.certify(**request, requirements=[requirement | {"range": (0, 1000)}])
    assert reply.certified == (["b", "a"] if max_risk > 40 else [])
    ranges = [
        assumption.statement for assumption in reply.assumptions if assumption.code == "bounded"
    ]
    assert ranges[1] == "In requirement 1: No loss can ever lie outside [0, 1000]."
