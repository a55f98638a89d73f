import json

import pytest

from tests.readers.helpers import expect_error, get_ids, read_dataset, read_values
from tests.readers.logs.helpers import build_suggestions, compute_means, get_suggestions


def build_log(*problems, benchmark="Toy", version="1"):
    """Each of `problems` lists the `(base_status, plus_status)` of its solutions."""
    results = {
        f"{benchmark}/{index}": [
            {"base_status": base, "plus_status": plus} for base, plus in solutions
        ]
        for index, solutions in enumerate(problems)
    }
    return json.dumps({"date": "", "hash": version, "eval": results})


PASSED = [("pass", "pass")]


def test_plus_status_requires_base_status_and_solutions_are_repeats():
    data = build_log([("fail", "pass"), ("pass", "pass")], [("pass", "timeout")])
    assert get_suggestions(data, "unclear_metric") == build_suggestions(
        "metric", "base_status", "plus_status"
    )
    assert compute_means(read_dataset(data, metric="base_status")[0]) == {"results": 0.75}
    assert compute_means(read_dataset(data, metric="plus_status")[0]) == {"results": 0.25}


def test_base_only_run_needs_no_metric():
    assert read_values(build_log([("pass", None)])) == {"results": [1]}


def test_reads_legacy_layout():
    problem = {
        "nfiles": 2,
        "base": [["success", []]] * 2,
        "plus": [["failed", []], ["success", []]],
    }
    data = json.dumps({"date": "", "hash": "1", "eval": {"Toy/0": problem}})
    assert read_values(data, metric="plus_status") == {"results": [0, 1]}


@pytest.mark.parametrize(
    "path",
    ["out/{1}/{0}_eval_results.json", "{0}/{1}/eval_results.json", "{0}/{1}_eval_results.json"],
)
def test_benchmarks_are_tasks_for_each_path_pattern(path):
    files = {
        path.format(model, name.lower()): build_log(PASSED, benchmark=name, version=name)
        for model in ("a", "b")
        for name in ("HumanEval", "Mbpp")
    }
    results, _ = read_dataset(files, metric="plus_status")
    assert (results.table.names, results.tasks.names) == (("a", "b"), ("HumanEval", "Mbpp"))
    assert get_ids(results.table) == ["HumanEval/0", "Mbpp/0"]


def test_rejects_different_benchmark_versions():
    files = {"a": build_log(PASSED), "b": build_log(PASSED, version="2")}
    expect_error(files, "different_examples", metric="plus_status")
