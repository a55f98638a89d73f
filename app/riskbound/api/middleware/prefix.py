"""Serves under a path prefix, whether or not the proxy in front strips it."""

from dataclasses import dataclass

from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send


@dataclass(frozen=True)
class PrefixMiddleware:
    app: ASGIApp
    prefix: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            if scope["path"] == self.prefix:
                await RedirectResponse(f"{self.prefix}/")(scope, receive, send)
                return
            scope["root_path"] = self.prefix
            # Starlette finds mounted files only if the path starts with the root path.
            if not scope["path"].startswith(f"{self.prefix}/"):
                scope["path"] = self.prefix + scope["path"]
        await self.app(scope, receive, send)
