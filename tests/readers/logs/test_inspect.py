import json
import math
import textwrap

import pytest

import riskbound
from riskbound.readers.formats.archives import zipfile
from tests.readers.helpers import (
    build_zip,
    expect_error,
    get_columns,
    get_ids,
    read_dataset,
    read_table,
    read_values,
)
from tests.readers.logs.helpers import build_suggestions, compute_means, get_suggestions


def build_sample(id_, value, epoch=1, **overrides):
    scores = {} if value is None else {"match": {"value": value}}
    return {"id": id_, "epoch": epoch, "input": f"{id_}?", "scores": scores} | overrides


def build_aggregate(name, value, **params):
    return {"name": name, "value": value, "params": params}


def build_grouped_aggregate(value, **params):
    return build_aggregate(
        "all", value, **{"metric": {"name": "accuracy"}, "group_key": "text"} | params
    )


UNEVEN_SAMPLES = [
    build_sample(id_, grade, metadata={"text": text, "parity": id_ % 2})
    for id_, (grade, text) in enumerate(zip("CCCI", "xxxy", strict=True))
]
ACCURACY = build_aggregate("accuracy", 0.75)
CLUSTERED = build_aggregate("stderr", 0.3, cluster="text")


def build_json_log(rows, model="m", status="success", planned=None, figures=(), **config):
    log = {"status": status, "samples": rows, "reductions": config.pop("reductions", None)}
    run = {"task": "t", "model": model, "dataset": {"sample_ids": planned}} | config.pop("run", {})
    score = {"name": "match", "scorer": "match", "metrics": {x["name"]: x for x in figures}}
    log |= {"eval": run | {"config": config}, "results": {"scores": [score]}}
    return json.dumps(log, indent=2)


def summarize_sample(row):
    """Truncate the input and the metadata as Inspect's summaries do."""
    summary = row | {"metadata": dict(row.get("metadata", {}))}
    if isinstance(row["input"], str) and len(row["input"]) > 5120:
        summary["input"] = row["input"][:5120] + "...\n(content truncated)"
    for key, value in summary["metadata"].items():
        if isinstance(value, str):
            summary["metadata"][key] = textwrap.shorten(value, 1024, placeholder="...")
        elif len(json.dumps(value)) > 1024:
            summary["metadata"][key] = "Key removed from summary (> 1k)"
    return summary


def build_eval_log(rows, reductions=None, **header):
    summaries = json.dumps(list(map(summarize_sample, rows)))
    members = {"header.json": build_json_log(None, **header), "summaries.json": summaries}
    members |= {f"samples/{row['id']}_epoch_{row['epoch']}.json": json.dumps(row) for row in rows}
    members |= {"reductions.json": json.dumps(reductions)} if reductions else {}
    return build_zip(members, zipfile, zipfile.ZIP_ZSTANDARD)


