"""polars and DuckDB give the same reply or error as the in-memory path."""

import duckdb
import numpy as np
import polars as pl
import pytest

import riskbound
from riskbound.questions import CERTIFY
from tests.engines.cases import (
    ABSENT_ROWS,
    BINARY,
    CASES,
    COPY,
    OUT_OF_RANGE,
    WITH_COPY,
    WITH_MISSING,
    replace_cell,
    to_long,
)
from tests.engines.comparison import REFERENCE_TABLES, answer_in_engine, answer_in_memory


@pytest.mark.parametrize("name", CASES)
def test_table_matches_memory(engine, name):
    engine.assert_matches_memory(CASES[name])


@pytest.mark.parametrize("index", REFERENCE_TABLES)
def test_matches_reference_results(engine, shared, index):
    engine.assert_matches_reference(shared, index)


def test_selection_uses_paired_allocation(engine):
    """A constant candidate wins at the paired alpha, and a variable one at the unpaired alpha."""
    risky = np.repeat([0.0, 1.0], [80, 20])
    tables = (
        pl.DataFrame({"risky": risky, "steady": loss}) for loss in np.arange(0.25, 0.3, 0.002)
    )
    contested = [
        table
        for table in tables
        if answer_in_memory(table).selected != answer_in_memory(table, delta=0.1).selected
    ]
    assert contested
    for table in contested:
        assert engine.answer(table).selected == answer_in_memory(table).selected == "steady"


@pytest.mark.parametrize(
    ("table", "options", "candidate", "example"),
    [
        (WITH_MISSING[:30], {}, "b", "q1"),
        (OUT_OF_RANGE, {}, "a", "q2"),
        (to_long(OUT_OF_RANGE), {}, "a", "q2"),
        (ABSENT_ROWS, {}, "a", "q0"),
        (replace_cell(WITH_COPY, "c", 9, np.nan), {}, "c", "q9"),
        (replace_cell(WITH_COPY, "twin", 9, 0.5), COPY, "twin", "q9"),
        (to_long(replace_cell(WITH_COPY, "twin", 9, 0.5)), COPY, "twin", "q9"),
    ],
)
def test_error_identifies_cell(engine, table, options, candidate, example):
    detail = engine.get_error(table, **options).errors[0]
    assert (detail.candidate, detail.example) == (candidate, example)


def test_agreement_with_the_reference_is_noted(engine):
    notes = engine.answer(WITH_COPY, operation=CERTIFY, baseline="a").notes
    assert [note.candidates for note in notes if note.code == "sample_agreement"] == [["a", "twin"]]


@pytest.mark.parametrize(
    ("table", "options", "code", "hint"),
    [
        (BINARY.with_columns(d=pl.lit("0.5")), {}, "invalid_cell", "Cast it"),
        (BINARY, {"transposed": True}, "unsupported_in_engine", "into memory"),
        (BINARY.with_columns(d=[1]), {"id_column": "d"}, "unsupported_in_engine", "Cast it"),
        (
            pl.select(id=1, model=pl.int_range(20_001), loss=0),
            {},
            "unsupported_in_engine",
            "`name_columns`",
        ),
    ],
)
def test_rejects_unsupported_tables(engine, table, options, code, hint):
    error = engine.get_error(table, **options)
    assert error.code == code
    assert hint in error.detail


def test_client_sends_histograms(engine, server):
    frame = engine.load(WITH_MISSING)
    with riskbound.Client(server) as client:
        reply = client.select(scores=frame, missing="worst")
    assert reply.summary == answer_in_memory(WITH_MISSING, "scores", missing="worst").summary
    assert reply.candidates == riskbound.select(scores=frame, missing="worst").candidates


def test_uuids_identify_examples():
    query = "SELECT md5((range // 2)::TEXT)::UUID AS id, range % 2 AS a FROM range(10)"
    with duckdb.connect() as connection:
        assert answer_in_engine(connection.sql(query)).n == 5


def test_accepts_read_only_database(tmp_path):
    with duckdb.connect(tmp_path / "results.db") as connection:
        connection.execute("CREATE TABLE results AS SELECT range % 2 AS a, 1 AS b FROM range(50)")
    with duckdb.connect(tmp_path / "results.db", read_only=True) as connection:
        assert answer_in_engine(connection.table("results")).best_set == ["a"]
