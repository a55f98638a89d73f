"""The web page and its example."""

from functools import cache
from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse, HTMLResponse

from riskbound import example
from riskbound.page.form import render_page


def create_router() -> APIRouter:
    router = APIRouter(include_in_schema=False)
    render_cached_page = cache(render_page)

    @router.get("/")
    def get_page() -> HTMLResponse:
        html, policy = render_cached_page()
        headers = {
            # A policy inside the document cannot forbid framing.
            "Content-Security-Policy": f"{policy}; frame-ancestors 'none'",
            "Cache-Control": "no-cache",
        }
        return HTMLResponse(html, headers=headers)

    for path in example.FILES.values():
        _add_example_route(router, path)
    return router


def _add_example_route(router: APIRouter, path: Path) -> None:
    @router.get(f"/example/{path.name}")
    async def get_example_file() -> FileResponse:
        return FileResponse(path)
