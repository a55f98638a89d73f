"""Converts pydantic's validation errors to an `InputError` that does not echo the input."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from riskbound.errors import MAX_ERROR_DETAILS, ErrorDetail, InputError, quote, shorten
from riskbound.schemas.base import Request

_UNKNOWN_FIELD_HINTS = {
    "baseline": "To measure against one, ask `compare` or `certify`.",
    "margin": "It goes with `certify`; `select`, `compare` and `race` take a `tolerance`.",
    "tolerance": "It goes with `select`, `compare` and `race`; `certify` takes a `margin`.",
}


def validate_request[RequestT: Request](
    model: type[RequestT], fields: Mapping[str, Any]
) -> RequestT:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        errors = error.errors(include_url=False, include_context=False, include_input=False)
        details = [
            _build_error_detail(item, list(model.model_fields))
            for item in errors[:MAX_ERROR_DETAILS]
        ]
        code = "unknown_field" if errors[0]["type"] == "extra_forbidden" else "invalid_field"
        raise InputError(code, details[0].message, details) from None


def _build_error_detail(error: ErrorDetails, known_fields: list[str]) -> ErrorDetail:
    field = ".".join(shorten(str(part)) for part in error["loc"][:8])
    match error["type"]:
        case "extra_forbidden":
            matches = get_close_matches(field, known_fields, n=1)
            hint = (
                f"Did you mean `{matches[0]}`?" if matches else "Remove it, or check its spelling."
            )
            hint = _UNKNOWN_FIELD_HINTS.get(field, hint)
            message = f"The field {quote(field)} is unknown here. {hint}"
        case "missing":
            message = f"The field {quote(field)} is required. Add it."
        case "model_type":
            message = f"The field {quote(field)} must be an object of named fields."
        case _:
            reason = error["msg"].removeprefix("Value error, ")
            message = f"The field {quote(field)} is invalid: {reason[:1].lower()}{reason[1:]}."
    return ErrorDetail(message, field=field)
