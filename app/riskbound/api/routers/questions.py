"""The computing routes: each question from JSON, and from files."""

from fastapi import APIRouter, Request, Response

from riskbound.api import documentation
from riskbound.api.handler import RequestHandler
from riskbound.questions import QUESTIONS
from riskbound.questions.question import AnyQuestion


def create_router(handler: RequestHandler) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["Questions"])
    for question in QUESTIONS:
        _add_routes(router, question, handler)
    return router


def _add_routes(router: APIRouter, question: AnyQuestion, handler: RequestHandler) -> None:
    async def answer_json(request: Request) -> Response:
        return await handler.answer_json(question.name, request)

    async def answer_form(request: Request) -> Response:
        return await handler.answer_form(question.name, request)

    router.post(f"/{question.name}", **documentation.describe_json_route(question))(answer_json)
    if question.options:
        router.post(f"/{question.name}/file", **documentation.describe_file_route(question))(
            answer_form
        )
