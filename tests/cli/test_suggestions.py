"""The commands that an error suggests run exactly as printed."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

from riskbound.cli import run

PREFIX = "  riskbound "


def parse_suggestions(result):
    """Yield the arguments of each suggested command, as bash parses them."""
    for line in result.err.splitlines():
        if line.startswith(PREFIX):
            script = f"printf '%s\\0' {line.removeprefix(PREFIX)}"
            yield subprocess.check_output(["bash", "-c", script]).decode().split("\0")[:-1]


@pytest.mark.parametrize("column", ["f 1", "it's $HOME; `x` \\", "-x", "line\nbreak's \\n é"])
def test_suggestions_preserve_special_names_and_options(riskbound_command, column):
    rows = [
        {"model": model, "id": row, "other": (row + k) % 2, column: row % 3 / 2, "unsafe": 0}
        for k, model in enumerate(("a=1", "b c"))
        for row in range(60)
    ]
    Path("my results.jsonl").write_text("\n".join(map(json.dumps, rows)))
    Path("my dictionary.json").write_text('{"candidates": [{"name": "d", "same_as": "b c"}]}')
    rejection = riskbound_command(
        "certify --scores 'my results.jsonl' --dictionary 'my dictionary.json' --range -1 2 "
        "--baseline a=1 --margin -0.9 --costs a=1=3 --costs d=0.5 --tried 10^3 --json "
        "--requirements 'unsafe<0.9'"
    )
    replies = [
        json.loads(riskbound_command(shlex.join(arguments)).out)
        for arguments in parse_suggestions(rejection)
    ]
    assert {reply["reading"]["value_column"] for reply in replies} == {column, "other"}
    for reply in replies:
        assert (reply["recommended"], reply["tried"], reply["margin"]) == ("d", 1000, -0.9)
        assert len(reply["candidates"][0]["parts"]) == 2


def test_reference_case_suggestions_succeed(riskbound_command, shared, monkeypatch):
    monkeypatch.chdir(shared / "cases")
    cases = map(json.loads, Path("cases.jsonl").read_text().splitlines())
    commands = [
        arguments
        for case in cases
        for arguments in parse_suggestions(riskbound_command(case["command"]))
    ]
    complete_commands = [arguments for arguments in commands if not arguments[-1].isupper()]
    assert len(complete_commands) > 10
    for arguments in complete_commands:
        result = riskbound_command(shlex.join(arguments))
        assert result.status < 2, (arguments, result.err)


@pytest.mark.parametrize(
    ("option", "hint"),
    [
        *(
            (f"--thresholds {text}", "FIRST:LAST:STEP")
            for text in ("0:1", "1/0:1:1", "0:1:nan", "x")
        ),
        *((f"--requirements {text}", "precision>0.9") for text in ("{a", "precision", "f1>x")),
        *((f"--costs {text}", "small=0.2") for text in ("a=x", "3")),
    ],
)
def test_malformed_value_error_shows_syntax(riskbound_command, option, hint):
    result = riskbound_command(f"certify --predictions digits.csv {option}")
    assert result.status == 2
    assert hint in result.err


def test_suggestion_can_negate_option(tmp_path, capsys):
    (path := tmp_path / "a.csv").write_text("a\n1\n1\n\n")
    assert run(["select", "--scores", str(path)]) == 2
    assert "--no-skip-blank-rows" in capsys.readouterr().err
    assert run(["select", "--scores", str(path), "--no-skip-blank-rows", "--missing", "worst"]) == 0
    assert "on 3 examples" in " ".join(capsys.readouterr().out.split())
