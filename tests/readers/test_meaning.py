"""What the values measure, on which scale, and the readings offered where that is open."""

import pandas as pd
import polars as pl
import pytest

import riskbound
from tests.readers.helpers import (
    build_workbook,
    expect_error,
    read_dataset,
    read_values,
    write_to_bytes,
)
from tests.readers.test_kinds import offered, rows


def failure(question, code, **arguments):
    with pytest.raises(riskbound.InputError) as caught:
        question(**arguments)
    assert caught.value.code == code, caught.value.detail
    return caught.value


def long_table(score, toxicity):
    return pl.DataFrame({"id": range(200), "model": "oak", "score": score, "tox": toxicity})


@pytest.mark.parametrize(
    ("main", "cell", "own", "bar", "holds"),
    [
        (1, "50%", 100, {"max_risk": 20}, False),
        (1, "50%", 100, {"max_risk": 60}, True),
        (100, "0.9%", 1, {"min_score": 0.5}, False),
        (100, "90%", 1, {"min_score": 0.5}, True),
    ],
)
def test_a_requirements_percentages_are_read_on_its_own_range(main, cell, own, bar, holds):
    needed = [{"metric": "tox", "range": (0, own)} | bar]
    reply = riskbound.certify(scores=long_table(1, cell), range=(0, main), requirements=needed)
    assert reply.certified == (["oak"] if holds else [])


def test_a_requirements_verdicts_do_not_depend_on_the_main_key():
    table = long_table(0, "pass").rename({"score": "loss"})
    reply = riskbound.certify(losses=table, requirements=[{"metric": "tox", "min_score": 0.9}])
    assert reply.certified == ["oak"]


def test_a_column_has_one_range():
    needed = [{"metric": "tox", "max_risk": 0.6, "range": (0, high)} for high in (1, 100)]
    table = long_table(1, "50%")
    failure(riskbound.certify, "conflicting_options", scores=table, requirements=needed)


def test_requirements_say_what_table_they_need():
    asked = {"requirements": [{"metric": "tox", "max_risk": 0.5}]}
    board = pl.DataFrame({"model": ["oak"], "acc": 0.8, "tox": 0.1})
    failure(riskbound.certify, "needs_values", mean_scores=board, n=50, **asked)
    wide = pl.DataFrame({"oak": [1, 0], "elm": [1, 1]})
    error = failure(riskbound.certify, "unknown_column", scores=wide, **asked)
    assert "a column for each metric" in error.detail


def board(*lines):
    return rows("model,metric,value", *lines)


@pytest.mark.parametrize(
    ("files", "code"),
    [
        (board("oak,error_rate,0.11", "elm,error_rate,0.62"), "wrong_direction"),
        (rows("metric,model,score", "error,oak,0.11", "error,elm,0.62"), "wrong_direction"),
        (board("oak,f1,0.81", "elm,f1,0.62"), "not_a_mean"),
        (rows("metric,oak,elm", "AUPR,0.81,0.62"), "not_a_mean"),
        (board("oak,accuracy,0.81", "elm,f1,0.62"), "unclear_column"),
        ({"a.csv": board("oak,acc,0.8"), "b.csv": board("elm,reward,0.6")}, "unclear_column"),
        (rows("model,dataset,accuracy", "oak,news,0.81", "elm,mail,0.62"), "unclear_column"),
        (rows("dataset,accuracy", "news,0.81", "mail,0.62"), "unclear_column"),
    ],
)
def test_a_leaderboard_is_about_one_mean_and_one_set_of_examples(files, code):
    expect_error(files, code, key="mean_scores", n=500)


def test_a_leaderboard_is_offered_as_its_column_of_metrics_says():
    assert offered(expect_error(board("oak,f1,0.81", "elm,f1,0.62"), "not_per_example")) == []
    errors = board("oak,error,0.11", "elm,error,0.62")
    (reading,) = expect_error(errors, "not_per_example").readings
    assert read_dataset(errors, key=reading.key, **reading.options)[0] == {"oak": 0.11, "elm": 0.62}
    assert reading.key == "mean_losses"
    text = rows("model,category,acc", "oak,open,0.8", "elm,closed,0.6")
    assert len(read_dataset(text, key="mean_scores", ignore_columns=["category"])[0]) == 2


