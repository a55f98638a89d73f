"""Exact results for two public tables, reproduced from their sufficient counts."""

import numpy as np
import pytest

import riskbound

# The candidate count; the error counts (neither, runner-up only, leader only, both); and the
# expected lower bound, upper bound and excess risk bound.
TABLES = {
    "SWE-bench Verified": (
        134,
        [363, 33, 31, 73],
        (0.1452680788858266, 0.2821159331184293, 0.05657791036446636),
    ),
    "CIFAR-10": (
        30,
        [9592, 119, 115, 174],
        (0.023618199913047366, 0.034923324146226835, 0.004533064596198041),
    ),
}


@pytest.mark.parametrize(("size", "counts", "expected"), TABLES.values(), ids=TABLES)
def test_leader_and_runner_up_reproduce_exact_bounds(size, counts, expected):
    losses = {f"far behind {k}": np.ones(sum(counts)) for k in range(size - 2)}
    losses |= {"leader": np.repeat([0, 0, 1, 1], counts), "rival": np.repeat([0, 1, 0, 1], counts)}
    reply = riskbound.select(losses=losses)
    assert reply.best_set == ["leader", "rival"]
    assert (reply.risk.lower, reply.risk.upper) == pytest.approx(expected[:2], abs=1e-9)
    assert -1e-9 <= reply.excess_risk_bound - expected[2] <= 0.002 * expected[2]
