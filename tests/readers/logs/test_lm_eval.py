import hashlib
import json
import math

import pytest

import riskbound
from riskbound.errors import LimitError
from riskbound.limits import InputLimits
from riskbound.readers import open_paths
from riskbound.readers.files import read_files
from tests.readers.helpers import (
    build_request,
    expect_error,
    get_columns,
    get_ids,
    read_dataset,
    read_table,
    read_values,
    to_json_lines,
)
from tests.readers.logs.helpers import build_suggestions, compute_means, get_suggestions

DATE = "2026-03-01T09-00-00.123456"


def build_record(doc_id, filter_="none", doc_hash=None, **metrics):
    fixed = {"doc_id": doc_id, "filter": filter_, "doc_hash": doc_hash or f"h{doc_id}"}
    return fixed | {"doc": {"q": "?"}, "metrics": list(metrics)} | metrics


def format_path(model, task="sums", date=DATE):
    return f"{model}/samples_{task}_{date}.jsonl"


def test_directories_name_models_and_ids_are_per_task():
    table, reading = read_table(
        {
            format_path("out/a", "sub_task"): to_json_lines(
                build_record(0, acc=1), build_record(1, acc=0)
            ),
            format_path("out/a"): to_json_lines(build_record(0, doc_hash="s", acc=0.5)),
            format_path("out/b", "sub_task"): to_json_lines(
                build_record(1, acc=1), build_record(0, acc=False)
            ),
            "out/a/results_2020-01-01T09-00-00.json": "{}",
        }
    )
    assert get_columns(table) == {"a": [1, 0, 0.5], "b": [0, 1, None]}
    assert get_ids(table) == ["sub_task/0", "sub_task/1", "sums/0"]
    assert (reading.format, reading.files, reading.value_column) == ("lm_eval", 3, "acc")


def build_totals(aggregates, task="sums", **overrides):
    return json.dumps({"results": {task: aggregates}, "versions": {}, "config": {}} | overrides)


THREE_RECORDS = to_json_lines(
    *(build_record(index, mark=x) for index, x in enumerate((0, 0.25, 1)))
)


@pytest.mark.parametrize(
    ("log", "companion"),
    [
        (format_path("a"), f"a/results_{DATE}.json"),
        (format_path("a"), f"a/custom_{DATE}.json"),
        ("a/pretrained__a_sums.jsonl", "a/results.json"),
    ],
)
def test_rejects_aggregate_that_is_not_the_mean(log, companion):
    assert (
        read_table({log: THREE_RECORDS, companion: build_totals({"mark,none": 1.25 / 3})})[0].n == 3
    )
    files = {log: THREE_RECORDS, companion: build_totals({"mark,none": 0.25, "alias": "sums"})}
    assert "'mark' for 'sums'" in expect_error(files, "not_a_mean").detail
    assert "The plain mean is used" in read_table(files, average="examples")[1].remarks[0]


def build_group_run(aggregate):
    results = {"suite": aggregate, "law": 1, "sums": 1.25 / 3}
    totals = build_totals(
        {},
        results={task: {"mark,none": mean} for task, mean in results.items()},
        group_subtasks={"suite": ["law", "sums"], "law": []},
    )
    return {
        format_path("a", "law"): to_json_lines(build_record(0, doc_hash="law", mark=1)),
        format_path("a"): THREE_RECORDS,
        f"a/results_{DATE}.json": totals,
    }


def test_group_aggregate_determines_the_average():
    assert read_table(build_group_run(2.25 / 4))[0].n == 4
    assert get_suggestions(build_group_run(17 / 24), "unclear_average") == build_suggestions(
        "average", "tasks"
    )
    assert "'suite'" in expect_error(build_group_run(0.9), "not_a_mean").detail


def test_repeats_in_separate_directories_keep_the_model_name():
    files = {format_path(f"{run}/a"): THREE_RECORDS for run in ("first", "second")}
    assert read_table(files, files_are="repeats")[0].names == ("a",)


