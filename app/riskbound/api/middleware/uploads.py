"""Applies timeouts to uploads, and drains the unread body after an early response."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from riskbound.errors import StalledUploadError
from riskbound.schemas.service import ServiceLimits

# The minimum that resets the stall timeout, so that a slow upload cannot keep its reservation.
_PROGRESS_BYTES = 2**16
_MAX_DRAINED_BYTES = 2**30


@dataclass(frozen=True)
class UploadMiddleware:
    app: ASGIApp
    limits: ServiceLimits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            if headers.get("content-length", "0") != "0" or "transfer-encoding" in headers:
                upload = _Upload(receive, send, self.limits)
                receive, send = upload.receive, upload.send
        await self.app(scope, receive, send)


class _Upload:
    def __init__(self, receive: Receive, send: Send, limits: ServiceLimits) -> None:
        self._receive, self._send, self._limits = receive, send, limits
        self._is_complete = False
        self._received_bytes = 0
        # Only time spent waiting for the client counts, not time in the queue.
        self._waited_seconds = 0.0
        self._deadline = min(limits.max_stall_seconds, limits.max_upload_seconds)

    async def receive(self) -> Message:
        if self._is_complete:
            return await self._receive()
        start = time.monotonic()
        try:
            async with asyncio.timeout(self._deadline - self._waited_seconds):
                message = await self._receive()
        except TimeoutError:
            raise self._create_timeout_error() from None
        finally:
            self._waited_seconds += time.monotonic() - start
        self._is_complete = not message.get("more_body", False)
        previous_step_count = self._received_bytes // _PROGRESS_BYTES
        self._received_bytes += len(message.get("body", b""))
        if self._received_bytes // _PROGRESS_BYTES > previous_step_count:
            stall_deadline = self._waited_seconds + self._limits.max_stall_seconds
            self._deadline = min(stall_deadline, self._limits.max_upload_seconds)
        return message

    async def send(self, message: Message) -> None:
        if not self._is_complete:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"connection", b"close")]
            elif not message.get("more_body", False):
                # Most clients read only once they have sent everything. Closing on unread data
                # resets the connection, and they would get that error instead of the response.
                await self._send({**message, "more_body": True})
                await self._drain_body()
                message = {"type": "http.response.body"}
        await self._send(message)

    async def _drain_body(self) -> None:
        max_received_bytes = self._received_bytes + _MAX_DRAINED_BYTES
        with suppress(StalledUploadError):
            while not self._is_complete and self._received_bytes < max_received_bytes:
                await self.receive()

    def _create_timeout_error(self) -> StalledUploadError:
        is_total_timeout = self._deadline == self._limits.max_upload_seconds
        limit = "max_upload_seconds" if is_total_timeout else "max_stall_seconds"
        return StalledUploadError(
            "upload_timeout",
            f"The upload {'took' if is_total_timeout else 'stalled for'} over "
            f"{getattr(self._limits, limit):g} s. Send it again, compressed if the link is slow, "
            f"or raise RISKBOUND_{limit.upper()} on the service.",
        )
