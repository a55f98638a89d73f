"""Factorizes the labels of examples or candidates. This module imports polars."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from riskbound.core.arrays import Indices
from riskbound.datasets.table import iter_slices

_MIN_LOOKUP_ROWS = 2**17


class Factorization(NamedTuple):
    """`codes` has the narrowest dtype that fits, so widen it before any arithmetic."""

    codes: Indices
    uniques: pl.Series


def factorize(labels: pl.Series) -> tuple[Indices, pl.Series]:
    """Return each row's code, in order of first appearance, and the unique labels."""
    codes, uniques = factorize_compact(labels)
    return codes.astype(np.intp), uniques


def factorize_compact(labels: pl.Series) -> Factorization:
    """Like `factorize`, with codes in the narrowest dtype. `labels` must have no nulls."""
    if len(labels) > _MIN_LOOKUP_ROWS and (value_range := _get_dense_range(labels)):
        return _factorize_dense(labels, value_range)
    frame = labels.to_frame("label").lazy()
    uniques = frame.unique(maintain_order=True).collect(engine="streaming").to_series()
    dtype = np.min_scalar_type(len(uniques))
    if len(uniques) == len(labels):
        return Factorization(np.arange(len(labels), dtype=dtype), labels)
    codes = np.empty(len(labels), dtype)
    enum_dtype = pl.Enum(uniques.cast(pl.String))
    for chunk in iter_slices(
        len(labels), 4 * len(uniques)
    ):  # Each cast rehashes every unique label.
        codes[chunk] = labels[chunk].cast(pl.String).cast(enum_dtype).to_physical().to_numpy()
    return Factorization(codes, uniques)


def to_strings(uniques: pl.Series) -> list[str]:
    return list(map(str, uniques))


def _get_dense_range(labels: pl.Series) -> range | None:
    if not labels.dtype.is_integer():
        return None
    low, high = cast(int, labels.min()), cast(int, labels.max())
    is_dense = high - low < 2 * len(labels) and max(-low, high) < 2**62
    return range(low, high + 1) if is_dense else None


def _factorize_dense(labels: pl.Series, value_range: range) -> Factorization:
    """Factorize dense integers with a lookup table, which avoids hashing."""
    unseen, dtype = len(value_range), np.min_scalar_type(len(value_range))
    lookup, codes = np.full(len(value_range), unseen, dtype), np.empty(len(labels), dtype)
    unique_chunks, count = [], 0
    for chunk in iter_slices(len(labels)):
        offsets = labels[chunk].cast(pl.Int64).to_numpy() - value_range.start
        new_offsets = pl.Series(offsets[lookup[offsets] == unseen]).unique(maintain_order=True)
        lookup[new_offsets.to_numpy()] = np.arange(count, count := count + len(new_offsets))
        codes[chunk] = lookup[offsets]
        unique_chunks.append((new_offsets + value_range.start).cast(labels.dtype))
    uniques = labels if count == len(labels) else pl.concat(unique_chunks)
    return Factorization(codes.astype(np.min_scalar_type(count), copy=False), uniques)


def count_combinations(columns: Sequence[Factorization], row_count: int) -> int:
    sizes = [len(column.uniques) for column in columns]
    if max(sizes, default=1) in (row_count, prod(sizes)):
        return min(row_count, max(sizes, default=1))
    if prod(sizes) > 8 * row_count:
        return pl.DataFrame([column.codes for column in columns], orient="col").n_unique()
    is_seen = np.zeros(sizes, bool)
    for chunk in iter_slices(row_count):
        is_seen[tuple(column.codes[chunk] for column in columns)] = True
    return int(np.count_nonzero(is_seen))
