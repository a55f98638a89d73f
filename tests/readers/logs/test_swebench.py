import json

import riskbound
from tests.readers.helpers import expect_error, get_ids, read_dataset, read_table, read_values
from tests.readers.logs.helpers import compute_means


def build_report(total, **lists):
    return json.dumps(
        {"total_instances": total} | {f"{key}_ids": list(lists[key]) for key in lists}
    )


def build_submission(name, resolved, total=8):
    results = {"no_generation": ["z"], "no_logs": [], "resolved": list(resolved)}
    totals = {"x/y": {"resolved": len(resolved), "total": total - 1}, "x/z": {"total": 1}}
    return {
        f"{name}/results/results.json": json.dumps(results),
        f"{name}/results/resolved_by_repo.json": json.dumps(totals),
    }


def test_error_and_empty_patch_are_unresolved():
    report = build_report(
        5, resolved="b", unresolved="a", error="c", empty_patch="d", incomplete="e"
    )
    assert read_values({"m.json": report}, missing="worst") == {"m": [0, 1, 0, 0, None]}
    assert get_ids(read_table(report, missing="worst")[0]) == list("abcde")


def test_unattempted_instances_are_omitted_only_on_request():
    files = {
        "oak.json": build_report(4, resolved="a", unresolved="b", incomplete="cd"),
        "elm.json": build_report(4, resolved="abc", incomplete="d"),
    }
    options = [reading.options for reading in expect_error(files, "missing_value").readings]
    assert options == [{"skip_blank_rows": True}, {"missing": "worst"}]
    assert read_values(files, skip_blank_rows=True) == {"oak": [1, 0, None], "elm": [1, 1, 1]}


def test_reports_in_equally_named_directories_are_named_by_file():
    report = build_report(1, resolved="a")
    files = {"monday/reports/oak.json": report, "friday/reports/elm.json": report}
    assert read_values(files) == {"oak": [1], "elm": [1]}


def test_rejects_report_that_omits_instances():
    assert "is 3" in expect_error(build_report(3, resolved="ab"), "unsupported_log").detail


def test_submissions_use_the_stated_total():
    dataset, _ = read_dataset(build_submission("a", "pq") | build_submission("b", "qrst"))
    assert (dataset.table.n, compute_means(dataset)) == (8, {"a": 0.25, "b": 0.5})
    assert dataset.table.values.all(axis=0).sum() == 1


def test_rejects_submission_without_total():
    files = build_submission("a", "pq")
    del files["a/results/resolved_by_repo.json"]
    assert "resolved_by_repo.json" in expect_error(files, "unsupported_log").detail


def test_reads_handwritten_total():
    files = build_submission("a", "pq")
    files["a/results/resolved_by_repo.json"] = '{"all": {"total": 5}}'
    assert read_table(files)[0].n == 5


def test_rejects_submissions_of_different_splits():
    expect_error(build_submission("a", "p") | build_submission("b", "p", 9), "different_examples")


def test_finds_the_total_beside_a_path(tmp_path):
    (tmp_path / "a/results").mkdir(parents=True)
    for name, text in build_submission("a", "pq").items():
        (tmp_path / name).write_text(text)
    assert riskbound.select(scores=tmp_path / "a/results/results.json").n == 8
