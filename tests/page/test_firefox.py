"""The main paths in Firefox."""

import json

import pytest

from riskbound.page import render_report
from riskbound.questions.select.schema import SelectReply
from tests.page.driver import RESULTS_CSV, extract_pdf_text
from tests.page.firefox import EXECUTABLE, launch_firefox

pytestmark = pytest.mark.skipif(not EXECUTABLE, reason="Firefox is not installed")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with launch_firefox(tmp_path_factory.mktemp("firefox")) as firefox:
        yield firefox


def test_renders_example(firefox, server):
    firefox.open_url(server)
    firefox.click("#example")
    assert "1,200 examples" in firefox.get_property(".answer .summary")
    track, limits, mean = (
        firefox.get_property(f".interval.selected .{part}", "getBoundingClientRect()")
        for part in ("track", "limits", "mean")
    )
    assert track["left"] <= limits["left"] < mean["left"] < limits["right"] <= track["right"]
    assert firefox.get_property("html", "scrollWidth") == firefox.get_property(
        "html", "clientWidth"
    )


def test_submits_files_dictionary_and_options(firefox, server, api, tmp_path):
    dictionary = {"candidates": [{"name": "bee"}, {"name": "wasp", "same_as": "bee"}]}
    firefox.open_url(server)
    for name, text in {"results.csv": RESULTS_CSV, "copies.json": json.dumps(dictionary)}.items():
        (tmp_path / name).write_text(text)
        firefox.choose_file("#files", tmp_path / name)
    assert firefox.get_property("#dictionary-list .name") == "copies.json"
    firefox.click("[value=scores]")
    firefox.type_text("#option-delta", "99,5")
    firefox.click("#submit")
    files = {"scores": ("results.csv", RESULTS_CSV)}
    reply = api.upload("select", files, delta=0.005, dictionary=dictionary).json()
    assert firefox.get_property(".answer .summary") == reply["summary"]
    firefox.click("pre + p button")
    assert firefox.get_property("pre + p [role=status]:not(:empty)") == "Copied."


def test_reload_resets_direction_and_options(firefox, server):
    firefox.open_url(server)
    firefox.click("[value=losses]")
    firefox.type_text("#option-delta", "80")
    assert firefox.get_property("[value=losses]", "checked")
    firefox.reload()
    assert not firefox.get_property("[value=losses]", "checked")
    assert firefox.get_property("#option-delta", "value") == ""


def test_report_rounds_outward_and_prints_all_names(firefox, api, tmp_path):
    reply = api.answer("select", losses={f"model{index}": [0] * 25 for index in range(30)})
    report_path = tmp_path / "report.html"
    report_path.write_text(render_report(SelectReply.model_validate(reply)), encoding="utf-8")
    firefox.open_url(report_path.as_uri())
    upper = float(firefox.get_property(".answer dt + dd").split(" to ")[1])
    assert 0 <= upper - reply["risk"]["upper"] < 0.001
    assert f"is{','.join(reply['best_set'])}." in extract_pdf_text(firefox.print_pdf())
