"""The same predictions give the same reply or error through every interface."""

import json
from enum import Enum

import anyio
import numpy as np
import pandas as pd
import polars as pl
import pytest

import riskbound
from riskbound.cli.syntax import format_arguments
from tests.cli.conftest import riskbound_command  # noqa: F401
from tests.metrics.cases import (
    CASES,
    GOOD,
    GOOD_CLASSES,
    MAIL,
    POOR,
    POOR_CLASSES,
    TRUTH,
    N,
    build_case,
)

QUESTIONS = {"select": {}, "certify": {"baseline": "oak", "margin": -0.1}, "deduplicate": {}}


def strip_reading(reply):
    reply = {name: value for name, value in reply.items() if name != "reading"}
    return reply.get("code") or reply


def get_outcome(function, **arguments):
    try:
        return strip_reading(function(**arguments).model_dump(mode="json"))
    except riskbound.InputError as error:
        return error.code


def to_json_options(options):
    range_field = {"range": dict(zip(("low", "high"), options.get("range", ()), strict=False))}
    return options | (range_field if "range" in options else {})


def to_lists(case):
    return {"predictions": case.predictions, "labels": case.labels}


def to_pandas(frame):
    return pd.DataFrame(frame.to_dict(as_series=False))


def generate_inputs(case, directory):
    wide_table, long_table = case.to_wide(), case.to_long()
    wide_table.write_csv(directory / "wide.csv")
    long_table.write_parquet(directory / "long.parquet")
    (directory / "runs").mkdir()
    for name in case.predictions:
        run = wide_table.with_row_index("id").select("id", "label", prediction=name)
        run.reverse().write_csv(directory / "runs" / f"{name}.csv")
    pandas = to_pandas(wide_table)
    for table in (wide_table, pandas, pandas.astype("category"), directory / "wide.csv"):
        yield {"predictions": table}
    yield {"predictions": directory / "long.parquet"}
    yield {"predictions": directory / "runs"}
    for frame in (wide_table, pandas):
        columns = list(case.predictions)
        yield {"predictions": frame[columns], "labels": frame["label"]}
        yield {"predictions": {name: frame[name] for name in columns}, "labels": frame["label"]}
    array = np.array(list(case.predictions.values()), object).T
    yield {"predictions": array, "candidate_names": columns, "labels": np.array(case.labels)}


@pytest.mark.parametrize("name", CASES)
def test_every_input_type_gives_same_outcome(name, api, tmp_path):
    case = CASES[name]
    expected = get_outcome(riskbound.select, **to_lists(case), **case.options)
    assert (expected if isinstance(expected, str) else None) == case.code
    for form in generate_inputs(case, tmp_path):
        assert get_outcome(riskbound.select, **form, **case.options) == expected, form
    assert (
        strip_reading(api.post("select", to_lists(case) | to_json_options(case.options)).json())
        == expected
    )
    files = {"predictions": ("wide.csv", (tmp_path / "wide.csv").read_bytes())}
    assert (
        strip_reading(api.upload("select", files, **to_json_options(case.options)).json())
        == expected
    )


