"""The schema of an error response, following RFC 9457."""

from typing import Any

from pydantic import Field

from riskbound import errors
from riskbound.schemas.base import Reply

MEDIA_TYPE = "application/problem+json"
# The service maps errors to status codes, and its clients map them back.
ERROR_OF_STATUS: dict[int, type[errors.RiskboundError]] = {
    400: errors.MalformedInputError,
    401: errors.UnauthorizedError,
    408: errors.StalledUploadError,
    413: errors.LimitError,
    415: errors.UnsupportedFormatError,
    422: errors.InputError,
    503: errors.BusyError,
}
_STATUS_CODES: dict[type, int] = {value: key for key, value in ERROR_OF_STATUS.items()}


def get_status_code(error: errors.RiskboundError) -> int:
    return next((_STATUS_CODES[base] for base in type(error).__mro__ if base in _STATUS_CODES), 500)


class ProblemCause(Reply):
    """One fault and where it is."""

    message: str
    """The fault in plain words."""
    field: str | None = None
    """The field of the request, as a dotted path."""
    candidate: str | None = None
    """The candidate's name."""
    example: str | None = None
    """The example's id, or without ids its index from 0."""
    file: str | None = None
    """The file's name."""
    row: int | None = None
    """The row of the file, from 1."""
    column: str | None = None
    """The column of the file."""


class ProblemReading(Reply):
    """One way in which the data could rightly be read."""

    description: str
    """What the data would then be taken for, in plain words."""
    key: str
    """The key to send it under, such as `scores` or `predictions`."""
    options: dict[str, Any]
    """The options to send, in place of those that were sent. Any `dictionary` stays as it was."""
    needs: list[str]
    """The options to add that only the caller knows, such as a leaderboard's `n`."""


class Problem(Reply):
    """Why there is no answer."""

    status: int
    """The HTTP status."""
    title: str
    """The name of that status."""
    detail: str
    """The cause and the cure."""
    code: str
    """A stable name for the kind of fault."""
    errors: list[ProblemCause]
    """At most 20 faults, each with its place."""
    readings: list[ProblemReading] = Field(default_factory=list)
    """For an error about how to read a table: the ways in which it could rightly be read."""
