"""Runs the command examples in the docs and checks their output."""

import doctest
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.conftest import COMMAND, ROOT

NAMES = ("command-line.md", "compare.md")
PAGE = "\n".join((ROOT / "docs" / name).read_text(encoding="utf-8") for name in NAMES)
EXAMPLES = re.findall(r"^\$ (.*?)\n(.*?)(?=^\$ |^```)", PAGE, re.DOTALL | re.MULTILINE)


def test_all_examples_are_collected():
    assert len(EXAMPLES) == PAGE.count("\n$ ") > 0


@pytest.mark.parametrize(("line", "expected"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_example_output(line, expected):
    path = os.pathsep.join([str(Path(COMMAND).parent), os.defpath])
    environment = os.environ | {"PATH": path, "COLUMNS": "80", "TTY_COMPATIBLE": "0"}
    output = subprocess.check_output(line, shell=True, cwd=ROOT, env=environment).decode()
    assert doctest.OutputChecker().check_output(expected, output, doctest.ELLIPSIS), output
