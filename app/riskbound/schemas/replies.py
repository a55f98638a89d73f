"""The base classes of the questions' replies."""

from collections.abc import Iterable

from pydantic import Field

from riskbound.display import notebook
from riskbound.display.view import DEFAULT_ROWS, NOTE, TableView, View
from riskbound.schemas.base import Reply
from riskbound.schemas.fields import Range
from riskbound.schemas.options import MethodName
from riskbound.schemas.parts import Assumption, Budget, Family, Note
from riskbound.schemas.reading import Reading
from riskbound.schemas.remarks import format_notes, format_reading
lazy from riskbound.display import terminal


class QuestionReply(Reply):
    summary: str
    """The answer in plain words, with bounds rounded outward."""
    nominal_size: int
    """The number of labels, M."""
    effective_size: int
    """The number of groups of copies, K."""
    notes: list[Note]
    """What else to know about this reply."""
    reading: Reading | None
    """How the files or the frame were read."""
    left_out: dict[str, int] = Field(default_factory=dict)
    """With `first_candidates`: how many entries were left out of each list, by its path."""
    version: str
    """The version of riskbound."""

    def to_view(self, top: int = DEFAULT_ROWS) -> View:
        """Build the printable view. `top` is the maximum row count per table, or 0 for all."""
        reading = self.reading
        remarks = {
            NOTE: list(format_notes(self.notes, shows_all=not top)),
            "Read": [format_reading(reading), *reading.remarks] if reading else [],
            "Assumes": self._get_trusted_statements(),
        }
        tables = [table for table in self._build_tables(top or None) if table.rows]
        return View(
            self.summary, tables, {label: texts for label, texts in remarks.items() if texts}
        )

    def _build_tables(self, top: int | None) -> Iterable[TableView]:
        return ()

    def _get_trusted_statements(self) -> list[str]:
        return []

    def __repr__(self) -> str:
        return terminal.to_text(self.to_view())

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return notebook.to_html(self.to_view())


class GuaranteeReply(QuestionReply):
    delta: float
    """The chance that any statement in this reply is false is at most this."""
    looks: int
    """The number of planned looks that share `delta`."""
    tried: int | None
    """The number of candidates evaluated in all, if it was given."""
    range: Range
    """The declared range."""
    metric: str | None = None
    """The metric, if the data were predictions."""
    clipped: int
    """The number of values that `clip` moved to an end of `range`, not counting those of
    requirements. If it is positive, every figure is about the clipped values."""
    assumptions: list[Assumption]
    """What the promise rests on."""

    def _format_heading(self, noun: str) -> str:
        """The heading of the column that holds each candidate's `noun` on the sample."""
        return f"Clipped {noun}" if self.clipped else noun[0].upper() + noun[1:]

    def _get_trusted_statements(self) -> list[str]:
        return [
            assumption.statement
            for assumption in self.assumptions
            if assumption.status == "trusted"
        ]


class PenaltyReply(GuaranteeReply):
    method: MethodName
    """The method used."""
    n: int
    """The number of examples."""
    penalty_formula: str
    """How `terms` give a penalty."""
    budget: Budget
    """How `delta` was spent."""
    oracle_bound: float | None
    """The bound on excess risk that needs no data: the largest of the groups'. Null for
    `gaffke`."""
    unpenalized_oracle_bound: float | None
    """For comparison: the oracle bound of picking the least empirical risk, with no penalty."""
    nominal_oracle_bound: float | None
    """For comparison: the oracle bound had no copies been merged."""
    families: list[Family]
    """The families, if the dictionary has any."""
