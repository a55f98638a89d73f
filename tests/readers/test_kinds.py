"""Each kind of table: what it is read as, and the diagnosis when it is sent as something else."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import riskbound
from riskbound.limits import InputLimits
from riskbound.readers.layout.decision import decide
from riskbound.readers.layout.in_memory import SheetProfile
from riskbound.readers.objects.frames import read_frame
from riskbound.readers.tables.columns import Columns
from riskbound.readers.tables.raw_table import RawTable
from tests.readers.helpers import (
    build_request,
    expect_error,
    get_columns,
    get_ids,
    read_dataset,
    read_table,
    read_values,
    write_to_bytes,
)


def rows(header, *lines, times=1):
    """`{k}` in a line counts its copies."""
    return "\n".join([header, *(line.format(k=k) for k in range(times) for line in lines)]) + "\n"


def offered(error):
    return [(each.key, each.options, each.needs) for each in error.readings]


BOARD = rows("Model,Accuracy,macro F1,n", "oak,0.815,0.7,200", "elm,0.9,0.85,200")
DIAGNOSES = {
    "a leaderboard": (BOARD, "not_per_example"),
    "runs without names": (rows("depth,accuracy", "0,0.81", "1,0.85"), "not_per_example"),
    "a row per metric": (rows("what,oak", "recall,0.5", "accuracy,0.7"), "not_per_example"),
    "benchmarks": (rows("dataset,oak,elm", "mmlu,0.5,0.6", "arc,0.3,0.2"), "not_per_example"),
    "long benchmarks": (
        rows("model,task,acc", "a,{k},0.5", "b,{k},1", times=2),
        "not_per_example",
    ),
    "y": (rows("y,oak", "1,1", "0,0", times=3), "unclear_column"),
    "a flag for training": (rows("is_train,oak", "TRUE,1", "FALSE,0"), "training_rows"),
    "folds": (rows("model,fold,score", "oak,{k},0.8", "elm,{k},0.7", times=5), "not_per_example"),
    "labels": (rows("id,y_true,oak", "a{k},1,0.8", "b{k},0,0.3", times=3), "unclear_column"),
    "no labels": (rows("id,oak_prob", "q{k},0.8", times=3), "unclear_column"),
    "one system": (rows("id,score_tone,score_style", "q{k},1,0", times=3), "unclear_shape"),
    "row ids": (rows("id,model,score", "a{k},oak,1", "b{k},elm,0", times=3), "no_shared_examples"),
    "hidden repeats": (rows("id,seed,oak", "a{k},1,1", "b{k},2,0", times=3), "unclear_id_column"),
    "training": (rows("id,set,oak", "a{k},Train,1", "b{k},dev,0", times=3), "training_rows"),
    "retries": (rows("id,oak", "a{k},0", "a{k},1", "b{k},1", times=3), "dependent_repeats"),
    "a loss": (rows("id,test_loss", "q{k},1", times=3), "wrong_direction"),
    "a number for an id": (rows("nr,oak", "1{k},1", "1{k},0", times=4), "unclear_id_column"),
    "models as rows": (rows("x,a,b", "gpt-2,1,0", "my bert,0,1"), "maybe_transposed"),
    "metrics as repeats": (rows("id,metric,value", "q,acc,1", "q,f1,0"), "unclear_repeats"),
}


@pytest.mark.parametrize("kind", DIAGNOSES)
def test_a_table_that_holds_no_scores_gets_its_diagnosis(kind):
    expect_error(*DIAGNOSES[kind])


PLAIN = [
    (rows("id,oak_acc,elm_acc", "q{k},1,0", times=3), ["oak_acc", "elm_acc"]),
    (rows("id,gpt4_score,t5_score", "q{k},1,0", times=3), ["gpt4_score", "t5_score"]),
    (rows("id,fold1,fold2", "q{k},1,0", times=3), ["fold1", "fold2"]),
    (rows("id,label,prediction,correct", "q{k},1,1,1", times=3), ["correct"]),
    (rows("id,label,oak,elm", "q{k},{k},1,0", times=9), ["oak", "elm"]),
    (rows("id,oak,elm,latency", "q{k},1,0,0.{k}1", times=3), ["oak", "elm"]),
    (rows("id,model,seed,score", "q{k},oak,1,1", "q{k},elm,2,0", times=3), ["oak", "elm"]),
    (rows("id,run,text,oak", "q{k},run1,a{k},1", "q{k},run2,b{k},0", times=3), ["oak"]),
    (rows("id,model,hit", "q{k},7,1", "q{k},13,0", times=4), ["7", "13"]),
    (rows("filename,score", "cat.png,0.5", "dog.png,1"), ["score"]),
    (rows("Frage,score", "q{k},0.5", times=3), ["score"]),
]


@pytest.mark.parametrize(("text", "names"), PLAIN)
def test_a_table_that_only_resembles_another_kind_is_read(text, names):
    assert list(read_values(text)) == names


def test_a_refusal_offers_complete_options():
    error = expect_error(BOARD, "not_per_example", delta=0.1, missing="worst")
    assert offered(error) == [("mean_scores", {"delta": 0.1, "value_column": "Accuracy"}, ["n"])]
    with pytest.raises(riskbound.InputError) as caught:
        riskbound.certify(losses=pl.DataFrame({"id": ["q"], "acc": [1]}), max_risk=0.2)
    assert (caught.value.code, offered(caught.value)) == (
        "wrong_direction",
        [("scores", {}, ["min_score"])],
    )
    error = expect_error(rows("id,model,bleu,judge_score", "q,oak,0,4"), "unclear_value_column")
    assert [needs for _, _, needs in offered(error)] == [[], ["range"]]


def test_a_score_is_a_loss_only_on_the_callers_word():
    text = rows("id,model,{}", "q,oak,1")
    error = expect_error(text.format("Score"), "wrong_direction", key="losses")
    assert offered(error) == [("scores", {}, []), ("losses", {"value_column": "Score"}, [])]
    assert read_values(text.format("Score"), key="losses", value_column="Score") == {"oak": [1]}
    assert read_values(text.format("toxicity_score"), key="losses") == {"oak": [1]}


def test_a_column_beside_the_candidates_may_name_variants_or_judges():
    text = rows("id,model,by,score", "q{k},oak,ann,1", "q{k},oak,bo,0", times=3)
    options = [each.options for each in expect_error(text, "unclear_repeats").readings]
    assert options == [{"name_columns": ["model", "by"]}, {"ignore_columns": ["by"]}]


@pytest.mark.parametrize(("cell", "names"), [("", False), ("none", True)])
def test_a_column_with_many_blanks_is_not_offered_as_a_name(cell, names):
    text = rows("id,model,by,score", "q{k},oak,ann,1", "q{k},oak," + cell + ",0", times=3)
    assert ("name_columns" in expect_error(text, "unclear_repeats").readings[0].options) == names


def test_the_truth_is_offered_whatever_it_is_called():
    text = rows("Survived,oak_pred,elm_pred", "1,1,0", "0,0,0")
    expected = [("predictions", {"label_column": "Survived"}, ["metric"])]
    assert offered(expect_error(text, "unclear_column")) == expected
    text = rows("id,target,model,y,yhat,scale", "q{k},sales,oak,1{k},12,9", times=3)
    error = expect_error(text, "unclear_label_column", key="predictions")
    assert offered(error) == [("predictions", {"label_column": "y"}, [])]


@pytest.mark.parametrize(("result", "high"), [(1, 1), (1, 10**5), (5, 5)])
def test_ids_in_no_order_under_an_unknown_name(result, high):
    tickets = [52_310, 10_442, 99_001, 70_315, 23_870, 61_002, 48_113]
    text = rows("oak,ticket,elm", *(f"{result},{each},0" for each in tickets))
    error = expect_error(text, "unclear_id_column", range={"low": 0, "high": high})
    assert error.readings[0].options["id_column"] == "ticket"


def test_a_slow_candidate_is_no_id():
    text = rows(
        "oak,elm", *(f"{each % 97 + 200},{each}" for each in (930, 411, 702, 655, 808, 519))
    )
    assert list(read_values(text, key="losses", range={"low": 0, "high": 1000})) == ["oak", "elm"]


def test_an_input_beside_predictions():
    text = rows("x1,label,oak,elm", "0.{k},1,0.8,0.7", "0.{k}5,0,0.3,0.2", times=4)
    error = expect_error(text, "unclear_column", key="predictions")
    assert error.readings[0].options == {"candidate_columns": ["oak", "elm"]}


def test_a_vector_autoregression_is_no_input():
    text = rows("actual,ARIMA,VAR", "3.{k},3.1,3.4", "5.{k},5.6,5.2", times=4)
    assert list(read_values(text, key="predictions")) == ["ARIMA", "VAR"]


def test_probabilities_of_a_rare_class_are_not_scores():
    random = np.random.default_rng(0)
    risk = random.beta(1, 19, 1000)
    table = pl.DataFrame({"ill": random.random(1000) < risk, "oak": risk, "elm": risk**0.5})
    assert 0.1 < table.select(pl.corr("ill", "oak")).item() < 0.3
    readings = expect_error(table.write_csv(), "unclear_column").readings
    assert [each.key for each in readings] == ["predictions", "scores"]


def test_ratings_that_mostly_agree_are_not_classes():
    random = np.random.default_rng(0)
    oak = random.integers(1, 6, 300)
    elm = np.clip(oak + random.choice([-1, 0, 1], 300, p=[0.1, 0.8, 0.1]), 1, 5)
    text = pl.DataFrame({"oak": oak, "elm": elm}).write_csv()
    assert list(read_values(text, range={"low": 1, "high": 5})) == ["oak", "elm"]


def test_a_leaderboard_can_be_printed():
    reply = riskbound.select(mean_scores=pl.DataFrame({"model": ["oak"], "acc": [0.8]}), n=50)
    assert "as a leaderboard" in " ".join(str(reply).split())


def test_every_column_has_a_role_even_in_a_table_that_is_refused():
    _, reading = read_table(rows("id,model,seed,score,notes", "q,oak,1,1,", "q,oak,2,0,slow"))
    assert [each.role for each in reading.columns] == ["id", "name", "repeat", "value", "ignored"]
    table = pl.DataFrame({"id": ["x"], "acc": [1], "f1": [0]})
    sheet = RawTable("", "polars", Columns(table.to_dict()))
    decision = decide(SheetProfile(sheet, build_request()), build_request())
    assert (decision.refusal.code, decision.layout.reasons["id"][0]) == ("unclear_shape", "id")


def test_bytes_are_an_id():
    table = pl.DataFrame({"uuid": [b"\xff\x00", b"\xfe", b"\xfe"], "oak": [1, 0, 1]})
    assert get_ids(read_table(write_to_bytes(table.write_parquet))[0]) == ["0xff00", "0xfe", "0xfe"]


def test_labels_that_join_to_one_name_are_refused():
    text = rows("id,x,y,score", "q,a/b,c,1", "q,a,b/c,0")
    expect_error(text, "duplicate_candidate", name_columns=["x", "y"])


PREDICTIONS = [
    rows("id,text,label,oak,elm", "x,Meow,cat,cat,0.25", "y,Woof,dog,eel,1"),
    rows("id,model,gold,pred", "x,oak,cat,cat", "y,elm,dog,1", "y,oak,,eel", "x,elm,cat,0.25"),
    {
        "oak.csv": rows("id,target,prediction", "x,cat,cat", "y,dog,eel"),
        "elm.csv": rows("id,target,prediction", "y,dog,1", "x,cat,0.25"),
    },
]


@pytest.mark.parametrize("files", PREDICTIONS, ids=["wide", "long", "a file each"])
def test_predictions_keep_their_labels(files):
    results, _ = read_dataset(files, key="predictions", metric="accuracy")
    assert get_columns(results.table) == {"oak": [0, 2], "elm": [0.25, 1]}
    assert_array_equal(results.labels.values, [0, 1])
    assert (results.labels.categories, results.labels.text_candidates) == (
        ("cat", "dog", "eel"),
        {"oak"},
    )


def test_labels_of_numbers_or_booleans_have_no_words():
    text = rows("sick,oak,correct", "TRUE,0.75,1", "FALSE,1,0")
    expect_error(text, "unclear_label_column", key="predictions")
    results, reading = read_dataset(text, key="predictions", label_column="sick")
    assert (results.labels.values.tolist(), results.labels.categories) == ([1, 0], ())
    assert (results.table.names, reading.ignored_columns) == (("oak",), ["correct"])


def test_labels_that_disagree_are_refused():
    files = {"a.csv": "id,label,pred\nx,1,1\n", "b.csv": "id,label,pred\nx,0,1\n"}
    assert "'x'" in expect_error(files, "conflicting_labels", key="predictions").detail
    expect_error("id,label,a\nx,1,1\nx,0,1\n", "conflicting_labels", key="predictions")


def test_an_input_beside_named_predictions_is_no_candidate():
    error = expect_error(rows("age,actual,pred_a", "31,2.5,2"), "unclear_column", key="predictions")
    assert error.readings[0].options == {"candidate_columns": ["pred_a"]}


@pytest.mark.parametrize(
    ("files", "options"),
    [
        (BOARD, {"value_column": "accuracy"}),
        (rows("metric,oak,elm", "F1,0.7,0.85", "acc,0.815,0.9"), {"value_column": "acc"}),
        (rows("oak,elm", "81.5%,90%"), {}),
        ({"oak.csv": "acc\n0.815\n", "elm.csv": "acc\n0.9\n"}, {}),
        (
            write_to_bytes(
                pl.DataFrame({"oak": [0.815], "elm": 0.9}).cast(pl.Float32).write_parquet
            ),
            {},
        ),
    ],
)
def test_a_leaderboard_gives_its_means_and_their_places(files, options):
    means, reading = read_dataset(files, key="mean_scores", n=200, **options)
    assert (means, reading.decimals) == ({"oak": 0.815, "elm": 0.9}, 3)


@pytest.mark.parametrize(
    ("text", "options", "code"),
    [
        (BOARD, {"value_column": "macro F1"}, "not_a_mean"),
        (rows("model,WER", "oak,0.1"), {}, "not_a_mean"),
        (BOARD, {}, "unclear_value_column"),
        (BOARD, {"value_column": "Accuracy", "n": 201}, "conflicting_options"),
        (rows("model,error", "oak,0.1"), {}, "wrong_direction"),
        (rows("model,acc", "oak,0.1", "elm,"), {}, "missing_value"),
        (rows("id,model,acc", "q{k},oak,1", times=2), {}, "duplicate_candidate"),
    ],
)
def test_what_is_no_leaderboard_of_means_is_refused(text, options, code):
    expect_error(text, code, key="mean_scores", **options)


def test_a_rounded_leaderboard_gives_the_bound_of_rounded_means():
    frame = pd.DataFrame({"accuracy": [0.81, 0.9]}, index=["oak", "elm"])
    found = riskbound.select(mean_scores=frame, n=5000).score.lower
    means = {"mean_scores": {"oak": 0.81, "elm": 0.9}, "n": 5000}
    assert found == riskbound.select(**means, decimals=2).score.lower
    assert found < riskbound.select(**means).score.lower


def test_further_measures_are_laid_out_like_the_values():
    text = rows("id,model,score,safe", "x,oak,1,0", "y,elm,0,1", "y,oak,0,1", "x,elm,1,0.5")
    results, _ = read_dataset(text, measures={"safe": {}, "score": {}})
    assert get_columns(results.measures["safe"]) == {"oak": [0, 1], "elm": [0.5, 1]}
    assert get_columns(results.measures["score"]) == get_columns(results.table)
    files = {"oak.csv": "id,hit,safe\nx,1,0\n", "elm.csv": "id,hit,safe\nx,0,1\n"}
    results, _ = read_dataset(files, measures={"safe": {}})
    assert get_columns(results.table) == {"oak": [1], "elm": [0]}
    assert get_columns(results.measures["safe"]) == {"oak": [0], "elm": [1]}
    expect_error(text, "unknown_column", measures={"speed": {}})


def test_a_lone_table_has_tasks_without_ids():
    results, _ = read_dataset(rows("suite,oak", "math,1", "code,0", "math,1"), task_column="suite")
    assert (results.tasks.names, results.tasks.index_by_row.tolist()) == (
        ("math", "code"),
        [0, 1, 0],
    )
    assert results.table.n == 3


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("{task}/{model}.csv", {}),
        ("{model}/{task}.csv", {}),
        ("x{task}/{model[0]}{model[1]}.csv", {"named_by": "file"}),
    ],
)
def test_folders_may_be_tasks_or_candidates(path, options):
    files = {
        path.format(task=task, model=model): f"id,score\n1,{score}\n"
        for task in ("math", "code")
        for model, score in (("oak", 1), ("elm", 0))
    }
    assert list(read_values(files, files_are="tasks", **options).values()) == [[1, 1], [0, 0]]


def test_files_are_joined_by_position_when_asked_and_equally_long():
    files = {"a.csv": "score\n1\n0\n", "b.csv": "score\n0\n0\n"}
    assert read_values(files, join_by_position=True) == {"a": [1, 0], "b": [0, 0]}
    short = files | {"b.csv": "score\n1\n"}
    expect_error(short, "unequal_lengths", join_by_position=True)
    assert read_values(short, join_by_position=True, is_partial=True)["b"] == [1, None]


def test_the_keys_of_frames_name_the_candidates():
    frame = pl.DataFrame({"id": ["x"], "hit": [1]})
    for names in (("org/a.csv", "org/b"), ("org/a",)):
        assert (
            read_frame(dict.fromkeys(names, frame), build_request(), InputLimits())[0].table.names
            == names
        )


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("id,a,b\n", {"a": [], "b": []}),
        ("a,b\n", {"a": [], "b": []}),
        ("id,model,score\n", {}),
        ({"a.csv": "id,score\n", "b.csv": "id,score\n"}, {"a": [], "b": []}),
        ({"a.csv": "id,score\n", "b.csv": "id,score\nx,1\n"}, {"a": [None], "b": [1]}),
        ("item,model,score\n0,a,1\n1,a,0\n0,b,1\n", {"a": [1, 0], "b": [1, None]}),
        ("id,a,b\nx,,\n", {"a": [None], "b": [None]}),
        ("name,a,b,c\nx,1,,0\n", {"a": [1], "b": [None], "c": [0]}),
        ("id,model,score\nx,a,0.5\ny,b,0\n", {"a": [0.5, None], "b": [None, 0]}),
    ],
)
def test_a_race_may_have_few_values_or_none(files, expected):
    assert read_values(files, is_partial=True) == expected


def test_the_join_places_repeats_alike_in_every_piece(monkeypatch):
    random = np.random.default_rng(0)
    cells = {"id": random.integers(0, 9, 200), "model": random.choice(["a", "b"], 200)}
    data = write_to_bytes(pl.DataFrame(cells | {"score": np.arange(200) / 200}).write_parquet)
    whole, _ = read_table(data)
    monkeypatch.setattr("riskbound.datasets.table._CHUNK_SIZE", 7)
    assert_array_equal(read_table(data)[0].values, whole.values)
    for candidate, row in np.argwhere(~np.isnan(whole.values)):
        record = whole.describe_cell(candidate, row, "is odd").row - 1
        assert whole.values[candidate, row] == record / 200
