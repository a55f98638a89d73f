"""Errors with a location in a file. A frame has an empty file name."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike

from riskbound.errors import (
    ErrorDetail,
    InputError,
    LayoutSuggestion,
    RiskboundError,
    UnsupportedFormatError,
    quote,
    shorten,
)

_SURROGATE_ERRORS = (UnicodeEncodeError,)
"""JSON and Python allow lone surrogates, which neither polars nor a reply can encode."""
STRUCTURE_ERRORS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    OverflowError,
    RecursionError,
)
"""Raised by a Python parser when a document's fields are missing or have the wrong type."""


def add_location(
    detail: ErrorDetail, file: str, row: int | None = None, column: str | None = None
) -> ErrorDetail:
    """Add the file, row and column to the fields and the message of `detail`."""
    location = [quote(file)] if file else []
    if row is not None:
        location.append(f"row {row}")
    if column is not None:
        location.append(f"column {quote(column)}")
    return replace(
        detail,
        message=f"{detail.message} ({', '.join(location)})" if location else detail.message,
        file=shorten(file) or None,
        row=row,
        column=None if column is None else shorten(column),
    )


def build_file_error(
    code: str,
    message: str,
    hint: str,
    file: str = "",
    row: int | None = None,
    column: str | None = None,
    *,
    field: str | None = None,
    error_class: type[InputError] = InputError,
    readings: Iterable[LayoutSuggestion] = (),
) -> InputError:
    """Build the error "<message> (<location>). <hint>." `field` is the option that fixes it."""
    detail = add_location(ErrorDetail(message, field=field), file, row, column)
    return error_class(code, f"{detail.message}. {hint}.", [detail], readings)


def build_empty_table_error(file: str) -> InputError:
    return build_file_error(
        "empty_table", "There are no rows of results", "Send at least one", file
    )


def build_unsupported_format_error(message: str, file: str) -> InputError:
    hint = (
        "Send CSV, TSV, Parquet, Arrow, JSON Lines, xlsx or .npy, "
        "or a log of lm-evaluation-harness, Inspect, promptfoo or SWE-bench"
    )
    return build_file_error(
        "unsupported_format", message, hint, file, error_class=UnsupportedFormatError
    )


def build_encoding_error(file: str) -> InputError:
    hint = 'Save it as UTF-8 text (in Excel, "CSV UTF-8")'
    return build_file_error(
        "not_utf8", "The file is not UTF-8", hint, file, error_class=UnsupportedFormatError
    )


@contextmanager
def translate_write_errors(path: PathLike[str], message: str, field: str) -> Iterator[None]:
    """`field` is the option that names the file."""
    try:
        yield
    except OSError as error:
        message, hint = f"{message}: {error.strerror}", "Check the path and the disk"
        raise build_file_error("unwritable_file", message, hint, str(path), field=field) from None


@contextmanager
def translate_parser_errors(
    file: str, error_types: tuple[type[BaseException], ...] = _SURROGATE_ERRORS
) -> Iterator[None]:
    """Convert `error_types` to an InputError, omitting their text, which may quote the input.

    A MemoryError or any other exception propagates, since it does not imply a corrupt file.
    """
    try:
        yield
    except RiskboundError, KeyboardInterrupt, SystemExit, MemoryError:
        raise
    except error_types as error:
        message = "The data is corrupt, truncated or not valid in its format"
        raise build_file_error("unreadable_file", message, "Export it again", file) from error
