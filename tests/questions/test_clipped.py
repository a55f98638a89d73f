"""After clipping, every sentence and column that reports a statistic is labelled "clipped"."""

import re

import pytest

import riskbound

LOSSES = {"a": [0] * 190 + [7] * 10, "b": [0] * 100 + [1] * 100}
CLIPPED = {"losses": LOSSES, "clip": True}
MSE = {
    "predictions": {"a": [1.0] * 95 + [100.0] * 5},
    "labels": [0.0] * 100,
    "metric": "mse",
    "range": (0, 400),
    "clip": True,
}
STATISTIC_PATTERN = re.compile(r"\d\.\d|better|worse|the best|true best|MSE|regression|beat")


@pytest.mark.parametrize(
    ("question", "arguments"),
    [
        ("select", MSE),
        ("select", CLIPPED | {"tolerance": 0.9, "costs": {"a": 2, "b": 1}}),
        ("compare", CLIPPED),
        ("compare", CLIPPED | {"baseline": "a"}),
        ("compare", CLIPPED | {"baseline": "a", "tolerance": 0.45}),
        ("compare", CLIPPED | {"baseline": "b", "costs": {"a": 2, "b": 1}}),
        ("certify", CLIPPED | {"max_risk": 0.9}),
        ("certify", CLIPPED | {"baseline": "a"}),
        ("plan", CLIPPED | {"target_excess_risk": 0.05}),
        ("plan", CLIPPED | {"target_excess_risk": 0.05, "method": "hoeffding"}),
        ("plan", CLIPPED | {"baseline": "a", "margin": -0.05}),
    ],
)
def test_summary_labels_clipped_statistics(question, arguments):
    reply = getattr(riskbound, question)(**arguments)
    sentences = list(filter(STATISTIC_PATTERN.search, reply.summary.split(". ")))
    assert sentences
    assert [sentence for sentence in sentences if "clipped" not in sentence] == []
    assert reply.clipped == (5 if arguments is MSE else 10)
    assert all(listing.headings[1] == "Clipped loss" for listing in reply.to_view().tables)


def test_race_labels_clipped_statistics():
    reply = riskbound.run_race(
        loss=lambda name, indices: [7 * (index % 4 == 0) for index in indices],
        candidates=["a", "b"],
        examples=range(40),
        clip=True,
    )
    assert "the true mean of that clipped loss" in reply.summary
    assert "Clipped loss" in reply.to_view().tables[0].headings


def test_clipped_requirement_does_not_label_main_metric():
    requirement = {"losses": LOSSES, "max_risk": 0.9, "range": (0, 1)}
    scores = dict.fromkeys(LOSSES, (1,) * 200)
    reply = riskbound.certify(scores=scores, min_score=0.5, requirements=[requirement], clip=True)
    assert reply.clipped == 0
    claims = [part.claim for part in reply.candidates[0].parts]
    assert claims == ["mean score above 0.5", "mean clipped loss #1 below 0.9"]


def test_omits_label_if_nothing_is_clipped():
    reply = riskbound.select(losses={"b": LOSSES["b"]}, clip=True)
    assert "clipped" not in reply.summary
    assert reply.to_view().tables[0].headings[1] == "Loss"
