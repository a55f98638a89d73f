"""A failed run is rejected or final, and never requested again."""

import json
import math

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import riskbound
from tests.race.helpers import RecordingEvaluator, draw_bernoulli_table
from tests.race.test_command import write_rows
from tests.readers.helpers import read_table
from tests.readers.logs.test_inspect import build_eval_log, build_json_log, build_sample
from tests.readers.logs.test_promptfoo import build_result

INITIAL_REPLY = riskbound.race(scores={"a": [], "b": []}, pool=5)
OPTIONS = {"pool": 5, "race_id": INITIAL_REPLY.race_id}
# Example 1 of "a" has failed, and its example 3 is pending.
SCORES = {"a": [1.0, math.nan, 0.5, None, 1.0], "b": [0.0, 1.0, 1.0, 0.0, 0.5]}
ROWS = [
    {"example_id": index, "a": SCORES["a"][index], "b": SCORES["b"][index]} for index in range(5)
]
LONG_ROWS = [[name, row["example_id"], row[name]] for name in SCORES for row in ROWS]
LONG_HEADER = ["candidate", "example_id", "score"]


def write_csv(path, marker):
    rows = [[marker if cell != cell else cell for cell in row.values()] for row in ROWS]
    return write_rows(path, [list(ROWS[0]), *rows])


def write_text(path, text):
    path.write_text(text)
    return path


def write_parquet(path):
    pl.DataFrame(ROWS).write_parquet(path)
    return path


SOURCES = {
    "lists": lambda _: SCORES,
    "object_array": lambda _: {name: np.array(values, object) for name, values in SCORES.items()},
    "masked_array": lambda _: (
        SCORES | {"a": np.ma.array([1, np.nan, 0.5, np.nan, 1], mask=[0, 0, 0, 1, 0])}
    ),
    "polars_series": lambda _: {name: pl.Series(values) for name, values in SCORES.items()},
    "polars": lambda _: pl.DataFrame(ROWS),
    "pandas": lambda _: pd.DataFrame(SCORES | {"a": [1, "ERROR", 0.5, np.nan, 1]}),
    "parquet": write_parquet,
    "csv_nan": lambda path: write_csv(path, "nan"),
    "csv_error": lambda path: write_csv(path, "ERROR"),
    "csv_long": lambda path: write_rows(path, [LONG_HEADER, *LONG_ROWS]),
    "json_lines": lambda path: write_text(path, "\n".join(map(json.dumps, ROWS))),
    "json_split": lambda path: write_text(
        path, json.dumps({"columns": list(ROWS[0]), "data": [list(row.values()) for row in ROWS]})
    ),
}


@pytest.fixture(params=["function", "client"])
def race(request, server):
    return riskbound.race if request.param == "function" else riskbound.Client(server).race


def check_failure_is_final(race, scores, **options):
    with pytest.raises(riskbound.InputError, match="failed run") as raised:
        race(scores=scores, **OPTIONS | options)
    detail = raised.value.errors[0]
    assert (raised.value.code, detail.candidate, detail.example) == ("missing_value", "a", "1")
    reply = race(scores=scores, missing="worst", **OPTIONS | options)
    assert [(batch.candidate, batch.example_ids) for batch in reply.next] == [("a", ["3"])]
    assert reply.evaluations.used == 9
    assert [note.candidates for note in reply.notes if note.code == "missing_filled"] == [["a"]]


@pytest.mark.parametrize("source", SOURCES)
def test_failure_is_rejected_or_final(race, source, tmp_path):
    check_failure_is_final(race, SOURCES[source](tmp_path / "results"))


@pytest.mark.parametrize("build_log", [build_json_log, build_eval_log])
@pytest.mark.parametrize("reruns", [[], [build_sample(1, "C")]])
def test_inspect_error_is_final_and_planned_sample_is_pending(race, build_log, reruns, tmp_path):
    samples = [
        build_sample(0, "C"),
        build_sample(1, None, error="timeout"),
        build_sample(2, "I"),
        build_sample(4, "C"),
    ]
    logs = {"a": samples + reruns, "b": [build_sample(index, "C") for index in range(5)]}
    for model, rows in logs.items():
        data = build_log(rows, model=model, planned=list(range(5)))
        (tmp_path / model).write_bytes(data.encode() if isinstance(data, str) else data)
    check_failure_is_final(race, [tmp_path / model for model in logs])


