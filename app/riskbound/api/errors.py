"""Converts errors to problem+json responses."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from riskbound.errors import RiskboundError
from riskbound.schemas.problem import MEDIA_TYPE, Problem, get_status_code

ERROR_CODE_KEY = "riskbound.error_code"
"""The key in the ASGI scope at which an error response stores its code, for the log."""

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}
_ROUTING_DETAILS = {
    404: "There is no such route. /docs lists the routes.",
    405: "This route does not accept that method. /docs lists each route's method.",
}


class ProblemResponse(Response):
    media_type = MEDIA_TYPE

    def __init__(
        self, status: int, error: RiskboundError, headers: Mapping[str, str] | None = None
    ) -> None:
        problem = Problem(
            status=status,
            title=HTTPStatus(status).phrase,
            detail=error.detail,
            code=error.code,
            errors=[vars(cause) for cause in error.errors],
            readings=[vars(reading) for reading in error.readings],
        )
        super().__init__(problem.model_dump_json(), status, headers or _HEADERS.get(status))
        self._code = error.code

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope[ERROR_CODE_KEY] = self._code
        await super().__call__(scope, receive, send)


def create_error_response(error: RiskboundError) -> ProblemResponse:
    return ProblemResponse(get_status_code(error), error)


def install_handlers(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def handle_routing_error(_: Request, error: HTTPException) -> Response:
        detail = _ROUTING_DETAILS.get(error.status_code, error.detail)
        code = HTTPStatus(error.status_code).name.lower()
        return ProblemResponse(error.status_code, RiskboundError(code, detail), error.headers)
