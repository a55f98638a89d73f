import json

import pytest

from tests.readers.helpers import expect_error, get_columns, read_dataset, read_table, read_values
from tests.readers.logs.helpers import build_suggestions, compute_means, get_suggestions


def build_instance(id_, trial=0, split="test", perturbation=None, count=1, **stats):
    context = {"split": split} | ({"perturbation": {"name": perturbation}} if perturbation else {})
    stat_records = [
        {"name": {"name": name} | context, "count": count, "mean": mean}
        for name, mean in stats.items()
    ]
    return {"instance_id": id_, "train_trial_index": trial, "stats": stat_records}


def build_run(name, *instances):
    return {f"suite/{name}/per_instance_stats.json": json.dumps(instances, indent=2)}


CORRECT, INCORRECT = build_instance("id1", exact_match=1), build_instance("id1", exact_match=0)


def test_directories_name_model_and_task_and_companions_are_skipped():
    totals = json.dumps([{"name": {}, "count": 1, "sum": 1, "sum_squared": 1}])
    files = {
        "suite/quiz:subject=law,model=a/stats.json": totals,
        "suite/quiz:subject=law,model=a/run_spec.json": '{"scenario_spec": {}, "adapter_spec": {}}',
    }
    assert "per_instance_stats.json" in expect_error(files, "unsupported_log").detail
    for subject in ("law", "art"):
        files |= build_run(f"quiz:subject={subject},model=a", CORRECT)
        files |= build_run(f"quiz:subject={subject},model=b,stop=none", INCORRECT)
    results, _ = read_dataset(files)
    assert (compute_means(results), results.table.n) == ({"a": 1, "b": 0}, 2)
    assert results.tasks.names == ("quiz:subject=law", "quiz:subject=art")


def test_settings_distinguish_candidates():
    files = build_run("quiz:model=a,temperature=0", CORRECT) | build_run(
        "quiz:model=a,temperature=1", INCORRECT
    )
    assert read_values(files) == {"a,temperature=0": [1], "a,temperature=1": [0]}


def test_unknown_argument_requires_files_are():
    first = build_run("quiz:shade=red,model=a", CORRECT)
    files = first | build_run("quiz:shade=blue,model=a", INCORRECT)
    assert get_suggestions(files, "overlapping_files") == build_suggestions(
        "files_are", "repeats", "tasks"
    )
    assert [read_table(files, files_are=kind)[0].n for kind in ("repeats", "tasks")] == [1, 2]
    expect_error(first | build_run("quiz:shade=blue,model=b", INCORRECT), "different_examples")


def test_trials_are_repeats_and_counts_are_auxiliary():
    rows = (
        build_instance("id1", num_prompt_tokens=9),
        CORRECT,
        build_instance("id1", 1, exact_match=0),
    )
    table, _ = read_table(build_run("quiz:model=a", *rows))
    assert (get_columns(table), table.n) == ({"a": [1, 0]}, 1)


def test_filter_selects_split():
    files = build_run("quiz:model=a", CORRECT, build_instance("id2", split="valid", exact_match=0))
    assert get_suggestions(files, "unclear_filter") == build_suggestions("filter", "test", "valid")
    assert read_values(files, filter="valid") == {"a": [0]}


def test_perturbation_is_separate_metric():
    typos = [build_instance("id1", perturbation="typos", exact_match=x) for x in (0, 1)]
    files = build_run("quiz:model=a", CORRECT, *typos, build_instance("id2", exact_match=0))
    assert read_values(files, metric="exact_match") == {"a": [1, 0]}
    assert read_values(files, metric="exact_match:typos") == {"a": [0.5]}


def test_rejects_unequally_weighted_statistic():
    expect_error(
        build_run("quiz:model=a", CORRECT, build_instance("id2", count=3, exact_match=0)),
        "not_a_mean",
    )


def build_suite(suite, model, record, subjects=("law", "art")):
    return {
        f"{suite}/quiz:subject={subject},model={model}/per_instance_stats.json": json.dumps(
            [record]
        )
        for subject in subjects
    }


@pytest.mark.parametrize("suites", [("v1", "v2"), ("x/runs/v1", "y/runs/v1")])
def test_one_run_in_two_suites_is_two_candidates(suites):
    first, second = suites
    files = build_suite(f"out/{first}", "a", CORRECT) | build_suite(f"out/{second}", "a", INCORRECT)
    files |= build_suite(f"out/{first}", "b", CORRECT)
    assert read_values(files) == {f"{first}/a": [1, 1], f"{second}/a": [0, 0], "b": [1, 1]}


def test_suites_are_averaged_only_on_request():
    files = build_suite("v1", "a", CORRECT) | build_suite("v2", "a", INCORRECT)
    assert compute_means(read_dataset(files, files_are="repeats")[0]) == {"a": 0.5}


def test_suites_with_different_tasks_are_one_candidate():
    files = build_suite("v1", "a", CORRECT, ["law"]) | build_suite("v2", "a", INCORRECT, ["art"])
    assert read_values(files) == {"a": [1, 0]}


def test_the_latest_symlink_adds_no_candidate():
    files = build_suite("runs/v1", "a", CORRECT)
    assert read_values(files | build_suite("runs/latest", "a", CORRECT)) == {"a": [1, 1]}
    assert list(read_values(files | build_suite("runs/latest", "a", INCORRECT))) == [
        "v1/a",
        "latest/a",
    ]
