"""Compares an engine's replies with those in memory, and with the reference results."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest

from riskbound.client.requests import build_http_request
from riskbound.errors import InputError
from riskbound.library.arguments import load_arguments
from riskbound.pipeline import Query, load_query
from riskbound.questions import SELECT

REFERENCE_TABLES = range(7)


def answer_in_engine(frame, data_kind="losses", operation=SELECT, **options):
    """Answer in process, and check that the histograms that a client sends give the same reply."""
    query = load_arguments(operation, options | {data_kind: frame})
    reply = query.answer()
    # The dataset has cached its histograms, so the upload needs no second run of the engine.
    with patch.object(Query, "answer") as answer:
        body = json.loads(json.dumps(build_http_request(query).arguments["json"], allow_nan=False))
    answer.assert_called_once()
    assert reply == query.finalize_reply(load_query(operation, body).answer())
    return reply


def answer_in_memory(table, data_kind="losses", operation=SELECT, **options):
    return load_arguments(operation, options | {data_kind: table}).answer()


def get_outcome(answer, *arguments, **options):
    """Return the error code, or each field of the reply by its path."""
    try:
        reply = answer(*arguments, **options).model_dump()
    except InputError as error:
        return error.code
    del reply["reading"]["format"]
    # Histograms show agreement only with the reference.
    reply["notes"] = [note for note in reply["notes"] if note["code"] != "sample_agreement"]
    # Histograms do not contain per-task means.
    return {path: leaf for path, leaf in iter_leaves(reply) if "task_means" not in path}


def iter_leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from iter_leaves(child, (*path, key))
    else:
        yield path, value


def approx_outcome(expected):
    if isinstance(expected, str):
        return expected
    return {
        path: pytest.approx(leaf, rel=1e-9, abs=1e-11) if isinstance(leaf, float) else leaf
        for path, leaf in expected.items()
    }


@dataclass
class Engine:
    load: Callable[[pl.DataFrame], object]

    def answer(self, table, **options):
        return answer_in_engine(self.load(table), **options)

    def get_error(self, table, **options):
        with pytest.raises(InputError) as caught:
            self.answer(table, **options)
        return caught.value

    def assert_matches_memory(self, case):
        expected = get_outcome(answer_in_memory, case.table, **case.options)
        assert (expected if isinstance(expected, str) else None) == case.code, expected
        actual = get_outcome(self.answer, case.table, **case.options)
        assert actual == approx_outcome(expected), (actual, expected)

    def assert_matches_reference(self, shared, index):
        cases = json.loads((shared / "expected" / "select.json").read_text())
        assert len(cases) == len(REFERENCE_TABLES)
        case, directory = cases[index], shared / "data"
        expected, options = case["expected"], case.get("options", {})
        if "dictionary" in case:
            options["dictionary"] = json.loads((directory / case["dictionary"]).read_text())
        table = pl.read_csv(directory / case["file"], infer_schema_length=None)
        reply = self.answer(table, data_kind=case["holds"], **options)

        for field in ("selected", "n", "effective_size"):
            assert getattr(reply, field) == expected[field]
        assert sorted(reply.best_set) == expected["best_set"]
        assert reply.grid_step is None
        mean = expected["empirical_risk"]
        assert reply.risk.empirical == pytest.approx(mean, abs=1e-12)
        tolerance = 0.002 * (expected["upper"] - mean)
        assert -1e-9 <= reply.risk.upper - expected["upper"] <= tolerance
        assert -1e-9 <= expected["lower"] - reply.risk.lower <= tolerance
        assert -1e-9 <= reply.excess_risk_bound - expected["excess_risk_bound"] <= tolerance


def build_continuous_table(row_count):
    random = np.random.default_rng(0)
    difficulty = 0.6 * random.random(row_count)
    return pl.DataFrame(
        {
            name: difficulty + 0.2 * random.random(row_count) + index / 500
            for index, name in enumerate("abc")
        }
    )


def assert_within_grid_step(engine, table, **options):
    reply, exact = engine.answer(table, **options), answer_in_memory(table, **options)
    assert reply.selected == exact.selected
    # The solver may place either bound outside the exact one by this tolerance.
    tolerance = 0.002 * exact.candidates[0].penalty
    for actual, expected in zip(reply.candidates, exact.candidates, strict=True):
        assert actual.name == expected.name
        widenings = [actual.upper - expected.upper, expected.lower - actual.lower]
        if actual.name != reply.selected:
            widenings.append(actual.excess_if_best - expected.excess_if_best)
        assert -tolerance <= min(widenings) <= max(widenings) <= reply.grid_step + tolerance