@pytest.mark.parametrize("build_log", [build_json_log, build_eval_log])
class TestInspect:
    def test_converts_scores_and_treats_failures_as_missing(self, build_log):
        scores = ["C", "I", "P", "N", "Yes", False, "0.25", 0.75, None, math.nan]
        rows = [build_sample(id_, score) for id_, score in enumerate(scores)]
        assert read_values(build_log(rows)) == {"m": [1, 0, 0.5, 0, 1, 0, 0.25, 0.75, None, None]}
        expect_error(build_log([build_sample(1, "great")]), "invalid_metric")

    def test_epochs_are_repeats_and_last_record_wins(self, build_log):
        rows = [build_sample(1, "I"), build_sample(1, "I", "2"), build_sample(1, "C")]
        table, _ = read_table(build_log(rows, planned=[1], epochs=3))
        assert (get_columns(table), table.n) == ({"m": [1, 0, None]}, 1)

    def test_pending_samples_are_missing(self, build_log):
        assert read_values(build_log([build_sample(1, "C")], status="error", planned=[1, 2])) == {
            "m": [1, None]
        }
        expect_error(build_log([build_sample(1, "C")], status="cancelled"), "unfinished_log")

    def test_each_key_of_a_score_is_a_metric(self, build_log):
        data = build_log([build_sample(1, {"x": "C", "y": 0.5}), build_sample(2, math.nan)])
        assert expect_error(data, "unclear_metric").detail.endswith("of 'match/x', 'match/y'.")
        assert read_values(data, metric="match/y") == {"m": [0.5, None]}

    def test_logs_are_joined_by_id(self, build_log):
        first = {"1": build_log([build_sample(1, "C"), build_sample(2, "I")])}
        second = build_log([build_sample(2, "C"), build_sample(1, "P")], model="n")
        assert read_values(first | {"2": second}) == {"m": [1, 0], "n": [0.5, 1]}
        expect_error(
            first | {"2": build_log([build_sample(1, "C", input="Why?")], model="n")},
            "different_examples",
        )

    def test_runs_of_one_model_are_named_by_directory(self, build_log):
        data = build_log([build_sample(1, "C")])
        assert list(read_values({"terse/log": data, "polite/log": data})) == ["terse", "polite"]
        expect_error({"one": data, "two": data}, "overlapping_files")

    def test_pairs_examples_by_input(self, build_log):
        messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "1?"}]
        files = {
            "1": build_log([build_sample(1, "C", target="A")]),
            "2": build_log([build_sample(1, "I", target="B", input=messages)], model="n"),
        }
        assert read_values(files) == {"m": [1], "n": [0]}

    def test_different_settings_are_not_suggested_as_repeats(self, build_log):
        first, second = (
            build_log([build_sample(1, "C")], run={"task_args": {"cot": x}}) for x in (0, 1)
        )
        assert get_suggestions({"1": first, "2": second}, "overlapping_files") == []
        suggestions = get_suggestions({"1": first, "2": first}, "overlapping_files")
        assert suggestions == build_suggestions("files_are", "repeats")

    def test_a_cluster_is_one_example(self, build_log):
        data = build_log(UNEVEN_SAMPLES, figures=[ACCURACY, CLUSTERED])
        assert "(3 and 1 samples)" in expect_error(data, "unclear_average").detail
        results, reading = read_dataset(data, average="examples")
        assert (compute_means(results), get_ids(results.table)) == (
            {"m": 0.5},
            ["x", "x", "x", "y"],
        )
        assert reading.examples == 2
        assert "differ in size" in reading.remarks[1]

    @pytest.mark.parametrize(
        "build_label", [lambda index: f"{'word ' * 300}{index}", lambda index: [0] * 600 + [index]]
    )
    def test_long_cluster_labels_stay_distinct(self, build_log, build_label):
        rows = [
            build_sample(id_, "C", metadata={"text": build_label(id_ % 9)}) for id_ in range(18)
        ]
        assert read_table(build_log(rows, figures=[CLUSTERED]))[0].n == 9

    def test_long_inputs_are_compared_in_full(self, build_log):
        first, second = ([build_sample(1, "C", input="shot " * 2000 + end)] for end in "xy")
        expect_error(
            {"1": build_log(first), "2": build_log(second, model="n")}, "different_examples"
        )
        assert (
            read_table({"1": build_log(first), "2": build_log(second, run={"task": "u"})})[0].n == 2
        )
        assert read_table({"1": build_log(first), "2": build_json_log(first, model="n")})[0].n == 1

    def test_tasks_that_may_differ_only_in_media_are_not_pooled(self, build_log):
        rows = [build_sample(1, "C", input=[{"role": "user", "content": [{"type": "image"}]}])]
        assert read_table({"1": build_log(rows), "2": build_log(rows, model="n")})[0].n == 1
        expect_error(
            {"1": build_log(rows), "2": build_log(rows, run={"task": "u"})}, "shared_examples"
        )

    def test_clusters_apply_to_log_without_declaration(self, build_log):
        files = {
            "1": build_log(UNEVEN_SAMPLES, figures=[CLUSTERED]),
            "2": build_log(UNEVEN_SAMPLES[2:], model="n"),
        }
        table, _ = read_table(files, average="examples")
        assert (table.n, table.unused, get_columns(table)["n"]) == (2, None, [None, None, 1, 0])

    def test_rejects_sample_without_cluster(self, build_log):
        expect_error(build_log(UNEVEN_SAMPLES, planned=[9], figures=[CLUSTERED]), "missing_label")

    def test_groups_are_tasks(self, build_log):
        results, _ = read_dataset(
            build_log(UNEVEN_SAMPLES, figures=[build_grouped_aggregate(0.75)])
        )
        assert (results.tasks.names, results.tasks.index_by_row.tolist()) == (
            ("x", "y"),
            [0, 0, 0, 1],
        )
        assert get_ids(results.table) == ["0", "1", "2", "3"]

    def test_mean_of_groups_requires_average(self, build_log):
        data = build_log(UNEVEN_SAMPLES, figures=[build_grouped_aggregate(0.5, all="groups")])
        assert get_suggestions(data, "unclear_average") == build_suggestions("average", "tasks")

    def test_groups_spanned_by_clusters_are_not_tasks(self, build_log):
        data = build_log(
            UNEVEN_SAMPLES, figures=[build_grouped_aggregate(0.75, group_key="parity"), CLUSTERED]
        )
        assert read_dataset(data, average="examples")[0].tasks.names == ("t",)
        expect_error(data, "shared_examples", average="tasks")

    def test_non_mean_aggregate_requires_average(self, build_log):
        data = build_log(UNEVEN_SAMPLES, figures=[build_aggregate("macro_f1", 0.6)])
        assert (
            get_suggestions(data, "not_a_mean")
            == get_suggestions(data, "not_a_mean", metric="match")
            == []
        )
        expect_error(data, "not_a_mean", value_column="match")
        assert "'macro_f1' is not the mean" in read_table(data, average="examples")[1].remarks[0]
        with_mean = build_log(UNEVEN_SAMPLES, figures=[build_aggregate("macro_f1", 0.6), ACCURACY])
        assert "its 'accuracy' is" in expect_error(with_mean, "not_a_mean").detail

    def test_reads_stored_epoch_reductions(self, build_log):
        rows = [
            build_sample(1, "I"),
            build_sample(1, "C", 2),
            build_sample(2, "I"),
            build_sample(2, None, 2),
        ]
        scores = [{"sample_id": 1, "value": "C"}, {"sample_id": 2, "value": "I"}]
        stored = [{"scorer": "match", "reducer": "max", "samples": scores}]
        data = build_log(rows, epochs=2, epochs_reducer=["max"], reductions=stored)
        table, reading = read_table(data)
        assert (get_columns(table), reading.value_column) == ({"m": [1, None]}, "match:max")
        both = build_log(rows, epochs=2, epochs_reducer=["max", "mean"], reductions=stored)
        assert get_suggestions(both, "unclear_metric") == build_suggestions(
            "metric", "match", "match:max"
        )
        unreduced = build_log(rows, epochs=2, epochs_reducer=["max"])
        assert "'max'" in expect_error(unreduced, "unsupported_log").detail

    def test_grades_as_losses_require_check_direction(self, build_log, tmp_path):
        data = build_log([build_sample(1, "C")])
        assert get_suggestions(data, "wrong_direction", key="losses") == [("scores", {})]
        (path := tmp_path / "log").write_bytes(data.encode() if isinstance(data, str) else data)
        with pytest.raises(riskbound.InputError) as caught:
            riskbound.certify(losses=path, max_risk=0.1)
        (reading,) = caught.value.readings
        assert (reading.key, reading.options, reading.needs) == ("scores", {}, ["min_score"])
        expect_error(data, "wrong_direction", key="losses", value_column="match")
        assert read_values(data, key="losses", check_direction=False) == {"m": [1]}

    def test_planned_epochs_are_not_allocated(self, build_log):
        data = build_log([build_sample(1, "C")], planned=[1], epochs=40_000_000)
        expect_error(data, "unfinished_log")
        assert read_values(data, is_partial=True) == {"m": [1, None]}

    def test_race_accepts_run_without_scores(self, build_log):
        data = build_log([], status="started", planned=["a"])
        table, _ = read_table(data, is_partial=True, metric="match")
        assert (get_columns(table), get_ids(table)) == ({"m": [None]}, ["a"])


def test_race_reads_incomplete_archive():
    start = build_json_log(None, status="started", planned=[1, 2])
    batch = json.dumps([build_sample(2, "C")])
    data = build_zip({"_journal/start.json": start, "_journal/summaries/1.json": batch})
    expect_error(data, "unfinished_log")
    assert read_values(data, is_partial=True) == {"m": [None, 1]}


def test_archive_without_header_is_unfinished():
    expect_error(build_zip({"_journal/start.json": "{}"}), "unfinished_log")


def test_rejects_tables_and_table_options_with_logs():
    log = build_json_log([build_sample(1, "C")])
    expect_error({"a.json": log, "b.csv": "id,b\n1,1\n"}, "mixed_formats")
    assert get_suggestions(log, "conflicting_options", id_column="id") == [("scores", {})]
