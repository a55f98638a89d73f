"""Rewrites the stub and the OpenAPI schema. A failure leaves the previous file intact."""

import subprocess
import sys
from pathlib import Path

from riskbound.atomic_write import write_atomically


def run_python(*arguments: str, stdin: str = "") -> str:
    return subprocess.check_output([sys.executable, *arguments], input=stdin, encoding="utf-8")


if __name__ == "__main__":
    stub = run_python("tools/write_stub.py")
    stub = run_python("-m", "ruff", "format", "-", "--stdin-filename", "functions.pyi", stdin=stub)
    write_atomically(Path("app/riskbound/functions.pyi"), stub)
    write_atomically(Path("openapi/openapi.json"), run_python("-m", "riskbound.api.schema"))
