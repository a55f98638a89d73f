"""Form submission, and the equivalent curl command."""

import pytest

from riskbound.questions import QUESTIONS
from tests.page.driver import RESULTS_CSV, build_csv

DUPLICATES = [{"name": "bee"}, {"name": "bee's copy", "same_as": "bee"}]
SPECIAL_FILE_NAMES = [
    "-",
    "@a b;type=x,y.csv",
    'it\'s "$(touch ran)" `touch ran` !! *.csv',
    "back\\slash\\",
    "line\nbreak\ttab\x1b.csv",
    "größe 模型%22.csv",
]


def test_example_runs_by_keyboard_at_mobile_width(form):
    form.page.set_viewport_size({"width": 320, "height": 600})
    for key in [*["Tab"] * 4, "Enter"]:
        form.page.keyboard.press(key)
    headline = form.page.locator("h2:focus").text_content()
    assert 0 <= form.page.locator("h2:focus").bounding_box()["y"] < 300
    reply = form.download_reply()
    assert headline == reply["selected"]
    assert reply["summary"] in form.get_card("Answer").text_content()
    assert len(form.get_table_rows("Families")) == len(reply["families"]) == 3
    assert form.page.evaluate("document.documentElement.scrollWidth") == 320

    for link in form.page.locator(".files a").all():
        with form.page.expect_download() as download:
            link.click()
        download.value.save_as(form.directory / download.value.suggested_filename)
    assert form.run_curl_command() == reply


def test_direction_has_no_default_after_example(form):
    assert form.page.get_by_role("radio", checked=True).count() == 0
    form.page.get_by_role("button", name="Try the example").click()
    form.download_reply()
    form.choose_files("Choose files", form.write_file("mine.csv", RESULTS_CSV))
    form.submit()
    assert form.page.locator("[name=direction]:invalid").count() == 2
    assert form.page.locator("#stale").is_visible()
    form.set_direction("Lower")
    reply = form.submit_for_reply()
    assert (reply["selected"], reply["nominal_size"]) == ("ant", 5)
    assert not form.page.locator("#stale").is_visible()


def test_page_and_report_render_identically(form, open_report):
    def get_sections():
        texts = form.page.locator("#result section").all_text_contents()
        return [text for text in texts if not text.startswith(("Inputs", "How the", "The full"))]

    form.upload_table("a,b\n1,0\n1,1\n0.5,0")
    form.submit_for_reply()
    page_sections = get_sections()
    open_report(scores={"a": [1, 1, 0.5], "b": [0, 1, 0]})
    assert get_sections() == page_sections != []


def test_curl_command_handles_special_file_names(form):
    paths = [form.write_file(name, "id,score\nq1,1\nq2,0\n") for name in SPECIAL_FILE_NAMES]
    form.choose_files("Choose files", paths)
    form.set_direction("Higher")
    reply = form.submit_for_reply()
    assert reply["effective_size"] == len(SPECIAL_FILE_NAMES)
    assert form.run_curl_command() == reply
    assert all(character.isprintable() for character in form.get_curl_command().replace("\\\n", ""))
    assert not (form.directory / "ran").exists()


@pytest.mark.parametrize("method", ["drop", "choose"])
def test_directory_names_candidates_and_skips_other_files(form, method):
    # A browser lists a dropped directory in batches of 100 entries.
    models = [f"model {index}" for index in range(103)]
    for model in models:
        form.write_file(f"runs/{model}/scores.csv", "id,score\nq1,1\nq2,0\n")
    form.write_file("runs/README.md", "# Notes")
    if method == "drop":
        form.drop_files(form.directory / "runs")
    else:
        form.choose_directory("runs")
    assert "1 file" in form.page.locator("#notices p").inner_text()
    form.set_direction("Higher")
    reply = form.submit_for_reply()
    assert {candidate["name"] for candidate in reply["candidates"]} == set(models)
    assert form.run_curl_command() == reply


def test_dropped_files_are_removable_individually(form):
    form.drop_files(form.write_file("results.csv", RESULTS_CSV), form.write_file("stray.csv", "x"))
    form.page.get_by_role("button", name="Remove stray.csv").click()
    form.set_direction("Higher")
    assert form.submit_for_reply()["reading"]["files"] == 1


def test_every_file_route_option_has_a_field(form):
    # Without a preview, no option is hidden as irrelevant to the files.
    form.page.route("**/v1/preview", lambda route: route.abort())
    form.upload_table(direction=None)
    for question in filter(
        lambda question: question.options and not question.is_partial, QUESTIONS
    ):
        form.select_question(question.name)
        # The field for `delta` takes a confidence, so `confidence` has no second one.
        fields = set(question.file_options.model_fields) - {"confidence"}
        visible_options = {"dictionary", "first_candidates"}
        for kind, name, value in [
            ("results", "baseline", "ant"),
            ("results", "tolerance", "0.1"),
            ("means", "method", "bernstein"),
            ("predictions", "metric", "f1"),
        ]:
            form.select_input_type(kind)
            visible_options |= form.get_visible_options()
            if name in visible_options:
                form.set_options(**{name: value})
                visible_options |= form.get_visible_options()
        assert visible_options == fields
        form.click_button("Start over")
        form.upload_table(direction=None)


