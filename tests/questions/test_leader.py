"""The summary explains why the candidate with the best sample mean is not the one chosen."""

import pytest

import riskbound

MEANS = {"mean_losses": {"leader": 0.3, "other": 0.305}, "n": 100}
LARGE_FAMILY = [{"name": name, "families": ["large"]} for name in ("leader", *"abcdefg")]
WEIGHTS = [{"name": "leader", "weight": 1}, {"name": "other", "weight": 99}]


@pytest.mark.parametrize(
    ("arguments", "expected_mean", "expected_cause"),
    [
        (
            {"scores": {"leader": [1] * 70 + [0] * 30, "other": [0.69] * 100}},
            "mean score on this sample, 0.7",
            "a higher variance",
        ),
        (
            {
                "predictions": {"leader": [1] * 2 + [0] * 98, "other": [1] * 100},
                "labels": [1] * 90 + [0] * 10,
                "metric": "precision",
            },
            "precision on this sample, 1",
            "a higher variance",
        ),
        (
            MEANS | {"dictionary": {"candidates": WEIGHTS}},
            "mean loss on this sample, 0.3",
            "a smaller weight in the dictionary (0.01 against 0.99)",
        ),
        (
            {
                "mean_losses": MEANS["mean_losses"] | dict.fromkeys("abcdefg", 0.9),
                "n": 100,
                "dictionary": {
                    "candidates": [*LARGE_FAMILY, {"name": "other", "families": ["small"]}]
                },
            },
            "mean loss on this sample, 0.3",
            "a smaller weight from its family (0.0625 against 0.5)",
        ),
    ],
)
def test_summary_explains_a_larger_penalty(arguments, expected_mean, expected_cause):
    reply = riskbound.select(**arguments)
    assert (reply.selected, reply.empirical_best) == ("other", "leader")
    assert f"'leader' has the best {expected_mean}, but is not selected" in reply.summary
    assert reply.summary.endswith(f"it has {expected_cause}.")


def test_race_summary_explains_fewer_examples():
    names = ("leader", "other")
    start = riskbound.race(scores={name: [] for name in names}, pool=200)
    first_ids = set(start.next[0].example_ids)
    scores = {
        "leader": [0.81 if str(index) in first_ids else None for index in range(200)],
        "other": [0.8] * 200,
    }
    reply = riskbound.race(scores=scores, pool=200, race_id=start.race_id)
    assert (reply.selected, reply.empirical_best) == ("other", "leader")
    assert f"it has fewer examples ({len(first_ids)} against 200)." in reply.summary


@pytest.mark.parametrize(
    ("leader_cost", "expected_ending"),
    [
        (9, "'leader' has the best mean loss on this sample, 0.3, but costs more."),
        (1, "the cheapest is 'leader'."),
    ],
)
def test_summary_explains_the_cheapest(leader_cost, expected_ending):
    reply = riskbound.select(**MEANS, tolerance=0.5, costs={"leader": leader_cost, "other": 2})
    assert reply.summary.endswith(expected_ending)


@pytest.mark.parametrize(
    ("tolerance", "expected_reason"),
    [(0.9, "costs the same and has a larger penalty"), (0.36, "is not shown to be within")],
)
def test_summary_explains_a_leader_that_costs_no_more(tolerance, expected_reason):
    reply = riskbound.select(
        mean_losses=MEANS["mean_losses"] | {"third": 0.31},
        n=100,
        dictionary={"candidates": [*WEIGHTS, {"name": "third", "weight": 1}]},
        tolerance=tolerance,
        costs={"leader": 1, "other": 1, "third": 1},
    )
    assert reply.cheapest == "other"
    assert f"on this sample, 0.3, but {expected_reason}" in reply.summary


def test_sentences_about_the_selected_candidate_cannot_be_read_as_about_the_leader():
    predictions = {"leader": [0.0] * 96 + [1.0] * 4} | {name: [0.25] * 100 for name in "ab"}
    reply = riskbound.select(
        predictions=predictions, labels=[0.0] * 100, metric="mse", range=(0, 1)
    )
    before, after = reply.summary.split("'leader' has the best MSE")
    assert "Its RMSE is 0.25," in before
    assert after.endswith("On this sample 'a' ties with 1 other.")
