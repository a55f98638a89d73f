"""The health, info and metrics routes."""

from typing import get_args

import anyio.to_thread
from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from riskbound.api.errors import create_error_response
from riskbound.api.metrics import Metrics
from riskbound.api.settings import Settings
from riskbound.errors import BusyError
from riskbound.schemas.options import MethodName
from riskbound.schemas.service import Health, Info, ServiceLimits
from riskbound.version import __version__


def create_router(settings: Settings, metrics: Metrics) -> APIRouter:
    router = APIRouter(tags=["Service"])

    @router.get("/health", operation_id="health", summary="Is the service up?")
    async def get_health() -> Health:
        return Health(status="ok")

    @router.get("/v1/info", operation_id="info", summary="Which version, methods and limits?")
    async def get_info() -> Info:
        return Info(
            version=__version__,
            methods=list(get_args(MethodName)),
            requires_key=settings.api_key is not None,
            limits=ServiceLimits(**settings.model_dump(include=set(ServiceLimits.model_fields))),
        )

    @router.get(
        "/metrics",
        operation_id="metrics",
        summary="Metrics for Prometheus",
        response_class=PlainTextResponse,
    )
    async def get_metrics() -> Response:
        try:
            text = await anyio.to_thread.run_sync(metrics.create_renderer())
        except BusyError as error:
            return create_error_response(error)
        return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return router
