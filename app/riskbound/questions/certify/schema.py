"""The reply model of `certify`, and its printed view."""

from collections.abc import Iterator
from dataclasses import replace
from operator import methodcaller

from riskbound.display.numbers import format_bound_cell, format_fixed, get_decimal_places
from riskbound.display.view import Row, TableView, build_table_view
from riskbound.metrics import METRICS
from riskbound.schemas.base import Reply
from riskbound.schemas.parts import SampledCandidate
from riskbound.schemas.replies import GuaranteeReply


class TestedPart(Reply):
    """One part of the claim about a group. Only whole claims are certified, never parts."""

    claim: str
    """The part in words."""
    task: str | None
    """With `each_task`, its task."""
    mean: float
    """The group's mean on the sample, as a score or a loss."""
    p_value: float
    """The p-value of this part alone."""


class TestedCandidate(SampledCandidate):
    """A group and the test of the claim about it."""

    empirical_score: float | None
    """For scores: its mean score."""
    threshold_p_value: float | None
    """The p-value of the threshold alone."""
    baseline_p_value: float | None
    """The p-value of the comparison with the baseline alone."""
    p_value: float
    """The largest of its parts', before any correction. Numerical error can only raise it."""
    adjusted_p_value: float
    """After Holm's weighted step-down, times `looks`. For precision or F1 against a baseline it
    rests on `delta`, and can be compared with no other level."""
    parts: list[TestedPart]
    """Each part of the claim."""
    weakest_part: str
    """The part with the largest p-value: if it is not certified, the one that it failed on."""
    certified: bool
    """Whether `adjusted_p_value` is at most `delta`."""


class _Certified(Reply):
    passed: bool
    """Whether any candidate is certified. If false, the command exits with 1."""
    certified: list[str]
    """The groups for which the claim is proved. For the others it is unproved, not false."""
    recommended: str | None
    """Of those, the cheapest if there are `costs`, or else the one with the best mean. The
    cheapest may be a copy, and so one of a group's `aliases`."""


class CertifyReply(GuaranteeReply, _Certified):
    """Which candidates provably meet the threshold and beat the baseline."""

    n: int
    """The number of examples."""
    max_risk: float | None
    """The threshold on losses, if one was given."""
    min_score: float | None
    """The threshold on scores, if one was given."""
    baseline: str | None
    """The baseline, if one was given."""
    baseline_mean: float | None
    """The baseline's mean on the sample, as a score or a loss."""
    margin: float | None
    """The margin over the baseline."""
    grid_step: float | None
    """The largest step that values in histograms were rounded to, if any were."""
    candidates: list[TestedCandidate]
    """One for each group but the baseline's, by adjusted p-value."""

    def __bool__(self) -> bool:
        return self.passed

    def _build_tables(self, top: int | None) -> Iterator[TableView]:
        # With one part, on the main metric, the table already shows all of it.
        has_main_claim = (self.max_risk, self.min_score, self.baseline) != (None,) * 3
        is_plain = has_main_claim and len(self.candidates[0].parts) == 1
        noun = "loss" if self.candidates[0].empirical_score is None else "score"
        if self.metric and not is_plain:
            noun = METRICS[self.metric].display_name
        yield _build_listing(self, self._format_heading(noun), top, is_plain=is_plain)


def _build_listing(
    reply: CertifyReply, heading: str, top: int | None, *, is_plain: bool
) -> TableView:
    decimals = get_decimal_places(reply.range.high - reply.range.low) + 2

    is_pick = methodcaller("has_member", reply.recommended)

    def to_row(candidate: TestedCandidate) -> Row:
        score = candidate.empirical_score
        is_recommended = is_pick(candidate) and len(reply.certified) > 1
        weakest = max(candidate.parts, key=lambda part: part.p_value)
        mean = candidate.empirical_risk if score is None else score
        cells = {
            "Candidate": candidate.format_label(),
            heading: format_fixed(mean, decimals),
            "p-value": format_bound_cell(candidate.p_value),
            "Adjusted": format_bound_cell(candidate.adjusted_p_value),
            **candidate.format_filled_cell(),
            "Status": "certified" if candidate.certified else "unproved",
            "Pick": "recommended" if is_recommended else "",
            "Fails on": "" if candidate.certified or is_plain else _format_failure(weakest, mean),
        }
        return Row(cells, "strong" if candidate.certified else "faint")

    numeric_columns = (heading, "p-value", "Adjusted", "Filled")
    marked = "certified", lambda candidate: candidate.certified
    listing = build_table_view(reply.candidates, top, to_row, numeric_columns, marked, is_pick)
    return replace(listing, optional_column=None if is_plain else "p-value")


def _format_failure(part: TestedPart, displayed_mean: float) -> str:
    return part.claim + ("" if part.mean == displayed_mean else f" (has {part.mean:.4g})")