def test_a_column_of_metrics_gives_the_direction_of_results():
    text = rows("id,model,metric,score", "q{k},oak,error,0", "q{k},elm,error,1", times=2)
    for options in ({}, {"value_column": "score"}):
        assert offered(expect_error(text, "wrong_direction", **options)) == [
            ("losses", options, [])
        ]
    expected = {"oak": [0, 0], "elm": [1, 1]}
    assert (
        read_values(text, key="losses") == read_values(text, ignore_columns=["metric"]) == expected
    )
    expect_error(rows("id,metric,oak,elm", "q{k},error,0,1", times=3), "wrong_direction")
    expect_error(text.replace("oak,error", "oak,acc"), "unclear_column")
    mixed = rows("id,model,metric,value", "a{k},oak,acc,1", "b{k},oak,error,1", times=2)
    assert offered(expect_error(mixed, "wrong_direction")) == []


NO_MEANS = (
    "macrof1 f1macro aucpr AUPR mAP mAP50 mIoU r_squared R² rmsle bacc ppv tpr fpr chrf macro_avg "
    "balanced_accuracy root_mean_squared_error false_positive_rate"
)


@pytest.mark.parametrize("name", NO_MEANS.split())
def test_a_figure_that_is_no_mean_is_refused(name):
    expect_error(rows(f"model,{name}", "oak,0.81", "elm,0.62"), "not_a_mean", key="mean_scores")


@pytest.mark.parametrize("name", ["mean_squared_error", "error_squared", "mape", "top1_err"])
def test_a_mean_is_not_taken_for_another_figure(name):
    assert read_dataset(rows(f"model,{name}", "oak,0.25"), key="mean_losses")[0] == {"oak": 0.25}


@pytest.mark.parametrize(("name", "code"), [("error", "wrong_direction"), ("f1", "not_a_mean")])
def test_the_name_of_a_series_of_means_is_checked(name, code):
    means = pd.Series({"oak": 0.81, "elm": 0.62}, name=name)
    assert "rename(None)" in failure(riskbound.select, code, mean_scores=means, n=500).detail
    exact = riskbound.select(mean_scores=means.to_dict(), n=500)
    for other in (None, "accuracy"):
        assert riskbound.select(mean_scores=means.rename(other), n=500) == exact


@pytest.mark.parametrize(
    ("cells", "places"),
    [
        (["1.000"], 3),
        (["0.80", "0.90"], 2),
        (["0.800", "0.9"], 1),
        (["100%"], 2),
        (["1.0"], 0),
        (["0.810000", "0.620000"], 2),
    ],
)
def test_zeros_count_as_places_unless_they_may_be_padding(cells, places):
    text = rows("model,accuracy", *(f"m{k},{cell}" for k, cell in enumerate(cells)))
    assert read_dataset(text, key="mean_scores")[1].decimals == places


def test_ids_in_every_task_may_be_the_same_examples():
    text = rows("question_id,language,oak", "{k},en,1", "{k},de,1", times=30)
    readings = [each.options for each in expect_error(text, "unclear_repeats").readings]
    assert readings == [{"ignore_columns": ["language"]}, {"task_column": "language"}]
    assert [read_dataset(text, **each)[0].table.n for each in readings] == [30, 60]
    uneven = text + "".join(f"{k},en,1\n" for k in range(30, 60))
    assert [each.options for each in expect_error(uneven, "unclear_repeats").readings] == readings[
        1:
    ]


@pytest.mark.parametrize("name", ["weighted", "balanced", "macro"])
def test_a_kind_of_average_may_name_a_candidate(name):
    assert list(read_values(rows(f"uniform,{name}", "1,0", "0,1", times=9))) == ["uniform", name]
    means, _ = read_dataset(rows(f"uniform,{name}", "0.5,0.25"), key="mean_scores")
    assert means == {"uniform": 0.5, name: 0.25}


