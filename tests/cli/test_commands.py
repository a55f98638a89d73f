import io
import json
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from rich.progress import Progress

import riskbound
from riskbound import example
from riskbound.cli import output
from riskbound.page import render_report
from riskbound.pipeline import Query
from tests.conftest import COMMAND

QUESTIONS = [
    ("select --losses digits.csv", {"losses": "digits.csv"}),
    ("certify --losses digits.csv --max-risk 0.05", {"losses": "digits.csv", "max_risk": 0.05}),
    ("plan --size 9 --target-excess-risk 0.1", {"size": 9, "target_excess_risk": 0.1}),
    ("bounds --size 9 --n 100 --range 0 5", {"size": 9, "n": 100, "range": (0, 5)}),
    ("deduplicate --dictionary digits.json", {"dictionary": "digits.json"}),
]


@pytest.mark.parametrize(("line", "arguments"), QUESTIONS)
def test_output_matches_python_reply(riskbound_command, server, line, arguments):
    expected = getattr(riskbound, line.split()[0])(**arguments)
    for url_option in ("", f"--url {server}"):
        result = riskbound_command(f"{line} {url_option}")
        assert (result.status, result.out, result.err) == (0, f"{expected}\n", "")
        as_json = riskbound_command(f"{line} {url_option} --json").out
        assert json.loads(as_json) == expected.model_dump(mode="json")


def test_top_limits_row_count(riskbound_command):
    assert "and 22 more" in riskbound_command("select --losses digits.csv --top 2").out
    assert "svm-rbf-0.3-1.0" in riskbound_command("select --losses digits.csv --top 0").out


def test_writes_report(riskbound_command):
    assert riskbound_command("select --losses digits.csv --report out.html").status == 0
    expected = render_report(riskbound.select(losses="digits.csv"), {"losses": ["digits.csv"]})
    assert Path("out.html").read_text(encoding="utf-8") == expected


@pytest.mark.parametrize("format_option", ["", "--json"])
def test_failed_gate_prints_reply_and_exits_with_1(riskbound_command, format_option):
    result = riskbound_command(f"certify --losses digits.csv --max-risk 0.001 {format_option}")
    assert (result.status, result.err) == (1, "")
    assert "Nothing is certified among 24 candidates" in result.out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("select digits.csv", "put --losses before it"),
        ("select --losses ''", "A path is empty"),
        ("select --losses absent.csv", "cannot be opened"),
        ("select --losses digits.csv --scores digits.csv", "`losses` conflicts with `scores`"),
        (
            "select --losses digits.csv --range 0 0.5",
            "Options: --na-values X,X|none, --range LOW HIGH, --clip",
        ),
        ("select --losses digits.csv --delta nan", "Options: --delta X"),
        ("select --losses digits.csv --delta small", "--delta"),
        ("select --losses digits.csv --detla 0.1", "--delta"),
        ("select --losses digits.csv --dictionary digits.csv", "not valid JSON"),
        ("select --losses digits.csv --report absent/out.html", "cannot be written"),
        ("select --losses digits.csv --url localhost", "Options: --url URL"),
        ("select --request absent.json", "absent.json"),
        ("select --request digits.csv", "not valid JSON"),
        ("certify --losses digits.csv", "Options: --max-risk X, --baseline NAME"),
        ("bounds --size 9", "Options: --n N"),
        ("bounds --n 5 --size 9^9999999999", "4,000 digits"),
        ("bounds --n 5 --size 1e6", "whole number"),
        ("bounds --n 5 --family-sizes 3", "trees=40"),
        ("bounds --n 5 --family-sizes a=1 --family-sizes a=2", "appears twice"),
        ("serve --workers 0", "`workers`"),
    ],
)
def test_invalid_input_exits_with_2(riskbound_command, line, message):
    result = riskbound_command(line)
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert "Traceback" not in result.err


def test_unreachable_service_exits_with_3(riskbound_command):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        result = riskbound_command(f"certify --losses digits.csv --max-risk 0.1 --url {url}")
    assert result.status == 3
    assert result.err.startswith(f"Error: The connection to {url} failed")


@pytest.mark.parametrize(
    ("failure", "status"),
    [
        (MemoryError(), 3),
        (EOFError(), 3),
        (BaseException("a panic"), 3),
        (SystemExit(1), 3),
        (SystemExit("a message"), 3),
        (KeyboardInterrupt(), 130),
    ],
)
def test_unexpected_failure_does_not_exit_with_1(riskbound_command, monkeypatch, failure, status):
    def fail(_):
        raise failure

    monkeypatch.setattr(Query, "answer", fail)
    assert riskbound_command("certify --losses digits.csv --max-risk 0.1").status == status


def test_import_failure_exits_with_3():
    # Earlier tests have resolved the lazy import in this process.
    code = (
        "import sys; sys.modules['riskbound.cli.commands'] = None\n"
        "from riskbound.cli import main; main()"
    )
    result = subprocess.run([sys.executable, "-c", code, "--version"], capture_output=True)
    assert result.returncode == 3


def test_broken_pipe_exits_with_3():
    reader, writer = os.pipe()
    os.close(reader)
    command = [COMMAND, "certify", "--losses", example.LOSSES, "--max-risk", "0.1"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (3, b"")


@pytest.mark.parametrize(
    ("option", "text"),
    [("--losses=/dev/stdin", "模型\n0\n"), ("--request=-", '{"losses": {"模型": [0]}}')],
)
def test_reads_stdin_and_escapes_for_ascii_stdout(option, text):
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    out = subprocess.check_output([COMMAND, "select", option], input=text.encode(), env=environment)
    assert out.startswith(rb"'\u6a21\u578b' is selected")


@pytest.mark.parametrize("options", ["", "--json", "--range 0 0.5"])
def test_escapes_markup_and_control_characters(riskbound_command, monkeypatch, options):
    monkeypatch.setenv("FORCE_COLOR", "1")
    Path("request.json").write_text(json.dumps({"losses": {"[/b]\x1b[2J\x9b2J\x07": [1]}}))
    result = riskbound_command(f"select --request request.json {options}")
    printed = result.out + result.err
    assert "[/b]" in printed
    assert not any(control in printed for control in ("\x1b[2J", "\x9b", "\x07"))


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_progress_is_shown_after_delay(monkeypatch):
    started, start = threading.Event(), Progress.start
    monkeypatch.setattr(Progress, "start", lambda self: (start(self), started.set()))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())

    monkeypatch.setattr(output, "_PROGRESS_DELAY_SECONDS", 3600)
    with output.show_progress("Reading"):
        pass
    assert terminal.getvalue() == ""

    monkeypatch.setattr(output, "_PROGRESS_DELAY_SECONDS", 0)
    with output.show_progress("Reading") as set_status:
        started.wait()
        set_status("Computing")
    assert "Reading" in terminal.getvalue()
    assert "Computing" in terminal.getvalue()


def test_prints_version(riskbound_command):
    assert riskbound_command("--version").out == f"riskbound {riskbound.__version__}\n"