def test_submits_options_of_every_type(form):
    form.upload_table("it's;a;b;c;d\nq1;1;2;9;0\nq2;3;7;9;0\n")
    form.set_options(delta="99", looks="2", method="hoeffding", clip="yes", separator="semicolon")
    form.set_options(id_column="it's", ignore_columns="c")
    form.set_options(ignore_columns="d")
    form.page.get_by_label("range high").fill("5")
    reply = form.submit_for_reply()
    assert (reply["delta"], reply["looks"], reply["method"]) == (0.01, 2, "hoeffding")
    assert (reply["range"], reply["score"]["empirical"]) == ({"low": 0, "high": 5}, 3.5)
    assert reply["reading"]["ignored_columns"] == ["c", "d"]
    assert form.run_curl_command() == reply
    assert "99% confidence" in form.get_card("Answer").inner_text()
    form.page.locator("#guarantee-options summary").click()
    assert "Method: hoeffding" in form.page.locator("#guarantee-options summary").inner_text()


def test_error_reveals_the_option_it_names(form):
    form.upload_table("a,b\n1,\n" + "1,1\n" * 99)
    assert "missing" in form.submit_for_error()
    form.page.locator("#error + * #option-missing").select_option("worst")
    form.submit_for_reply()
    assert "counted as the worst" in form.get_card("Notes").inner_text()


def test_error_replaces_previous_result(form):
    form.upload_table()
    form.submit_for_reply()
    form.upload_table("<b>a</b>,b\n7,1\n9,0\n", name="<i>.csv")
    assert "'<b>a</b>'" in form.submit_for_error()
    assert form.page.locator("#error :is(b, i)").count() == 0
    assert form.page.get_by_label("range high").is_visible()


def test_certify_table_matches_reply(form):
    form.select_question("certify")
    form.upload_table()
    assert form.page.locator("#option-max_risk").count() == 0
    form.set_options(min_score="0.65", baseline="dog")
    reply = form.submit_for_reply()
    rows = form.get_table_rows("Tests")
    assert [row["Candidate"] for row in rows if row["Claim"] == "Certified"] == reply["certified"]
    assert {row["Claim"] for row in rows} == {"Certified", "Unproved"}
    for row, candidate in zip(rows, reply["candidates"], strict=True):
        assert float(row["Adjusted p-value"]) >= candidate["adjusted_p_value"]
        assert float(row["Mean score"]) == pytest.approx(candidate["empirical_score"])


def test_plan_from_pilot_states_no_guarantee(form):
    form.select_question("plan")
    form.set_options(target_excess_risk="0.02", size="50")
    reply = form.submit_for_reply()
    assert form.get_headline() == f"{reply['n']:,} fresh examples"
    form.upload_table(build_csv({"a": 0.8, "b": 0.79}))
    assert "does not apply with files" in form.submit_for_error()
    form.click_button("Clear it")
    reply = form.submit_for_reply()
    assert form.get_headline() == f"About {reply['n']:,} fresh examples"
    assert "the chance that" not in form.get_card("Answer").inner_text()


def test_bounds_preserves_large_integers(form):
    form.select_question("bounds")
    form.set_options(n="100000", family_sizes=f'"a: b": 20\nvast: {2**2000}')
    reply = form.submit_for_reply()
    assert reply["effective_size"] == 2**2000 + 20
    assert {row["Family"]: row["Labels"] for row in form.get_table_rows("Families")} == {
        "a: b": "20",
        "vast": "over 1e308",
    }
    assert form.run_curl_command() == reply


@pytest.mark.parametrize("question", ["deduplicate", "bounds"])
def test_submits_dictionary_without_data(form, question):
    form.select_question(question)
    form.upload_dictionary(DUPLICATES)
    if question == "bounds":
        form.set_options(n="500")
    reply = form.submit_for_reply()
    assert form.get_table_rows("Duplicate groups")[0]["Its copies"] == "bee's copy"
    assert form.run_curl_command() == reply


def test_submits_real_table_and_dictionary(form, shared):
    form.choose_files("Choose files", shared / "data" / "sklearn_magic_01.csv.gz")
    form.choose_files("Choose a dictionary", shared / "data" / "sklearn_magic_dictionary.json")
    form.set_direction("Lower")
    assert form.submit_for_reply()["effective_size"] == 160
    assert len(form.get_table_rows("Families")) == 5


@pytest.mark.parametrize("has_clipboard", [True, False])
def test_copies_curl_command(form, has_clipboard):
    form.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    form.upload_table(name=f"{has_clipboard}.csv")
    form.submit_for_reply()
    form.page.evaluate("() => { window.savedClipboard = navigator.clipboard }")
    if not has_clipboard:
        form.page.evaluate("delete Navigator.prototype.clipboard")
    form.click_button("Copy the command")
    form.page.get_by_text("Copied.").wait_for()
    assert form.page.evaluate("savedClipboard.readText()") == form.get_curl_command()


@pytest.mark.parametrize("question", QUESTIONS, ids=lambda question: question.name)
def test_example_runs_for_selected_question(form, question):
    form.select_question(question.name)
    has_kinds = question.options and not question.is_partial
    for kind in ["results", "predictions", "means"] if has_kinds else [None]:
        if kind:
            form.select_input_type(kind)
        with form.page.expect_response(
            f"**/v1/{question.name}{'/file' * bool(question.options)}"
        ) as response:
            form.click_button("Try the example")
        assert response.value.ok, response.value.text()
        reply = response.value.json()
        form.page.locator("#stale").wait_for(state="hidden")
        assert reply["summary"].replace("`", "") in form.get_card("Answer").text_content()
        assert not reply.get("done")
