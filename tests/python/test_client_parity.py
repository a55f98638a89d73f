"""A function and both clients give equal replies, and equal errors."""

import anyio
import numpy as np
import pandas as pd
import polars as pl
import pytest

import riskbound
from riskbound import example

_RANDOM = np.random.default_rng(0)
FLOATS = _RANDOM.random((40, 3))
COLUMNS = {"a": [0, 1, 0, 0], "b": [1, 1, 0, 1]}
NAMES = ["id", "id_", " a ", "a", "A", "*", "^a.*$", "model", "score", "epoch", 'x"\n\0', "e\u0301"]
WIDE = pd.DataFrame({"id": list("ppqr"), "notes": "text", **COLUMNS})
# `once` has one run per example and `twice` has two; `incomplete` lacks one run.
LONG = pl.DataFrame(
    {
        "question_id": list("pq" + "ppqq" + "ppq"),
        "model": ["once"] * 2 + ["twice"] * 4 + ["incomplete"] * 3,
        "score": _RANDOM.random(9),
    }
)
HISTOGRAMS = {"a": {"values": [0, 0.5, 1], "counts": [5, 10**11, 2], "step": 0.5}}

VALID_CALLS = [
    ("select", {"losses": COLUMNS}),
    ("select", {"scores": FLOATS, "delta": 0.01, "example_ids": np.arange(40) // 2}),
    ("select", {"losses": _RANDOM.random((4, len(NAMES))), "candidate_names": NAMES}),
    ("select", {"losses": dict.fromkeys(NAMES, (0, 1, 0)), "example_ids": ["NA", " null", "NA "]}),
    ("select", {"losses": _RANDOM.random((3, 600)), "transposed": False}),
    (
        "select",
        {"scores": {"a": [-1, 255, 256, 0.5], "b": range(4)}, "range": (-1, 300), "na_values": []},
    ),
    ("select", {"losses": {"counter": range(9)}, "range": (0, 10)}),
    ("select", {"losses": {"a": [None, 7], "b": [None, None]}, "missing": "worst", "clip": True}),
    ("select", {"scores": WIDE}),
    ("select", {"scores": WIDE, "no_id_column": True, "candidate_columns": "a"}),
    ("select", {"scores": pl.DataFrame(WIDE.to_dict("list")).lazy()}),
    ("certify", {"losses": pl.LazyFrame(FLOATS), "baseline": "column_0"}),
    ("select", {"scores": LONG, "missing": "worst"}),
    ("select", {"losses": example.LOSSES, "dictionary": example.DICTIONARY}),
    ("select", {"mean_scores": {"a": 0.75}, "n": 4, "binary": True}),
    ("select", {"loss_histograms": HISTOGRAMS}),
    ("certify", {"losses": example.LOSSES, "max_risk": 0.05, "baseline": "forest-4-0"}),
    ("plan", {"losses": example.LOSSES, "target_excess_risk": 0.005}),
    ("plan", {"size": 2**1000, "target_excess_risk": 0.1}),
    ("bounds", {"n": 100, "family_sizes": {"few": 3, "many": 2**1000}}),
    ("deduplicate", {"dictionary": example.DICTIONARY}),
    ("deduplicate", {"losses": WIDE}),
]
INVALID_CALLS = [
    ("select", {}),
    ("select", {"losses": COLUMNS, "delta": 2}),
    ("select", {"losses": COLUMNS, "delt": 0.1}),
    ("select", {"losses": {"a": [0, None]}, "example_ids": ["p", "q"]}),
    ("select", {"scores": LONG}),
    ("select", {"losses": example.LOSSES, "range": (0, 0.5)}),
    ("select", {"losses": b"a,b"}),
    ("select", {"losses": COLUMNS, "method": "bernstein"}),
    ("certify", {"losses": COLUMNS, "baseline": "c"}),
    ("plan", {"size": 3}),
    ("bounds", {"n": 5, "size": 2, "losses": COLUMNS}),
]


@pytest.fixture(scope="module")
def client(server):
    with riskbound.Client(server) as client:
        yield client


def call_async(url, method, /, **arguments):
    async def call_method():
        async with riskbound.AsyncClient(url) as client:
            return await getattr(client, method)(**arguments)

    return anyio.run(call_method)


@pytest.mark.parametrize(("method", "arguments"), VALID_CALLS)
def test_equal_replies(server, client, method, arguments):
    expected = getattr(riskbound, method)(**arguments)
    assert getattr(client, method)(**arguments).model_dump() == expected.model_dump()
    assert call_async(server, method, **arguments) == expected


@pytest.mark.parametrize(("method", "arguments"), INVALID_CALLS)
def test_equal_errors(server, client, method, arguments):
    def capture_error(function, *positional):
        with pytest.raises(riskbound.InputError) as caught:
            function(*positional, **arguments)
        return type(caught.value), caught.value.args

    expected = capture_error(getattr(riskbound, method))
    assert capture_error(getattr(client, method)) == expected
    assert capture_error(call_async, server, method) == expected


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("cruxeval_output_runs.csv.gz", {}),
        ("swebench_pro_missing.csv", {"missing": "worst"}),
        ("raw/lm_eval/mmlu_pro_plus", {}),
    ],
)
def test_equal_replies_on_real_results(client, shared, path, options):
    arguments = {"scores": shared / "data" / path, **options}
    assert client.select(**arguments) == riskbound.select(**arguments)


def test_unequal_repeats_with_names_that_differ_by_whitespace(client, tmp_path):
    for name, repeats in {"a": 1, "a ": 2, "b": 3, "c": 1}.items():
        runs = pl.DataFrame({"id": list("pq") * repeats, "score": FLOATS[: 2 * repeats, 0]})
        runs.write_csv(tmp_path / f"{name}.csv")
    expected = riskbound.select(scores=tmp_path)
    assert (expected.effective_size, expected.n) == (4, 2)
    assert client.select(scores=tmp_path).model_dump() == expected.model_dump()


def test_oversized_parquet_uses_an_engine(client, tmp_path, monkeypatch):
    pl.DataFrame(COLUMNS).write_parquet(path := tmp_path / "results.parquet")
    in_memory = riskbound.select(losses=path)
    monkeypatch.setattr("riskbound.engines.parquet.get_memory_limit", lambda: 0)
    monkeypatch.delattr("riskbound.pipeline.read_files")
    from_engine = riskbound.select(losses=path)
    assert (from_engine.summary, from_engine.reading.rows) == (in_memory.summary, 4)
    assert client.select(losses=path) == from_engine


def test_health_and_info(server, client):
    assert client.health() == call_async(server, "health")
    assert client.info() == call_async(server, "info")
    assert (client.health().status, client.info().version) == ("ok", riskbound.__version__)
