"""The `bounds` question: the guarantees for `n` examples and a dictionary, without data."""

from collections.abc import Iterator

import numpy as np

from riskbound.core.methods.base import ClosedFormMethod
from riskbound.display.numbers import format_bound_cell, format_count, format_upper_bound
from riskbound.display.view import Row, TableView, build_table_view
from riskbound.questions import reporting, wording
from riskbound.questions.examples import BERNSTEIN, SUMMED_WEIGHTS, TWELVE_LABELS
from riskbound.questions.inputs import Inputs
from riskbound.questions.methods import choose_method
from riskbound.questions.question import Help, Question
from riskbound.schemas.fields import ExampleCount
from riskbound.schemas.options import MethodOptions, SizeOptions
from riskbound.schemas.parts import BoundedCandidate, Terms, build_family_table
from riskbound.schemas.replies import PenaltyReply


class BoundsRequest(MethodOptions, SizeOptions):
    """`n`, and one of `dictionary`, `size` and `family_sizes`."""

    n: ExampleCount
    """The number of examples."""


class BoundsReply(PenaltyReply):
    """What n examples guarantee, before any data."""

    penalty: float
    """The largest penalty, which gives `oracle_bound`."""
    terms: Terms
    """The steps to that penalty."""
    candidates: list[BoundedCandidate] | None
    """One for each group, by penalty. Null where only sizes were given."""

    def _build_tables(self, top: int | None) -> Iterator[TableView]:
        numeric_columns = ("Weight", "Penalty", "Bound if best")
        yield build_table_view(self.candidates or [], top, _build_row, numeric_columns)
        yield build_family_table(self.families, top)


def _build_row(candidate: BoundedCandidate) -> Row:
    cells = {
        "Candidate": candidate.format_label(),
        "Weight": f"{candidate.weight:#.3g}",
        "Penalty": format_bound_cell(candidate.penalty),
        "Bound if best": format_bound_cell(candidate.oracle_bound),
    }
    return Row(cells)


def build_reply(options: BoundsRequest, inputs: Inputs) -> BoundsReply:
    method = choose_method(options, inputs)
    assert isinstance(method, ClosedFormMethod), "other methods are rejected without data"
    dictionary, width = inputs.dictionary, inputs.scale.width
    fields, oracle_bounds = reporting.build_penalty_fields(method, inputs, options.n)
    penalties = width * method.compute_penalties(options.n)
    terms = reporting.build_term_rows(method, method.compute_terms(), width)
    candidates = None
    if dictionary.groups:
        columns = {"penalty": penalties, "oracle_bound": oracle_bounds, "terms": terms}
        candidates = reporting.to_rows(reporting.build_group_columns(dictionary) | columns)
        candidates.sort(key=lambda candidate: candidate["penalty"])
    largest_index = int(np.argmax(penalties))
    summary = (
        f"`{fields['method']}` is to select among {wording.format_candidates(inputs)} on "
        f"{format_count(options.n, 'example')}. {wording.format_confidence(options)}, the one that "
        f"it selects will be worse than the true best{wording.format_among(options)} by at most "
        f"{format_upper_bound(fields['oracle_bound'])}, given the listed assumptions."
    )
    if fields["oracle_bound"] >= width:
        summary += " That says nothing, since the range is no wider."
    if dictionary.effective_size == 1 and not dictionary.tried:
        summary = "There is only one candidate, so it is the best on any number of examples."
    notes = reporting.build_vacuous_notes({"oracle_bound": fields["oracle_bound"]}, width)
    return BoundsReply(
        summary=summary,
        penalty=penalties[largest_index],
        terms=terms[largest_index],
        candidates=candidates,
        **fields,
        **reporting.build_promise_fields(options, inputs, notes),
    )


_HELP = Help(
    title="What do n examples guarantee, before any data?",
    text="The penalties and oracle bounds of `hoeffding` (the default here) and `bernstein`.",
    python="""Find what `n` examples guarantee, before any data.

    Describe the candidates by `size`, `family_sizes` or a `dictionary`.

    >>> bounds(n=1659, size=100).oracle_bound < 0.1
    True
    """,
    command="--size 100 --n 2000",
    examples={
        "twelve_labels": (
            "Worked example: 12 labels, 3 candidates (0.2188, not 0.2485)",
            {"n": 200, "dictionary": TWELVE_LABELS},
        ),
        "summed_weights": (
            "Worked example: copies pool their weights (0.1517 and 0.1269)",
            {"n": 100, "delta": 0.1, "dictionary": SUMMED_WEIGHTS},
        ),
        "two_family_sizes": (
            "Worked example: families of 2 and 128 (0.004229 and 0.007695)",
            BERNSTEIN | {"n": 2000, "family_sizes": {"small": 2, "large": 128}},
        ),
        "four_times_the_size": (
            "Worked example: four times the size costs 0.00231 more",
            BERNSTEIN | {"n": 1000, "family_sizes": {"small": 320, "large": 1280}},
        ),
        "three_singletons": (
            "Worked example: three families of one (0.013648)",
            BERNSTEIN | {"n": 500, "delta": 0.1, "family_sizes": {"a": 1, "b": 1, "c": 1}},
        ),
    },
)
BOUNDS = Question("bounds", BoundsRequest, BoundsReply, build_reply, _HELP)