@pytest.mark.parametrize(
    ("header", "code"),
    [
        ("uniform,median", "unclear_shape"),
        ("dice,focal", "unclear_shape"),
        ("mse_loss,focal_loss", "unclear_shape"),
    ],
)
def test_names_that_could_be_candidates_are_offered_as_such(header, code):
    error = expect_error(rows(header, "1,0", "0,0", times=9), code, key="losses")
    assert ("losses", {"candidate_columns": header.split(",")}, []) in offered(error)


@pytest.mark.parametrize("header", ["full_precision,half_precision", "no_reward,with_reward"])
def test_only_check_direction_overrides_candidate_names(header):
    text, names = rows(header, "1,0", "0,0", times=9), header.split(",")
    expect_error(text, "wrong_direction", key="losses")
    expect_error(text, "wrong_direction", key="losses", candidate_columns=names)
    assert list(read_values(text, key="losses", check_direction=False)) == names


def test_many_columns_do_not_crowd_out_the_offer_of_candidates():
    names = ["median", *(f"tree{k}" for k in range(11))]
    text = rows(",".join(names), ",".join("10" * 6), ",".join("01" * 6), times=9)
    assert expect_error(text, "unclear_shape").readings[-1].options == {"candidate_columns": names}


def test_scores_beside_many_answers_are_no_probabilities():
    lines = [f"{letter}{{k}},{letter},0.{k + 1},0.25" for k, letter in enumerate("ABCD")]
    assert list(read_values(rows("id,answer,oak,elm", *lines, times=9))) == ["oak", "elm"]
    expect_error(rows("id,answer,oak,elm", *lines[:2], times=9), "unclear_column")
    pets = ("cat", "dog", "eel")
    shares = [f"{pet}{{k}},{pet},0.5,0.3,0.2" for pet in pets]
    expect_error(rows("id,label,cat,dog,eel", *shares, times=9), "unclear_column")
    sure = [f"{pet}{{k}},{pet},{pet},0.9" for pet in pets]
    expect_error(rows("id,label,guess,confidence", *sure, times=9), "unclear_column")


def test_the_offer_of_predictions_asks_for_the_claim_again():
    table = pl.DataFrame({"id": range(40), "label": [0, 1] * 20, "oak": [0, 1] * 19 + [1, 1]})
    reading = failure(riskbound.certify, "unclear_column", scores=table, min_score=0.5).readings[0]
    assert reading.needs == ["metric", "min_score"]
    options = reading.options | {"metric": "accuracy", "min_score": 0.5}
    assert riskbound.certify(predictions=table, **options).certified == ["oak"]


@pytest.mark.parametrize("name", ["image", "cost", "label", "class"])
@pytest.mark.parametrize("lines", [[], ["x,,,"], ["x,1,0,1", "y,,,"]])
def test_a_race_drops_no_column_that_is_still_to_be_filled(name, lines):
    text = rows(f"example_id,old,new,{name}", *lines)
    readings = expect_error(text, "unclear_column", is_partial=True).readings
    found = [list(read_values(text, **each.options)) for each in readings]
    assert ["old", "new", name] in found


@pytest.mark.parametrize("option", [{"sheet": "Sheet1"}, {"header_row": 1}, {"separator": ","}])
def test_an_option_of_another_format_is_refused_unless_some_file_uses_it(option):
    table = pl.DataFrame({"id": ["x"], "oak": [1]})
    parquet = write_to_bytes(table.write_parquet)
    expect_error(parquet, "conflicting_options", **option)
    for frame in (table, table.lazy()):
        failure(riskbound.select, "conflicting_options", scores=frame, **option)
    files = {"a": parquet, "b": "id,elm\nx,0\n", "c": build_workbook([["id", "ash"], ["x", 1]])}
    assert read_values(files, **option) == {"oak": [1], "elm": [0], "ash": [1]}
