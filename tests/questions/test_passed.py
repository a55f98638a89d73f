"""`passed`, the truth value of a reply and the exit status agree."""

import json

import pytest

import riskbound
from riskbound import cli

SCORES = {"good": [1] * 100, "bad": [0] * 100}


@pytest.mark.parametrize(
    ("question", "options", "expected"),
    [
        ("certify", {"scores": {"a": [0] * 100}, "min_score": 0.9}, False),
        ("certify", {"min_score": 0.9}, True),
        ("compare", {"baseline": "good"}, False),
        ("compare", {"baseline": "good", "first_candidates": 1}, False),
        ("compare", {"baseline": "bad"}, True),
        ("compare", {"scores": {"a": [0, 1], "b": [1, 0]}, "baseline": "a"}, True),
        ("compare", {}, None),
    ],
)
def test_passed_agrees_across_interfaces(api, tmp_path, question, options, expected):
    request = {"scores": SCORES} | options
    assert api.answer(question, **request)["passed"] is expected

    path = tmp_path / "request.json"
    path.write_text(json.dumps(request))
    assert cli.run([question, "--request", str(path)]) == (1 if expected is False else 0)

    reply = getattr(riskbound, question)(**request)
    assert reply.passed is expected
    assert "Candidate" in reply._repr_html_()
    if expected is None:
        with pytest.raises(TypeError, match="Set `baseline`"):
            bool(reply)
    else:
        assert bool(reply) is expected
