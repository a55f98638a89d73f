"""Runs the examples in docs/python.md as doctests."""

import doctest
import re

from tests.conftest import ROOT


def test_documented_examples(server, monkeypatch):
    monkeypatch.chdir(ROOT)
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    session = "\n".join(re.findall(r"```pycon\n(.*?)```", page, re.DOTALL))
    session = session.replace("http://localhost:8080", server)
    test = doctest.DocTestParser().get_doctest(session, {}, "python.md", None, None)
    result = doctest.DocTestRunner(verbose=False).run(test)
    assert (result.failed, result.attempted) == (0, page.count("\n>>> "))
