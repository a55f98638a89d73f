"""The exception types. Messages give the cause and a hint, and never quote a cell's content."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

MAX_ERROR_DETAILS = 20
_MAX_QUOTED_LENGTH = 100
_MAX_LISTED_NAMES = 8


@dataclass(frozen=True)
class ErrorDetail:
    """One error and its location. `row` is 1-based, as in an editor or a spreadsheet."""

    message: str
    field: str | None = None
    candidate: str | None = None
    example: str | None = None
    file: str | None = None
    row: int | None = None
    column: str | None = None


@dataclass(frozen=True)
class LayoutSuggestion:
    """A valid way to read rejected data: as the data kind `key`, with exactly these `options`.

    `needs` names further options whose values only the caller knows, such as a leaderboard's `n`.
    """

    description: str
    key: str
    options: dict[str, Any]
    needs: list[str] = dataclasses.field(default_factory=list)


class RiskboundError(Exception):
    """The base exception: a stable `code`, a human-readable `detail`, and located `errors`.

    An error about a table's layout has suggestions in `readings`.
    """

    def __init__(
        self,
        code: str,
        detail: str,
        errors: Iterable[ErrorDetail] = (),
        readings: Iterable[LayoutSuggestion] = (),
    ) -> None:
        self.code = code
        self.detail = detail
        self.errors = tuple(islice(errors, MAX_ERROR_DETAILS))
        self.readings = tuple(readings)
        super().__init__(code, detail, self.errors, self.readings)

    def __str__(self) -> str:
        return self.detail


class InputError(RiskboundError, ValueError):
    """The input is invalid."""


class MalformedInputError(InputError):
    """The request cannot be parsed at all."""


class UnsupportedFormatError(InputError):
    """The input is in a format or an encoding that riskbound does not read."""


class LimitError(InputError):
    """The input exceeds a published limit."""


class UnauthorizedError(RiskboundError):
    """The service requires an API key, and the request's is missing or wrong."""


class StalledUploadError(RiskboundError):
    """The request body timed out."""


class BusyError(RiskboundError):
    """The service is at capacity. A retry may succeed."""


def build_field_error(code: str, field: str, detail: str) -> InputError:
    """Build an `InputError` located at one request field."""
    return InputError(code, detail, [ErrorDetail(detail, field=field)])


def build_conflict_error(field: str, detail: str) -> InputError:
    return build_field_error("conflicting_options", field, detail)


def shorten(name: str) -> str:
    return name if len(name) <= _MAX_QUOTED_LENGTH else name[:_MAX_QUOTED_LENGTH] + "…"


def quote(name: str) -> str:
    """Quote a user-supplied name for a message: truncated, with control characters escaped."""
    return repr(shorten(name))


def quote_all(names: Sequence[str]) -> str:
    return format_list(names, quote)


def format_list(items: Sequence[str], format_item: Callable[[str], str] = str) -> str:
    listed = ", ".join(map(format_item, items[:_MAX_LISTED_NAMES]))
    omitted_count = len(items) - _MAX_LISTED_NAMES
    return f"{listed} and {omitted_count:,} more" if omitted_count > 0 else listed
