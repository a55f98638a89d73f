"""Normalizes a list of ids in the same way as an id column. This module imports polars."""

from collections.abc import Iterable, Sequence
from datetime import date
from uuid import UUID

import polars as pl

from riskbound.datasets.table import Examples
from riskbound.errors import InputError, build_field_error
from riskbound.readers.tables.cells import to_id_text
from riskbound.readers.tables.factorization import factorize
from riskbound.readers.tables.raw_table import build_column


def build_examples(batches: Iterable[Sequence[object]], field: str = "example_ids") -> Examples:
    """Factorize a list of ids, given in one or more `batches`."""
    codes, uniques = factorize(normalize_ids(batches, field))
    return Examples(codes, len(uniques), uniques.item)


def normalize_ids(batches: Iterable[Sequence[object]], field: str) -> pl.Series:
    ids = pl.concat([to_id_text(_to_id_column(batch, field)) for batch in batches])
    if (blank_indices := (ids == "").fill_null(True).arg_true()).len():
        message = f"The id at position {blank_indices[0]:,} of `{field}` is empty. Fill it in."
        raise build_field_error("missing_label", field, message)
    return ids


def build_invalid_ids_error(field: str) -> InputError:
    return build_field_error(
        "invalid_field", field, f"`{field}` must be a list of strings or numbers."
    )


def _to_id_column(ids: Sequence[object], field: str) -> pl.Series:
    for id_type in set(map(type, ids)):
        if id_type is bool or not issubclass(id_type, str | int | float | UUID | date):
            raise build_invalid_ids_error(field)
    try:
        return build_column(ids)
    except UnicodeEncodeError:  # Python strings may contain lone surrogates.
        raise build_invalid_ids_error(field) from None
