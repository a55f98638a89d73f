"""Results on the reference tables, against independently computed values."""

import json

import pytest

import riskbound


def run_reference_cases(shared, field):
    lines = map(json.loads, (shared / "expected" / "questions.jsonl").read_text().splitlines())
    cases = [line for line in lines if field in line["expected"] and line["question"] != "race"]
    assert cases
    for line in cases:
        data = {line["key"]: shared / "data" / line["file"]}
        yield getattr(riskbound, line["question"])(**data, **line["options"]), line["expected"]


def test_ranks(shared):
    for reply, expected in run_reference_cases(shared, "ranks"):
        ranks = {
            candidate.name: [candidate.rank.best, candidate.rank.worst]
            for candidate in reply.candidates
        }
        assert ranks == expected["ranks"]
        assert sum(len(candidate.beats) for candidate in reply.candidates) == expected["pairs"]


def test_differences(shared):
    for reply, expected in run_reference_cases(shared, "differences"):
        rivals = {
            candidate.name: candidate for candidate in reply.candidates if candidate.difference
        }
        for name, difference in expected["differences"].items():
            assert rivals[name].verdict == difference.pop("verdict")
            assert rivals[name].difference.model_dump() == pytest.approx(difference, abs=1e-7)


def test_good_enough(shared):
    for reply, expected in run_reference_cases(shared, "good_enough"):
        assert sorted(reply.good_enough) == expected["good_enough"]


def test_thresholds(shared):
    for reply, expected in run_reference_cases(shared, "certified_count"):
        assert len(reply.certified) == expected["certified_count"]
        assert reply.recommended == expected["recommended"]
