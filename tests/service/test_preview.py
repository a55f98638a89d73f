"""The preview shows how files are read, also where they are rejected."""

import json

import pytest

from riskbound.api import Settings
from tests.conftest import assert_problem, run_in_process

WIDE = "id,a,b,note\n" + "".join(f"q{k},{k % 2},0.5,{'words ' * 20}\n" for k in range(9))
PREDICTIONS = "id,label,a,b\n" + "".join(
    f"q{k},{x},{x},cat\n" for k, x in enumerate(["cat", "dog"] * 5)
)


def post_preview(api, files, key="scores", **options):
    parts = [(key, file) for file in files.items()]
    return api.request("POST", "/v1/preview", files=parts, data={"options": json.dumps(options)})


def get_preview(api, files, key="scores", **options):
    response = post_preview(api, files, key, **options)
    assert response.status_code == 200, response.text
    reply = response.json()
    return reply | {"roles": {column["name"]: column["role"] for column in reply["columns"]}}


def test_a_table_is_read_as_a_question_reads_it(api):
    reply = get_preview(api, {"t.csv": WIDE})
    assert reply["reading"] == api.upload("select", {"scores": ("t.csv", WIDE)}).json()["reading"]
    assert reply["roles"] == {"id": "id", "a": "candidate", "b": "candidate", "note": "ignored"}
    assert (reply["candidates"], reply["refusal"]) == (["a", "b"], None)
    (excerpt,) = reply["excerpts"]
    assert [row[:3] for row in excerpt["rows"]] == [[f"q{k}", str(k % 2), "0.5"] for k in range(5)]
    assert len(excerpt["rows"][0][3]) == 60


@pytest.mark.parametrize(
    ("text", "options"),
    [(PREDICTIONS, {}), (WIDE, {"value_column": "absent"}), (WIDE + "q9,oops,1,\n", {})],
)
def test_a_rejected_table_has_roles_and_the_error_of_a_question(api, text, options):
    reply = get_preview(api, {"t.csv": text}, **options)
    problem = assert_problem(api.upload("select", {"scores": ("t.csv", text)}, **options), 422)
    assert reply["refusal"] == {name: problem[name] for name in reply["refusal"]}
    assert (reply["roles"]["id"], reply["reading"], reply["candidates"]) == ("id", None, [])
    assert list(reply["roles"]) == reply["excerpts"][0]["columns"]


def test_a_table_whose_rows_are_unclear_is_still_shown(api):
    reply = get_preview(api, {"t.csv": "a,b\n1,0\n,\n1,1\n"})
    assert (reply["refusal"]["code"], reply["roles"]["b"]) == ("missing_value", "candidate")
    assert reply["excerpts"][0]["rows"][0] == ["1", "0"]


def test_predictions_need_no_metric_and_list_their_labels(api):
    reply = get_preview(api, {"t.csv": PREDICTIONS}, "predictions")
    assert (reply["labels"], reply["roles"]["label"]) == (["cat", "dog"], "label")


def test_files_with_the_same_columns_share_an_excerpt(api):
    reply = get_preview(api, {f"{name}.csv": "id,score\nq1,1\nq2,0\n" for name in "xyz"})
    assert [(excerpt["file"], excerpt["alike"]) for excerpt in reply["excerpts"]] == [("x.csv", 3)]
    assert (reply["candidates"], reply["roles"]["score"]) == (["x", "y", "z"], "value")


def test_a_log_offers_its_metrics(api):
    metrics = {"filter": "none", "metrics": ["acc", "acc_norm"], "acc": 0.0, "acc_norm": 1.0}
    lines = [json.dumps({"doc_id": k, "doc_hash": f"h{k}", **metrics}) for k in range(7)]
    files = {"samples_quiz_2025-01-01T00-00-00.jsonl": "\n".join(lines)}
    reply = get_preview(api, files)
    assert (reply["refusal"]["code"], reply["metrics"]) == ("unclear_metric", ["acc", "acc_norm"])
    assert reply["excerpts"][0]["rows"][1] == ["1", "0", "1"]
    roles = get_preview(api, files, metric="acc_norm")["roles"]
    assert roles == {"doc_id": "id", "acc": "ignored", "acc_norm": "value"}


def test_what_the_question_changes_in_the_reading(api):
    assert get_preview(api, {"t.csv": "example_id,a,b\n"}, race=True)["candidates"] == ["a", "b"]
    rows = "".join(f"q{k},{name},1,0.{k}\n" for k in range(9) for name in "ab")
    files = {"t.csv": f"id,model,score,latency\n{rows}"}
    assert get_preview(api, files)["roles"]["latency"] == "ignored"
    assert get_preview(api, files, required_metrics=["latency"])["roles"]["latency"] == "value"


def test_what_cannot_be_parsed_or_exceeds_a_limit_is_an_error(api):
    assert assert_problem(post_preview(api, {"t.pdf": "%PDF-1.7"}), 415)
    rows = "".join(f"q1,m{k},1\nq2,m{k},0\n" for k in range(9))
    with run_in_process(Settings(max_cells=5)) as small:
        assert assert_problem(post_preview(small, {"t.csv": f"id,model,score\n{rows}"}), 413)
