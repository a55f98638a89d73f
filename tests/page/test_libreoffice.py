"""Workbooks as LibreOffice saves them."""

import shutil
import subprocess

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")

# Commas, double quotes, UTF-8, from line 1, US English, with detection of percentages, booleans and
# formulas.
CSV_IMPORT_FILTER = "CSV:44,34,76,1,,1033,false,true,false,false,false,0,true"
SOURCE_CSV = """\
example_id,größe,bee,cat,dog
q1,1,85%,TRUE,=B2/2
q2,0,40%,FALSE,=B3/2
q3,0.25,100%,TRUE,=B4/2
q4,1,0%,TRUE,=1-C5
"""
EXPECTED_SCORES = {
    "größe": [1, 0, 0.25, 1],
    "bee": [0.85, 0.4, 1, 0],
    "cat": [1, 0, 1, 1],
    "dog": [0.5, 0, 0.125, 1],
}


@pytest.fixture(scope="module")
def workbooks(tmp_path_factory):
    directory = tmp_path_factory.mktemp("libreoffice")
    sheets = {"valid.csv": SOURCE_CSV, "formula_error.csv": SOURCE_CSV.replace("=B3/2", "=1/B3")}
    for name, text in sheets.items():
        (directory / name).write_text(text, encoding="utf-8")
    profile = f"-env:UserInstallation={(directory / 'profile').as_uri()}"
    command = [
        "soffice",
        profile,
        "--headless",
        f"--infilter={CSV_IMPORT_FILTER}",
        "--convert-to",
        "xlsx",
    ]
    subprocess.run([*command, *sheets], cwd=directory, check=True, capture_output=True)
    return directory


def test_workbook_reply_matches_its_values(form, api, workbooks):
    form.choose_files("Choose files", workbooks / "valid.xlsx")
    form.set_direction("Higher")
    reply = form.submit_for_reply()
    assert reply["reading"]["id_column"] == "example_id"
    assert reply["candidates"] == api.answer("select", scores=EXPECTED_SCORES)["candidates"]


def test_rejects_formula_error_cell(form, workbooks):
    form.choose_files("Choose files", workbooks / "formula_error.xlsx")
    form.set_direction("Higher")
    assert "'dog'" in form.submit_for_error()
