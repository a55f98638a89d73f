import json
import re

import numpy as np
import polars as pl
import pytest

from tests.conftest import ROOT, assert_problem
from tests.readers.helpers import write_to_bytes

DOCS_TEXT = "".join(
    (ROOT / f"docs/{name}.md").read_text(encoding="utf-8") for name in ("files", "formats", "logs")
)
EXAMPLES = re.findall(
    r"(.*?)^Reads as ([^\n]+) on (\d+) examples", DOCS_TEXT, re.DOTALL | re.MULTILINE
)


def upload_to_select(api, files, data_kind="scores", **options):
    return api.upload("select", [(data_kind, file) for file in files.items()], **options)


@pytest.mark.parametrize(("text", "names", "n"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_docs_examples_match_stated_results(api, text, names, n):
    files = dict(re.findall(r"^```\w+ (\S+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    options = json.loads(files.pop("options", "{}"))
    reply = upload_to_select(api, files, **options).json()
    assert {candidate["name"] for candidate in reply["candidates"]} == set(
        re.findall("`(.+?)`", names)
    )
    assert reply["n"] == reply["reading"]["examples"] == int(n)


@pytest.mark.parametrize(
    ("heading", "data_kind", "options", "selected"),
    [
        ("Predictions", "predictions", {"metric": "accuracy"}, "forest"),
        ("A leaderboard", "mean_scores", {"value_column": "accuracy", "n": 100}, "forest"),
    ],
)
def test_reads_docs_predictions_and_leaderboard(api, heading, data_kind, options, selected):
    text = re.search(rf"^## {heading}$.*?^```csv\n(.*?)^```", DOCS_TEXT, re.DOTALL | re.MULTILINE)[
        1
    ]
    assert (
        upload_to_select(api, {"r.csv": text}, data_kind, **options).json()["selected"] == selected
    )
    (suggestion,) = assert_problem(upload_to_select(api, {"r.csv": text}), 422)["readings"]
    assert suggestion["key"] == data_kind


def test_collects_all_docs_examples():
    assert len(EXAMPLES) == DOCS_TEXT.count("Reads as") >= 8


@pytest.mark.parametrize("write", ["write_csv", "write_parquet", "write_ipc", "write_ndjson"])
def test_reads_upload_spooled_to_disk(api, write):
    frame = pl.DataFrame(np.random.default_rng(0).random((100_000, 2)), schema=["a", "b"])
    reply = upload_to_select(
        api, {"r": write_to_bytes(getattr(frame, write))}, "losses", method="hoeffding"
    ).json()
    assert reply["risk"]["empirical"] == pytest.approx(min(frame.mean().row(0)), abs=1e-12)


def test_missing_value_error_has_location(api):
    problem = assert_problem(upload_to_select(api, {"r.csv": "Title\nid,a,b\nx,1,0\ny,1,\n"}), 422)
    assert problem["errors"][0].items() >= {"file": "r.csv", "row": 4, "column": "b"}.items()


def test_percentages_follow_range(api):
    plain, percent = {"r.csv": "a\n85\n40\n"}, {"r.csv": "a\n85%\n40%\n"}
    assert "range" in assert_problem(upload_to_select(api, plain), 422)["detail"]
    for files in (plain, percent):
        assert (
            upload_to_select(api, files, range={"high": 100}).json()["score"]["empirical"] == 62.5
        )
    assert upload_to_select(api, percent).json()["score"]["empirical"] == 0.625


def test_rejects_utf16_with_415(api):
    assert (
        "UTF-8"
        in assert_problem(upload_to_select(api, {"r.csv": "a\n1\n".encode("utf-16")}), 415)[
            "detail"
        ]
    )


def test_real_logs_match_reported_means(api, shared):
    for path in (shared / "data/raw/inspect").glob("*.json"):
        (score,) = json.loads(path.read_bytes())["results"]["scores"]
        reply = upload_to_select(api, {path.name: path.read_bytes()}).json()
        assert reply["score"]["empirical"] == pytest.approx(score["metrics"]["accuracy"]["value"])

    directory = shared / "data/raw/lm_eval/mmlu_pro_plus"
    files = {
        path.relative_to(directory).as_posix(): path.read_bytes() for path in directory.glob("*/*")
    }
    reply = upload_to_select(api, files).json()
    assert (reply["n"], reply["selected"]) == (9, "gemma-3-12b-it-base")
