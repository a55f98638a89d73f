import pytest

from tests.readers.helpers import (
    expect_error,
    get_columns,
    get_ids,
    read_dataset,
    read_table,
    read_values,
)
from tests.readers.logs.helpers import build_suggestions, get_suggestions


def format_output(**measures):
    """Each measure maps queries to values."""
    return "".join(
        f"{name:<22}\t{query}\t{value}\n"
        for name, by_query in measures.items()
        for query, value in by_query.items()
    )


RUN = format_output(num_ret={7: 90, 8: 90, "all": 180}, map={7: 0.25, 8: 0.75, "all": 0.5})


@pytest.mark.parametrize(
    "text", [RUN, "\ufeff" + RUN.replace("\n", "\r\n"), "Running command: x\nResults:\n" + RUN]
)
def test_queries_are_examples_and_counts_are_auxiliary(text):
    table, reading = read_table({"bm25.txt": text})
    assert (get_columns(table), get_ids(table)) == ({"bm25": [0.25, 0.75]}, ["7", "8"])
    assert reading.format == "trec_eval"


def test_suggests_only_readable_measures():
    text = RUN + format_output(P_5={7: 0.2, 8: 0.4}, relstring={7: "'10'"}, runid={"all": "x"})
    assert get_suggestions(text, "unclear_metric") == build_suggestions("metric", "map", "P_5")
    assert get_suggestions(RUN, "wrong_direction", key="losses") == [("scores", {})]


def test_rejects_summary_only_output():
    assert (
        "-q"
        in expect_error(
            format_output(runid={"all": "x"}, map={"all": 0.5}), "unsupported_log"
        ).detail
    )


def test_rejects_average_over_unlisted_queries():
    expect_error(format_output(map={7: 0.5, "all": 0.25}), "not_a_mean")
    expect_error(format_output(map={7: 0.0, "all": 0.0}, num_q={"all": 2}), "not_a_mean")


def test_rejects_concatenated_runs_and_different_judgments():
    expect_error(RUN + format_output(map={7: 0.5}), "duplicate_example")
    files = {name: RUN + format_output(num_rel={7: count}) for name, count in (("a", 3), ("b", 4))}
    expect_error(files, "different_examples")


def test_files_are_tasks_reads_collections():
    files = {f"{run}/{name}.txt": RUN for run in ("a", "b") for name in ("news", "web")}
    assert get_suggestions(files, "overlapping_files") == build_suggestions("files_are", "tasks")
    results, _ = read_dataset(files, files_are="tasks")
    assert (results.table.names, results.tasks.names) == (("a", "b"), ("news", "web"))
    one_run = {"a/news.txt": RUN, "a/web.txt": format_output(map={9: 0.5})}
    assert get_suggestions(one_run, "different_examples") == build_suggestions("files_are", "tasks")


def test_table_with_padded_header_is_not_trec_eval():
    assert list(read_values("id \ta\tb\nx\t1\t0\n")) == ["a", "b"]


@pytest.mark.parametrize(
    "measure", ["rbp_resid", "rbp_resid_p=0.8", "ideal_dcg", "relstring", "unj_10", "Znum_ret"]
)
def test_diagnostic_measures_have_no_direction_and_are_read_only_by_name(measure):
    diagnostic = format_output(**{measure: {7: 0.5, 8: 0}})
    assert read_values(RUN + diagnostic) == {"results": [0.25, 0.75]}
    for key in ("scores", "losses"):
        assert read_values(RUN + diagnostic, key=key, metric=measure) == {"results": [0.5, 0]}
    assert get_suggestions(diagnostic, "unclear_metric") == build_suggestions("metric", measure)