def test_suggests_three_metrics_and_lists_all():
    record = build_record(0, **dict.fromkeys("pqrst", 1))
    error = expect_error({format_path("a"): to_json_lines(record)}, "unclear_metric")
    assert [suggestion.options["metric"] for suggestion in error.readings] == ["p", "q", "r"]
    assert "'p' for 'a', with n = 1" in error.readings[0].description
    assert "'s', 't'" in error.detail


def test_ignores_aggregates_of_other_documents_or_runs():
    larger_run = build_totals({"mark,none": 0.25}, **{"n-samples": {"sums": {"effective": 4}}})
    assert (
        read_table({format_path("a"): THREE_RECORDS, f"a/results_{DATE}.json": larger_run})[0].n
        == 3
    )
    for other in ("a/results_2020-01-01T09-00-00.json", f"b/results_{DATE}.json"):
        assert (
            read_table({format_path("a"): THREE_RECORDS, other: build_totals({"mark,none": 0.25})})[
                0
            ].n
            == 3
        )


@pytest.mark.parametrize("invalid_values", [(1e308, 1e308), (10**400, 0), (math.inf, -math.inf)])
def test_non_finite_metric_does_not_block_other_metrics(invalid_values):
    log = to_json_lines(
        *(build_record(index, acc=index, odd=x) for index, x in enumerate(invalid_values))
    )
    files = {
        format_path("a"): log,
        f"a/results_{DATE}.json": build_totals({"acc,none": 0.5, "odd,none": 1}),
    }
    assert read_values(files, metric="acc") == {"a": [0, 1]}


def test_nan_is_missing_despite_nan_aggregate():
    log = to_json_lines(build_record(0, acc=1), build_record(1, acc=math.nan))
    files = {format_path("a"): log, f"a/results_{DATE}.json": build_totals({"acc,none": math.nan})}
    assert read_values(files) == {"a": [1, None]}


@pytest.mark.parametrize("prefix", ["results", "custom"])
def test_results_file_determines_direction(prefix):
    companion = build_totals({}, higher_is_better={"sums": {"mark": False, "other": None}})
    files = {format_path("a"): THREE_RECORDS, f"a/{prefix}_{DATE}.json": companion}
    assert get_suggestions(files, "wrong_direction") == [("losses", {})]


@pytest.mark.parametrize("corrupt", ["", build_totals({})[:-9]])
def test_corrupt_results_file_error_suggests_removal(corrupt):
    with pytest.raises(riskbound.InputError, match="you can also remove it"):
        read_table({format_path("a"): THREE_RECORDS, f"a/results_{DATE}.json": corrupt})


def test_rejects_tiny_benchmarks_without_results_file():
    expect_error({format_path("a", "tinyMMLU"): THREE_RECORDS}, "not_a_mean")


@pytest.mark.parametrize("path", ["a", format_path("a")])
@pytest.mark.parametrize("prefix", ["results", "custom"])
def test_the_results_file_is_found_on_disk(tmp_path, path, prefix):
    (tmp_path / "a").mkdir()
    (tmp_path / format_path("a")).write_text(THREE_RECORDS)
    (tmp_path / f"a/{prefix}_{DATE}.json").write_text(build_totals({"mark,none": 0.25}))
    with pytest.raises(riskbound.InputError, match="not the mean"):
        riskbound.select(scores=tmp_path / path)


def test_suggests_filters_and_metrics():
    rows = build_record(0, "strict", acc=0, f1=[1, 0]), build_record(0, "loose", acc=1, f1=[1, 1])
    files = {format_path("a"): to_json_lines(*rows)}
    assert "'loose', 'strict'" in expect_error(files, "unclear_filter").detail
    assert expect_error(files, "unclear_metric", filter="loose").detail.endswith("one of 'acc'.")
    assert get_suggestions(files, "unclear_filter") == [
        ("scores", {"filter": name, "metric": "acc"}) for name in ("strict", "loose")
    ]
    assert read_values(files, filter="loose", metric="acc") == {"a": [1]}
    assert get_suggestions(files, "invalid_metric", filter="loose", metric="f1") == [
        ("scores", {"filter": "loose", "metric": "acc"})
    ]
    expect_error(files, "unknown_metric", filter="loose", metric="bleu")
    expect_error(files, "unknown_filter", filter="none")


