"""Runs the service under uvicorn."""

import gc
import logging
import os
from contextlib import nullcontext
from typing import Any

import uvicorn
from fastapi import FastAPI

from riskbound.api import logs, metrics
from riskbound.api.app import create_app
from riskbound.api.settings import ENVIRONMENT_PREFIX, load_settings
from riskbound.api.worker_runtime import call_on_parent_exit

# Longer than the 60 s after which load balancers drop an idle connection, so that they close first.
_KEEP_ALIVE_SECONDS = 75
_HEALTH_CHECK_TIMEOUT_SECONDS = 60


def run(**overrides: Any) -> None:
    """Serve until stopped. Values in `overrides` replace settings, unless they are None."""
    settings = load_settings(**overrides)
    # Server processes are spawned, and read their settings from the environment.
    for name, value in overrides.items():
        if value is not None:
            os.environ[ENVIRONMENT_PREFIX + name.upper()] = str(value)
    with metrics.create_shared_directory() if settings.workers > 1 else nullcontext():
        uvicorn.run(
            f"{__name__}:{initialize_server_process.__name__}",
            factory=True,
            host=settings.host,
            port=settings.port,
            workers=settings.workers,
            http="h11",  # httptools, which uvicorn would prefer, puts no limit on headers.
            ws="none",
            log_config=logs.build_logging_config(settings.log_level),
            access_log=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_worker_healthcheck=_HEALTH_CHECK_TIMEOUT_SECONDS,
        )


def initialize_server_process() -> FastAPI:
    """Create the app, and configure a process that runs nothing else."""
    logging.captureWarnings(True)
    settings = load_settings()
    if settings.workers > 1:
        call_on_parent_exit(_exit_without_supervisor)
    app = create_app(settings)
    gc.freeze()
    return app


def _exit_without_supervisor() -> None:
    metrics.remove_shared_directory()
    os._exit(1)
