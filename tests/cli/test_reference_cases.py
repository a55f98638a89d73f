"""Small files that are easy to misparse, each with its expected result."""

import json

import pytest

CASES = range(74)


@pytest.mark.parametrize("index", CASES)
def test_reference_case_is_correct_or_rejected(riskbound_command, shared, monkeypatch, index):
    lines = (shared / "cases/cases.jsonl").read_text().splitlines()
    case = json.loads(lines[index])
    monkeypatch.chdir(shared / "cases")
    result = riskbound_command(case["command"] + " --json")
    if result.status == 2:
        assert "never_suggest" not in case or case["never_suggest"] not in result.err
        assert case["refusal"] != "wrong", result.err
        assert "Usage:" not in result.err, "the data must be rejected, not the arguments"
        return
    assert case["refusal"] != "required", result.out
    reply = json.loads(result.out)
    means = {
        candidate["name"]: candidate["score"]["empirical"]
        if candidate.get("score")
        else candidate["empirical_risk"]
        for candidate in reply["candidates"]
    }
    assert (reply["n"], means) == (case["answer"]["n"], pytest.approx(case["answer"]["means"]))
