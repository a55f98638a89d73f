"""Ids are normalized identically by every interface."""

import json
from uuid import UUID

import pandas as pd
import polars as pl
import pytest

import riskbound
from riskbound.errors import InputError
from riskbound.limits import InputLimits
from riskbound.readers.json.body import decode_request
from riskbound.readers.objects.arrays import from_mapping
from riskbound.readers.objects.frames import read_frame
from tests.readers.helpers import build_request, get_ids, read_table, to_json_lines, write_to_bytes

SCORES = [0, 1, 1, 0]


def read_json_table(labels):
    body = json.dumps({"scores": {"a": SCORES}, "example_ids": labels}).encode()
    return decode_request(body, InputLimits(), "The body")["scores"].table


def read_frame_table(frame):
    return read_frame(frame, build_request(), InputLimits())[0].table


INTERFACES = {
    "json": read_json_table,
    "dict": lambda labels: from_mapping("scores", {"a": SCORES}, {"example_ids": labels}).table,
    "series": lambda labels: (
        from_mapping("scores", {"a": pd.Series(SCORES, pd.Index(labels, name="id"))}, {}).table
    ),
    "pandas": lambda labels: read_frame_table(pd.DataFrame({"id": labels, "a": SCORES})),
    "csv": lambda labels: read_table(
        "id,a\n" + "".join(map("{},{}\n".format, labels, SCORES, strict=True))
    )[0],
    "jsonl": lambda labels: read_table(
        to_json_lines(
            *({"id": label, "a": score} for label, score in zip(labels, SCORES, strict=True))
        )
    )[0],
}


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([" q1", "q1 ", "é", "e\u0301"], ["q1", "q1", "é", "é"]),
        ([1, 1.0, "1", "1.0"], ["1"] * 4),
        ([1.0, 2.0, 2.5, 2.0], ["1", "2", "2.5", "2"]),
        (["007", "7", "1.10", "1.1"], ["007", "7", "1.10", "1.1"]),
        (["v1.0", "v1", "2.1.0", "2.1"], ["v1.0", "v1", "2.1.0", "2.1"]),
    ],
)
def test_normalizes_ids(interface, labels, expected):
    table = INTERFACES[interface](labels)
    assert (get_ids(table), table.n) == (expected, len(set(expected)))


@pytest.mark.parametrize("interface", INTERFACES)
def test_rejects_empty_id(interface):
    with pytest.raises(InputError):
        INTERFACES[interface](["p", " ", "q", "r"])


@pytest.mark.parametrize(
    "labels", ["abcd", [True] * 4, [[1]] * 4, ["\ud800"] * 4, [1, 2, 3, float("nan")]]
)
def test_rejects_invalid_id_lists(labels):
    with pytest.raises(InputError) as exc_info:
        INTERFACES["dict"](labels)
    assert exc_info.value.errors[0].field == "example_ids"


def test_accepts_uuid_objects():
    labels = [UUID(int=number // 2) for number in range(4)]
    for interface in ("dict", "pandas"):
        assert get_ids(INTERFACES[interface](labels)) == list(map(str, labels))


def test_candidate_names_keep_decimal_points():
    table, _ = read_table("id,model,score\np,1.0,0\np,2.0,1\nq,1.0,0\nq,2.0,1\n")
    assert table.names == ("1.0", "2.0")


def test_multiindex_in_dict_matches_frame():
    index = pd.MultiIndex.from_product([["p", "q"], [1, 2]], names=["question_id", "seed"])
    series = pd.Series(SCORES, index)
    assert riskbound.select(scores={"a": series}).n == 2
    assert riskbound.select(scores=series.to_frame("a")).n == 2


@pytest.mark.parametrize("names", [[None, None], ["question_id", "model"], ["who", "when"]])
def test_rejects_ambiguous_multiindex(names):
    series = pd.Series(SCORES, pd.MultiIndex.from_product([["p", "q"], ["x", "y"]], names=names))
    with pytest.raises(InputError) as exc_info:
        riskbound.select(scores={"a": series})
    assert exc_info.value.code == "unclear_repeats"
    assert riskbound.select(scores={"a": series}, example_ids=series.index.codes[0]).n == 2


def test_named_range_index_is_id_column():
    series = pd.Series(SCORES, pd.RangeIndex(10, 18, 2, name="id"))
    range_index = {"kind": "range", "name": "id", "start": 10, "stop": 18, "step": 2}
    metadata = {"pandas": json.dumps({"index_columns": [range_index]})}
    tables = [
        from_mapping("scores", {"a": series}, {}).table,
        read_frame_table(series.to_frame("a")),
        read_table(write_to_bytes(pl.DataFrame({"a": SCORES}).write_parquet, metadata=metadata))[0],
    ]
    assert [get_ids(table) for table in tables] == [["10", "12", "14", "16"]] * 3


def test_joins_dict_of_frames_by_id():
    pandas_frame = pd.DataFrame({"id": ["p", "q"], "score": [1, 0]})
    polars_frame = pl.DataFrame({"id": ["q", "p"], "score": [0.5, 0.25]})
    table = read_frame_table({"ridge": pandas_frame, "forest": polars_frame})
    assert (table.names, table.values.tolist()) == (("ridge", "forest"), [[1, 0], [0.25, 0.5]])
