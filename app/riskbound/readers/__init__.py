"""Readers that load files, frames and JSON into a dataset. This does not import polars."""

from riskbound.readers.paths import open_paths
from riskbound.readers.request import ReadRequest
from riskbound.readers.source import Source

__all__ = ["ReadRequest", "Source", "open_paths"]