def test_rejects_different_documents_or_filters():
    first = {format_path("a"): to_json_lines(build_record(0, acc=1))}
    expect_error(
        first | {format_path("b"): to_json_lines(build_record(0, doc_hash="x", acc=1))},
        "different_examples",
    )
    expect_error(
        first | {format_path("b"): to_json_lines(build_record(0, "loose", acc=1))}, "unclear_filter"
    )


def test_reruns_require_files_are():
    text = to_json_lines(build_record(0, acc=1))
    files = {format_path("a"): text, format_path("a", date="2026-04-01T09-00-00"): text}
    assert get_suggestions(files, "overlapping_files") == build_suggestions("files_are", "repeats")
    assert read_table(files, files_are="repeats")[0].n == 1
    assert list(read_values({name.removeprefix("a/"): text for name in files})) == [
        DATE,
        "2026-04-01T09-00-00",
    ]


def test_a_document_that_tasks_share_is_one_example():
    files = {
        format_path("a"): to_json_lines(build_record(0, acc=1), build_record(1, acc=1)),
        format_path("a", "sums_cot"): to_json_lines(build_record(7, doc_hash="h1", acc=0)),
        format_path("a", "words"): to_json_lines(build_record(0, doc_hash="w", acc=0)),
    }
    results, reading = read_dataset(files)
    assert (results.table.n, reading.examples, compute_means(results)) == (3, 3, {"a": 0.5})
    assert results.tasks.names == ("sums + sums_cot", "words")
    assert results.tasks.index_by_row.tolist() == [0, 0, 0, 1]
    expect_error(files, "shared_examples", average="tasks")
    expect_error(files, "shared_examples", separates_tasks=True)


def test_perplexity_holds_log_likelihoods():
    files = {format_path("a"): to_json_lines(build_record(0, perplexity=-2.0))}
    assert get_suggestions(files, "wrong_direction", key="losses") == [("scores", {}, "range")]
    expect_error(files, "wrong_direction", key="losses", check_direction=False)
    assert "log-likelihoods" in read_table(files)[1].remarks[0]
    true_perplexity = {format_path("a"): to_json_lines(build_record(0, perplexity=7.4))}
    assert read_values(true_perplexity, key="losses") == {"a": [7.4]}


def test_metric_name_direction_must_match_data_kind():
    files = {format_path("a"): to_json_lines(build_record(0, acc_norm=1, wer=0.25, length=0.5))}
    assert get_suggestions(files, "unclear_metric", key="losses") == [
        ("losses", {"metric": "wer"}),
        ("losses", {"metric": "length"}),
        ("scores", {"metric": "acc_norm"}),
    ]
    expect_error(files, "wrong_direction", key="losses", metric="acc_norm")
    expect_error(files, "wrong_direction", key="losses", value_column="acc_norm")
    assert read_values(files, key="losses", metric="acc_norm", check_direction=False) == {"a": [1]}
    assert get_suggestions(files, "wrong_key", key="predictions", metric="wer") == [
        ("losses", {"metric": "wer"})
    ]


def test_suggests_no_metric_if_all_are_pairs():
    text = to_json_lines(build_record(0, word_perplexity=[-9.0, 4], byte_perplexity=[-9.0, 20]))
    assert get_suggestions({format_path("a"): text}, "invalid_metric") == []


