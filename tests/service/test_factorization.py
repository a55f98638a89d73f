import numpy as np
import polars as pl
import pytest

from riskbound.readers.tables.factorization import factorize_compact


@pytest.mark.parametrize(
    ("dtype", "low", "step"),
    [(pl.Int8, -128, 5), (pl.Int64, -3, 1), (pl.Int64, 0, 10**9), (pl.UInt64, 2**63, 1)],
)
def test_integers_are_factorized_in_order_of_first_occurrence(dtype, low, step):
    labels = [low + step * k for k in np.random.default_rng(0).integers(0, 52, 300_000).tolist()]
    codes, distinct = factorize_compact(pl.Series(labels, dtype=dtype))
    assert distinct.to_list() == list(dict.fromkeys(labels))
    assert distinct.gather(codes).to_list() == labels
