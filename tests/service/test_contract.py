"""The service conforms to its schema. FUZZ=100 runs schemathesis 100× longer, on a new seed."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.conftest import ROOT

SCHEMATHESIS = Path(sys.executable).with_name("schemathesis")


def test_the_committed_schema_is_current(api):
    committed = json.loads((ROOT / "openapi" / "openapi.json").read_text(encoding="utf-8"))
    assert api.request("GET", "/openapi.json").json() == committed, "run `make generated`"


def test_a_generated_client_need_send_only_the_required_fields(api):
    """openapi-typescript, for one, makes every field with a `default` required."""
    document = api.request("GET", "/openapi.json").json()
    schemas = document["components"]["schemas"]
    texts = [
        json.dumps(methods["post"]["requestBody"])
        for methods in document["paths"].values()
        if "post" in methods
    ]
    visited = set()
    for text in texts:
        assert '"default":' not in text
        names = set(re.findall(r"#/components/schemas/(\w+)", text)) - visited
        visited |= names
        texts += [json.dumps(schemas[name]) for name in names]
    assert {"SelectRequest", "RaceFileOptions", "RangeInput"} <= visited
    assert "required" not in schemas["SelectRequest"]
    assert "0.05" in schemas["SelectRequest"]["properties"]["delta"]["description"]


def test_schemathesis_finds_no_failure_and_no_mismatch(server, tmp_path):
    command = [
        *(SCHEMATHESIS, "run", f"{server}/openapi.json", "--checks", "all"),
        # No schema can say that columns have equal lengths, so some bodies that fit it get 422.
        *("--exclude-checks", "positive_data_acceptance"),
        *("--max-examples", str(5 * int(os.environ.get("FUZZ", "1")))),
        *("--suppress-health-check", "all", "--request-timeout", "120"),
        *(() if "FUZZ" in os.environ else ("--seed", "1", "--phases", "examples,fuzzing")),
    ]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stdout + run.stderr
