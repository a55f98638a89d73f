import re

from tests.conftest import ROOT

DIGITS = ROOT / "examples" / "digits_errors.csv"


def test_python_example_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    page = (ROOT / "docs" / "scaling.md").read_text(encoding="utf-8")
    [example] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(example, names := {})
    assert names["reply"].summary == names["riskbound"].select(losses=DIGITS).summary
