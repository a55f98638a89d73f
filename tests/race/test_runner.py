"""`run_race`: function calls, evaluation counts and argument validation."""

import doctest
import inspect
import os
import pty
import re
import select
import subprocess
import sys
import threading
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import riskbound
from tests.race.helpers import RecordingEvaluator, draw_bernoulli_table, get_final_reply

TABLE = draw_bernoulli_table({"a": 0.2, "b": 0.25, "c": 0.5, "d": 0.9}, 300)


def run_race(function=None, **options):
    defaults = {
        "loss": function or RecordingEvaluator(TABLE),
        "candidates": TABLE,
        "examples": range(300),
    }
    return riskbound.run_race(**defaults | options)


def test_docstring_example():
    result = doctest.testmod(inspect.getmodule(riskbound.run_race))
    assert (result.failed, result.attempted) == (0, 3)


@pytest.mark.parametrize("loop_options", [{}, {"workers": 3}, {"batch_size": 7}])
@pytest.mark.parametrize(
    "options", [{}, {"tolerance": 0.2, "seed": 3, "delta": 0.2, "costs": dict.fromkeys(TABLE, 1)}]
)
def test_matches_race_and_evaluates_each_cell_once(loop_options, options):
    reply = run_race(function := RecordingEvaluator(TABLE), **options, **loop_options)
    assert reply == get_final_reply(TABLE, **options)
    assert len(function.cells) == len(set(function.cells)) == reply.evaluations.used
    assert max(function.sizes) <= loop_options.get("batch_size", 300)


def test_scores_with_custom_range():
    ratings = {name: 5 - 4 * values for name, values in TABLE.items()}
    reply = run_race(loss=None, score=RecordingEvaluator(ratings), range=(1, 5))
    assert reply == get_final_reply(ratings, data_kind="scores", range=(1, 5))


def test_clips_values_to_range():
    reply = run_race(
        RecordingEvaluator({name: 9 * values for name, values in TABLE.items()}), clip=True
    )
    assert (reply.risk, reply.evaluations) == (run_race().risk, run_race().evaluations)


def test_copy_is_not_evaluated():
    dictionary = {"candidates": [{"name": "a"}, {"name": "twin", "same_as": "a"}]}
    reply = run_race(candidates=["twin", *TABLE], dictionary=dictionary)
    assert (reply.candidates[0].aliases, reply.evaluations) == (["twin"], run_race().evaluations)


def test_examples_are_positional_and_candidate_labels_are_preserved():
    examples = pd.Series(range(300), index=range(300, 0, -1))
    function = RecordingEvaluator(dict(enumerate(TABLE.values())))
    assert run_race(function, candidates=range(4), examples=examples).risk == run_race().risk


def test_workers_run_concurrently_and_single_worker_uses_calling_thread():
    barrier, threads = threading.Barrier(4, timeout=30), set()

    def wait_for_barrier(name, examples):
        barrier.wait()
        return [name != "a"] * len(examples)

    def record_thread(name, examples):
        threads.add(threading.current_thread())
        return (name != "a" for _ in examples)

    assert run_race(wait_for_barrier, workers=4).done
    assert run_race(record_thread).done
    assert threads == {threading.current_thread()}


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("max_evaluations", [0, 10, 50, 200, 500])
def test_respects_max_evaluations(max_evaluations, workers):
    reply = run_race(
        function := RecordingEvaluator(TABLE), max_evaluations=max_evaluations, workers=workers
    )
    assert len(function.cells) == reply.evaluations.used <= max_evaluations
    assert not reply.done
    assert (
        reply.evaluations.used + max(len(batch.example_ids) for batch in reply.next)
        > max_evaluations
    )


@pytest.mark.parametrize(
    ("corrupt", "code"),
    [
        (lambda values: [1.5, *values[1:]], "out_of_range"),
        (lambda values: [np.inf, *values[1:]], "not_a_number"),
        (lambda values: list(map(str, values)), "not_a_number"),
        (lambda values: None, "not_a_number"),
        (np.mean, "not_a_number"),
        (lambda values: values[1:], "wrong_length"),
        (lambda values: [], "wrong_length"),
    ],
)
@pytest.mark.parametrize("is_saved", [True, False])
def test_invalid_value_names_candidate_and_keeps_results(
    corrupt, code, is_saved, tmp_path, monkeypatch
):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    evaluator, corrupted_cells = RecordingEvaluator(TABLE), []

    def evaluate_with_fault(name, examples):
        if name == "b" and len(evaluator.cells) > 200:
            corrupted_cells.extend((name, example) for example in examples)
            return corrupt(evaluator(name, examples))
        return evaluator(name, examples)

    save = tmp_path / "race.csv" if is_saved else None
    with pytest.raises(riskbound.InputError, match="'b'") as raised:
        run_race(evaluate_with_fault, save=save)
    assert (raised.value.code, raised.value.errors[0].candidate) == (code, "b")
    save = save or re.search(r"save='(.*)'", raised.value.__notes__[-1])[1]
    assert run_race(evaluator, save=save) == run_race()
    repeated = {cell for cell, call_count in Counter(evaluator.cells).items() if call_count > 1}
    assert repeated == set(corrupted_cells)


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"loss": None}, "score"),
        ({"score": print}, "score"),
        ({"candidates": "abcd"}, "candidates"),
        ({"candidates": []}, "candidates"),
        ({"candidates": ["a", "a"]}, "candidates"),
        ({"examples": pd.DataFrame({"x": range(300)})}, "examples"),
        ({"examples": set(range(300))}, "examples"),
        ({"examples": 300}, "examples"),
        ({"workers": 0}, "workers"),
        ({"max_evaluations": -1}, "max_evaluations"),
        ({"delta": 2}, "delta"),
        ({"costs": {"a": 1}}, "costs"),
        ({"dictionary": {"candidates": [{"name": "e"}]}}, "dictionary"),
        ({"save": "missing_directory/race.csv"}, "save"),
    ],
)
def test_rejects_invalid_argument_before_evaluating(change, field):
    function = RecordingEvaluator(TABLE)
    with pytest.raises(riskbound.InputError) as raised:
        run_race(function, **change)
    assert (raised.value.errors[0].field, function.cells) == (field, [])


def test_progress_is_shown_only_on_terminal(capsys):
    run_race()
    assert capsys.readouterr() == ("", "")
    code = (
        "import riskbound\n"
        "def score(name, numbers): print('mine'); return [n % len(name) == 0 for n in numbers]\n"
        "riskbound.run_race(score=score, candidates=['[b]', 'the other'], examples=range(500))"
    )
    master_fd, slave_fd = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    stdout = subprocess.check_output([sys.executable, "-c", code], stderr=slave_fd, env=environment)
    terminal_output = b""
    while select.select([master_fd], [], [], 0)[0]:  # One read returns at most 4 KiB.
        terminal_output += os.read(master_fd, 2**16)
    os.close(master_fd), os.close(slave_fd)
    assert b"'[b]' is within" in terminal_output
    assert set(stdout.split()) == {b"mine"}
