"""The served page and the rendered report, tested without a browser."""

import json
import re
import subprocess
import sys

from riskbound import example
from riskbound.page import render_report
from riskbound.questions.select.schema import SelectReply


def test_csp_allows_only_own_script_and_origin(api):
    response = api.request("GET", "/")
    policy = dict(
        directive.split(" ", 1)
        for directive in response.headers["content-security-policy"].split("; ")
    )
    assert re.fullmatch(r"'sha256-\S+'", policy["script-src"])
    assert re.fullmatch(r"'sha256-\S+'", policy["style-src"])
    assert policy["connect-src"] == "'self'"
    assert policy["default-src"] == policy["form-action"] == policy["frame-ancestors"] == "'none'"


def test_serves_only_example_files(api):
    for path in example.FILES.values():
        assert api.request("GET", f"/example/{path.name}").content == path.read_bytes()
    assert api.request("GET", "/example/__init__.py").status_code == 404


def test_report_escapes_names_in_embedded_json(api):
    reply = api.answer("select", losses={"</script><!--<script> $script $data": [0, 1]})
    html = render_report(SelectReply.model_validate(reply))
    embedded = re.search(r'type="application/json">([^<]*)</script>', html)[1]
    assert json.loads(json.loads(embedded)["reply"]) == reply
    assert "default-src 'none'" in html
    assert "connect-src" not in html


def test_report_imports_no_web_framework():
    code = (
        "import sys, riskbound.page; print({'fastapi', 'starlette', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
