"""Tables that stay in their engine, of which only histograms come back.

Importing this package imports neither Narwhals nor any engine.
"""

import sys

lazy from riskbound.engines.parquet import scan_if_too_large

__all__ = ["is_engine_frame", "scan_if_too_large"]

_FRAME_TYPES = {
    "pyspark.sql": "DataFrame",
    "duckdb": "DuckDBPyRelation",
    "polars": "LazyFrame",
    "riskbound.engines.parquet": "ParquetScan",
}


def is_engine_frame(data: object) -> bool:
    """Whether this is a PySpark DataFrame, a DuckDB relation, a polars LazyFrame or a scan.

    A caller who has one has imported its library. Spark Connect's frames subclass PySpark's.
    """
    return any(
        isinstance(data, getattr(sys.modules.get(module), name, ()))
        for module, name in _FRAME_TYPES.items()
    )
