"""Every field of every request can be set from the command line."""

import json
from pathlib import Path

import pytest

import riskbound
from riskbound.cli import commands
from riskbound.questions import QUESTIONS
from riskbound.schemas.data import FILE_KINDS

OPTION_CASES = {
    "first_candidates": ("--first-candidates 5", 5),
    "losses": ("--losses a.csv b.csv", ["a.csv", "b.csv"]),
    "scores": ("--scores a.csv --scores logs", ["a.csv", "logs"]),
    "mean_losses": ("--mean-losses board.csv", ["board.csv"]),
    "mean_scores": ("--mean-scores board.csv", ["board.csv"]),
    "predictions": ("--predictions p.csv", ["p.csv"]),
    "positive_label": ("--positive-label spam", "spam"),
    "threshold": ("--threshold 0.3", 0.3),
    "thresholds": ("--thresholds 0.1:0.35:0.1 --thresholds 0.5,0.9", [0.1, 0.2, 0.3, 0.5, 0.9]),
    "average": ("--average tasks", "tasks"),
    "each_task": ("--each-task", True),
    "costs": ("--costs k=1=0.5 --costs b=2", {"k=1": 0.5, "b": 2}),
    "requirements": (
        """--requirements 'precision >= 0.9' --requirements '{"metric": "a>b", "max_risk": 1}'""",
        [{"metric": "precision", "min_score": 0.9}, {"metric": "a>b", "max_risk": 1}],
    ),
    "binary": ("--binary", True),
    "decimals": ("--decimals 2", 2),
    "label_column": ("--label-column y", "y"),
    "join_by_position": ("--join-by-position", True),
    "skip_blank_rows": ("--skip-blank-rows", True),
    "dictionary": ("--dictionary d.json", Path("d.json")),
    "range": ("--range -1 1e2", (-1, 100)),
    "missing": ("--missing worst", "worst"),
    "clip": ("--clip", True),
    "delta": ("--delta 0.01", 0.01),
    "confidence": ("--confidence 0.99", 0.99),
    "na_values": ("--na-values -1,-999 --na-values none", [-1, -999]),
    "looks": ("--looks 3", 3),
    "tried": ("--tried 10^6", 10**6),
    "method": ("--method bernstein", "bernstein"),
    "bernstein_constant": ("--bernstein-constant 0", 0),
    "n": ("--n 500", 500),
    "size": ("--size 2^1000", 2**1000),
    "family_sizes": ("--family-sizes k=1=3 --family-sizes b=2^70", {"k=1": 3, "b": 2**70}),
    "max_risk": ("--max-risk 0.1", 0.1),
    "min_score": ("--min-score 0", 0),
    "baseline": ("--baseline 007", "007"),
    "margin": ("--margin -0.02", -0.02),
    "target_excess_risk": ("--target-excess-risk 0.05", 0.05),
    "pool": ("--pool 500", 500),
    "race_id": ("--race-id 00ff", "00ff"),
    "seed": ("--seed 7", 7),
    "tolerance": ("--tolerance 0.01", 0.01),
    "id_column": ("--id-column q", "q"),
    "no_id_column": ("--no-id-column", True),
    "task_column": ("--task-column t", "t"),
    "candidate_columns": ("--candidate-columns a,b --candidate-columns c", ["a,b", "c"]),
    "name_columns": ("--name-columns model", ["model"]),
    "value_column": ("--value-column f1", "f1"),
    "ignore_columns": ("--ignore-columns cost", ["cost"]),
    "transposed": ("--no-transposed", False),
    "check_direction": ("--no-check-direction", False),
    "files_are": ("--files-are tasks", "tasks"),
    "named_by": ("--named-by file", "file"),
    "header_row": ("--header-row 2", 2),
    "separator": ("--separator tab", "\t"),
    "decimal_mark": ("--decimal-mark ,", ","),
    "percent_as": ("--percent-as points", "points"),
    "sheet": ("--sheet 2024", "2024"),
    "metric": ("--metric acc", "acc"),
    "filter": ("--filter strict", "strict"),
}
COUNTS = {"a": {"values": [0, 1], "counts": [9, 1]}, "b": {"values": [0, 1], "counts": [7, 3]}}
DIFFERENCES = {"reference": "a", "histograms": {"b": {"values": [0, 1], "counts": [8, 2]}}}
REQUESTS = [
    {"predictions": {"a": [0, 1]}, "labels": [1, 1], "tasks": ["x", "y"], "metric": "f1"},
    {"losses": {"a": [0, 1, 0]}, "example_ids": [1, 1, 2]},
    {"mean_losses": {"a": 0.33}, "n": 3, "binary": True, "decimals": 2},
    {"mean_scores": {"a": 0.5}, "n": 30},
    {"loss_histograms": COUNTS, "difference_histograms": DIFFERENCES},
    {"score_histograms": COUNTS, "preparation": {"rows": 20, "filled": {"a": 1}}},
]
REQUEST_ONLY_FIELDS = set().union(*REQUESTS) - set(OPTION_CASES)


def get_option_fields(question):
    if question.options is None:
        return set(question.request.model_fields)
    fields = {*question.request.model_fields, *question.file_options.model_fields}
    return fields - REQUEST_ONLY_FIELDS


@pytest.mark.parametrize("question", QUESTIONS, ids=lambda question: question.name)
def test_every_field_has_option(riskbound_command, monkeypatch, question):
    calls = []

    def record_arguments(_, arguments):
        calls.append(arguments)
        raise riskbound.InputError("stop", "Only the arguments matter here.")

    monkeypatch.setattr(commands, "load_arguments", record_arguments)
    fields = get_option_fields(question)
    assert fields <= set(OPTION_CASES), "add the new field to OPTION_CASES or REQUESTS"
    for data_kind in FILE_KINDS:
        used = fields - (FILE_KINDS.keys() - {data_kind})
        riskbound_command(" ".join([question.name, *(OPTION_CASES[field][0] for field in used)]))
        assert calls.pop() == {field: OPTION_CASES[field][1] for field in used}


@pytest.mark.parametrize("body", REQUESTS)
def test_request_file_matches_api_reply(riskbound_command, api, body):
    Path("request.json").write_text(json.dumps(body | {"delta": 0.2, "looks": 2}))
    result = riskbound_command("select --request request.json --delta 0.1 --json")
    assert json.loads(result.out) == api.answer("select", **body, delta=0.1, looks=2)


def test_omitted_options_keep_request_fields(riskbound_command):
    request = {"losses": {"a": [2, None]}, "clip": True, "missing": "worst"}
    Path("request.json").write_text(json.dumps(request))
    assert riskbound_command("select --request request.json").status == 0


@pytest.mark.parametrize("question", QUESTIONS, ids=lambda question: question.name)
def test_help_is_not_truncated_at_80_columns(riskbound_command, question):
    text = riskbound_command(f"{question.name} --help").out
    assert all(f"--{field.replace('_', '-')} " in text for field in get_option_fields(question))
    assert "…" not in text


def test_serve_forwards_settings(riskbound_command, monkeypatch):
    calls = []
    monkeypatch.setattr("riskbound.cli.commands.run", lambda **settings: calls.append(settings))
    riskbound_command("serve --host localhost --port 9 --workers 2 --root-path /ml")
    riskbound_command("serve")
    assert calls[0] == {"host": "localhost", "port": 9, "workers": 2, "root_path": "/ml"}
    assert calls[1] == dict.fromkeys(calls[0])
