"""Runs the examples in docs/race.md and checks their output."""

import doctest
import re
import subprocess
import textwrap

from tests.conftest import COMMAND, ROOT

PAGE = (ROOT / "docs" / "race.md").read_text(encoding="utf-8")


def extract_code_block(language):
    (code,) = re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)
    return code


def test_python_example():
    test = doctest.DocTestParser().get_doctest(
        extract_code_block("pycon"), {}, "race.md", None, None
    )
    result = doctest.DocTestRunner(verbose=False).run(test)
    assert (result.failed, result.attempted) == (0, PAGE.count("\n>>> "))


def test_command_example(tmp_path):
    line = extract_code_block("sh").replace("riskbound", COMMAND)
    subprocess.run(line, shell=True, cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "next.csv").read_text().startswith("candidate,example_id\n")


def test_run_race_example_matches_script():
    script = (ROOT / "examples" / "race_prompts.py").read_text()
    assert textwrap.indent(extract_code_block("python"), "    ") in script
