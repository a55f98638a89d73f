"""The application factory."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from riskbound.api import documentation
from riskbound.api.errors import install_handlers
from riskbound.api.handler import RequestHandler
from riskbound.api.metrics import Metrics
from riskbound.api.middleware.observability import ObservabilityMiddleware
from riskbound.api.middleware.prefix import PrefixMiddleware
from riskbound.api.middleware.uploads import UploadMiddleware
from riskbound.api.routers import page, preview, questions, reference, sagemaker, service
from riskbound.api.settings import Settings, load_settings
from riskbound.api.workers import Executor
from riskbound.version import __version__


def create_app(settings: Settings | None = None) -> FastAPI:
    """Create the service. Its workers start with its lifespan, or else on first use."""
    settings = settings or load_settings()
    metrics = Metrics()
    executor = Executor(settings, metrics)

    @asynccontextmanager
    async def manage_workers(_: FastAPI) -> AsyncIterator[None]:
        try:
            await executor.start()
            yield
        finally:
            await executor.stop()

    app = FastAPIOffline(
        title="riskbound",
        version=__version__,
        description=documentation.DESCRIPTION,
        lifespan=manage_workers,
        docs_url=None,
        redoc_url=None,
        static_url=reference.STATIC_URL,
        # Behind a proxy, such a redirect would name the inner scheme and host.
        redirect_slashes=False,
    )
    app.state.executor = executor
    install_handlers(app)

    handler = RequestHandler(settings, metrics, executor)
    app.include_router(questions.create_router(handler))
    app.include_router(preview.create_router(handler))
    app.include_router(service.create_router(settings, metrics))
    app.include_router(sagemaker.create_router(handler))
    app.include_router(page.create_router())
    app.include_router(reference.create_router())
    documentation.complete_schema(app, requires_key=settings.api_key is not None)

    # The last one added is the outermost.
    if settings.root_path:
        app.add_middleware(PrefixMiddleware, settings.root_path)
    app.add_middleware(ObservabilityMiddleware, metrics)
    app.add_middleware(UploadMiddleware, settings)
    return app
