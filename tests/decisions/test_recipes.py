"""The examples in docs/recipes.md run, and its CI workflow is valid."""

import doctest
import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import yaml

from tests.conftest import COMMAND, ROOT
from tests.decisions.tables import build_nested_losses

PAGE = (ROOT / "docs" / "recipes.md").read_text(encoding="utf-8")
(WORKFLOW,) = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)


def test_python_examples_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    test = doctest.DocTestParser().get_doctest(PAGE, {}, "recipes.md", None, None)
    result = doctest.DocTestRunner(verbose=False).run(test)
    assert (result.failed, result.attempted) == (0, PAGE.count("\n>>> "))


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_workflow():
    def run_actionlint(workflow):
        return subprocess.run(["actionlint", "-"], input=workflow, text=True).returncode

    assert run_actionlint(WORKFLOW) == 0
    assert run_actionlint(WORKFLOW.replace("runs-on", "run-on")) == 1


@pytest.mark.parametrize(
    ("correct_count", "exit_code", "verdict"), [(220, 0, "undecided"), (132, 1, "worse")]
)
def test_workflow_step_writes_summary(tmp_path, correct_count, exit_code, verdict):
    table = pd.DataFrame(build_nested_losses(300, main=222, branch=correct_count))
    table.to_csv(tmp_path / "results.csv", index_label="id")
    script = yaml.safe_load(WORKFLOW)["jobs"]["compare"]["steps"][-1]["run"]
    path = os.pathsep.join([str(Path(COMMAND).parent), os.defpath])
    environment = os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": "summary.md"}
    step = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment)
    assert step.returncode == exit_code
    assert re.search(rf"`branch`.*\| \**{verdict}\** \|", (tmp_path / "summary.md").read_text())
