"""The request and reply models of `compare`, and its printed view."""

from collections.abc import Iterator
from functools import partial

from riskbound.core.comparison import Verdict
from riskbound.display.numbers import format_fixed, get_decimal_places
from riskbound.display.view import Emphasis, Row, TableView, build_table_view
from riskbound.errors import build_conflict_error
from riskbound.schemas.base import Reply
from riskbound.schemas.data import DataFields
from riskbound.schemas.fields import Name
from riskbound.schemas.options import (
    ConfidenceOptions,
    CostOptions,
    DataOptions,
    MethodName,
    Tolerance,
    check_tolerance,
)
from riskbound.schemas.parts import BOUND_HEADINGS, Budget, Interval, IntervalCandidate
from riskbound.schemas.replies import GuaranteeReply

_EMPHASIS: dict[Verdict | None, Emphasis] = {"worse": "alarm", "better": "strong"}


class CompareOptions(CostOptions, ConfidenceOptions, DataOptions):
    baseline: Name | None = None
    """Compare each candidate with this one, named before seeing results. Without it, compare all
    pairs, of up to 1,000 candidates."""
    tolerance: Tolerance = 0
    """By how much a candidate may be worse than the baseline and still be no regression."""

    def check_options(self, data_kind: str | None) -> None:
        super().check_options(data_kind)
        check_tolerance(self.tolerance, self.build_scale(data_kind))
        for field in ("tolerance", "costs"):
            if getattr(self, field) and self.baseline is None:
                message = (
                    f"Here `{field}` needs a `baseline`. To measure from the best, use select."
                )
                raise build_conflict_error(field, message)


class CompareRequest(CompareOptions, DataFields):
    """Data, and optionally a baseline."""


class Rank(Reply):
    """A rank is 1 plus the number of groups that are truly better."""

    best: int
    """Its true rank is at least this."""
    worst: int
    """Its true rank is at most this."""


class ComparedCandidate(IntervalCandidate):
    """A group, and how it stands against the baseline or against all others."""

    difference: Interval | None = None
    """Its score or loss less the baseline's. Null for the baseline, and without one."""
    verdict: Verdict | None = None
    """`better` than the baseline; `worse` by more than `tolerance`; `no_worse`, that is by at most
    `tolerance`; or `undecided`."""
    rank: Rank | None = None
    """Without a baseline: limits on its rank."""
    beats: list[str] | None = None
    """Without a baseline: the groups that it is truly better than."""


class _Compared(Reply):
    passed: bool | None
    """With a baseline: whether no candidate is proved `worse`. If false, the command exits with 1.
    Null without a baseline."""
    baseline: str | None
    """The baseline's group, if one was given."""
    worse: list[str]
    """The groups that are proved to be worse than the baseline by more than `tolerance`."""
    cheapest: str | None
    """With `costs`: the cheapest candidate that is `better` or `no_worse`, and so never the
    baseline. It may be a copy, and so one of a group's `aliases`."""


class CompareReply(GuaranteeReply, _Compared):
    """Who is provably better than whom."""

    n: int
    """The number of examples."""
    tolerance: float
    """The tolerance."""
    method: MethodName
    """The limit used, which follows from the data and the metric."""
    budget: Budget
    """How `delta` was spent."""
    grid_step: float | None
    """The largest step that values in histograms were rounded to, if any were."""
    candidates: list[ComparedCandidate]
    """One for each group, best mean first."""

    def __bool__(self) -> bool:
        if self.passed is None:
            raise TypeError(
                "A `compare` reply without a `baseline` has no truth value, since `passed` is "
                "None. Set `baseline` to test for a regression, or read each candidate's `rank`."
            )
        return self.passed

    def _build_tables(self, top: int | None) -> Iterator[TableView]:
        first = self.candidates[0]
        differences = filter(None, (candidate.difference for candidate in self.candidates))
        widths = [interval.upper - interval.lower for interval in differences]
        decimals = get_decimal_places(min(widths, default=first.upper - first.lower))
        heading = self._format_heading("score" if first.score else "loss")
        numeric_columns = (heading, *BOUND_HEADINGS, "Difference", "Beats", "Filled")
        if self.baseline is None:
            to_row = partial(_build_rank_row, heading, self.effective_size, decimals)
            yield build_table_view(self.candidates, top, to_row, numeric_columns)
            return

        def get_priority(candidate: ComparedCandidate) -> int:
            is_named = candidate.name == self.baseline or candidate.has_member(self.cheapest)
            return 2 if is_named else candidate.verdict == "worse"

        marked = "worse", lambda candidate: candidate.verdict == "worse"
        to_row = partial(_build_verdict_row, heading, decimals)
        yield build_table_view(self.candidates, top, to_row, numeric_columns, marked, get_priority)


def _build_rank_row(
    heading: str, group_count: int, decimals: int, candidate: ComparedCandidate
) -> Row:
    assert candidate.rank
    best, worst = candidate.rank.best, candidate.rank.worst
    cells = {
        "Candidate": candidate.format_label(),
        **candidate.estimate.format_cells(heading, decimals),
        "Rank": f"{best:,}" if best == worst else f"{best:,} to {worst:,}",
        "Beats": f"{group_count - worst:,}",
        **candidate.format_filled_cell(),
    }
    return Row(cells, "strong" if best == 1 else "normal")


def _build_verdict_row(heading: str, decimals: int, candidate: ComparedCandidate) -> Row:
    difference, blank_cells = (
        candidate.difference,
        dict.fromkeys(("Difference", *BOUND_HEADINGS), ""),
    )
    cells = {
        "Candidate": candidate.format_label(),
        heading: format_fixed(candidate.estimate.empirical, decimals),
        **(difference.format_cells("Difference", decimals) if difference else blank_cells),
        **candidate.format_filled_cell(),
        "Verdict": (candidate.verdict or "baseline").replace("_", " "),
    }
    return Row(cells, _EMPHASIS.get(candidate.verdict, "normal"))
