"""The `race` question: which evaluations to run next, and the current selection."""

from typing import Any

from riskbound.core.racing import Schedule, compute_example_order
from riskbound.questions.examples import PROMPTS
from riskbound.questions.question import Help, Question
from riskbound.questions.race.answer import answer
from riskbound.questions.race.schema import RaceOptions, RaceReply, RaceRequest

_INITIAL_REQUEST: dict[str, Any] = {"scores": {name: [] for name in PROMPTS}, "pool": 40}
_FIRST_LOOK_IDS = compute_example_order(list(map(str, range(40))), 0)[
    : Schedule.from_pool_size(40).sizes[0]
]

_HELP = Help(
    title="What should I evaluate next, and which one is it if I stop now?",
    text=(
        "Takes the results so far and says what to evaluate next, so that clear losers are not "
        "evaluated in full. Every reply is a full answer, and holds wherever you stop."
    ),
    python="""Say what to evaluate next, and which candidate to pick if you stop now.

    Start with `pool` and no values. Evaluate what `next` asks for, and send all the results so
    far with `race_id`, until `done`. All the replies of a race hold together with probability
    1 − `delta`, so you may stop at any one. `run_race` drives this loop for you.

    >>> start = race(scores={"old": [], "new": []}, pool=500)
    >>> ids = start.next[0].example_ids
    >>> results = {"old": [0] * len(ids), "new": [1] * len(ids)}
    >>> reply = race(scores=results, example_ids=ids, pool=500, race_id=start.race_id)
    >>> reply.selected, reply.estimate.empirical, reply.done, reply.evaluations.used
    ('new', 1.0, True, 38)
    """,
    command="--scores results.csv --pool 500 --next next.csv",
    examples={
        "start": ("Start a race of three prompts on 40 questions", _INITIAL_REQUEST),
        "first_results": (
            "The same race, with the results that its first reply asked for",
            _INITIAL_REQUEST
            | {
                "race_id": "e4a4b998089e0602d7bc00d5165ad1b5bea4",
                "example_ids": _FIRST_LOOK_IDS,
                "scores": {
                    name: [PROMPTS[name][id_] for id_ in _FIRST_LOOK_IDS] for name in PROMPTS
                },
            },
        ),
    },
    file_options={
        "pool": 1200,
        "race_id": "6f15c798089e0602d7bc00d50ba1b3fcbcf1",
        "ignore_columns": ["example_id"],
        "no_id_column": True,
    },
    built_in_tables=("digits",),
)
RACE = Question("race", RaceRequest, RaceReply, answer, _HELP, RaceOptions)
