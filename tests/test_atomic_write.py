"""Output files after a failed write, and their permissions, symlinks and special targets."""

import os
import resource
import stat
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

import riskbound
from riskbound import cli, example
from riskbound.atomic_write import write_atomically
from tests.conftest import COMMAND


@contextmanager
def limit_file_size(byte_count):
    """Make writes beyond `byte_count` fail, as on a full disk."""
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, hard_limit))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft_limit, hard_limit))


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "output.txt").write_text("old")
    return path


@pytest.mark.parametrize(
    "line",
    ["select --losses a.csv --report out", "race --losses empty.csv --pool 100 --next out"],
)
def test_failed_command_keeps_the_previous_file(tmp_path, monkeypatch, capsys, line):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.excepthook", None)  # Restores the hook that Typer replaces.
    Path("a.csv").write_text("id,a,b\nx,0,1\ny,1,1\n")
    Path("empty.csv").write_text("example_id,a,b\n")
    assert cli.run(line.split()) == 0
    expected = read_files(tmp_path)
    with limit_file_size(10):
        exit_status = cli.run(line.split())
    assert (exit_status, read_files(tmp_path)) == (2, expected)
    assert "cannot be written: File too large ('out')" in capsys.readouterr().err


def run_saved_race(path, **options):
    return riskbound.run_race(
        loss=lambda name, examples: [int(name == "b")] * len(examples),
        candidates=["a", "b"],
        examples=range(100),
        save=path,
        **options,
    )


@pytest.mark.parametrize("is_resumed", [False, True])
def test_race_resumes_after_a_failed_save(tmp_path, is_resumed):
    path = tmp_path / "race.csv"
    if is_resumed:
        run_saved_race(path, max_evaluations=10)
    expected = read_files(tmp_path)
    with pytest.raises(riskbound.InputError, match="cannot be saved"), limit_file_size(10):
        run_saved_race(path)
    assert expected.items() <= read_files(tmp_path).items()
    assert run_saved_race(path) == run_saved_race(tmp_path / "other.csv")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="/dev/full does not exist")
def test_failed_write_to_stdout_is_a_one_line_error():
    command = [COMMAND, "select", "--losses", example.LOSSES, "--markdown"]
    with Path("/dev/full").open("wb") as stdout:
        result = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (3, 1)
    assert "Standard output cannot be written: No space left" in result.stderr


def test_mode_and_owner_are_preserved(path):
    path.chmod(0o640)
    if os.getuid() == 0:
        os.chown(path, 1234, 5678)
    before = path.stat()
    write_atomically(path, "né\n")
    after = path.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == (0o100640, before.st_uid, before.st_gid)
    assert read_files(path.parent) == {path.name: "né\n".encode()}


def test_new_file_with_a_long_name_follows_the_umask(path):
    write_atomically(new_path := path.with_name("x" * 255), "new")
    assert new_path.stat().st_mode == path.stat().st_mode


@pytest.mark.skipif(os.getuid() == 0, reason="root can write any file")
def test_read_only_file_is_not_replaced(path):
    path.chmod(0o444)
    with pytest.raises(PermissionError):
        write_atomically(path, "new")
    assert path.read_text() == "old"


@pytest.mark.parametrize("target_name", ["output.txt", "missing.txt"])
def test_symlink_is_followed(path, target_name):
    (link := path.with_name("link")).symlink_to(target_name)
    write_atomically(link, "new")
    assert (link.is_symlink(), path.with_name(target_name).read_text()) == (True, "new")


def test_named_pipe_is_written_directly(tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    with os.fdopen(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_atomically(fifo, "new")
        assert reader.read() == "new"
    assert stat.S_ISFIFO(fifo.stat().st_mode)


def test_stdout_redirected_to_a_file_keeps_its_offset(capfd):
    os.write(1, b"first ")
    write_atomically(Path("/dev/stdout"), "second ")
    os.write(1, b"third")
    assert capfd.readouterr().out == "first second third"
