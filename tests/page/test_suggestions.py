"""An error's layout suggestions (`readings`) are rendered as buttons."""

import json

from tests.page.driver import RESULTS_CSV


def mock_suggestion(form, **reading):
    reading = {
        "description": "As <b>this</b>",
        "key": "scores",
        "options": {},
        "needs": [],
    } | reading
    error_body = {"detail": "It is unclear.", "errors": [], "readings": [reading]}
    form.page.route(
        "**/v1/*/file", lambda route: route.fulfill(status=422, json=error_body), times=1
    )
    assert "How should it be read?" in form.submit_for_error()


def test_suggestion_replaces_data_kind_and_options_except_dictionary(form):
    form.upload_table(RESULTS_CSV)
    form.upload_dictionary([{"name": "ant"}, {"name": "emmet", "same_as": "ant"}])
    form.set_options(looks="4")
    options = {
        "ignore_columns": ["cat", "dog"],
        "no_id_column": True,
        "clip": False,
        "separator": ",",
        "delta": 0.001,
        "range": {"low": -1.125, "high": 1},
    }
    mock_suggestion(form, key="losses", options=options)
    form.click_button("As <b>this</b>")
    reply = form.download_reply()
    assert (reply["selected"], reply["score"], reply["looks"]) == ("ant", None, 1)
    assert (reply["delta"], reply["range"]) == (0.001, options["range"])
    assert (reply["nominal_size"], reply["effective_size"]) == (4, 3)
    assert form.submit_for_reply() == reply


def test_suggestion_prompts_for_required_options(form):
    form.upload_table()
    mock_suggestion(form, needs=["tried"])
    form.click_button("As <b>this</b>")
    assert "fill in: Candidates tried in all" in form.page.get_by_role("alert").inner_text()
    form.page.keyboard.type("40")
    assert form.submit_for_reply()["tried"] == 40


def test_suggests_means_for_leaderboard(form, api):
    text = "model,accuracy\nlarge,0.792\nmedium,0.744\nsmall,0.61\n"
    form.upload_table(text)
    assert "n" not in form.get_visible_options()
    form.submit_for_error()
    form.page.get_by_role("button", name="each candidate's mean").click()
    assert form.page.get_by_label("What you have").input_value() == "means"
    form.page.keyboard.type("500")
    files = {"mean_scores": ("results.csv", text)}
    assert (
        form.submit_for_reply()
        == api.upload("select", files, n=500, value_column="accuracy").json()
    )


def test_suggests_metric_for_log_with_two_metrics(form):
    metrics = {"filter": "none", "metrics": ["acc", "acc_norm"], "acc": 0.0, "acc_norm": 1.0}
    lines = [
        json.dumps({"doc_id": index, "doc_hash": f"h{index}", **metrics}) for index in range(5)
    ]
    form.upload_table("\n".join(lines), name="samples_quiz_2025-01-01T00-00-00.jsonl")
    form.submit_for_error()
    form.page.get_by_role("button", name="acc_norm").click()
    assert form.download_reply()["score"]["empirical"] == 1


def test_suggests_keeping_trailing_blank_line(form):
    form.upload_table("a\n1\n1\n\n")
    assert "last line is blank" in form.submit_for_error()
    form.click_button("The blank line is a failed example, and counts as the worst")
    assert form.download_reply()["n"] == 3
