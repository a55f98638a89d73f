"""Saving and resuming with `run_race(save=...)`."""

import csv
import json
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import riskbound
from riskbound.race_runner.fingerprint import compute_fingerprint
from tests.conftest import COMMAND, ROOT
from tests.race.helpers import RecordingEvaluator, draw_bernoulli_table

TABLE = draw_bernoulli_table({"a": 0.2, "b": 0.25, "c": 0.3, "d": 0.9}, 300)


@pytest.fixture
def save(tmp_path):
    return tmp_path / "race.csv"


def run_race(function=None, **options):
    defaults = {
        "loss": function or RecordingEvaluator(TABLE),
        "candidates": TABLE,
        "examples": range(300),
    }
    return riskbound.run_race(**defaults | options)


def read_saved_cells(path):
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    return {(name, int(row["example_id"])) for row in rows for name in list(row)[1:] if row[name]}


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_resumes_after_exceptions_without_loss_or_repeats(save, workers, error):
    evaluator, calls, failures = RecordingEvaluator(TABLE), iter(range(1, 10**6)), 0

    def evaluate_flakily(name, examples):
        if next(calls) % 4 == 0:
            raise error
        return evaluator(name, examples)

    while True:
        try:
            reply = run_race(evaluate_flakily, save=save, workers=workers)
            break
        except error:
            failures += 1
            assert read_saved_cells(save) == set(evaluator.cells)
    assert failures > 5
    assert reply == run_race()
    assert len(evaluator.cells) == reply.evaluations.used


CHILD_SCRIPT = """
import os, sys, riskbound
from tests.race.helpers import draw_bernoulli_table

table = draw_bernoulli_table({name: 0.3 + name / 100 for name in range(12)}, 2000)

def loss(name, examples):
    os.write(1, f"{name} {' '.join(map(str, examples))}\\n".encode())
    return table[name][examples]

race = {"candidates": table, "examples": range(2000)}
riskbound.run_race(loss=loss, save=sys.argv[1], batch_size=20, **race)
"""


def test_resumes_after_sigkill(save):
    table = draw_bernoulli_table({name: 0.3 + name / 100 for name in range(12)}, 2000)
    race = {"candidates": table, "examples": range(2000)}
    rng, saved = np.random.default_rng(0), set()
    for _ in range(5):
        command = [sys.executable, "-c", CHILD_SCRIPT, str(save)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT, text=True) as child:
            lines = [child.stdout.readline() for _ in range(rng.integers(1, 40))]
            # The child spends most of its time saving, so the kill usually interrupts a write.
            time.sleep(rng.random() / 200)
            child.kill()
            lines += child.stdout.readlines()
        assert child.returncode == -signal.SIGKILL
        batches = [{(name, int(id_)) for id_ in ids} for name, *ids in map(str.split, lines)]
        assert saved.isdisjoint(set().union(*batches))
        finished = saved.union(*batches[:-1])
        saved = read_saved_cells(save)
        assert saved in (finished, finished | batches[-1])
    reply = run_race(function := RecordingEvaluator(table), save=save, **race)
    assert reply == run_race(RecordingEvaluator(table), **race)
    assert len(saved) + len(function.cells) == reply.evaluations.used
    assert {path.name for path in save.parent.iterdir()} == {"race.csv", "race.csv.race.json"}


def test_second_process_cannot_lock_saved_race(save):
    code = (
        "import riskbound, sys\n"
        "riskbound.run_race(loss=print, candidates=['a'], examples=[0], save=sys.argv[1])"
    )
    processes = []

    def start_second_process(name, examples):
        processes.append(subprocess.run([sys.executable, "-c", code, save], capture_output=True))
        return TABLE[name][examples]

    run_race(start_second_process, candidates=["a"], save=save)
    assert b"Another run is saving" in processes[0].stderr


def test_restarts_after_truncated_metadata(save):
    Path(f"{save}.race.json").write_text('{"format_vers')
    assert run_race(save=save) == run_race(save=save) == run_race()


def test_resume_counts_saved_evaluations_and_accepts_new_tolerance(save):
    first = run_race(save=save, max_evaluations=150)
    function = RecordingEvaluator(TABLE)
    assert run_race(function, save=save, max_evaluations=150) == first
    assert not function.cells
    assert run_race(function, save=save, tolerance=0.3).excess_risk_bound <= 0.3
    last = run_race(function, save=save)
    assert last.done
    assert first.evaluations.used + len(function.cells) == last.evaluations.used
    assert run_race(function, save=save, tolerance=0.3).evaluations == last.evaluations


@pytest.mark.parametrize(
    "change",
    [
        {"candidates": ["a", "b", "c"]},
        {"examples": range(299)},
        {"examples": range(299, -1, -1)},
        {"seed": 1},
        {"delta": 0.1},
        {"range": (0, 2)},
        {"loss": None, "score": RecordingEvaluator(TABLE)},
    ],
)
def test_rejects_changed_parameters_without_modifying_files(save, change):
    run_race(save=save, max_evaluations=150)
    before = {path: path.read_bytes() for path in save.parent.iterdir()}
    with pytest.raises(riskbound.InputError) as raised:
        run_race(save=save, **change)
    assert raised.value.code == "race_changed"
    assert {path: path.read_bytes() for path in save.parent.iterdir()} == before


