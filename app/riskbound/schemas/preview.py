"""The request options and the reply of a file preview."""

from typing import Annotated, Any

from pydantic import Field

from riskbound.schemas.base import Reply
from riskbound.schemas.data import MeanOptions
from riskbound.schemas.fields import Name
from riskbound.schemas.options import DataOptions
from riskbound.schemas.problem import ProblemCause, ProblemReading
from riskbound.schemas.reading import ColumnReading, Reading, ReadOptions


class PreviewOptions(ReadOptions, MeanOptions, DataOptions):
    """How to read the files, and what else about a question bears on that. None is required."""

    race: bool = False
    """Read as a race does: a gap is a result still to come."""
    each_task: bool = False
    """Read as `certify` does with `each_task`."""
    required_metrics: Annotated[list[Name], Field(max_length=20, fail_fast=True)] | None = None
    """The `metric` of each of the `requirements` that `certify` will be given."""

    def get_reader_fields(self, data_kind: str) -> dict[str, Any]:
        names = None if data_kind == "predictions" else self.required_metrics
        return {
            "is_partial": self.race,
            "separates_tasks": self.each_task,
            "measures": dict.fromkeys(names or (), self.range),
        }


class Excerpt(Reply):
    """The start of a file."""

    file: str
    """The file's name."""
    alike: int
    """The number of files with these columns, this one included."""
    columns: list[str]
    """The columns' names. For a log: the example, any candidate and filter, and the metrics."""
    rows: list[list[str | None]]
    """Up to five rows, as text cut to 60 characters. Null is an empty or a nested cell."""


class PreviewRefusal(Reply):
    """The error that a question about these files would get."""

    code: str
    """A stable name for the kind of fault."""
    detail: str
    """The cause and the cure."""
    errors: list[ProblemCause]
    """At most 20 faults, each with its place."""
    readings: list[ProblemReading]
    """The ways in which the files could rightly be read."""


class Preview(Reply):
    """What the files hold. Their values are not checked against the range, nor for gaps."""

    summary: str
    """What was found, in a few words."""
    refusal: PreviewRefusal | None = None
    """Why the files cannot be read as they were sent. Null if they can."""
    reading: Reading | None = None
    """How they were read. Null with a refusal."""
    formats: list[str]
    """The formats of the files."""
    are_logs: bool
    """Whether they are an evaluation tool's logs, whose columns have fixed roles."""
    excerpts: list[Excerpt]
    """One for each different set of columns, up to ten."""
    columns: list[ColumnReading]
    """The role of every column. With a refusal, these are the roles that were doubted."""
    metrics: list[str]
    """For logs: the choices for `metric`."""
    filters: list[str]
    """For logs: the choices for `filter`."""
    candidates: list[str] = Field(default_factory=list)
    """The candidates' names. Empty with a refusal."""
    tasks: int = 0
    """The number of tasks; 0 if the examples have none."""
    labels: list[str] = Field(default_factory=list)
    """For predictions: the different true labels, if there are at most 100."""
