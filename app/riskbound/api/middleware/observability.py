"""Assigns request ids, records logs and metrics, and turns unexpected errors into status 500."""

import logging
import re
import secrets
import time
from dataclasses import dataclass
from http import HTTPMethod

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from riskbound.api.errors import ERROR_CODE_KEY, ProblemResponse
from riskbound.api.metrics import Metrics
from riskbound.errors import RiskboundError

_LOG = logging.getLogger("riskbound.requests")
_VALID_REQUEST_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")
_PROBE_ROUTES = ("/health", "/ping", "/metrics")
_CLIENT_CLOSED_REQUEST = 499  # nginx's status code


@dataclass(frozen=True)
class ObservabilityMiddleware:
    app: ASGIApp
    metrics: Metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        client_id = Headers(scope=scope).get("x-request-id", "")
        request_id = client_id if _VALID_REQUEST_ID.fullmatch(client_id) else secrets.token_hex(16)
        start, has_responded = time.perf_counter(), False

        async def record_and_send(message: Message) -> None:
            nonlocal has_responded
            if message["type"] == "http.response.start":
                has_responded = True
                message["headers"] = [*message["headers"], (b"x-request-id", request_id.encode())]
                self._record_request(scope, request_id, message["status"], start)
            await send(message)

        try:
            await self.app(scope, receive, record_and_send)
        except ClientDisconnect:
            self._record_request(scope, request_id, _CLIENT_CLOSED_REQUEST, start)
        except Exception:
            _LOG.exception("Unexpected error", extra={"fields": {"request_id": request_id}})
            if not has_responded:
                detail = (
                    "An internal error occurred in riskbound. "
                    f"Report it with the log lines of the request id {request_id}."
                )
                response = ProblemResponse(500, RiskboundError("internal_error", detail))
                await response(scope, receive, record_and_send)

    def _record_request(self, scope: Scope, request_id: str, status: int, start: float) -> None:
        seconds = time.perf_counter() - start
        # The path and the method are user input, so only known values are recorded.
        route = getattr(scope.get("route"), "path", "other")
        self.metrics.record_request(route, status, seconds)
        fields = {
            "request_id": request_id,
            "method": scope["method"] if scope["method"] in HTTPMethod.__members__ else "other",
            "route": route,
            "status": status,
            "code": scope.get(ERROR_CODE_KEY),
            "seconds": round(seconds, 4),
        }
        level = logging.DEBUG if route in _PROBE_ROUTES and status == 200 else logging.INFO
        _LOG.log(level, "Request", extra={"fields": fields})
