"""The `deduplicate` question: groups equivalent candidates and counts the groups."""

from collections.abc import Iterator
from typing import Any

from riskbound.core.grouping import Evidence
from riskbound.display.numbers import format_count
from riskbound.display.view import Row, TableView, build_table_view
from riskbound.questions import reporting
from riskbound.questions.examples import SUMMED_WEIGHTS, TWELVE_LABELS
from riskbound.questions.inputs import Inputs
from riskbound.questions.question import Help, Question
from riskbound.schemas.data import DataFields
from riskbound.schemas.options import DataOptions
from riskbound.schemas.parts import Family, GroupLabel, build_family_table
from riskbound.schemas.replies import QuestionReply


class DeduplicateRequest(DataOptions, DataFields):
    """A dictionary, data, or both. Data can refute a copy, but never establish one."""

    needs_data = False


class Group(GroupLabel):
    """Candidates that are known to have the same losses."""

    evidence: list[Evidence]
    """Why its members were merged."""
    risk: float | None
    """The true risk, if `outcome_losses` gives it."""


class DeduplicateReply(QuestionReply):
    """How many different candidates there are."""

    groups: list[Group]
    """The groups, by name."""
    families: list[Family]
    """The families, if the dictionary has any."""

    def _build_tables(self, top: int | None) -> Iterator[TableView]:
        copies_first = sorted(self.groups, key=lambda group: not group.aliases)
        yield build_table_view(copies_first, top, _build_row, ("Risk",))
        yield build_family_table(self.families, top)


def _build_row(group: Group) -> Row:
    cells = {
        "Candidate": group.name,
        "Copies": ", ".join(group.aliases),
        "Evidence": ", ".join(group.evidence),
        "Families": ", ".join(group.families),
        "Risk": "" if group.risk is None else f"{group.risk:.4g}",
    }
    return Row(cells)


def build_reply(options: DataOptions, inputs: Inputs) -> DeduplicateReply:
    dictionary = inputs.dictionary
    groups = reporting.build_group_columns(dictionary) | {
        "evidence": [group.evidence for group in dictionary.groups],
        "risk": [group.risk for group in dictionary.groups],
    }
    copy_count = dictionary.nominal_size - dictionary.effective_size
    summary = (
        f"{'The dictionary has' if options.dictionary else 'The data have'} "
        f"{format_count(dictionary.nominal_size, 'label')} and "
        f"{format_count(dictionary.effective_size, 'different candidate')}. "
    ) + (
        f"Copies add nothing to a penalty, so {format_count(copy_count, 'label')} will not count."
        if copy_count
        else "Nothing but `same_as`, equal specs or equal `outcome_losses` merges two labels."
    )
    return DeduplicateReply(
        summary=summary,
        groups=reporting.to_rows(groups),
        families=[reporting.build_family_fields(family) for family in dictionary.families],
        **reporting.build_answer_fields(inputs),
    )


def _build_outcome_request(probabilities: list[float], **losses: list[int]) -> dict[str, Any]:
    candidates = [{"name": name, "outcome_losses": values} for name, values in losses.items()]
    return {"dictionary": {"candidates": candidates, "outcome_probabilities": probabilities}}


_HELP = Help(
    title="How many different candidates do I have?",
    text=(
        "Merges declared copies, equal specs and equal losses on a known outcome space. Agreement"
        " on a sample never merges."
    ),
    python="""Count the different candidates in a `dictionary`.

    Data can refute a copy, but not prove one.

    >>> candidates = [{"name": "a"}, {"name": "b", "same_as": "a"}]
    >>> deduplicate(dictionary={"candidates": candidates}).effective_size
    1
    """,
    command="--dictionary candidates.json",
    examples={
        "twelve_labels": (
            "Worked example: 12 labels, 3 candidates",
            {"dictionary": TWELVE_LABELS},
        ),
        "equal_risks": (
            "Worked example: equal risks do not make copies",
            _build_outcome_request([0.5, 0.5], first=[1, 0], second=[0, 1]),
        ),
        "sample_agreement": (
            "Worked example: agreeing on a sample does not make copies",
            _build_outcome_request([1 / 3] * 3, A=[0, 0, 0], B=[0, 1, 1])
            | {"losses": {"A": [0, 0, 0, 0], "B": [0, 0, 0, 0]}},
        ),
        "summed_weights": (
            "Worked example: copies pool their weights",
            {"dictionary": SUMMED_WEIGHTS},
        ),
    },
    file_options={"missing": "refuse"},
)
DEDUPLICATE = Question(
    "deduplicate", DeduplicateRequest, DeduplicateReply, build_reply, _HELP, DataOptions
)
