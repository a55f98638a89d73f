"""The examples in docs/metrics.md run, and give what the page says."""

import doctest
import re

from tests.conftest import ROOT


def test_doc_examples():
    page = (ROOT / "docs" / "metrics.md").read_text(encoding="utf-8")
    session = "\n".join(re.findall(r"```pycon\n(.*?)```", page, re.DOTALL))
    test = doctest.DocTestParser().get_doctest(session, {}, "metrics.md", None, None)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    result = runner.run(test)
    assert (result.failed, result.attempted) == (0, page.count("\n>>> "))
