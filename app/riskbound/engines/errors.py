"""Errors that are specific to a table in an engine."""

from riskbound.errors import InputError, UnsupportedFormatError
from riskbound.readers.errors import build_file_error


def build_unsupported_error(
    message: str, hint: str, file: str = "", column: str | None = None
) -> InputError:
    code = "unsupported_in_engine"
    return build_file_error(
        code, message, hint, file, column=column, error_class=UnsupportedFormatError
    )


def build_frame_changed_error() -> InputError:
    message = "The table changed while it was read"
    hint = "Read a fixed version of it, or save a query that samples or draws at random first"
    return build_file_error("frame_changed", message, hint)