def test_ruler_length_covers_only_its_documents():
    rows = build_record(0, **{"4096": 0.5}), build_record(1, **{"4096": -1.0, "8192": 1.0})
    files = {format_path("a"): to_json_lines(*rows)}
    assert read_values(files, metric="4096") == {"a": [0.5]}
    assert read_values(files, metric="8192") == {"a": [1]}
    assert read_values({format_path("a"): to_json_lines(rows[1])}) == {"a": [1]}


def build_legacy_record(doc_id, question="?", **metrics):
    return {"doc_id": doc_id, "doc": {"q": question}, "target": 1, "filtered_resps": []} | metrics


def test_numbers_unnamed_filters():
    rows = [
        build_legacy_record(0, em=0),
        build_legacy_record(1, em=0),
        build_legacy_record(0, em=1),
        build_legacy_record(1, em=0),
    ]
    files = {format_path("a"): to_json_lines(*rows)}
    assert get_suggestions(files, "unclear_filter") == build_suggestions("filter", "1", "2")
    assert read_values(files, filter="2") == {"a": [1, 0]}
    expect_error(to_json_lines(*rows[:3]), "duplicate_example")


def test_pairs_legacy_and_current_logs_by_document():
    harness_hash = hashlib.sha256(b'{\n  "q": "?"\n}').hexdigest()
    new = {format_path("b"): to_json_lines(build_record(0, "extract", harness_hash, acc=0))}
    assert read_values({format_path("a"): json.dumps([build_legacy_record(0, acc=1)])} | new) == {
        "a": [1],
        "b": [0],
    }
    expect_error(
        {format_path("a"): json.dumps([build_legacy_record(0, "!", acc=1)])} | new,
        "different_examples",
    )


def test_rejects_legacy_file_names_with_several_tasks():
    texts = {
        task: json.dumps([build_legacy_record(0, task, acc=1)], indent=2)
        for task in ("sums", "words")
    }
    files = {f"a/pretrained__a_{task}.jsonl": text for task, text in texts.items()}
    assert "samples_<task>.jsonl" in expect_error(files, "unsupported_log").detail
    table, _ = read_table({f"a/samples_{task}.jsonl": text for task, text in texts.items()})
    assert (table.names, get_ids(table)) == (("a",), ["sums/0", "words/0"])


def test_legacy_summary_is_skipped_with_logs_and_rejected_alone():
    summary = {"a/results.json": json.dumps({"results": {}, "versions": {}, "config": {}})}
    assert "--log_samples" in expect_error(summary, "unsupported_log").detail
    files = summary | {"a/pretrained__a_sums.jsonl": json.dumps([build_legacy_record(0, acc=1)])}
    assert read_values(
        files | {format_path("b"): to_json_lines(build_legacy_record(0, acc=0))}
    ) == {
        "a": [1],
        "b": [0],
    }


def test_rejects_surrogate_and_overlong_names():
    expect_error(to_json_lines(build_record(0, **{"\ud800": 1})), "unreadable_file")
    with pytest.raises(LimitError):
        read_table(to_json_lines(build_record(0, **{"x" * 2000: 1})))


def test_measures_align_with_primary_metric():
    files = {
        format_path("a"): to_json_lines(
            build_record(0, acc=1, short=0.25), build_record(1, acc=0, short=0.5)
        ),
        format_path("b"): to_json_lines(
            build_record(1, acc=1, short=0.75), build_record(0, acc=1, short=1)
        ),
    }
    results, _ = read_dataset(files, metric="acc", measures={"short": {}})
    assert get_columns(results.measures["short"]) == {"a": [0.25, 0.5], "b": [1, 0.75]}
    assert get_suggestions(files, "unknown_metric", metric="acc", measures={"long": {}}) == []


@pytest.mark.parametrize(
    ("key", "options"),
    [
        ("mean_scores", {"n": 5}),
        ("predictions", {"metric": "f1", "label_column": "y"}),
    ],
)
def test_rejects_means_and_predictions_data_kinds(key, options):
    files = {format_path("a"): to_json_lines(build_record(0, **{"4096": 1}))}
    assert get_suggestions(files, "wrong_key", key=key, **options) == [("scores", {})]


