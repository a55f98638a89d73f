"""Threaded execution gives the same result as sequential execution."""

import threading

import numpy as np
import pytest

import riskbound
from riskbound.datasets.samples import values
from riskbound.threads import map_in_threads


def test_two_threads_give_the_same_reply(monkeypatch):
    monkeypatch.setattr(values, "_CELLS_PER_BLOCK", 1000)
    losses = dict(enumerate(np.random.default_rng(0).random((30, 500))))
    threaded = riskbound.select(losses=losses)
    monkeypatch.setattr(values, "_MIN_PARALLEL_BLOCKS", 1000)
    assert riskbound.select(losses=losses) == threaded


@pytest.mark.parametrize("threads", [1, 2])
def test_stopping_early_skips_remaining_items_and_leaves_no_thread(threads):
    processed, initial_threads = [], set(threading.enumerate())
    results = map_in_threads(processed.append, range(100), threads=threads)
    next(results)
    results.close()
    assert 1 <= len(processed) <= threads + 2
    assert set(threading.enumerate()) <= initial_threads
