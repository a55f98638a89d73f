"""The components of replies. Risks are in the units of the range."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Literal

from riskbound.display.numbers import format_bound_cell, format_fixed
from riskbound.display.view import Row, TableView, build_table_view
from riskbound.schemas.base import Reply

# Not "Lower" and "Upper": a candidate's fields of those names are risks, also for scores.
BOUND_HEADINGS = ("CI low", "CI high")


class Interval(Reply):
    """A mean on the sample, and limits on the true mean."""

    empirical: float
    """The mean on the sample."""
    lower: float
    """The true mean is at least this."""
    upper: float
    """The true mean is at most this."""

    def format_cells(self, heading: str, decimals: int) -> dict[str, str]:
        lower_heading, upper_heading = BOUND_HEADINGS
        return {
            heading: format_fixed(self.empirical, decimals),
            lower_heading: format_fixed(self.lower, decimals, ROUND_FLOOR),
            upper_heading: format_fixed(self.upper, decimals, ROUND_CEILING),
        }


class Budget(Reply):
    """The probabilities of failure spent. They sum to `delta` / `looks`."""

    upper: float
    """On the upper limits of the risks."""
    lower: float
    """On the lower limits of the risks."""
    comparisons: float
    """On the comparisons between candidates."""


class Terms(Reply):
    """The steps to a penalty; `penalty_formula` puts them together."""

    delta_share: float
    """The weight times `delta` / `looks`."""
    log_term: float
    """ln(2 / delta_share); for `gaffke` and `betting`, ln(1 / level)."""
    width: float
    """The width of the range."""
    c: float | None = None
    """For `bernstein`: 2 · bernstein_constant + 2/3."""
    level: float | None = None
    """For `gaffke` and `betting`: the probability of failure of each of the two limits."""


class Note(Reply):
    """Something to know about this reply."""

    code: str
    """A stable name: `sample_agreement`, `repeats_averaged`, `missing_filled`, `clipped`,
    `ignored_columns`, `vacuous`, `doubtful_constant`, `unpaired`, `rounded_to_grid`,
    `close_pilot`, `shortened`, `unlabeled_rows`, `missing_changed_winner`."""
    message: str
    """The note in plain words."""
    candidates: list[str]
    """The candidates that it concerns, if it is not about all."""


class Assumption(Reply):
    """Something that the promise rests on."""

    code: str
    """A stable name."""
    statement: str
    """The assumption in plain words."""
    status: Literal["checked", "trusted"]
    """Whether it was checked on the sample or is taken on trust."""


class _Named(Reply):
    name: str
    """The group's name: that of its first member that is not `same_as` another."""


class _Estimated(_Named):
    estimate: Interval
    """Its score, loss or metric on the sample, and a confidence interval for the true value, in
    the units and the direction of the data."""


class GroupLabel(_Named):
    aliases: list[str]
    """The group's other members."""
    families: list[str]
    """The families of all its members."""
    weight: float
    """Its share π of `delta`."""

    def has_member(self, name: str | None) -> bool:
        return name == self.name or name in self.aliases

    def format_label(self) -> str:
        copy_count = len(self.aliases)
        return self.name + (
            f" (+{copy_count:,} cop{'y' if copy_count == 1 else 'ies'})" if copy_count else ""
        )


class BoundedCandidate(GroupLabel):
    """A group and its penalty."""

    penalty: float
    """What the selection rule adds to its empirical risk."""
    oracle_bound: float | None
    """The bound on excess risk if this group is the true best. Null for `gaffke`."""
    terms: Terms
    """The steps to the penalty."""


class SampledCandidate(GroupLabel):
    """A group and what the sample shows of it."""

    empirical_risk: float
    """Its mean loss; for scores, the top of the range less its mean score."""
    filled: int = 0
    """The number of its missing values that were counted as the worst."""

    def format_filled_cell(self) -> dict[str, str]:
        return {"Filled": f"{self.filled:,}" if self.filled else ""}


# Fields are listed from the last base to the first, so `estimate` follows `name`.
class IntervalCandidate(SampledCandidate, _Estimated):
    """A group, and a confidence interval for its true score or loss."""

    lower: float
    """Its true risk is at least this. For scores that is not `estimate.lower`."""
    upper: float
    """Its true risk is at most this. For scores that is not `estimate.upper`."""
    score: Interval | None
    """For scores: equal to `estimate`. Null for losses."""
    task_means: dict[str, float] | None = None
    """Its mean loss or score on each task, with no limits. Null without tasks, from an
    engine, and where the reply would hold over 200,000 such figures or 1,000 tasks."""


class Family(Reply):
    """A set of groups that shares one part of `delta`."""

    name: str
    """The family's name."""
    nominal_size: int
    """The number of labels in its groups."""
    effective_size: int
    """The number of its groups."""
    penalty: float | None = None
    """The family's penalty; a group in several families pays the least of theirs. Null for
    `gaffke`, where each group has its own."""
    oracle_bound: float | None = None
    """The bound on excess risk if the true best is in this family. Nobody knows whether it is, so
    this is no guarantee, even for the selected candidate's family."""
    terms: Terms | None = None
    """The steps to the penalty."""


def build_family_table(families: list[Family], top: int | None) -> TableView:
    def format_size(number: int) -> str:
        return f"{number:,}" if number < 10**12 else f"{Decimal(number):.2e}"

    def to_row(family: Family) -> Row:
        cells = {
            "Family": family.name,
            "Labels": format_size(family.nominal_size),
            "Different": format_size(family.effective_size),
            "Penalty": format_bound_cell(family.penalty),
            "Bound if best": format_bound_cell(family.oracle_bound),
        }
        return Row(cells)

    return build_table_view(
        families, top, to_row, ("Labels", "Different", "Penalty", "Bound if best")
    )
