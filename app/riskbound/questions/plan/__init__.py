"""The `plan` question: the sample size that a target or a gate requires."""

from riskbound.questions.examples import BERNSTEIN, PROMPTS
from riskbound.questions.plan.answer import build_reply
from riskbound.questions.plan.schema import PlanOptions, PlanReply, PlanRequest
from riskbound.questions.question import Help, Question

_HELP = Help(
    title="How many examples do I need?",
    text=(
        "Exact for `hoeffding` and `bernstein`; an estimate from a pilot for the default method, "
        "or for a gate against a baseline."
    ),
    python="""Find how many examples bring the bound on excess risk down to `target_excess_risk`.

    Give `size`, `family_sizes` or a `dictionary` for an exact number, or pilot data as for
    `select` for an estimate. With a pilot, `baseline` and a negative `margin` size a gate instead.

    >>> plan(size=100, target_excess_risk=0.1).n
    1659
    """,
    command="--size 100 --target-excess-risk 0.05",
    examples={
        "before_any_data": (
            "Within 0.05 of the best of 100",
            {"size": 100, "target_excess_risk": 0.05},
        ),
        "from_a_pilot": (
            "Within 0.02 of the best, from a pilot",
            {"scores": PROMPTS, "target_excess_risk": 0.02},
        ),
        "gate": (
            "To pass a gate that allows a fall of 0.05, from a pilot",
            {"scores": PROMPTS, "baseline": "polite", "margin": -0.05},
        ),
        "fast_rate": (
            "Two families under a Bernstein condition, with 2 looks",
            BERNSTEIN
            | {"family_sizes": {"small": 2, "large": 128}, "target_excess_risk": 0.01, "looks": 2},
        ),
    },
    file_options={"target_excess_risk": 0.005},
)
PLAN = Question("plan", PlanRequest, PlanReply, build_reply, _HELP, PlanOptions)
