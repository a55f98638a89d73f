"""Files accumulate until submission; later files reset the form, with a notice."""

import json

import pytest

from tests.page.driver import RESULTS_CSV

DUPLICATES = {"candidates": [{"name": "bee"}, {"name": "wasp", "same_as": "bee"}]}
PERCENTAGES = "bee,moth\n90,10\n80,30\n"


def get_candidate_names(reply):
    return {candidate["name"] for candidate in reply["candidates"]}


def upload_model_directory(form, model):
    form.write_file(f"{model}/scores.csv", "id,score\nq1,1\nq2,0\n")
    form.choose_directory(model)
    form.page.locator("#file-list").get_by_text(f"{model}/scores.csv").wait_for()


def submit_percentages(form):
    form.upload_table(PERCENTAGES, name="percentages.csv")
    form.upload_dictionary(DUPLICATES["candidates"])
    form.set_options(method="hoeffding", separator="comma")
    form.page.get_by_label("range high").fill("100")
    return form.submit_for_reply()


@pytest.mark.parametrize("is_removed_first", [False, True])
def test_new_file_resets_submitted_options(form, api, is_removed_first):
    submit_percentages(form)
    if is_removed_first:
        form.click_button("Remove percentages.csv")
    form.upload_table()
    for name in ["Range of the values", "Method", "Between cells", "dictionary.json"]:
        assert name in form.get_notices()
    assert (
        form.submit_for_reply()
        == api.upload("select", {"scores": ("results.csv", RESULTS_CSV)}).json()
    )


def test_real_table_does_not_inherit_range(form, shared):
    submit_percentages(form)
    form.choose_files("Choose files", shared / "data" / "swebench_verified.csv")
    form.set_direction("Higher")
    assert len(form.submit_for_reply()["best_set"]) == 17


def test_new_file_keeps_options_set_after_submission(form):
    submit_percentages(form)
    form.set_options(looks="3")
    form.upload_table()
    reply = form.submit_for_reply()
    assert (reply["looks"], reply["range"]["high"]) == (3, 1)


def test_new_file_resets_options_of_another_question(form):
    form.select_question("bounds")
    form.set_options(n="100", size="3", method="hoeffding")
    form.submit_for_reply()
    form.select_question("select")
    form.upload_table()
    assert form.submit_for_reply()["method"] == "gaffke"


def test_directories_accumulate_until_submission(form):
    upload_model_directory(form, "ant")
    upload_model_directory(form, "bee")
    form.set_direction("Higher")
    assert get_candidate_names(form.submit_for_reply()) == {"ant", "bee"}
    upload_model_directory(form, "cat")
    assert "Put aside: ant/scores.csv, bee/scores.csv." in form.get_notices()
    form.click_button("Keep those too")
    assert get_candidate_names(form.submit_for_reply()) == {"ant", "bee", "cat"}


@pytest.mark.parametrize("when", ["together", "later", "after an answer"])
def test_detects_dictionary_among_result_files(form, when):
    results = form.write_file("results.csv", RESULTS_CSV)
    dictionary = form.write_file("copies.json", "\ufeff" + json.dumps(DUPLICATES, indent=1))
    form.drop_files(results, *[dictionary] * (when == "together"))
    form.set_direction("Higher")
    if when == "after an answer":
        form.submit_for_reply()
    if when != "together":
        form.choose_files("Choose files", dictionary)
    form.page.locator("#dictionary-list li").wait_for()
    reply = form.submit_for_reply()
    assert (reply["nominal_size"], reply["effective_size"]) == (6, 5)


def test_replacing_a_file_shows_a_notice(form):
    form.upload_table()
    form.choose_files("Choose files", form.write_file("other/results.csv", "a,b\n1,0\n"))
    assert "Replaced: results.csv." in form.get_notices()
    assert get_candidate_names(form.submit_for_reply()) == {"a", "b"}


def test_reset_can_be_undone(form):
    reply = submit_percentages(form)
    form.click_button("Start over")
    assert form.page.locator(".files li, #result *, [name=direction]:checked").count() == 0
    assert form.page.get_by_label("range high").input_value() == ""
    form.click_button("Undo")
    assert form.submit_for_reply() == reply


def test_result_lists_its_inputs(form):
    submit_percentages(form)
    inputs = form.get_card("Inputs").locator("li").all_inner_texts()
    assert {"scores: percentages.csv", "dictionary: dictionary.json"} < set(inputs)
    assert 'range: {"high":100}' in inputs


def test_api_reference_link_preserves_form_and_result(form):
    form.upload_table()
    reply = form.submit_for_reply()
    with form.page.expect_popup() as reference:
        form.page.get_by_role("link", name="API reference").click()
    reference.value.wait_for_url("**/docs", wait_until="commit")
    reference.value.close()
    assert form.download_reply() == form.submit_for_reply() == reply
