"""Each value belongs to one distinct example of the pool."""

import copy
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import riskbound
from tests.race.test_command import write_rows


def append_batches(race, names, pool_size, max_batch_size, **options):
    scores = {name: [] for name in names}
    reply = race(scores=scores, pool=pool_size)
    while not any(candidate.n for candidate in reply.candidates):
        for batch in reply.next:
            scores[batch.candidate] += [int(id_) % 2 for id_ in batch.example_ids[:max_batch_size]]
        reply = race(scores=scores, pool=pool_size, race_id=reply.race_id, **options)


@pytest.mark.parametrize("has_ids", [False, True])
@pytest.mark.parametrize(
    ("names", "pool_size", "max_batch_size"),
    [("ab", 20, None), ("abc", 1000, None), ("ab", 1000, 7), ("a", 1000, 100)],
)
def test_appended_batches_are_rejected(server, names, pool_size, max_batch_size, has_ids):
    options = {"example_ids": list(range(pool_size))} if has_ids else {}
    for race in (riskbound.race, riskbound.Client(server).race):
        with pytest.raises(riskbound.InputError, match="appended") as raised:
            append_batches(race, names, pool_size, max_batch_size, **options)
        assert raised.value.code == "misaligned_results"


def test_batches_appended_to_files_without_ids_are_rejected(tmp_path):
    first = riskbound.race(scores={"a": [], "b": []}, pool=1000)
    rows = [["score"], *([index % 2] for index in range(first.look_sizes[0]))]
    paths = [write_rows(tmp_path / f"{name}.csv", rows) for name in "ab"]
    with pytest.raises(riskbound.InputError, match="appended"):
        riskbound.race(scores=paths, pool=1000, race_id=first.race_id, join_by_position=True)


@pytest.mark.parametrize(("row_count", "example_ids"), [(20, range(20)), (100, None)])
def test_accepts_unrequested_results(row_count, example_ids):
    race_id = riskbound.race(scores={"a": [], "b": []}, pool=1000).race_id
    scores = {"a": [1] * row_count, "b": [0] * row_count}
    reply = riskbound.race(scores=scores, example_ids=example_ids, pool=1000, race_id=race_id)
    assert reply.evaluations.used == 2 * row_count


@dataclass(slots=True)
class Question:
    words: list


class PrivateQuestion:
    def __init__(self, text):
        self._text = text


def run_race(examples, **options):
    def score(_, batch):
        return [1] * len(batch)

    return riskbound.run_race(score=score, candidates=["a"], examples=examples, **options)


@pytest.mark.parametrize(
    "make_example",
    [
        str,
        lambda index: {"question": [index], "answer": float("nan")},
        lambda index: np.r_[np.zeros(2000), index, np.zeros(2000)],
        lambda index: pd.Series({"question": f"q{index}", "answer": 1}),
        lambda index: Question([index]),
        PrivateQuestion,
    ],
)
def test_identical_examples_are_rejected(make_example, tmp_path):
    questions, save = list(map(make_example, range(5))), tmp_path / "race.csv"
    for examples in (questions * 10, [*questions, *copy.deepcopy(questions)]):
        with pytest.raises(riskbound.InputError, match="only 5 are distinct") as raised:
            run_race(examples, save=save)
        assert raised.value.code == "duplicate_example"
    assert run_race(questions, save=save).n == 5
    assert run_race(list(enumerate(questions * 2))).n == 10


def test_opaque_examples_are_compared_by_identity():
    examples = [object(), object(), lambda: 1, lambda: 2]
    assert run_race(examples).n == 4
    with pytest.raises(riskbound.InputError, match="indices 0 and 4"):
        run_race(examples * 2)


def test_saved_race_with_identical_examples_resumes(tmp_path, monkeypatch):
    examples, save = ["p", "q", "p"], tmp_path / "race.csv"
    with monkeypatch.context() as patch:
        patch.setattr("riskbound.race_runner.check_distinct_examples", lambda _: None)
        expected = run_race(examples, save=save)
    assert run_race(examples, save=save) == expected
