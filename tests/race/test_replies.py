"""Checks race replies against reference results and an independent implementation."""

import json
from hashlib import sha256

import numpy as np
import polars as pl
import pytest
from scipy.stats import beta

import riskbound
from riskbound.core.racing import Schedule
from tests.race.helpers import draw_bernoulli_table, get_final_reply, iterate_replies

RISKS = {"a": 0.2, "b": 0.25, "c": 0.5, "d": 0.9}
TABLE = draw_bernoulli_table(RISKS, 300)


def compute_order(n, seed=0):
    return sorted(range(n), key=lambda id_: sha256(f"{seed}:{id_}".encode()).hexdigest())


def test_matches_reference_races(shared):
    lines = map(json.loads, (shared / "expected" / "questions.jsonl").read_text().splitlines())
    cases = [case for case in lines if case["question"] == "race"]
    assert len(cases) == 3
    for case in cases:
        frame = pl.read_csv(shared / "data" / case["file"])
        table = {name: frame[name].to_numpy() for name in frame.columns[1:]}
        *earlier, reply = iterate_replies(
            table, frame[:, 0].to_list(), case["key"], **case["options"]
        )
        assert case["expected"] == {
            "selected": reply.selected,
            "excess_risk_bound": pytest.approx(reply.excess_risk_bound, rel=1e-5),
            "best_set_size": len(reply.best_set),
            "evaluations": reply.evaluations.used,
            "full": reply.evaluations.full,
            "rounds": len(earlier),
        }


@pytest.mark.parametrize(
    ("pool", "sizes"),
    [(1, [1]), (19, [19]), (20, [16, 20]), (40, [19, 24, 31, 40]), (52, [19, 24, 31, 40, 52])],
)
def test_schedule_sizes_and_shares(pool, sizes):
    schedule = Schedule.from_pool_size(pool)
    assert schedule.sizes.tolist() == sizes
    assert schedule.shares.sum() == pytest.approx(1)
    assert schedule.shares[-1] == (0.5 if sizes[1:] else 1)


@pytest.mark.parametrize("seed", [0, 7])
def test_examples_are_ordered_by_digest(seed):
    reply = riskbound.race(losses={"a": [], "b": []}, pool=40, seed=seed)
    expected_ids = list(map(str, compute_order(40, seed)[:19]))
    assert [batch.example_ids for batch in reply.next] == [expected_ids, expected_ids]


def test_candidate_bounds_use_own_look():
    reply, order = get_final_reply(TABLE), compute_order(300)
    assert len({candidate.n for candidate in reply.candidates}) > 2
    for candidate in reply.candidates:
        share = 1 / 2 if candidate.n == 300 else 1 / (2 * (len(reply.look_sizes) - 1))
        alpha, errors = 0.05 / 4 / 4 * share, TABLE[candidate.name][order[: candidate.n]].sum()
        assert candidate.upper == pytest.approx(beta.isf(alpha, errors + 1, candidate.n - errors))
        assert candidate.lower == pytest.approx(beta.ppf(alpha, errors, candidate.n - errors + 1))
        assert candidate.terms.level == pytest.approx(alpha)
        assert candidate.terms.delta_share == pytest.approx(4 * alpha)


def test_pair_matches_select_at_earlier_look():
    reply, order = get_final_reply(TABLE), compute_order(300)
    for candidate in reply.candidates[1:]:
        n = min(candidate.n, reply.n)
        looks = 2 if n == 300 else 2 * (len(reply.look_sizes) - 1)
        prefix = {name: values[order[:n]] for name, values in TABLE.items()}
        reference = riskbound.select(losses=prefix, looks=looks)
        assert reference.selected == reply.selected
        (expected,) = (other for other in reference.candidates if other.name == candidate.name)
        assert candidate.excess_if_best == pytest.approx(expected.excess_if_best)


def test_single_look_matches_select():
    table = draw_bernoulli_table(RISKS, 19)
    reply, reference = get_final_reply(table), riskbound.select(losses=table)
    assert (reply.risk, reply.best_set) == (reference.risk, reference.best_set)
    assert reply.excess_risk_bound == pytest.approx(reference.excess_risk_bound)


def test_bounds_are_vacuous_without_values():
    reply = riskbound.race(scores={"a": [], "b": []}, pool=100, range=(1, 5))
    assert [
        (candidate.n, candidate.score.lower, candidate.score.upper)
        for candidate in reply.candidates
    ] == [(0, 1, 5)] * 2
    assert (reply.excess_risk_bound, reply.best_set, reply.done) == (4, ["a", "b"], False)


