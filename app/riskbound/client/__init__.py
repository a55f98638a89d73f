"""Clients of a riskbound service, with the arguments, replies and errors of the functions."""

import time
import weakref
from collections.abc import Mapping
from itertools import count
from typing import Any, Self

import anyio
import httpx
from anyio.to_thread import run_sync

from riskbound.client.connection import DEFAULT_RETRIES, DEFAULT_TIMEOUT, Connection
from riskbound.client.redaction import redact_query
from riskbound.client.requests import HttpRequest, build_http_request
from riskbound.client.responses import ServiceError, parse_answer, parse_response
from riskbound.functions import AsyncMethods, Methods
from riskbound.library.arguments import load_arguments
from riskbound.pipeline import Query
from riskbound.questions.question import Question
from riskbound.schemas import replies
from riskbound.schemas.replies import QuestionReply
from riskbound.schemas.service import Health, Info

__all__ = ["AsyncClient", "Client", "ServiceError", "replies", "types"]

_HEALTH = HttpRequest("GET", "health")
_INFO = HttpRequest("GET", "v1/info")


class Client(Methods):
    """A client of the service at `url`, which may end in a path prefix.

    `api_key` defaults to RISKBOUND_API_KEY. `timeout` is in seconds and applies to each step of a
    request. Status 429 or 503 is retried up to `retries` times, after the `Retry-After` delay. Each
    question's method takes the arguments of the function of the same name.
    """

    def __init__(
        self,
        url: str,
        *,
        api_key: str | None = None,
        timeout: float | None = DEFAULT_TIMEOUT,
        retries: int = DEFAULT_RETRIES,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self._connection = Connection(url, api_key, timeout, retries)
        self._http = httpx.Client(**self._connection.to_httpx_options(), transport=transport)
        # Callers seldom close a client that they create for a single call.
        weakref.finalize(self, self._http.close)

    def info(self) -> Info:
        """The service's version, methods and limits."""
        return parse_response(self._send(_INFO), Info)

    def health(self) -> Health:
        """Raise an error unless the service is up."""
        return parse_response(self._send(_HEALTH), Health)

    def ask[ReplyT: QuestionReply](self, query: Query[ReplyT]) -> ReplyT:
        """Send a loaded query to the service and return its reply."""
        redacted = redact_query(query)
        return parse_answer(self._send(build_http_request(redacted.query)), query, redacted)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask[ReplyT: QuestionReply](
        self, question: Question[Any, ReplyT], arguments: Mapping[str, Any]
    ) -> ReplyT:
        return self.ask(load_arguments(question, arguments))

    def _send(self, request: HttpRequest) -> httpx.Response:
        attempts = count(1)
        while True:
            with self._connection.translate_transport_errors():
                response = self._http.request(request.method, request.path, **request.arguments)
            if (delay := self._connection.get_retry_delay(response, next(attempts))) is None:
                return response
            time.sleep(delay)


class AsyncClient(AsyncMethods):
    """`Client` for an event loop. Data is read and encoded in a thread."""

    def __init__(
        self,
        url: str,
        *,
        api_key: str | None = None,
        timeout: float | None = DEFAULT_TIMEOUT,
        retries: int = DEFAULT_RETRIES,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self._connection = Connection(url, api_key, timeout, retries)
        self._http = httpx.AsyncClient(**self._connection.to_httpx_options(), transport=transport)

    async def info(self) -> Info:
        return parse_response(await self._send(_INFO), Info)

    async def health(self) -> Health:
        return parse_response(await self._send(_HEALTH), Health)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _ask[ReplyT: QuestionReply](
        self, question: Question[Any, ReplyT], arguments: Mapping[str, Any]
    ) -> ReplyT:
        query = await run_sync(load_arguments, question, arguments)
        redacted = await run_sync(redact_query, query)
        response = await self._send(await run_sync(build_http_request, redacted.query))
        return await run_sync(parse_answer, response, query, redacted)

    async def _send(self, request: HttpRequest) -> httpx.Response:
        attempts = count(1)
        while True:
            with self._connection.translate_transport_errors():
                response = await self._http.request(
                    request.method, request.path, **request.arguments
                )
            if (delay := self._connection.get_retry_delay(response, next(attempts))) is None:
                return response
            await anyio.sleep(delay)
