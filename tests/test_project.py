"""The packaged example data and the OpenAPI field descriptions."""

import shutil
import subprocess
import sys

from riskbound import example
from tests.conftest import ROOT


def test_script_reproduces_both_copies_of_example(tmp_path):
    output_directory = tmp_path / "examples"
    output_directory.mkdir()
    (tmp_path / "app" / "riskbound" / "example").mkdir(parents=True)
    script = shutil.copy(ROOT / "examples" / "make_digits.py", output_directory)
    subprocess.run([sys.executable, script], check=True)
    for packaged in (example.LOSSES, example.DICTIONARY):
        assert packaged.read_text() == (ROOT / "examples" / packaged.name).read_text()
    # A fit may differ in a prediction or two between processors, so the errors are not compared.
    assert (
        output_directory / example.DICTIONARY.name
    ).read_text() == example.DICTIONARY.read_text()
    assert (output_directory / example.LOSSES.name).stat().st_size == example.LOSSES.stat().st_size
    for packaged in example.FILES.values():
        regenerated = tmp_path / "app" / "riskbound" / "example" / packaged.name
        assert regenerated.read_text().split()[0] == packaged.read_text().split()[0]


def test_every_schema_field_has_description(api):
    schemas = api.request("GET", "/openapi.json").json()["components"]["schemas"]
    assert len(schemas) > 30
    assert [
        f"{name}.{field}"
        for name, schema in schemas.items()
        for field, definition in schema.get("properties", {}).items()
        if not definition.get("description")
    ] == []