def test_other_logs_mark_failures():
    cases = [{"vars": {"q": text}, "description": text} for text in "xy"]
    promptfoo = [
        build_result(0, 0, "x", 1, testCase=cases[0]),
        build_result(1, 0, "y", 0, testCase=cases[1], failureReason=2),
    ]
    lm_eval = [
        {"doc_id": index, "doc_hash": index, "filter": "none", "metrics": ["acc"], "acc": value}
        for index, value in enumerate([1, math.nan])
    ]
    helm = [
        {
            "instance_id": index,
            "train_trial_index": 0,
            "stats": [{"name": {"name": "f1"}, "mean": mean}],
        }
        for index, mean in enumerate([1, None])
    ]
    logs = ["\n".join(map(json.dumps, records)) for records in (promptfoo, lm_eval, helm)]
    for log in [*logs, "map   \t1\t0.5000\nmap   \t2\tnan\n"]:
        assert read_table(log, is_partial=True)[0].failed.tolist() == [[False, True]]


def test_candidate_with_only_failed_runs_is_kept(tmp_path):
    rows = [["example_id", "a", "b", "error"], [0, "ERROR", 1, "timeout"], [1, "", 0, ""]]
    scores = write_rows(tmp_path / "results.csv", rows)
    assert riskbound.race(scores=scores, missing="worst", **OPTIONS).evaluations.used == 3


@pytest.mark.parametrize(("data_kind", "worst"), [("scores", 0), ("losses", 1)])
def test_failure_counts_as_worst_value(race, data_kind, worst):
    options = {"pool": 3, "race_id": race(**{data_kind: {"a": []}}, pool=3).race_id}
    reply = race(**{data_kind: {"a": [0.5, math.nan, 0.5]}}, missing="worst", **options)
    assert reply.risk == race(**{data_kind: {"a": [0.5, worst, 0.5]}}, **options).risk


@pytest.mark.parametrize(
    "scores",
    [{name: np.array(values, float) for name, values in SCORES.items()}, pd.DataFrame(SCORES)],
)
def test_nan_is_pending_in_types_without_null(race, scores):
    assert set(race(scores=scores, **OPTIONS).next[0].example_ids) == {"1", "3"}
    with pytest.raises(riskbound.InputError, match="Remove `missing`"):
        race(scores=scores, missing="worst", **OPTIONS)


def test_invalid_cell_hint_suggests_worst_value(api, tmp_path):
    problem = api.expect_error("race", scores={"a": [1, "ERROR"], "b": []}, **OPTIONS)
    assert "worst value for a failed run" in problem["detail"]
    with pytest.raises(riskbound.InputError, match="For a failed run, write the worst value"):
        riskbound.race(scores=write_csv(tmp_path / "results.csv", "HTTP 500"), **OPTIONS)


@pytest.mark.parametrize(
    ("rerun_id", "file_count", "code"),
    [("007", 1, "repeated_id"), ("7", 1, "repeated_id"), ("007", 2, "overlapping_files")],
)
def test_rerun_does_not_replace_failure(race, tmp_path, rerun_id, file_count, code):
    rows = [["a", "007", "ERROR"], ["a", rerun_id, 1]]
    paths = [
        write_rows(tmp_path / f"{index}.csv", [LONG_HEADER, *rows[index::file_count]])
        for index in range(file_count)
    ]
    race_id = race(scores={"a": []}, pool=["007", "008"]).race_id
    with pytest.raises(riskbound.InputError) as raised:
        race(scores=paths, pool=["007", "008"], race_id=race_id, missing="worst")
    assert raised.value.code == code


@pytest.mark.parametrize("marker", [None, math.nan])
def test_run_race_never_retries_failure(tmp_path, marker):
    table = draw_bernoulli_table({"flaky": 0.92, "steady": 0.75}, 1000)
    is_failure = np.random.default_rng(1).random(1000) < 0.35
    function = RecordingEvaluator(table | {"flaky": np.where(is_failure, marker, table["flaky"])})
    options = {"candidates": list(table), "examples": range(1000)}
    save = tmp_path / "race.csv"
    for _ in range(2):
        with pytest.raises(riskbound.InputError, match='missing="worst"'):
            riskbound.run_race(score=function, save=save, **options)
    reply = riskbound.run_race(score=function, save=save, missing="worst", **options)
    assert len(function.cells) == len(set(function.cells)) == reply.evaluations.used
    with_zeros = RecordingEvaluator(table | {"flaky": table["flaky"] * ~is_failure})
    expected = riskbound.run_race(score=with_zeros, **options)
    assert [x.estimate for x in reply.candidates] == [x.estimate for x in expected.candidates]
    assert reply.selected == "steady"
    assert riskbound.run_race(score=pytest.fail, save=save, missing="worst", **options) == reply
    from_file = riskbound.race(scores=save, pool=1000, race_id=reply.race_id, missing="worst")
    assert from_file.candidates == reply.candidates


def test_workbook_error_cell_is_rejected(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["example_id", "a", "b"], [0, 1, 1], [1, "#DIV/0!", 0]):
        workbook.active.append(row)
    workbook.save(path := tmp_path / "results.xlsx")
    with pytest.raises(riskbound.InputError, match="error cell") as raised:
        riskbound.race(scores=path, **OPTIONS)
    assert raised.value.errors[0].row == 3
