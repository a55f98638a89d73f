"""The preview of the files, and the choices that it provides."""

import json

from tests.page.driver import RESULTS_CSV

PREDICTIONS_CSV = "id,label,ann,<b>bob</b>\n" + "".join(
    f"q{index},{label},{label},cat\n" for index, label in enumerate(["cat", "dog"] * 20)
)


def set_role(form, column, role):
    form.page.get_by_label(f"Role of {column}", exact=True).select_option(role)


def test_changed_roles_are_submitted(form):
    rows = "".join(f"q{index},{'xy'[index % 2]},1,0,0.5\n" for index in range(20))
    form.upload_table(f"id,topic,a,b,c\n{rows}")
    assert form.get_roles() == {"id": "id", "topic": "ignored"} | dict.fromkeys("abc", "candidate")
    assert not {"average", "metric", "sheet", "thresholds", "costs"} & form.get_visible_options()
    for column, role in [("a", "ignored"), ("b", "ignored"), ("topic", "task"), ("b", "candidate")]:
        set_role(form, column, role)
        assert form.get_roles()[column] == role
    form.set_options(average="each task")
    reply = form.submit_for_reply()
    assert {
        entry["name"]: entry["role"] for entry in reply["reading"]["columns"]
    } == form.get_roles()
    assert form.get_table_rows("By task")[0] == {"Candidate": "c", "x": "0.500", "y": "0.500"}
    assert form.run_curl_command() == reply


def test_previews_rejected_table_at_mobile_width(form):
    form.page.set_viewport_size({"width": 360, "height": 700})
    form.upload_table(PREDICTIONS_CSV, direction=None)
    assert list(form.get_roles()) == ["id", "label", "ann", "<b>bob</b>"]
    assert form.page.evaluate("document.documentElement.scrollWidth") == 360
    form.page.locator("#form #preview").get_by_role("button", name="holds the true labels").click()
    assert form.get_roles()["label"] == "label"
    form.set_options(metric="f1", positive_label="dog")
    assert form.page.locator("select#option-positive_label").count() == 1
    assert form.submit_for_reply()["selected"] == "ann"
    assert form.get_card("Answer").locator("dt").first.inner_text() == "True F1"
    assert form.page.locator("b").count() == 0


def test_suggestion_does_not_set_direction(form):
    metrics = {"filter": "none", "metrics": ["style", "tone"], "style": 0.0, "tone": 1.0}
    lines = [
        json.dumps({"doc_id": index, "doc_hash": f"h{index}", **metrics}) for index in range(5)
    ]
    form.upload_table("\n".join(lines), None, "samples_quiz_2025-01-01T00-00-00.jsonl")
    form.page.get_by_role("button", name="'tone'").click()
    assert form.get_roles() == {"style": "ignored", "tone": "value"}
    assert form.page.locator("select#option-metric").input_value() == "tone"
    assert form.page.get_by_role("radio", checked=True).count() == 0


def test_inapplicable_option_is_not_silently_dropped(form):
    form.select_input_type("predictions")
    form.set_options(metric="f1", thresholds="0,3 0,5")
    form.select_input_type("results")
    form.upload_table(RESULTS_CSV)
    assert "Thresholds to try: This applies only to predictions" in form.submit_for_error()
    form.select_question("bounds")
    assert (
        "not part of this question: Metric, Thresholds" in form.page.locator("#form").inner_text()
    )


def test_submits_thresholds_requirements_costs_and_baseline(form, api):
    rows = "".join(
        f"{index % 2},{0.2 + 0.6 * (index % 2):.1f},{0.45 + index % 2 / 10:.2f}\n"
        for index in range(200)
    )
    text = f'label,"a: ""x""",b\n{rows}'
    form.select_question("certify")
    form.select_input_type("predictions")
    form.upload_table(text, direction=None)
    form.set_options(metric="recall", thresholds="0 to 1 by 0.1", min_score="0.9", baseline="b@1.0")
    form.click_button("Add a requirement")
    assert "needs a metric and a value" in form.submit_for_error()
    form.page.get_by_label("Required metric").select_option("precision")
    form.page.get_by_label("Required value").fill("0,8")
    form.click_button("List the candidates")
    form.page.keyboard.type("5")
    assert "'b' has no number" in form.submit_for_error()
    form.set_options(costs='a: "x"\t5\nb\t2')
    options = {
        "metric": "recall",
        "thresholds": [index / 10 for index in range(11)],
        "min_score": 0.9,
        "baseline": "b@1.0",
        "requirements": [{"metric": "precision", "min_score": 0.8}],
        "costs": {'a: "x"': 5, "b": 2},
    }
    reply = api.upload("certify", {"predictions": ("results.csv", text)}, **options).json()
    assert form.submit_for_reply() == reply
    assert form.get_row_values("Thresholds") == {'a: "x"': "0.3 to 0.8", "b": "0.5"}
    assert form.get_card("Answer").locator("dt + dd").inner_text() == "b@0.5"
    weakest_parts = {entry["name"]: entry["weakest_part"] for entry in reply["candidates"]}
    for row in form.get_table_rows("Parts of the claim"):
        assert row["Fails on"] == weakest_parts[row["Candidate"]]
