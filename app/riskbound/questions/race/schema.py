"""The request and reply schemas of `race`, and the reply's table."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, PlainValidator, WithJsonSchema

from riskbound.display.view import TableView
from riskbound.errors import build_conflict_error
from riskbound.questions.select.schema import RankedCandidate, SelectReply
from riskbound.schemas.base import Reply
from riskbound.schemas.data import DataFields, ExampleIds, PartialColumns, check_partial_data_kind
from riskbound.schemas.fields import CoerceInteger
from riskbound.schemas.options import (
    ConfidenceOptions,
    CostOptions,
    DataOptions,
    Tolerance,
    check_tolerance,
)

_MAX_POOL_SIZE = 10**8


def _validate_pool(value: Any) -> int | list[str]:
    """Validate `pool`. The reader has already normalized its ids like those of a table."""
    if isinstance(value, list) and value and all(isinstance(id_, str) for id_ in value):
        return value
    if type(value) in (int, float) and 1 <= value <= _MAX_POOL_SIZE and value % 1 == 0:
        return int(value)
    raise ValueError(f"must be a number of examples up to {_MAX_POOL_SIZE:,}, or a list of ids")


_ID_LIST_SCHEMA = {"type": "array", "minItems": 1, "items": {"type": ["string", "number"]}}
Pool = Annotated[
    int | list[str],
    PlainValidator(_validate_pool),
    WithJsonSchema(
        {"anyOf": [{"type": "integer", "minimum": 1, "maximum": _MAX_POOL_SIZE}, _ID_LIST_SCHEMA]}
    ),
]


class RaceOptions(CostOptions, ConfidenceOptions, DataOptions):
    is_partial: ClassVar[bool] = True

    missing: Literal["refuse", "worst"] = "refuse"
    """Whether a failed run (a log's error, or a cell of NaN or ERROR) is rejected or counts as the
    worst value. Null is a result that is still pending, so in JSON send the worst value itself."""
    pool: Pool
    """The ids of all the examples that may be evaluated, or their number N for the ids 0 to N − 1.
    It stays the same throughout the race."""
    race_id: Annotated[str, Field(max_length=100)] | None = None
    """From the first reply, which is to a request with no values. Required once there are any."""
    seed: Annotated[int, Field(ge=0, le=2**53), CoerceInteger] = 0
    """Decides the order of the examples. Choose it before seeing any result."""
    tolerance: Tolerance = 0
    """The race is done once the selected candidate is within this of the true best."""

    def check_options(self, data_kind: str | None) -> None:
        check_partial_data_kind(data_kind)
        super().check_options(data_kind)
        check_tolerance(self.tolerance, self.build_scale(data_kind))
        if self.average != "examples":
            detail = "A race supports only the unweighted mean over examples. Remove `average`."
            raise build_conflict_error("average", detail)
        if self.looks > 1:
            raise build_conflict_error(
                "looks", "A race schedules and corrects for its own looks. Remove `looks`."
            )
        if self.tried is not None:
            detail = "A race requires every candidate, including stopped ones. Remove `tried`."
            raise build_conflict_error("tried", detail)


class RaceRequest(RaceOptions, DataFields):
    """The pool and the results so far. Null, or the end of a list, means "not evaluated yet"."""

    needs_data: ClassVar[bool] = False

    losses: PartialColumns | None = None
    """For each candidate, its losses so far, in the order of `example_ids`. Lower is better."""
    scores: PartialColumns | None = None
    """For each candidate, its scores so far, in the order of `example_ids`. Higher is better."""
    example_ids: ExampleIds | None = None
    """The id in `pool` of each position, each at most once. By default 0, 1 and so on."""


class RacingCandidate(RankedCandidate):
    """A group, and what the examples up to its own look say of it."""

    n: int
    """The number of examples behind its mean and limits. With none, its mean is the worst."""


class Batch(Reply):
    """What to evaluate one candidate on."""

    candidate: str
    """The candidate's name."""
    example_ids: list[str]
    """The examples that it lacks for its next look."""


class Evaluations(Reply):
    """An evaluation is one candidate on one example."""

    used: int
    """The number of values that were sent."""
    full: int
    """The number in the full table: every group on the whole pool."""


class _Progress(Reply):
    done: bool
    """Whether nothing is left to evaluate: the tolerance is met, or the pool cannot meet it."""
    race_id: str
    """A digest of all that must stay fixed. Send it with every later request."""
    evaluations: Evaluations
    """What has been spent, and what the full table would cost."""


class RaceReply(SelectReply, _Progress):
    """Which candidate to pick if you stop now, and what to evaluate if you go on."""

    n: int
    """The number of examples behind the selected candidate's mean and limits."""
    candidates: list[RacingCandidate]  # type: ignore[assignment]
    """One for each group, by penalized risk."""
    look_sizes: list[int]
    """The numbers of examples at which a candidate's limits are renewed. The last has half of
    `budget`, and the others share the other half equally."""
    next: list[Batch]
    """What to evaluate next, the most useful first. Empty when the race is done."""

    def _build_tables(self, top: int | None) -> Iterator[TableView]:
        (ranking,) = super()._build_tables(top)
        requested_ids = {batch.candidate: batch.example_ids for batch in self.next}
        heading = self._estimate_heading
        rows = [
            replace(
                row,
                cells=_add_progress_cells(
                    row.cells, heading, candidate.n, requested_ids.get(candidate.name)
                ),
            )
            for row, candidate in zip(ranking.rows, self.candidates, strict=False)
        ]
        yield replace(
            ranking, rows=rows, numeric_columns=(*ranking.numeric_columns, "Examples", "Next")
        )


def _add_progress_cells(
    cells: dict[str, str], heading: str, n: int, requested_ids: list[str] | None
) -> dict[str, str]:
    blank_cells = {} if n else {heading: "", "Status": ""}
    return (
        cells
        | blank_cells
        | {"Examples": f"{n:,}", "Next": f"+{len(requested_ids):,}" if requested_ids else ""}
    )
