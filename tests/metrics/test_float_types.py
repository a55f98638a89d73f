"""Thresholds and log loss use each column's own precision, as numpy and scikit-learn do."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics

import riskbound
from tests.metrics.test_values import get_metric_values

LABELS = np.tile([0, 0, 1, 1, 1, 0, 1, 0], 5)
# 0.7 rounds down in float32, and 0.9 in float16 too. The float64 is just below 0.7.
PROBABILITIES = np.tile([0.7, 0.9, 0.9, 0.9, 0, 0.1, 1, float(np.float32(0.7))], 5)
OPTIONS = [
    {"metric": "accuracy", "threshold": 0.7},
    {"metric": "accuracy", "threshold": 0.9},
    {"metric": "log_loss", "range": (0, 40)},
]
float_types = pytest.mark.parametrize("dtype", ["float32", "float16"])


def build_columns(dtype):
    return {"narrow": PROBABILITIES.astype(dtype), "wide": PROBABILITIES}


def compute_expected(columns, options):
    def compute_value(values):
        if options["metric"] == "log_loss":
            return metrics.log_loss(LABELS, values)
        return metrics.accuracy_score(LABELS, values >= options["threshold"])

    # scikit-learn also sums in the column's dtype, and an engine rounds to its grid.
    return pytest.approx({name: compute_value(x) for name, x in columns.items()}, rel=2e-3)


def generate_inputs(columns, directory):
    frame = pl.DataFrame(columns | {"label": LABELS})
    pandas_frame = pd.DataFrame(columns | {"label": LABELS})
    frame.write_parquet(directory / "wide.parquet")
    frame.write_ipc(directory / "wide.arrow")
    np.save(directory / "wide.npy", frame.to_numpy(structured=True))
    for convert in (np.asarray, list, pl.Series, pd.Series):
        yield {"predictions": {name: convert(x) for name, x in columns.items()}, "labels": LABELS}
    yield {"predictions": pd.DataFrame(columns), "labels": LABELS}
    arrow_frame = frame.to_pandas(use_pyarrow_extension_array=True)
    for table in (frame, frame.lazy(), pandas_frame, arrow_frame, *directory.glob("wide.*")):
        yield {"predictions": table}
    indexed = frame.with_row_index("id")
    yield {"predictions": {x: indexed.select("id", "label", prediction=x) for x in columns}}


@float_types
@pytest.mark.parametrize("options", OPTIONS)
def test_every_input_keeps_each_columns_dtype(dtype, options, tmp_path):
    columns = build_columns(dtype)
    for data in generate_inputs(columns, tmp_path):
        reply = riskbound.select(**data, **options)
        assert get_metric_values(reply) == compute_expected(columns, options), data


@float_types
@pytest.mark.parametrize("options", OPTIONS)
def test_a_long_table_and_a_matrix_keep_their_dtype(dtype, options, tmp_path):
    values = PROBABILITIES.astype(dtype)
    columns = {"1": values, "2": values}
    frame = pl.DataFrame(columns | {"label": LABELS}).with_row_index("id")
    long_table = frame.unpivot(
        index=["id", "label"], variable_name="model", value_name="prediction"
    )
    np.save(tmp_path / "matrix.npy", np.c_[LABELS.astype(dtype), values, values])
    for data in (
        {"predictions": long_table},
        {"predictions": long_table.lazy()},
        {"predictions": np.c_[values, values], "labels": LABELS, "candidate_names": ["1", "2"]},
        {"predictions": tmp_path / "matrix.npy", "label_column": "0"},
    ):
        assert get_metric_values(riskbound.select(**data, **options)) == compute_expected(
            columns, options
        )


@pytest.mark.parametrize("options", OPTIONS)
def test_duckdb_and_nullable_pandas_keep_float32(options):
    columns = build_columns("float32")
    frame = pd.DataFrame(columns | {"label": LABELS})
    with duckdb.connect() as connection:
        for table in (connection.from_df(frame), frame.astype({"narrow": "Float32"})):
            reply = riskbound.select(predictions=table, **options)
            assert get_metric_values(reply) == compute_expected(columns, options)


@float_types
def test_precision_at_thresholds_matches_numpy(dtype):
    columns, thresholds = build_columns(dtype), [0.1, 0.7, 0.9]
    reply = riskbound.select(
        predictions=columns, labels=LABELS, metric="precision", thresholds=thresholds
    )
    expected = {
        f"{name}@{threshold}": metrics.precision_score(LABELS, values >= threshold)
        for name, values in columns.items()
        for threshold in thresholds
    }
    assert get_metric_values(reply) == pytest.approx(expected)


def test_files_of_different_dtypes_both_reach_the_threshold(tmp_path):
    for dtype in ("float32", "float64"):
        columns = {"id": range(8), "label": [1] * 8, "a": np.full(8, 0.7, dtype)}
        pl.DataFrame(columns | {"b": np.full(8, 0.9, dtype)}).write_parquet(
            tmp_path / f"{dtype}.parquet"
        )
    reply = riskbound.select(predictions=tmp_path, files_are="tasks", **OPTIONS[0])
    assert get_metric_values(reply) == {"a": 1, "b": 1}


@float_types
@pytest.mark.parametrize("options", OPTIONS)
def test_the_client_sends_the_dtype(dtype, options, server):
    columns = build_columns(dtype) | {"tree": (PROBABILITIES > 0.8).astype(dtype)}
    data = {"predictions": columns, "labels": LABELS, **options}
    # A requirement with values of its own makes the client send JSON instead of Arrow.
    requirement = {"losses": dict.fromkeys(columns, 0 * LABELS), "max_risk": 0.5}
    claim = {"baseline": "wide", "requirements": [requirement]}
    with riskbound.Client(server) as client:
        assert get_metric_values(client.select(**data)) == compute_expected(columns, options)
        assert client.certify(**data, **claim) == riskbound.certify(**data, **claim)


def test_json_takes_a_dtype(api):
    def build_request(dtype):
        column = {"dtype": dtype, "values": PROBABILITIES.astype("float32").tolist()}
        return {"predictions": {"a": column}, "labels": LABELS.tolist(), **OPTIONS[0]}

    for dtype, expected in (("float32", 0.5), ("float64", 0.75)):
        assert api.answer("select", **build_request(dtype))["score"]["empirical"] == expected
    for dtype in ("int8", ["float32"], None):
        assert api.post("select", build_request(dtype)).json()["code"] == "invalid_field"


@float_types
def test_scores_of_a_narrow_dtype_are_widened_exactly(dtype):
    columns = build_columns(dtype)
    expected = {name: values.astype(np.float64).mean() for name, values in columns.items()}
    assert get_metric_values(riskbound.select(scores=pd.DataFrame(columns))) == pytest.approx(
        expected
    )