_REGIONS, _RATES = np.array(["EU", "NA"]), np.array(["5%", "10%"])
CLIENT_CASES = CASES | {
    "NA is a class": build_case(
        _REGIONS[TRUTH], _REGIONS[GOOD_CLASSES], GOOD, None, "f1", positive_label="NA"
    ),
    "5% is a class": build_case(
        _RATES[TRUTH], _RATES[GOOD_CLASSES], GOOD, None, "f1", positive_label="10%"
    ),
    "passages": build_case(TRUTH, GOOD_CLASSES, POOR_CLASSES, example_ids=np.arange(N) // 3),
    "repeats for F1": build_case(
        TRUTH, GOOD_CLASSES, POOR_CLASSES, "repeated_examples", "f1", example_ids=[0] * N
    ),
    "tasks with ids": build_case(
        TRUTH, GOOD, POOR, tasks=np.arange(N) < 40, example_ids=np.arange(N) % 100, average="tasks"
    ),
}
CLIENT_CASES["tasks with ids"].options["tasks"] = np.where(np.arange(N) < 40, "small", "large")


@pytest.mark.parametrize("name", CLIENT_CASES)
def test_client_matches_library(name, server):
    arguments = to_lists(CLIENT_CASES[name]) | CLIENT_CASES[name].options
    with riskbound.Client(server) as client:
        for question, claim in QUESTIONS.items():
            if claim and "dictionary" in arguments:  # The baseline's only rival is its copy.
                claim = {"min_score": 0.5}
            expected = get_outcome(getattr(riskbound, question), **arguments, **claim)
            assert get_outcome(getattr(client, question), **arguments, **claim) == expected
    assert (expected if isinstance(expected, str) else None) == CLIENT_CASES[name].code


def test_async_client_matches_library(server):
    arguments = to_lists(CASES["f1 of a word"]) | CASES["f1 of a word"].options

    async def send_request():
        async with riskbound.AsyncClient(server) as client:
            return await client.select(**arguments)

    assert anyio.run(send_request) == riskbound.select(**arguments)


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize("name", ["precision of 0", "recall of false", "f1 of a word", "mse"])
def test_cli_matches_library(name, question, riskbound_command):  # noqa: F811
    case = CASES[name]
    case.to_wide().write_csv("wide.csv")
    options = case.options | QUESTIONS[question]
    formatted = {
        x: str(y) if x == "positive_label" else y for x, y in to_json_options(options).items()
    }
    line = f"{question} --predictions wide.csv --json {' '.join(format_arguments(formatted))}"
    expected = get_outcome(getattr(riskbound, question), **to_lists(case), **options)
    assert strip_reading(json.loads(riskbound_command(line).out)) == expected


def test_tasks_and_passages_in_a_frame():
    case = CLIENT_CASES["tasks with ids"]
    frame = case.to_wide().with_columns(
        suite=case.options["tasks"], passage=case.options["example_ids"]
    )
    options = {"task_column": "suite", "id_column": "passage", "average": "tasks"}
    actual = get_outcome(riskbound.select, predictions=frame, metric="accuracy", **options)
    assert actual == get_outcome(riskbound.select, **to_lists(case), **case.options)
    assert actual["n"] == 140


@pytest.mark.parametrize("probabilities", [GOOD, 1.0 * GOOD_CLASSES])
def test_rejects_full_predict_proba_matrix(probabilities):
    matrix, options = np.c_[1 - probabilities, probabilities], {"labels": TRUTH, "metric": "f1"}
    for predictions, hint in ((matrix, "one column per model"), ({"oak": matrix}, "predict_proba")):
        with pytest.raises(riskbound.InputError, match=hint):
            riskbound.select(predictions=predictions, **options)


def test_rejects_labels_with_different_index():
    frame, labels = pd.DataFrame({"oak": MAIL[GOOD_CLASSES]}), pd.Series(MAIL[TRUTH])
    for invalid_labels, code in (
        (labels[::-1], "different_indexes"),
        (labels[1:], "ragged_columns"),
    ):
        assert (
            get_outcome(
                riskbound.select, predictions=frame, labels=invalid_labels, metric="accuracy"
            )
            == code
        )


def test_label_column_is_not_a_candidate():
    frame = pd.DataFrame({"oak": GOOD_CLASSES, "survived": TRUTH})
    reply = riskbound.select(predictions=frame, labels=frame["survived"], metric="f1")
    assert [candidate.name for candidate in reply.candidates] == ["oak"]


def test_bare_list_error_suggests_dict():
    with pytest.raises(riskbound.InputError, match="Give a dict"):
        riskbound.select(predictions=GOOD_CLASSES.tolist(), labels=TRUTH, metric="f1")


def test_enum_labels_use_their_values():
    kinds = list(Enum("Mail", {"HAM": "ham", "SPAM": "spam"}, type=str))
    data = {"predictions": {"oak": MAIL[TRUTH]}, "labels": [kinds[label] for label in TRUTH]}
    assert riskbound.select(**data, metric="accuracy").score.empirical == 1


def test_na_is_a_class_in_a_typed_frame():
    case = CLIENT_CASES["NA is a class"]
    expected = get_outcome(riskbound.select, **to_lists(case), **case.options)
    assert (
        get_outcome(riskbound.select, predictions=pl.DataFrame(case.to_wide()), **case.options)
        == expected
    )
