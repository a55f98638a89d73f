"""`first_candidates` shortens a reply's lists, and changes nothing else."""

import numpy as np
import polars as pl
import pytest

import riskbound

SCORES = {f"m{k:02}": [1] * (200 - 6 * k) + [0] * (6 * k) for k in range(30)}
DICTIONARY = {"candidates": [{"name": name} for name in SCORES]}


@pytest.mark.parametrize(
    ("route", "body", "listed"),
    [
        ("select", {"scores": SCORES, "tolerance": 0.3}, "candidates"),
        ("certify", {"scores": SCORES, "min_score": 0.4}, "candidates"),
        ("compare", {"scores": SCORES, "baseline": "m09"}, "candidates"),
        ("bounds", {"dictionary": DICTIONARY, "n": 100}, "candidates"),
        ("deduplicate", {"dictionary": DICTIONARY}, "groups"),
    ],
)
def test_only_the_list_changes(api, route, body, listed):
    full, short = api.answer(route, **body), api.answer(route, **body, first_candidates=3)
    assert api.answer(route, **body, first_candidates=30) == full
    assert short.pop(listed) == full.pop(listed)[:3]
    assert (short.pop("left_out"), full.pop("left_out")) == ({listed: 27}, {})
    assert short["notes"].pop(0)["code"] == "shortened"
    assert short == full


def test_all_pairs_are_listed_among_the_first_and_ranked_among_all():
    full, short = (riskbound.compare(scores=SCORES, first_candidates=n) for n in (None, 5))
    assert (
        short.candidates[0].beats == full.candidates[0].beats[: 5 - full.candidates[0].rank.worst]
    )
    assert short.to_view().tables[0].rows == full.to_view().tables[0].rows[:5]
    assert "25 of `candidates`" in " ".join(str(short).split())


def test_a_race_continues_with_the_most_useful_batches(api):
    start = {"scores": {name: [] for name in SCORES}, "pool": 100}
    full, short = api.answer("race", **start), api.answer("race", **start, first_candidates=2)
    assert (short["race_id"], short["done"]) == (full["race_id"], False)
    assert short["next"] == full["next"][:2]
    assert short["left_out"] == {"candidates": 28, "next": 28}


def test_notes_and_columns_do_not_grow_with_the_candidates(api):
    values = np.repeat(np.random.default_rng(0).random((4, 1500)).round(3), 2, axis=1)
    lines = [["id", *(f"m{k}" for k in range(3000))], ["q", *[""] * 3000]]
    lines += [[f"q{index}", *map(str, row)] for index, row in enumerate(values)]
    files = {"scores": ("t.csv", "\n".join(map(",".join, lines)))}
    response = api.upload("select", files, missing="worst", first_candidates=2)
    reply = response.json()
    assert {"missing_filled", "sample_agreement"} <= {note["code"] for note in reply["notes"]}
    assert [column["role"] for column in reply["reading"]["columns"]] == ["id", *["candidate"] * 2]
    assert len(response.content) < 6000 + len(str(reply["best_set"]))


def test_a_client_sends_it(server):
    with riskbound.Client(server) as client:
        reply = client.select(scores=SCORES, first_candidates=1)
    assert (len(reply.candidates), reply.left_out["candidates"]) == (1, 29)


@pytest.mark.parametrize("convert", [dict, pl.DataFrame])
def test_a_client_shortens_its_own_reading_as_this_process_does(server, convert):
    scores = convert({f"m{k}": [1] * k + [0] * (20 - k) for k in range(9)})
    with riskbound.Client(server) as client:
        reply = client.select(scores=scores, first_candidates=2)
    assert reply == riskbound.select(scores=scores, first_candidates=2)
