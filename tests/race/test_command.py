"""`riskbound race` with each table layout, a pool file and `--next`."""

import csv
import json
from pathlib import Path

import pytest

import riskbound
from riskbound.cli import run
from tests.race.helpers import draw_bernoulli_table, get_final_reply

TABLE = draw_bernoulli_table({"small": 0.5, "large": 0.8, "tiny": 0.05}, 80)
IDS = ["007", "7", *(f"q{row}" for row in range(78))]


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("pool.txt").write_text("\n".join(IDS))
    Path("names.json").write_text(json.dumps({"candidates": [{"name": name} for name in TABLE]}))

    def run_command(line):
        status, captured = run(["race", *line.split()]), capsys.readouterr()
        return json.loads(captured.out) if "--json" in line and not status else captured.err

    return run_command


def read_rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def write_rows(path, rows):
    with Path(path).open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def write_wide_table(results):
    ids = dict.fromkeys(id_ for _, id_ in results)
    rows = [[id_, *(results.get((name, id_), "") for name in TABLE)] for id_ in ids]
    return write_rows("wide.csv", [["example_id", *TABLE], *rows])


def write_long_table(results):
    rows = [[*cell, value] for cell, value in results.items()]
    return write_rows("long.csv", [["candidate", "example_id", "score"], *rows])


def write_candidate_files(results):
    for name in TABLE:
        rows = [[id_, value] for (candidate, id_), value in results.items() if candidate == name]
        write_rows(f"{name}.csv", [["example_id", "score"], *rows])
    return " ".join(f"{name}.csv" for name in TABLE)


def write_harness_logs(results):
    for name in {name for name, _ in results}:
        lines = [
            {"doc_id": id_, "doc": {}, "resps": [], "filtered_resps": [], "doc_hash": id_}
            | {"filter": "none", "metrics": ["acc"], "acc": value}
            for (candidate, id_), value in results.items()
            if candidate == name
        ]
        (log_directory := Path("logs", name)).mkdir(parents=True, exist_ok=True)
        text = "".join(f"{json.dumps(line)}\n" for line in lines)
        (log_directory / "samples_quiz_2026-01-01T00-00-00.000000.jsonl").write_text(text)
    return "logs" if results else write_wide_table(results)


@pytest.mark.parametrize(
    "write_results", [write_wide_table, write_long_table, write_candidate_files, write_harness_logs]
)
@pytest.mark.parametrize("is_remote", [False, True])
def test_completes_race_for_each_layout(command, write_results, is_remote, server):
    options = "--pool pool.txt --dictionary names.json --next next.csv --json"
    options += f" --url {server}" * is_remote
    reply = command(f"--scores {write_results(results := {})} {options}")
    while requested := read_rows("next.csv")[1:]:
        results |= {(name, id_): TABLE[name][IDS.index(id_)] for name, id_ in requested}
        reply = command(f"--scores {write_results(results)} {options} --race-id {reply['race_id']}")
        assert isinstance(reply, dict), reply
    expected = get_final_reply(TABLE, IDS, data_kind="scores").model_dump()
    for field in ("done", "candidates", "evaluations", "race_id"):
        assert reply[field] == expected[field]


def test_multi_task_ids_have_task_prefix(server, tmp_path):
    pool = [f"{task}/{id_}" for task in ("law", "maths") for id_ in range(5)]
    race_id = riskbound.race(scores={"a": []}, pool=pool).race_id
    rows = [["task", "doc_id", "a"], *([*id_.split("/"), 1] for id_ in pool)]
    for row_count in (3, 8):
        path = write_rows(tmp_path / "results.csv", rows[: 1 + row_count])
        for send_request in (riskbound.race, riskbound.Client(server).race):
            reply = send_request(scores=path, pool=pool, race_id=race_id, task_column="task")
            assert set(reply.next[0].example_ids) == set(pool[row_count:])


@pytest.mark.parametrize(
    "text",
    [
        "007\n7.0\nq\n",
        "\ufeff007\r\n 7\r\n\r\nq",
        "example_id\n007\n7\nq\n",
        'topic,id\n"a, b",007\nc,7\nd,q\n',
    ],
)
def test_reads_pool_file(command, text):
    Path("pool.txt").write_text(text, encoding="utf-8")
    reply = command("--dictionary names.json --pool pool.txt --json")
    assert set(reply["next"][0]["example_ids"]) == {"007", "7", "q"}


@pytest.mark.parametrize("text", ["", "a,b\n1,2\n", "id\tb\n1\t2\n", '["a"]'])
def test_rejects_invalid_pool_file(command, text):
    Path("pool.txt").write_text(text)
    assert "one id a line" in command("--dictionary names.json --pool pool.txt")


def test_next_file_escapes_formulas(command):
    request = {"scores": {"=1+1": []}, "pool": ["@SUM(1)", "-2+3", "-5", 'a,"b"\n=c']}
    Path("request.json").write_text(json.dumps(request))
    command("--request request.json --next next.csv")
    header, *rows = read_rows("next.csv")
    assert header == ["candidate", "example_id"]
    assert sorted(rows) == [["'=1+1", id_] for id_ in ("'-2+3", "'@SUM(1)", "-5", 'a,"b"\n=c')]


@pytest.mark.parametrize(
    "text", ["example_id,a\n", "candidate,example_id,score\n", "candidate,example_id\na,1,0.5\n"]
)
def test_next_file_does_not_overwrite_results(command, text):
    Path("mine.csv").write_text(text)
    assert "another name" in command("--dictionary names.json --pool 9 --next mine.csv")
    assert Path("mine.csv").read_text() == text


def test_printed_reply_shows_race_id_and_next_batch():
    reply = riskbound.race(scores={"a": [], "b": []}, pool=40)
    assert reply.race_id in str(reply)
    assert "+19" in str(reply)
