"""The HTTP service. The imports are lazy because worker processes do not need FastAPI."""

lazy from riskbound.api.app import create_app
lazy from riskbound.api.settings import Settings

__all__ = ["Settings", "create_app"]
