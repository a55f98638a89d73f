"""The request and reply models of `select`, and its printed view."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import ROUND_CEILING

from riskbound.display.numbers import format_fixed, get_decimal_places
from riskbound.display.view import Row, TableView, build_table_view
from riskbound.errors import build_conflict_error
from riskbound.schemas.base import Reply
from riskbound.schemas.data import DataFields
from riskbound.schemas.options import (
    CostOptions,
    DataOptions,
    MethodOptions,
    Tolerance,
    check_tolerance,
)
from riskbound.schemas.parts import BOUND_HEADINGS, BoundedCandidate, Interval, IntervalCandidate
from riskbound.schemas.replies import PenaltyReply


class SelectOptions(CostOptions, MethodOptions, DataOptions):
    tolerance: Tolerance | None = None
    """List those that are provably worse than the true best by at most this."""

    def check_options(self, data_kind: str | None) -> None:
        super().check_options(data_kind)
        check_tolerance(self.tolerance, self.build_scale(data_kind))
        if self.costs and self.tolerance is None:
            message = "`costs` chooses among the candidates within `tolerance`. Set `tolerance`."
            raise build_conflict_error("tolerance", message)


class SelectRequest(SelectOptions, DataFields):
    """Only the data is required: losses or scores in any form, or predictions."""


class RankedCandidate(IntervalCandidate, BoundedCandidate):
    """A group, its penalty and what the sample says of it."""

    penalized_risk: float
    """`empirical_risk` + `penalty`. The least is selected."""
    excess_if_best: float | None
    """If this group is the true best, the selected one is worse by at most this. Null for the
    selected one."""
    in_best_set: bool
    """Whether it may be the true best. False does not show that the selected one beats it."""


class _Selected(Reply):
    selected: str
    """The candidate with the least empirical risk plus penalty."""
    estimate: Interval
    """Its score, loss or metric on the sample, and a confidence interval for the true value, in
    the units and the direction of the data."""
    risk: Interval
    """Its risk: its mean loss, or for scores, the top of the range less its mean score."""
    score: Interval | None
    """For scores: equal to `estimate`. Null for losses."""
    excess_risk_bound: float
    """It is worse than the true best by at most this."""
    best_set: list[str]
    """The groups still in the race. The true best is one of them."""
    empirical_best: str
    """The candidate with the least empirical risk."""
    good_enough: list[str] | None = None
    """With `tolerance`: the groups that are worse than the true best by at most that."""
    cheapest: str | None = None
    """With `costs`: the cheapest of those, which may be a copy and so one of a group's `aliases`.
    Null if there is none."""
    least_tolerance: float | None = None
    """If none is good enough: the least `tolerance` at which one would be."""


# Fields are listed from the last base to the first, so the result comes first in the JSON.
class SelectReply(PenaltyReply, _Selected):
    """Which candidate to pick, how good it is, and how far from the best it can be."""

    tolerance: float | None = None
    """The tolerance, if one was given."""
    grid_step: float | None
    """The largest step that values in histograms were rounded to, if any were."""
    candidates: list[RankedCandidate]
    """One for each group, by penalized risk."""

    def _build_tables(self, top: int | None) -> Iterator[TableView]:
        yield _build_listing(self, self._estimate_heading, top)

    @property
    def _estimate_heading(self) -> str:
        return self._format_heading("score" if self.score else "loss")


def _build_listing(reply: SelectReply, heading: str, top: int | None) -> TableView:
    decimals = get_decimal_places(reply.estimate.upper - reply.estimate.lower)
    good_enough = set(reply.good_enough or ())

    def is_chosen(candidate: RankedCandidate) -> bool:
        return candidate.name == reply.selected or candidate.has_member(reply.cheapest)

    def to_row(candidate: RankedCandidate) -> Row:
        statuses = []
        if candidate.in_best_set:
            statuses.append("selected" if candidate.name == reply.selected else "best set")
        if candidate.name in good_enough:
            statuses.append("cheapest" if candidate.has_member(reply.cheapest) else "good enough")
        cells = {
            "Candidate": candidate.format_label(),
            **candidate.estimate.format_cells(heading, decimals),
            "Penalty": format_fixed(candidate.penalty, decimals, ROUND_CEILING),
            **candidate.format_filled_cell(),
            "Status": ", ".join(statuses),
        }
        return Row(cells, "strong" if is_chosen(candidate) else "normal" if statuses else "faint")

    numeric_columns = (heading, *BOUND_HEADINGS, "Penalty", "Filled")
    marked = "in the best set", lambda candidate: candidate.in_best_set
    listing = build_table_view(reply.candidates, top, to_row, numeric_columns, marked, is_chosen)
    return replace(listing, optional_column="Penalty")
