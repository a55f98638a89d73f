"""The URL, headers, retry policy and error translation that both clients share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx

from riskbound.client.responses import ServiceError, parse_retry_after, redact_url
from riskbound.errors import build_field_error
from riskbound.version import __version__

DEFAULT_TIMEOUT = 120.0
DEFAULT_RETRIES = 5
# Socket timeouts and `sleep` overflow slightly above this many seconds.
_MAX_TIMEOUT = 1e9
_RETRIED_STATUSES = (httpx.codes.TOO_MANY_REQUESTS, httpx.codes.SERVICE_UNAVAILABLE)


@dataclass(frozen=True)
class Connection:
    url: str = field(repr=False)
    api_key: str | None = field(repr=False)
    timeout: float | None
    retries: int

    def to_httpx_options(self) -> dict[str, Any]:
        if self.timeout is not None and not 0 < self.timeout < _MAX_TIMEOUT:
            detail = "`timeout` must be a positive number of seconds, or None for no limit."
            raise build_field_error("invalid_field", "timeout", detail)
        url, headers = self._parse_url(), self._build_headers()
        return {"base_url": url, "headers": headers, "timeout": self.timeout}

    def get_retry_delay(self, response: httpx.Response, attempt: int) -> float | None:
        """Return the delay in seconds, or None if `response` must not be retried."""
        if response.status_code not in _RETRIED_STATUSES or attempt > self.retries:
            return None
        delay = parse_retry_after(response)
        return delay if delay <= (self.timeout or _MAX_TIMEOUT) else None

    @contextmanager
    def translate_transport_errors(self) -> Iterator[None]:
        url = redact_url(self._parse_url())
        try:
            yield
        except httpx.TimeoutException as error:
            detail = f"The request to {url} timed out. Check the service, or increase `timeout`."
            raise ServiceError("timed_out", detail) from error
        except httpx.RequestError as error:
            detail = (
                f"The connection to {url} failed: "
                f"{str(error).rstrip('.') or type(error).__name__}. Check the URL, and that the "
                "service is running."
            )
            raise ServiceError("connection_failed", detail) from error

    def _parse_url(self) -> httpx.URL:
        try:
            url = httpx.URL(self.url)
        except httpx.InvalidURL:
            url = httpx.URL()
        is_http = url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16
        if not is_http or url.query or url.fragment:
            detail = "`url` must be an HTTP URL with no query, such as http://localhost:8080."
            raise build_field_error("invalid_field", "url", detail)
        return url

    def _build_headers(self) -> dict[str, str]:
        headers = {"user-agent": f"riskbound/{__version__}"}
        key = os.environ.get("RISKBOUND_API_KEY", "") if self.api_key is None else self.api_key
        if key := key.strip():
            # httpx also rejects such a key, but includes it in the error message.
            if not (key.isascii() and key.isprintable()):
                detail = "`api_key` must be printable ASCII. Check it, or RISKBOUND_API_KEY."
                raise build_field_error("invalid_field", "api_key", detail)
            headers["authorization"] = f"Bearer {key}"
        return headers
