"""The manual's curl examples return the documented summaries, and its links resolve."""

import json
import re
import subprocess
import sys

import pytest

from tests.conftest import COMMAND, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CURL_EXAMPLE = re.compile(r"```sh\n(curl [^`]+)```\n\n((?:> .*\n)+)")
EXAMPLES = [
    pytest.param(*groups, id=page.name)
    for page in PAGES
    for groups in CURL_EXAMPLE.findall(page.read_text())
]


@pytest.mark.parametrize(("command", "blockquote"), EXAMPLES)
def test_curl_example_returns_documented_summary(server, command, blockquote):
    command = command.replace("localhost:8080", server)
    output = subprocess.run(command, shell=True, cwd=ROOT, capture_output=True, check=True).stdout
    assert json.loads(output)["summary"] == " ".join(line[2:] for line in blockquote.splitlines())


def test_finds_curl_examples():
    assert len(EXAMPLES) >= 8


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in {
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            }


def test_readme_python_and_cli_examples_run():
    readme = (ROOT / "README.md").read_text()
    (python,) = re.findall(r"```python\n([^`]+)```", readme)
    (arguments,) = re.findall(r"```sh\nriskbound ([^`#]+)", readme)
    for command in ([sys.executable, "-c", python], [COMMAND, *arguments.split()]):
        assert b"svm-rbf-10-0.2" in subprocess.check_output(command, cwd=ROOT)