@pytest.mark.parametrize(
    ("suffix", "old", "new", "code"),
    [
        ("", ",d\n", ",e\n", "unreadable_file"),
        ("", ",1\n", "\n", "unreadable_file"),
        ("", ",1\n", ",one\n", "unreadable_file"),
        ("", ",1\n", ",2\n", "out_of_range"),
        (".race.json", "{", "", "unreadable_file"),
        (".race.json", '"format_version": 1', '"format_version": 2', "unknown_format_version"),
    ],
)
def test_rejects_corrupt_file_without_modifying_it(save, suffix, old, new, code):
    run_race(save=save, max_evaluations=150)
    path = Path(f"{save}{suffix}")
    path.write_text(corrupted := path.read_text().replace(old, new, 1))
    with pytest.raises(riskbound.InputError) as raised:
        run_race(save=save)
    assert (raised.value.code, path.read_text()) == (code, corrupted)


def test_rejects_changed_candidate_value(save):
    prompts = {"a": "Be brief.", "b": {"text": "Think."}, "c": object(), "d": object()}
    first = run_race(save=save, candidates=prompts)
    assert run_race(save=save, candidates=prompts | {"c": print}) == first
    with pytest.raises(riskbound.InputError, match="The value of 'b' in `candidates`"):
        run_race(save=save, candidates=prompts | {"b": {"text": "Think hard."}})


def test_does_not_overwrite_unrelated_file(save):
    save.write_text("user data")
    with pytest.raises(riskbound.InputError, match="not a saved race"):
        run_race(save=save)
    assert [path.read_text() for path in save.parent.iterdir()] == ["user data"]


@pytest.mark.parametrize("max_evaluations", [0, 50, None])
def test_command_reads_saved_table(save, max_evaluations):
    names = ["=1+1", 'Say "yes",\nor no. ', "0.10", "é"]
    table = {name: values / 3 for name, values in zip(names, TABLE.values(), strict=True)}
    reply = run_race(
        RecordingEvaluator(table), candidates=names, save=save, max_evaluations=max_evaluations
    )
    assert "=1+1" not in next(csv.reader(save.read_text().splitlines()))
    metadata = json.loads(Path(f"{save}.race.json").read_text())
    arguments = [
        "--losses",
        save,
        "--pool",
        str(metadata["pool"]),
        "--race-id",
        metadata["race_id"],
    ]
    command_reply = json.loads(subprocess.check_output([COMMAND, "race", *arguments, "--json"]))
    for field in ("selected", "risk", "excess_risk_bound", "evaluations", "done"):
        assert command_reply[field] == reply.model_dump()[field]


@pytest.mark.parametrize("candidates", ["abcd", "ad"])
def test_select_suggests_race_for_saved_table(save, candidates):
    run_race(save=save, candidates=list(candidates))
    with pytest.raises(riskbound.InputError, match="`race`") as raised:
        riskbound.select(losses=save)
    assert "worst" not in raised.value.detail


@dataclass
class Sum:
    terms: set
    picture: np.ndarray


def run_version_1_race(function, **options):
    """The call that wrote the files in version_1, with `max_evaluations=60`."""
    examples = [
        {"number": number, "text": f"é{number}", "more": [None, 0.5, True, b"x", Path("a/b")]}
        | {"sum": Sum({"one", "two", number}, np.arange(number, dtype="<f8"))}
        for number in range(60)
    ]
    declared = [{"name": "half", "spec": {"of": 2.0}}, {"name": "twin", "same_as": "half"}]
    return riskbound.run_race(
        score=function,
        candidates={
            "half": "Halve {it}",
            "twin": print,
            "third": {"b": 3, "a": [1.5]},
            "-none": None,
        },
        examples=examples,
        range=(0, 10),
        seed=5,
        delta=0.1,
        dictionary={"candidates": declared},
        **options,
    )


def rate_examples(name, examples):
    divisor = {"half": 2, "third": 3, "-none": 100}[name]
    return [9.5 if example["number"] % divisor == 0 else 0.1 for example in examples]


def test_opens_format_version_1(tmp_path):
    """The fixtures in version_1 must never be regenerated: every release must resume them."""
    save = shutil.copytree(Path(__file__).with_name("version_1"), tmp_path / "copy") / "race.csv"
    saved_reply = run_version_1_race(pytest.fail, save=save, max_evaluations=0)
    assert (saved_reply.selected, saved_reply.evaluations.used, saved_reply.done) == (
        "half",
        59,
        False,
    )
    assert run_version_1_race(rate_examples, save=save) == run_version_1_race(rate_examples)


class Opaque:
    def __init__(self, text):
        self.text, self.itself, self._cache = text, self, object()


@pytest.mark.parametrize(
    "make_example",
    [
        str,
        Opaque,
        lambda value: {"question": [value, object()]},
        lambda value: np.r_[np.zeros(5000), value, np.zeros(5000)],
        lambda value: np.array([str(value), None]),
        lambda value: Sum({value}, np.zeros(1)),
    ],
)
def test_fingerprint_depends_only_on_content(make_example):
    first, again, other = make_example(1), make_example(1), make_example(2)
    assert (
        compute_fingerprint([first]) == compute_fingerprint([again]) != compute_fingerprint([other])
    )
