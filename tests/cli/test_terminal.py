"""Selecting a suggested command in a pseudo-terminal."""

import json
import os
import pty
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-c", "from riskbound.cli import main; main()", "select", "--json"]


@pytest.fixture
def run_in_terminal(tmp_path):
    (tmp_path / "board.csv").write_text("model,accuracy\nalpha,0.91\nbeta,0.62\ngamma,0.55\n")

    def run(keys):
        controller, terminal = pty.openpty()
        with os.fdopen(controller, "r+b", buffering=0) as screen:
            screen.write(keys)
            result = subprocess.run(
                [*COMMAND, "--scores", "board.csv"],
                stdin=terminal,
                stdout=subprocess.PIPE,
                stderr=terminal,
                cwd=tmp_path,
                env=os.environ | {"TERM": "dumb"},
                timeout=60,
                check=False,
            )
            os.write(terminal, b"<end>")
            text = b""
            while not text.endswith(b"<end>"):
                text += screen.read(4096)
            os.close(terminal)
        return result, text.decode()

    return run


def test_selected_command_is_printed_and_run(run_in_terminal):
    result, text = run_in_terminal(b"9\n1\n\n500\n")
    reply = json.loads(result.stdout)
    assert (result.returncode, reply["selected"], reply["n"]) == (0, "alpha", 500)
    assert "Running: riskbound select --mean-scores board.csv" in text
    assert "--json --n 500" in text


def test_end_of_input_keeps_the_error_status(run_in_terminal):
    result, text = run_in_terminal(b"\x04")
    assert (result.returncode, result.stdout) == (2, b"")
    assert "Enter a number" in text
