"""Real Spark, in local mode and through Spark Connect. It is slow, so it gets some of the cases.

Both clients run their queries on the same server, so most cases run through one client. Each
client gets wide and long tables, ids, copies or a baseline, and predictions.
"""

import shutil
import socket
from importlib.util import find_spec

import polars as pl
import pytest

from riskbound.engines import is_engine_frame
from tests.engines.cases import BINARY, CASES, Case
from tests.engines.comparison import (
    Engine,
    answer_in_engine,
    assert_within_grid_step,
    build_continuous_table,
)
from tests.metrics.cases import MEAN_METRIC_CASES

sql = pytest.importorskip("pyspark.sql")
pytestmark = [
    pytest.mark.skipif(not shutil.which("java"), reason="Java is not installed"),
    pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas:FutureWarning"),
]

SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    "spark.sql.shuffle.partitions": "2",
    # On tables this small, compiling a query takes longer than running it.
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.adaptive.enabled": "false",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms512m",
}
HAS_CONNECT = all(map(find_spec, ("grpc", "grpc_status", "pandas", "pyarrow", "zstandard")))


@pytest.fixture(scope="module")
def port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def classic(port):
    """A local session, which also serves Spark Connect on loopback."""
    server = {
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(port),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        builder = sql.SparkSession.builder.master("local[2]")
        session = builder.config(map=SETTINGS | server).getOrCreate()
    with session:
        yield session


@pytest.fixture(scope="module")
def connect(classic, port):
    if not HAS_CONNECT:
        pytest.skip("pyspark[connect] is not installed")
    from pyspark.sql.connect.session import SparkSession

    with SparkSession.builder.remote(f"sc://127.0.0.1:{port}").create() as remote:
        yield remote


@pytest.fixture
def spark(request, save_parquet):
    session = request.getfixturevalue(request.param)
    return Engine(lambda table: session.read.parquet(save_parquet(table)).toDF(*table.columns))


def parametrize_clients(name, *, classic, connect):
    """Run a test through each client, with that client's values of the parameter `name`."""
    cases = [("classic", value) for value in classic] + [("connect", value) for value in connect]
    return pytest.mark.parametrize(("spark", name), cases, indirect=["spark"])


# Fractions, missing values, and over 100 columns. The small cases below cover repeats and copies.
@parametrize_clients("index", classic=[2, 4], connect=[0])
def test_matches_reference_results(spark, shared, index):
    spark.assert_matches_reference(shared, index)


@parametrize_clients(
    "name",
    classic=[
        *("close values", "filled", "nan", "a typo", "no value at all", "special names"),
        *("padded ids", "a summary row", "a baseline", "text run ids", "two name columns"),
        *("unicode ids", "unicode names", "unicode labels", "copies"),
    ],
    connect=[
        *("types", "clipped", "a counter", "absent rows filled", "long false copies", "a rater"),
        "unicode tasks",
    ],
)
def test_table_matches_memory(spark, name):
    spark.assert_matches_memory(CASES[name])


@parametrize_clients("collation", classic=["UNICODE"], connect=["UTF8_LCASE"])
def test_column_collation_does_not_merge_ids(spark, collation):
    table = pl.DataFrame({"id": ["ab", "AB", "a\u200db", "ab"], "a": [0, 1, 1, 0]})
    frame = spark.load(table).selectExpr(f"id COLLATE {collation} AS id", "a")
    assert answer_in_engine(frame).n == 3


@pytest.mark.parametrize("spark", ["connect"], indirect=True)
def test_continuous_values_are_within_grid_step(spark):
    assert_within_grid_step(spark, build_continuous_table(5000))


@pytest.mark.parametrize("spark", ["classic", "connect"], indirect=True)
def test_dataframe_is_engine_frame(spark):
    assert is_engine_frame(spark.load(BINARY))


@parametrize_clients(
    "name", classic=["classes beside probabilities", "mse", "signs"], connect=["words", "log loss"]
)
def test_predictions_match_memory(spark, name):
    case = MEAN_METRIC_CASES[name]
    spark.assert_matches_memory(
        Case(case.to_wide(), case.code, data_kind="predictions", **case.options)
    )
