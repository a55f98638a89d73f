import shlex
from dataclasses import dataclass

import pytest

from riskbound import cli, example


@dataclass
class CommandResult:
    status: int
    out: str
    err: str


@pytest.fixture
def riskbound_command(capsys, monkeypatch, tmp_path):
    """Run a command line in-process, in a directory that has the example files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("sys.excepthook", None)  # Typer replaces it; monkeypatch restores it.
    (tmp_path / "digits.csv").write_bytes(example.LOSSES.read_bytes())
    (tmp_path / "digits.json").write_bytes(example.DICTIONARY.read_bytes())

    def run(line):
        monkeypatch.setattr("sys.argv", ["riskbound", *shlex.split(line)])
        with pytest.raises(SystemExit) as exit_:
            cli.main()
        return CommandResult(exit_.value.code, *capsys.readouterr())

    return run
