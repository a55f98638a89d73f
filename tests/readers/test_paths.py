import os

import polars as pl
import pytest

from riskbound.errors import InputError
from riskbound.limits import InputLimits
from riskbound.readers import open_paths
from riskbound.readers.files import read_files
from tests.readers.helpers import build_request, get_columns, read_values

SAMPLES_FILE = "samples_t_2026-03-01T09-00-00.1.jsonl"


def create_files(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("id,score\nx,1\n")
    return [root / name for name in names]


def list_source_names(paths):
    with open_paths(paths) as sources:
        return [source.name for source in sources]


def test_finds_result_files_in_directory(tmp_path):
    expected = [f"out/a/{SAMPLES_FILE}", "out/b/results_b.json", "out/c.CSV.gz"]
    expected.append("out/a/results_2026-03-01T09-00-00.1.json")
    ignored = ["out/a/results_2020-03-01T09-00-00.1.json", "out/.git/x.csv", "out/~$x.xlsx"]
    create_files(tmp_path, *expected, *ignored, "out/README.md", "out/logs.json")
    (tmp_path / "out/a/loop").symlink_to(tmp_path / "out")
    assert list_source_names([tmp_path / "out"]) == expected


def test_upload_and_directory_skip_same_files(tmp_path):
    ignored = [".ipynb_checkpoints/a-checkpoint.csv", "__MACOSX/c.csv", "README.txt", "_SUCCESS"]
    for root in ("out", ".out"):
        paths = create_files(tmp_path, *(f"{root}/{name}" for name in ["a.csv", "b.csv", *ignored]))
        upload = {str(path.relative_to(tmp_path)): path.read_text() for path in paths}
        assert list(read_values(upload)) == ["a", "b"]
        assert list_source_names([tmp_path / root]) == ["out/a.csv", "out/b.csv"]


def test_reads_explicit_hidden_directory(tmp_path):
    with open_paths(create_files(tmp_path, ".cache/a/r.csv", "b/r.csv")) as sources:
        assert read_files(sources, build_request(), InputLimits())[0].table.names == ("a", "b")


def test_reads_text_files_only_without_other_tables(tmp_path):
    create_files(
        tmp_path, "runs/a.txt", "runs/b.txt", "runs/README.txt", "tables/a.csv", "tables/log.txt"
    )
    assert list_source_names([tmp_path / "runs"]) == ["runs/a.txt", "runs/b.txt"]
    with pytest.raises(InputError, match="may hold results"):
        list_source_names([tmp_path / "tables"])
    (tmp_path / "tables/log.txt").write_text("Started at noon\n")
    assert list_source_names([tmp_path / "tables"]) == ["tables/a.csv"]


def test_names_are_relative_to_common_parent(tmp_path, monkeypatch):
    first, second, log = create_files(tmp_path, "a/r.csv", "b/r.csv", f"m/{SAMPLES_FILE}")
    assert list_source_names([first, first]) == ["r.csv"]
    assert list_source_names([first, second]) == ["a/r.csv", "b/r.csv"]
    monkeypatch.chdir(log.parent)
    assert list_source_names([SAMPLES_FILE]) == list_source_names(["."]) == [f"m/{SAMPLES_FILE}"]


@pytest.mark.parametrize(("name", "code"), [("absent.csv", "file_not_found"), ("", "no_files")])
def test_rejects_missing_file_and_empty_directory(tmp_path, name, code):
    with pytest.raises(InputError) as exc_info:
        list_source_names([tmp_path / name])
    assert exc_info.value.code == code


def test_sources_share_one_file_descriptor(tmp_path):
    paths = create_files(tmp_path, *(f"m{index}.csv" for index in range(50)))
    with open_paths(paths) as sources:
        assert [source.file.read(3) for source in sources] == [b"id,"] * 50
        assert [source.file.read(5) for source in sources] == [b"score"] * 50
        assert len({source.file.fileno() for source in sources}) == 1


@pytest.mark.parametrize("file_format", ["csv", "parquet", "ipc", "ndjson", "excel"])
def test_sources_can_be_read_twice(tmp_path, file_format):
    frame = pl.DataFrame({"a": [1.0, 0.5] * 5000})
    getattr(frame, f"write_{file_format}")(tmp_path / "r.xlsx")
    with open_paths([tmp_path / "r.xlsx"]) as sources:
        for _ in range(2):
            table = read_files(sources, build_request(), InputLimits())[0].table
            assert get_columns(table) == frame.to_dict(as_series=False)


def test_reads_pipe():
    reader, writer = os.pipe()
    os.write(writer, b"a\n1\n")
    os.close(writer)
    with open_paths([f"/dev/fd/{reader}"]) as sources:
        assert get_columns(read_files(sources, build_request(), InputLimits())[0].table) == {
            "a": [1]
        }
    os.close(reader)
