"""Predictions in an engine give the in-memory outcome, or an error that names the option."""

import polars as pl
import pytest

import riskbound
from riskbound.engines import parquet
from riskbound.questions import CERTIFY, DEDUPLICATE
from tests.engines.cases import Case
from tests.engines.comparison import assert_within_grid_step, build_continuous_table
from tests.metrics.cases import MEAN_METRIC_CASES, OTHER_METRIC_CASES, N

CLASSES = MEAN_METRIC_CASES["classes"]


def build_engine_case(name, shape="wide", **options):
    case = MEAN_METRIC_CASES[name]
    return Case(
        getattr(case, f"to_{shape}")(),
        case.code,
        data_kind="predictions",
        **case.options,
        **options,
    )


@pytest.mark.parametrize("shape", ["wide", "long"])
@pytest.mark.parametrize("name", MEAN_METRIC_CASES)
def test_predictions_match_memory(engine, name, shape):
    engine.assert_matches_memory(build_engine_case(name, shape))


def test_certify_and_deduplicate_match_memory(engine):
    engine.assert_matches_memory(build_engine_case("brier", operation=CERTIFY, baseline="elm"))
    engine.assert_matches_memory(build_engine_case("a copy", operation=DEDUPLICATE))


_PASSAGES = CLASSES.to_wide().with_columns(id=pl.int_range(N) // 3)
_REVERSED = pl.when(model="oak").then("label").otherwise(1 - pl.col("label"))


@pytest.mark.parametrize(
    ("table", "code", "options"),
    [
        (_PASSAGES, "conflicting_labels", {}),
        (_PASSAGES, None, {"id_column": "id"}),
        (CLASSES.to_long().with_columns(label=_REVERSED), "conflicting_labels", {}),
        (CLASSES.to_long()[1:], None, {"missing": "worst"}),
        (CLASSES.to_wide().with_columns(label=float("nan")), "invalid_cell", {}),
        (CLASSES.to_wide().with_columns(oak=float("inf")), "invalid_cell", {}),
    ],
)
def test_rows_are_joined_as_in_memory(engine, table, code, options):
    engine.assert_matches_memory(
        Case(table, code, data_kind="predictions", metric="accuracy", **options)
    )


def test_continuous_losses_are_within_grid_step(engine):
    table = build_continuous_table(4000).with_columns(label=pl.int_range(4000) % 3 == 0)
    assert_within_grid_step(
        engine, table, data_kind="predictions", metric="log_loss", range=(0, 10)
    )


@pytest.mark.parametrize(
    ("options", "option_name"),
    [
        ({"metric": "f1"}, "`f1`"),
        ({"metric": "recall"}, "`recall`"),
        ({"metric": "balanced_accuracy"}, "`balanced_accuracy`"),
        ({"metric": "accuracy", "thresholds": [0.5]}, "`thresholds`"),
        ({"metric": "accuracy", "average": "tasks"}, "`average`"),
    ],
)
def test_error_names_unsupported_option(engine, options, option_name):
    error = engine.get_error(CLASSES.to_wide(), data_kind="predictions", **options)
    assert (error.code, option_name in error.detail) == ("unsupported_in_engine", True)


def test_parquet_too_large_for_memory(tmp_path, monkeypatch, server):
    table = MEAN_METRIC_CASES["words"].to_wide().with_row_index("id")
    for name in ("oak", "elm"):
        table.select("id", "label", prediction=name).write_parquet(tmp_path / f"{name}.parquet")
    expected = riskbound.select(predictions=tmp_path, metric="accuracy")
    monkeypatch.setattr(parquet, "get_memory_limit", lambda: 0)
    with riskbound.Client(server) as client:
        for interface in (riskbound, client):
            actual = interface.select(predictions=tmp_path, metric="accuracy")
            assert (actual.summary, actual.metric) == (expected.summary, "accuracy")
    with pytest.raises(riskbound.InputError, match="`f1` is not supported in an engine"):
        riskbound.select(predictions=tmp_path, **OTHER_METRIC_CASES["f1 of a word"].options)
