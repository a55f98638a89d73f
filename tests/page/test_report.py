"""`--report` lists its inputs, and overwrites only a report."""

import json
import subprocess

import pytest

import riskbound
from riskbound.page import render_report
from riskbound.questions import QUESTIONS
from tests.conftest import COMMAND
from tests.page.driver import RESULTS_CSV


def run_select(directory, *arguments):
    command = [COMMAND, "select", *arguments]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("target", ["a.csv", "link.html", "notes.html"])
def test_does_not_overwrite_other_files(tmp_path, target):
    (tmp_path / "a.csv").write_text(RESULTS_CSV)
    (tmp_path / "link.html").symlink_to("a.csv")
    (tmp_path / "notes.html").write_text("<!doctype html><title>Notes on riskbound</title>")
    original = (tmp_path / target).read_text()
    process = run_select(tmp_path, "--scores", "a.csv", "--report", target)
    assert (process.returncode, process.stdout) == (2, "")
    assert "would replace a file that is not a report" in process.stderr
    assert (tmp_path / target).read_text() == original


def test_overwrites_empty_file_and_previous_report(tmp_path):
    (tmp_path / "a.csv").write_text(RESULTS_CSV)
    report_path = tmp_path / "out.html"
    report_path.touch()
    for data_kind in ("scores", "losses"):
        assert (
            run_select(tmp_path, f"--{data_kind}", "a.csv", "--report", report_path).returncode == 0
        )
        assert f'["{data_kind}", ["a.csv"]]' in report_path.read_text(encoding="utf-8")


def test_lists_inputs_without_parent_directories(driver, server):
    paths = [
        driver.write_file(f"runs/{name}/scores.csv", "id,score\nq1,1\nq2,0\n") for name in "ab"
    ]
    dictionary = driver.write_file("copies.json", '{"candidates": [{"name": "a"}]}')
    report_path = driver.directory / "out.html"
    options = ["--dictionary", dictionary, "--range", "0", "2", "--url", server]
    assert (
        run_select(
            driver.directory, "--scores", *paths, *options, "--report", report_path
        ).returncode
        == 0
    )
    driver.page.goto(report_path.as_uri())
    assert set(driver.get_card("Inputs").locator("li").all_inner_texts()) == {
        "scores: a/scores.csv, b/scores.csv",
        "dictionary: copies.json",
        "range: [0.0, 2.0]",
    }
    assert driver.directory.name not in report_path.read_text(encoding="utf-8")


def test_every_question_writes_a_report(driver):
    for question in QUESTIONS:
        _, request = next(iter(question.help.examples.values()))
        path, report_path = (
            driver.write_file("request.json", json.dumps(request)),
            driver.directory / "out.html",
        )
        command = [COMMAND, question.name, "--request", path, "--report", report_path, "--json"]
        stdout = subprocess.run(command, capture_output=True, check=False).stdout
        driver.page.goto(report_path.as_uri())
        reply = driver.download_reply()
        assert reply == json.loads(stdout)
        assert reply["summary"].replace("`", "") in driver.get_card("Answer").text_content()


def test_renders_view_of_its_question(driver):
    reply = riskbound.certify(scores={"a": [1] * 50}, min_score=0.5)
    driver.page.goto(driver.write_file("report.html", render_report(reply)).as_uri())
    assert driver.get_headline() == "1 of 1 candidate"
