"""The two routes that SageMaker calls on a container."""

from fastapi import APIRouter, Request, Response

from riskbound.api import bodies
from riskbound.api.handler import RequestHandler
from riskbound.questions import SELECT


def create_router(handler: RequestHandler) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.api_route("/ping", methods=["GET", "POST"])
    async def ping() -> Response:
        return Response()

    @router.post("/invocations")
    async def invoke_select(request: Request) -> Response:
        is_form = bodies.get_media_type(request) == bodies.FORM_MEDIA_TYPE
        answer = handler.answer_form if is_form else handler.answer_json
        return await answer(SELECT.name, request)

    return router
