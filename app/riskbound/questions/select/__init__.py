"""The `select` question: picks a candidate, and bounds its risk and its excess risk."""

from riskbound.questions.examples import (
    BERNSTEIN,
    COSTS,
    HISTOGRAMS,
    LEADERBOARD,
    PREDICTIONS,
    PROMPTS,
    TASKS,
    build_differences,
)
from riskbound.questions.question import Help, Question
from riskbound.questions.select.answer import build_reply
from riskbound.questions.select.schema import SelectOptions, SelectReply, SelectRequest

_TWO_FAMILIES = {
    f"{family}-{number}": (family, risk)
    for family, size, risk in (("small", 2, 0.120), ("large", 128, 0.116))
    for number in range(1, size + 1)
}


_HELP = Help(
    title="Which one, how good is it, and who is still in the race?",
    text=(
        "Selects the candidate with the best mean after its penalty. `estimate` is its score or "
        "loss with a confidence interval, and `excess_risk_bound` its distance from the true best."
    ),
    python="""Pick the best candidate, and bound its true value and its distance from the best.

    Give `losses` (lower is better) or `scores` (higher is better), as a dict of columns, an array
    of examples × candidates, a frame, or paths. Values lie in `range`, by default (0, 1). Or give
    `predictions` with `labels` and a `metric`. All statements in the reply hold together with
    probability 1 − `delta`, by default 95%. `estimate` holds the selected candidate's figure on the
    sample and its confidence interval, in the units and the direction of the data.

    >>> reply = select(losses={"old": [1] * 30 + [0] * 70, "new": [1] * 7 + [0] * 93})
    >>> reply.selected, reply.estimate.empirical, round(reply.estimate.upper, 2), reply.best_set
    ('new', 0.07, 0.16, ['new'])
    """,
    command="--scores results.csv",
    examples={
        "prompts": ("Three prompts on 40 questions", {"scores": PROMPTS}),
        "copies_and_families": (
            "Losses, with a copy and two families",
            {
                "losses": {"ridge": [0.1, 0.3, 0.2], "forest": [0.0, 0.2, 0.1]},
                "dictionary": {
                    "candidates": [
                        {"name": "ridge", "families": ["linear"]},
                        {"name": "ridge-copy", "same_as": "ridge"},
                        {"name": "forest", "families": ["trees"]},
                    ]
                },
            },
        ),
        "ratings_with_repeats": (
            "Ratings from 1 to 5, two runs of each question, and a failed run",
            {
                "scores": {"a": [5, 4, 4, 4, 3, 5], "b": [3, 3, None, 4, 2, 2]},
                "example_ids": ["q1", "q1", "q2", "q2", "q3", "q3"],
                "range": {"low": 1, "high": 5},
                "missing": "worst",
            },
        ),
        "predictions": ("F1, from probabilities and labels", PREDICTIONS | {"metric": "f1"}),
        "macro_average": (
            "Two tasks that count the same, whatever their size",
            {"scores": PROMPTS, "tasks": TASKS, "average": "tasks"},
        ),
        "cheapest": (
            "The cheapest that is within 0.4 of the best",
            {"scores": PROMPTS, "tolerance": 0.4, "costs": COSTS},
        ),
        "leaderboard": ("Rounded accuracies from a leaderboard", LEADERBOARD),
        "best_of_many": ("The best 3 of 500 tried", {"scores": PROMPTS, "tried": 500}),
        "histograms": (
            "Ten million examples, as histograms",
            HISTOGRAMS | build_differences("new", "old", [4_500, 9_990_000, 5_500]),
        ),
        "two_family_sizes": (
            "Worked example: a family of 128 beats one of 2 despite its penalty",
            BERNSTEIN
            | {
                "n": 2000,
                "mean_losses": {name: risk for name, (_, risk) in _TWO_FAMILIES.items()},
                "dictionary": {
                    "candidates": [
                        {"name": name, "families": [family]}
                        for name, (family, _) in _TWO_FAMILIES.items()
                    ]
                },
            },
        ),
    },
    file_options={"delta": 0.05},
)
SELECT = Question("select", SelectRequest, SelectReply, build_reply, _HELP, SelectOptions)
