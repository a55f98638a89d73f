"""The number of engine queries, and the outcome when the table changes between them."""

import itertools
import subprocess
import sys

import polars as pl
import pytest
from polars.io.plugins import register_io_source

from riskbound.engines import is_engine_frame
from riskbound.engines.native import get_engine
from riskbound.errors import InputError
from riskbound.questions import CERTIFY
from tests.engines.cases import BINARY, add_ids, build_dictionary, draw_table, replace_cell, to_long
from tests.engines.comparison import answer_in_engine, answer_in_memory, approx_outcome, get_outcome

SHAPES = {"wide": lambda table: table, "long": to_long}


def build_changing_frame(tables):
    """Build a LazyFrame that yields the next of `tables` on each scan."""
    first = next(tables)

    def scan(columns, predicate, *_):
        table = next(tables)
        table = table if predicate is None else table.filter(predicate)
        yield table.select(columns or pl.all())

    return register_io_source(scan, schema=first.schema)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("values", [[0, 1], [0, 1e-9, 1]], ids=["apart", "close"])
def test_pass_count_is_independent_of_candidate_count(
    duckdb_engine, before_each_pass, shape, values
):
    def count_passes(candidates):
        names = [f"m{k}" for k in range(candidates)]
        table = draw_table(values, names).with_columns(pl.all().name.suffix(" again"))
        table = SHAPES[shape](add_ids(table, 2))
        copies = build_dictionary(*({"name": f"{name} again", "same_as": name} for name in names))
        queries, scans = itertools.count(), itertools.count()
        before_each_pass(queries.__next__)
        duckdb_engine.answer(table, dictionary=copies)
        answer_in_engine(build_changing_frame(table for _ in scans), dictionary=copies)
        return next(queries), next(scans)

    assert count_passes(2) == count_passes(30)


def test_plain_table_takes_four_passes_and_one_sample(duckdb_engine, before_each_pass):
    before_each_pass((queries := itertools.count()).__next__)
    duckdb_engine.answer(BINARY)
    assert next(queries) == 5


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"detla": 0.1}, "unknown_field"),
        ({"method": "bernstein"}, "missing_constant"),
        ({"id_column": "nothing"}, "unknown_column"),
        ({"id_column": "a", "no_id_column": True}, "conflicting_options"),
        ({"operation": CERTIFY}, "no_claim"),
        ({"operation": CERTIFY, "min_score": 0.5}, "conflicting_options"),
        ({"operation": CERTIFY, "baseline": "a", "margin": 2}, "out_of_range"),
        ({"data_kind": "mean_losses", "n": 5}, "unsupported_in_engine"),
    ],
)
def test_options_are_checked_before_any_pass(duckdb_engine, before_each_pass, options, code):
    before_each_pass(lambda: pytest.fail("the engine was queried"))
    assert duckdb_engine.get_error(add_ids(BINARY), **options).code == code


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"tried": 2}, "tried_too_small"),
        ({"operation": CERTIFY, "baseline": "z"}, "unknown_reference"),
        ({"dictionary": build_dictionary({"name": "a", "weight": 1})}, "incomplete_weights"),
    ],
)
def test_candidates_are_checked_before_their_values(duckdb_engine, before_each_pass, options, code):
    before_each_pass(lambda: pytest.fail("the engine was queried"))
    assert duckdb_engine.get_error(BINARY, **options).code == code


BEFORE = add_ids(draw_table([0.25, 0.75]))
CHANGES = {
    "a new row": pl.concat([BEFORE, replace_cell(BEFORE[:1], "example_id", 0, "new")]),
    "no rows": BEFORE.clear(),
    "a value": replace_cell(BEFORE, "b", 0, 0.5),
    "a value outside": replace_cell(BEFORE, "b", 0, -5),
    "a missing value": replace_cell(BEFORE, "b", 0, None),
    "a nan": replace_cell(BEFORE, "b", 0, float("nan")),
    "a new draw": add_ids(draw_table([0.25, 0.75], seed=1)),
    "repeats": add_ids(draw_table([0.25, 0.75], seed=1), 2),
    "a shift of all": BEFORE.with_columns(pl.col("a", "b", "c") + 0.125),
    "more spread": BEFORE.with_columns(pl.col("a", "b", "c").round()),
}


# Every pair of a change, a shape and a duration occurs.
CHANGE_CASES = [
    (change, shape, (change_index + shape_index) % 2 == 0)
    for change_index, change in enumerate(CHANGES)
    for shape_index, shape in enumerate(SHAPES)
]


@pytest.mark.parametrize(("change", "shape", "is_permanent"), CHANGE_CASES)
def test_concurrent_change_is_rejected_or_harmless(
    database, save_parquet, before_each_pass, change, shape, is_permanent
):
    versions = [SHAPES[shape](table) for table in (BEFORE, CHANGES[change])]
    paths = list(map(save_parquet, versions))
    allowed = [
        "frame_changed",
        *(approx_outcome(get_outcome(answer_in_memory, table)) for table in versions),
    ]
    names = ", ".join(f"plain{index} AS {name}" for index, name in enumerate(versions[0].columns))

    def answer(change_pass):
        queries = itertools.count()
        with database.cursor() as connection, database.cursor() as writer:

            def write(version):
                writer.execute(
                    f"CREATE OR REPLACE TABLE t AS SELECT {names} FROM '{paths[version]}'"
                )

            def write_for_this_pass():
                query = next(queries)
                if query == change_pass:
                    write(1)
                elif query == change_pass + 1 and not is_permanent:
                    write(0)

            write(0)
            before_each_pass(write_for_this_pass)
            return get_outcome(answer_in_engine, connection.table("t")), next(queries)

    _, pass_count = answer(change_pass=sys.maxsize)
    outcomes = [answer(change_pass)[0] for change_pass in range(pass_count)]
    assert [result for result in outcomes if result not in allowed] == []
    assert "frame_changed" in outcomes


def test_rejects_nondeterministic_frame():
    with pytest.raises(InputError, match="changed while it was read"):
        answer_in_engine(
            build_changing_frame(draw_table([0, 0.5, 1], seed=seed) for seed in itertools.count())
        )


def test_detects_engine_frames(engine):
    assert is_engine_frame(engine.load(BINARY))
    assert not any(map(is_engine_frame, [BINARY, {"a": [0]}, "results.parquet", None]))
    with pytest.raises(InputError, match="must be a PySpark DataFrame"):
        get_engine(BINARY)


def test_import_loads_no_engine():
    code = (
        "import sys, riskbound.engines; riskbound.engines.is_engine_frame({});"
        "assert not {'narwhals', 'polars', 'duckdb', 'pyspark'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
