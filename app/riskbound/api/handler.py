"""Handles a computing request: authenticates it, admits its body, and runs it in a worker."""

import mmap
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from riskbound.api import bodies, tasks
from riskbound.api.admission import AdmissionController
from riskbound.api.auth import check_api_key
from riskbound.api.disconnect import cancel_on_disconnect
from riskbound.api.errors import create_error_response
from riskbound.api.metrics import Metrics
from riskbound.api.settings import Settings
from riskbound.api.workers import Executor
from riskbound.errors import RiskboundError

_MEDIA_TYPE = "application/json"
_REPLY_CHUNK_BYTES = 2**20


class RequestHandler:
    def __init__(self, settings: Settings, metrics: Metrics, executor: Executor) -> None:
        self._api_key = settings.api_key
        self._limits = settings.input_limits
        self._admission = AdmissionController(settings, metrics)
        self._executor = executor

    async def answer_json(self, question_name: str, request: Request) -> Response:
        task = partial(tasks.answer_json, question_name=question_name)
        return await self._handle_request(request, bodies.check_json_headers, task)

    async def answer_form(self, question_name: str, request: Request) -> Response:
        task = partial(tasks.answer_form, question_name=question_name)
        return await self._handle_form(request, task)

    async def preview_form(self, request: Request) -> Response:
        return await self._handle_form(request, tasks.preview_form)

    async def _handle_form(self, request: Request, task: Callable[..., bytes]) -> Response:
        task = partial(task, content_type=request.headers.get("content-type", ""))
        return await self._handle_request(request, bodies.check_form_headers, task)

    async def _handle_request(
        self, request: Request, check_headers: Callable[[Request], None], task: Callable[..., bytes]
    ) -> Response:
        try:
            check_api_key(request, self._api_key)
            check_headers(request)
            async with AsyncExitStack() as stack:
                body = await bodies.store_body(self._admission.stream_body(request, stack), stack)
                computation = self._executor.run(partial(task, limits=self._limits), body)
                return _create_response(await cancel_on_disconnect(request, computation))
        except RiskboundError as error:
            # An exception handler would keep the error, and so the body, alive while it responds.
            return create_error_response(error)


def _create_response(reply: bytes | mmap.mmap) -> Response:
    if isinstance(reply, bytes):
        return Response(reply, media_type=_MEDIA_TYPE)
    chunks = iter(partial(reply.read, _REPLY_CHUNK_BYTES), b"")
    headers = {"Content-Length": str(len(reply))}
    return StreamingResponse(chunks, headers=headers, media_type=_MEDIA_TYPE)
