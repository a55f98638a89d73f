"""Conversion of an HTTP response to the reply or error that a local call would produce."""

import time
from email.utils import mktime_tz, parsedate_tz

import httpx
from pydantic import ValidationError

from riskbound.client.redaction import RedactedQuery
from riskbound.datasets.per_example import ExampleDataset
from riskbound.errors import (
    BusyError,
    ErrorDetail,
    InputError,
    LayoutSuggestion,
    LimitError,
    RiskboundError,
    StalledUploadError,
    UnauthorizedError,
)
from riskbound.pipeline import Query
from riskbound.schemas.base import Reply
from riskbound.schemas.problem import ERROR_OF_STATUS, Problem
from riskbound.schemas.replies import QuestionReply

_DEFAULT_RETRY_DELAY = 1.0


class ServiceError(RiskboundError):
    """The service is unreachable or failed, or the response is not from riskbound."""


_GATEWAY_ERRORS: dict[int, tuple[type[RiskboundError], str]] = {
    401: (UnauthorizedError, "unauthorized"),
    403: (UnauthorizedError, "forbidden"),
    404: (ServiceError, "not_found"),
    407: (UnauthorizedError, "unauthorized"),
    408: (StalledUploadError, "upload_timeout"),
    413: (LimitError, "max_body_bytes_exceeded"),
    429: (BusyError, "rate_limited"),
    502: (ServiceError, "bad_gateway"),
    503: (BusyError, "busy"),
    504: (ServiceError, "timed_out"),
}
_HINTS_BY_STATUS = {
    401: "A gateway requires valid credentials. Check `api_key` or RISKBOUND_API_KEY.",
    403: "A gateway denied access. Check the API key's permissions and the gateway's access rules.",
    404: "No riskbound service has this route. Check the URL and its path prefix.",
    407: "A proxy requires valid credentials. Check those in HTTP_PROXY.",
    408: "A gateway timed out during the upload. Retry, or raise its request timeout.",
    413: "The body exceeds a gateway's size limit. Raise that limit, or send less data.",
    429: "A gateway's rate limit is exceeded. Retry later, or lower the request rate.",
    502: "A gateway got no valid response from the service. Check that the service is running.",
    503: "A gateway has no available backend. Retry later, or check that the service is running.",
    504: "A gateway timed out before the service replied. Raise the gateway's upstream timeout.",
}
_HINTS_BY_STATUS_CLASS = {
    3: "Redirects are not followed. Check the URL's scheme, and whether a gateway needs a login.",
    4: "A gateway or another server rejected the request. Check the URL and that server's logs.",
    5: "A gateway or the service failed. Check their logs.",
}
_UNKNOWN_REPLY_HINT = (
    "The body is not a reply that this version of riskbound can parse. Check the URL and its path "
    "prefix, any proxy in between, and the service's version."
)


def parse_response[ModelT: Reply](
    response: httpx.Response, model: type[ModelT], body: bytes | str | None = None
) -> ModelT:
    """Return a `model` or raise the response's error. `body` overrides `response.content`."""
    body = body or response.content
    try:
        if response.is_success:
            return model.model_validate_json(body)
        problem = Problem.model_validate_json(body)
    except ValidationError:
        raise _build_status_error(response) from None
    details = (ErrorDetail(**vars(detail)) for detail in problem.errors)
    suggestions = (LayoutSuggestion(**vars(item)) for item in problem.readings)
    raise ERROR_OF_STATUS.get(response.status_code, ServiceError)(
        problem.code, problem.detail, details, suggestions
    )


def _build_status_error(response: httpx.Response) -> RiskboundError:
    """Describe a response that is not riskbound's by its status. Its body is never quoted."""
    status = response.status_code
    error_class, code = _GATEWAY_ERRORS.get(status, (ServiceError, "unexpected_reply"))
    default_hint = _HINTS_BY_STATUS_CLASS.get(status // 100, _UNKNOWN_REPLY_HINT)
    hint = _HINTS_BY_STATUS.get(status, default_hint)
    status_line = f"{status} {httpx.codes.get_reason_phrase(status)}".rstrip()
    detail = f"The request to {redact_url(response.url)} returned status {status_line}. {hint}"
    return error_class(code, detail)


def parse_answer[ReplyT: QuestionReply](
    response: httpx.Response, query: Query[ReplyT], redacted: RedactedQuery[ReplyT]
) -> ReplyT:
    """Parse the reply, and restore the names and `reading` that were not sent to the service."""
    if ERROR_OF_STATUS.get(response.status_code) is InputError:
        # Reproduce the error locally, where a cell's file, row and example id are known.
        if query.question.is_partial:
            query.answer()
        elif isinstance(query.dataset, ExampleDataset):
            _ = query.build_inputs().prepared
    return query.finalize_reply(
        parse_response(response, query.question.reply, redacted.restore_names(response.content))
    )


def parse_retry_after(response: httpx.Response) -> float:
    """Return the `Retry-After` delay in seconds. The header holds seconds or an HTTP date."""
    header = response.headers.get("retry-after", "")
    if header.isdecimal():
        return float(header)
    date = parsedate_tz(header)
    return max(0.0, mktime_tz(date) - time.time()) if date else _DEFAULT_RETRY_DELAY


def redact_url(url: httpx.URL) -> str:
    """Remove the credentials from `url`, since error messages are logged."""
    return str(url.copy_with(userinfo=b""))