def test_single_candidate_skips_to_last_look():
    first, last = iterate_replies({"a": TABLE["a"]})
    assert len(first.next[0].example_ids) == last.n == 300


def test_tolerance_uses_data_units():
    reference = get_final_reply(TABLE, tolerance=0.2)
    points = {name: 100 - 100 * values for name, values in TABLE.items()}
    scaled = get_final_reply(points, data_kind="scores", range=(0, 100), tolerance=20)
    assert scaled.evaluations == reference.evaluations
    assert reference.evaluations.used < get_final_reply(TABLE).evaluations.used
    assert 0 < scaled.excess_risk_bound <= 20
    assert "pool ran out" not in scaled.summary


def test_good_enough_uses_earlier_look_of_each_pair():
    reply, order = get_final_reply(TABLE), compute_order(300)
    (c,) = (candidate for candidate in reply.candidates if candidate.name == "c")
    assert (reply.best_set, c.n < 300) == (["a", "b"], True)
    # A single candidate's upper bound gets δ/2, like the comparisons, which 3 rivals share.
    looks, bounds = 3 * 2 * (len(reply.look_sizes) - 1), []
    for best in reply.best_set:
        differences = (1 + TABLE["c"] - TABLE[best])[order[: c.n]]
        bounds.append(
            riskbound.select(losses={"gap": differences}, range=(0, 2), looks=looks).risk.upper - 1
        )
    evaluated = {candidate.name: np.full(300, np.nan) for candidate in reply.candidates}
    for candidate in reply.candidates:
        evaluated[candidate.name][order[: candidate.n]] = TABLE[candidate.name][
            order[: candidate.n]
        ]
    options = {"pool": 300, "race_id": reply.race_id, "costs": {"a": 4, "b": 3, "c": 2, "d": 1}}
    below, above = (
        riskbound.race(losses=evaluated, tolerance=max(bounds) + offset, **options)
        for offset in (-1e-4, 1e-4)
    )
    assert (below.good_enough, below.cheapest) == (["a", "b"], "b")
    assert (above.good_enough, above.cheapest) == (["a", "b", "c"], "c")
    assert "the cheapest is 'c'" in above.summary


def test_requests_only_pending_values():
    order, race_id = compute_order(40), riskbound.race(losses={"a": [], "b": []}, pool=40).race_id
    values = np.zeros(40)
    values[order[20]] = np.nan
    reply = riskbound.race(losses={"a": values, "b": np.zeros(40)}, pool=40, race_id=race_id)
    assert [(candidate.name, candidate.n) for candidate in reply.candidates] == [
        ("b", 40),
        ("a", 19),
    ]
    assert [(candidate.candidate, candidate.example_ids) for candidate in reply.next] == [
        ("a", [str(order[20])])
    ]
    assert reply.evaluations.used == 79
    assert "20 values" in next(n.message for n in reply.notes if n.code == "values_waiting")


def test_stopped_candidate_resumes_for_new_leader():
    schedule = Schedule.from_pool_size(40)
    exceeds_tolerance = np.array([False, True, False])
    assert schedule.compute_next_sizes(np.array([31, 19, 24]), 0, exceeds_tolerance).tolist() == [
        31,
        24,
        24,
    ]
    assert schedule.compute_next_sizes(np.array([19, 40, 24]), 0, exceeds_tolerance).tolist() == [
        24,
        40,
        24,
    ]


def test_reply_is_invariant_to_input_order():
    ids, rows = [f"q{row}" for row in range(300)], np.random.default_rng(0).permutation(300)
    shuffled = {name: TABLE[name][rows] for name in reversed(TABLE)}
    assert get_final_reply(shuffled, [ids[row] for row in rows]) == get_final_reply(TABLE, ids)


def test_copies_are_evaluated_once_and_must_agree():
    dictionary = {"candidates": [{"name": "a"}, {"name": "twin", "same_as": "a"}]}
    reply = get_final_reply(TABLE, dictionary=dictionary)
    assert reply.evaluations == get_final_reply(TABLE).evaluations
    options = {"pool": 300, "dictionary": dictionary, "race_id": reply.race_id}
    halves = TABLE | {"a": TABLE["a"][:150], "twin": np.r_[np.full(150, np.nan), TABLE["a"][150:]]}
    assert riskbound.race(losses=halves, **options).risk == reply.risk
    with pytest.raises(riskbound.InputError, match="copies"):
        riskbound.race(losses=TABLE | {"twin": 1 - TABLE["a"]}, **options)
