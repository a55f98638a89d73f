"""The `certify` question: tests each candidate against a threshold or a baseline."""

from riskbound.questions.certify.answer import build_reply
from riskbound.questions.certify.request import CertifyOptions, CertifyRequest
from riskbound.questions.certify.schema import CertifyReply
from riskbound.questions.examples import (
    HISTOGRAMS,
    LEADERBOARD,
    PREDICTIONS,
    PROMPTS,
    TASKS,
    build_differences,
)
from riskbound.questions.question import Help, Question

_HELP = Help(
    title="Which ones provably meet a threshold, or beat a baseline?",
    text=(
        "A release gate. The chance of any false certificate is at most `delta`. If nothing "
        "is certified, `passed` is false and the command exits with 1."
    ),
    python="""Find the candidates that provably meet a threshold, beat a baseline, or both.

    Give data as for `select`, and `max_risk` (with losses), `min_score` (with scores), or the name
    of a `baseline` with an optional `margin`. The chance of any false certificate is at most
    `delta`. For a candidate that is not certified, the claim is unproved and not disproved.
    `passed` is true if any candidate is certified, and is the reply's truth value.

    >>> reply = certify(scores={"a": [1] * 95 + [0] * 5, "b": [1, 0] * 50}, min_score=0.8)
    >>> reply.passed, reply.certified
    (True, ['a'])
    """,
    command="--scores results.csv --min-score 0.9",
    examples={
        "threshold": ("Which prompts score above 0.7?", {"scores": PROMPTS, "min_score": 0.7}),
        "baseline": (
            "Which beat production by more than 0.05?",
            {"scores": PROMPTS, "baseline": "terse", "margin": 0.05},
        ),
        "not_worse": (
            "Which are not worse than production by more than 0.1, on one of 3 planned looks?",
            {"scores": PROMPTS, "baseline": "polite", "margin": -0.1, "looks": 3},
        ),
        "threshold_on_probabilities": (
            "The most recall at a precision above 0.6",
            PREDICTIONS
            | {
                "metric": "recall",
                "thresholds": [0.3, 0.4, 0.5, 0.6, 0.7],
                "requirements": [{"metric": "precision", "min_score": 0.6}],
            },
        ),
        "each_task": (
            "Which score above 0.5 in every task?",
            {"scores": PROMPTS, "tasks": TASKS, "each_task": True, "min_score": 0.5},
        ),
        "leaderboard": (
            "Which score above 70%, of 50 tried?",
            LEADERBOARD | {"min_score": 70, "tried": 50},
        ),
        "histograms": (
            "Does it beat production on ten million examples?",
            HISTOGRAMS
            | build_differences("old", "new", [5_500, 9_990_000, 4_500])
            | {"baseline": "old"},
        ),
    },
    file_options={"max_risk": 0.04},
)
CERTIFY = Question("certify", CertifyRequest, CertifyReply, build_reply, _HELP, CertifyOptions)
