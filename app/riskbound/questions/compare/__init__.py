"""The `compare` question: pairwise ranks, or differences from a baseline."""

from riskbound.questions.compare.answer import build_reply
from riskbound.questions.compare.schema import CompareOptions, CompareReply, CompareRequest
from riskbound.questions.examples import LEADERBOARD, PREDICTIONS, PROMPTS
from riskbound.questions.question import Help, Question

_HELP = Help(
    title="Who beats whom, and did anything get worse?",
    text=(
        "Gives each candidate's `estimate`. Without a baseline: who provably beats whom, and each "
        "range of ranks. With one: each difference from it, and a verdict. `passed` is false, and "
        "the command exits with 1, only if a candidate is proved to be worse."
    ),
    python="""Find who provably beats whom, or how each candidate differs from a `baseline`.

    Give data as for `select`. Each candidate has an `estimate` with a confidence interval. Without
    a baseline it gets a range of ranks, and with one an interval for its difference and a verdict.
    `worse` lists the proved regressions, and `passed` is true if there are none. The reply's truth
    value is `passed`; without a baseline, testing it raises `TypeError`.

    >>> scores = {"main": [1] * 90 + [0] * 10, "branch": [1] * 60 + [0] * 40}
    >>> reply = compare(scores=scores, baseline="main")
    >>> reply.passed, reply.worse, reply.candidates[0].estimate.empirical
    (False, ['branch'], 0.9)
    """,
    command="--scores results.csv --baseline main",
    examples={
        "ranks": ("Which prompt beats which?", {"scores": PROMPTS}),
        "regression": (
            "Is any worse than production by more than 0.05?",
            {"scores": PROMPTS, "baseline": "step-by-step", "tolerance": 0.05},
        ),
        "predictions": (
            "The difference in F1 from a baseline",
            PREDICTIONS | {"metric": "f1", "baseline": "ridge"},
        ),
        "leaderboard": ("Ranks from a leaderboard's rounded accuracies", LEADERBOARD),
    },
    file_options={"delta": 0.05},
)
COMPARE = Question("compare", CompareRequest, CompareReply, build_reply, _HELP, CompareOptions)
