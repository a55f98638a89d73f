"""A batch file edited in a spreadsheet is read correctly, or rejected with the cause."""

import csv
import shutil
import subprocess

import pytest

import riskbound
from riskbound.cli.next_file import write_next_file
from riskbound.core.racing import compute_example_order
from tests.page.test_libreoffice import CSV_IMPORT_FILTER
from tests.race.test_command import read_rows, write_rows

POOL = ["007", "0.50", "1e3", "true", "=1+1", "@x", "-a", "+1", "-5", "q"]
NAMES = ["=cmd", "1.1", "1.10", "b | c"]
HEADER = ["candidate", "example_id", "value"]


def start_race(names, pool):
    return riskbound.race(scores=dict.fromkeys(names, ()), pool=pool)


def write_completed_batch(directory):
    """Write a completed batch file. Return its path and the expected reply."""
    scores = {
        name: [(k + index) % 5 / 4 for index in range(len(POOL))] for k, name in enumerate(NAMES)
    }
    write_next_file(first := start_race(NAMES, POOL), path := directory / "batch.csv")
    cells = [(batch.candidate, id_) for batch in first.next for id_ in batch.example_ids]
    values = [scores[name][POOL.index(id_)] for name, id_ in cells]
    with path.open("r+", newline="") as file:
        rows = [[*row, x] for row, x in zip(read_rows(path), ["value", *values], strict=True)]
        csv.writer(file).writerows(rows)
    return path, riskbound.race(scores=scores, example_ids=POOL, pool=POOL, race_id=first.race_id)


def test_accepts_escaped_cells(tmp_path, server):
    path, expected = write_completed_batch(tmp_path)
    for send_request in (riskbound.race, riskbound.Client(server).race):
        reply = send_request(scores=path, pool=POOL, race_id=expected.race_id)
        assert (reply.done, reply.candidates) == (True, expected.candidates)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_reads_batch_saved_by_libreoffice(tmp_path, kind):
    path, expected = write_completed_batch(tmp_path)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [
        "soffice",
        profile,
        "--headless",
        f"--infilter={CSV_IMPORT_FILTER}",
        "--convert-to",
        kind,
    ]
    subprocess.run(
        [*command, "--outdir", tmp_path / "saved", path], check=True, capture_output=True
    )
    reply = riskbound.race(scores=tmp_path / "saved", pool=POOL, race_id=expected.race_id)
    assert reply.candidates == expected.candidates


def test_next_file_includes_omitted_candidates(tmp_path):
    reply = start_race(["a", "b"], POOL)
    write_next_file(
        reply.model_copy(update={"candidates": reply.candidates[:1]}), tmp_path / "next.csv"
    )
    assert {name for name, _ in read_rows(tmp_path / "next.csv")[1:]} == {"a", "b"}


def submit_files(directory, pool, *files, names=("a",), **options):
    paths = [
        write_rows(directory / f"{index}.csv", [HEADER, *rows]) for index, rows in enumerate(files)
    ]
    return riskbound.race(
        scores=paths, pool=pool, race_id=start_race(names, pool).race_id, **options
    )


def test_merges_aliases_across_files(tmp_path):
    first, second = [["'=a", "7", 1], ["b", "8", 0]], [["=a", "008", 1], ["b", "007", 0]]
    reply = submit_files(tmp_path, ["007", "008"], first, second, names=["=a", "b"])
    assert [(x.name, x.n, x.score.empirical) for x in reply.candidates] == [
        ("=a", 2, 1),
        ("b", 2, 0),
    ]


def test_rejects_rerun_under_alias(tmp_path):
    with pytest.raises(riskbound.InputError, match="one value per example"):
        submit_files(tmp_path, ["007", "008"], [["a", "7", 0], ["a", "007", 1]])


def test_dictionary_restores_name(tmp_path):
    arguments = tmp_path, ["p", "q"], [["0.1", "p", 1], ["0.1", "q", 1]]
    with pytest.raises(riskbound.InputError, match="spreadsheet"):
        submit_files(*arguments, names=["0.10"])
    dictionary = {"candidates": [{"name": "0.10"}]}
    assert submit_files(*arguments, names=["0.10"], dictionary=dictionary).selected == "0.10"


@pytest.mark.parametrize(
    ("pool", "ids", "code"),
    [
        (["7", "007"], ["7", "7"], "repeated_id"),
        (["07", "007", "q"], ["7", "q"], "outside_pool"),
        (["123456789012345678", "q"], ["1.23457E+17", "q"], "outside_pool"),
        (["3-4", "q"], ["04-Mar", "q"], "outside_pool"),
    ],
)
def test_rejects_unrecoverable_id(tmp_path, pool, ids, code):
    with pytest.raises(riskbound.InputError, match="spreadsheet") as raised:
        submit_files(tmp_path, pool, [["a", id_, 1] for id_ in ids])
    assert raised.value.code == code


def test_rejects_id_converted_to_later_id(tmp_path):
    pools = ([f"00{number}", str(number), "q"] for number in range(1, 10))
    pool = next(pool for pool in pools if list(compute_example_order(pool[:2], 0)) == [0, 1])
    assert submit_files(tmp_path, pool, [["a", pool[0], 1], ["a", "q", 1]]).evaluations.used == 2
    with pytest.raises(riskbound.InputError, match="spreadsheet") as raised:
        submit_files(tmp_path, pool, [["a", pool[1], 1], ["a", "q", 1]])
    assert raised.value.code == "unclear_id"


def test_row_indices_do_not_match_zero_padded_ids():
    race_id = start_race(["a"], pool := ["00", "01"]).race_id
    with pytest.raises(riskbound.InputError, match="without ids"):
        riskbound.race(scores={"a": [1, 0]}, pool=pool, race_id=race_id)
