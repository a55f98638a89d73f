"""The route that shows how files would be read."""

from fastapi import APIRouter, Request, Response

from riskbound.api import documentation
from riskbound.api.handler import RequestHandler


def create_router(handler: RequestHandler) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["Files"])

    @router.post("/preview", **documentation.describe_preview_route())
    async def preview_files(request: Request) -> Response:
        return await handler.preview_form(request)

    return router