def test_candidates_may_share_no_example_only_in_a_race():
    files = {
        format_path("a"): to_json_lines(build_record(0, acc=1)),
        format_path("b"): to_json_lines(build_record(1, acc=0)),
    }
    expect_error(files, "different_examples")
    assert read_values(files, is_partial=True) == {"a": [1, None], "b": [None, 0]}


def build_runs(*runs):
    """Each run is an `--output_path` without `.json`, a model and a task. It scores its index."""
    files = {}
    for index, (output_path, model, task) in enumerate(runs):
        date = f"2026-03-0{index + 1}T09-00-00.5"
        log = to_json_lines(build_record(0, doc_hash=task, acc=index))
        files[format_path(output_path.rpartition("/")[0], task, date).lstrip("/")] = log
        files[f"{output_path}_{date}.json"] = build_totals(
            {"acc,none": index}, task, model_name=model
        )
    return files


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([("out/a", "org/x", "t"), ("out/b", "org/y", "t")], {"a": [0], "b": [1]}),
        ([("a", "org/x", "t"), ("b", "org/y", "t")], {"a": [0], "b": [1]}),
        ([("out/a", "org/x", "t"), ("out/b", "org/x", "t")], {"a": [0], "b": [1]}),
        ([("out/r", "org/x", "t"), ("out/r", "org/y", "t")], {"org__x": [0], "org__y": [1]}),
        ([("a/r", "org/x", "t"), ("b/r", "org/y", "t")], {"a": [0], "b": [1]}),
        ([("a/t", "org/x", "t"), ("a/u", "org/x", "u")], {"a": [0, 1]}),
        (
            [(f"out/{model}_{task}", model, task) for model in "xy" for task in "tu"],
            {"x": [0, 1], "y": [2, 3]},
        ),
        (
            [(f"{task}/{model}", model, task) for model in "ab" for task in "tu"],
            {"a": [0, 1], "b": [2, 3]},
        ),
    ],
)
def test_runs_with_a_json_output_path_are_named_by_prefix_or_model(runs, expected):
    assert read_values(build_runs(*runs)) == expected


def test_different_models_are_never_repeats():
    files = build_runs(("out/a", "x", "t"), ("out/b", "y", "t"))
    assert read_values(files, files_are="repeats") == {"a": [0], "b": [1]}
    files = build_runs(("out/a", "x", "t"), ("out/b", "x", "t"))
    assert read_values(files, files_are="repeats") == {"out": [0, 1]}


def test_different_settings_are_not_suggested_as_repeats():
    files = build_runs(("x/results", "x", "t"), ("x/results", "x", "t"))
    assert get_suggestions(files, "overlapping_files") == build_suggestions("files_are", "repeats")
    name = next(name for name in files if name.endswith(".json"))
    files[name] = build_totals({}, model_name="x", config={"model_args": "pretrained=x,revision=2"})
    assert get_suggestions(files, "overlapping_files") == []


@pytest.mark.parametrize("pattern", ["out", "out/*", "out/samples_*"])
def test_two_models_in_one_directory_are_read_from_disk(tmp_path, pattern):
    (tmp_path / "out").mkdir()
    for name, text in build_runs(("out/a", "x", "t"), ("out/b", "y", "t")).items():
        (tmp_path / name).write_text(text)
    with open_paths(sorted(tmp_path.glob(pattern))) as sources:
        results, _ = read_files(sources, build_request(), InputLimits())
    assert get_columns(results.table) == {"a": [0], "b": [1]}


def test_a_run_without_samples_is_reported():
    files = build_runs(("out/a", "x", "t")) | {f"out/b_{DATE}.json": build_totals({})}
    assert f"out/b_{DATE}.json" in read_table(files)[1].remarks[0]
