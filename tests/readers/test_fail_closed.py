"""A layout is rejected by its cells, whatever the language of its names."""

import numpy as np
import polars as pl
import pytest

from tests.readers.helpers import expect_error, read_dataset, read_values

ROWS = np.arange(48)
RANDOM = np.random.default_rng(0)
WIDE = pl.DataFrame({"id": ROWS} | {name: RANDOM.integers(0, 2, 48) for name in ("oak", "elm")})
LONG = pl.DataFrame({"id": ROWS // 2, "model": ["oak", "elm"] * 24})
FRACTIONS = RANDOM.uniform(0.1, 0.9, 48).round(3)
WORD_COUNTS = ROWS // 2 % 7 + 3
BOARD = pl.DataFrame({"modelo": ["roble", "olmo", "pino"], "acierto": [81.5, 77.25, 64.0]})


def add_columns(table, **columns):
    return table.with_columns(pl.Series(name, cells) for name, cells in columns.items()).write_csv()


@pytest.mark.parametrize(
    ("text", "code", "expected_options"),
    [
        (
            add_columns(WIDE, Absatz=[f"p{k // 6}" for k in ROWS]),
            "unclear_column",
            [{"id_column": "Absatz"}],
        ),
        (
            add_columns(WIDE, jour=[f"j{k % 5}" for k in ROWS]),
            "unclear_column",
            [{"ignore_columns": ["jour"]}],
        ),
        (add_columns(WIDE, fase=["ajuste", "prueba"] * 24), "unclear_column", []),
        (add_columns(WIDE, certeza=FRACTIONS), "unclear_column", [{"ignore_columns": ["certeza"]}]),
        (
            add_columns(LONG, score=FRACTIONS * (ROWS % 5 > 0), fallo=ROWS % 5 == 0),
            "unclear_column",
            [],
        ),
        (add_columns(LONG, score=ROWS % 3 / WORD_COUNTS, mots=WORD_COUNTS), "unclear_column", []),
    ],
    ids=["cluster", "feature", "split", "confidence", "failure flag", "denominator"],
)
def test_unknown_column_is_rejected_with_sound_proposals(text, code, expected_options):
    assert [reading.options for reading in expect_error(text, code).readings] == expected_options


def test_leaderboard_proposal_takes_size_and_scale_from_file():
    text = add_columns(BOARD, fehler=[1.2, 1.3, 1.5], equipo=["sur", "sur", "este"], n=[400] * 3)
    (reading,) = expect_error(text, "unclear_id_column").readings
    assert (reading.key, reading.needs) == ("mean_scores", [])
    assert reading.options == {
        "value_column": "acierto",
        "ignore_columns": ["equipo"],
        "n": 400,
        "range": {"low": 0, "high": 100},
    }
    assert reading.description.endswith("(candidates: 3; n = 400; 'acierto' as mean_scores)")


def test_timestamp_is_never_proposed_as_id():
    text = add_columns(WIDE.drop("id"), Beginn=[f"2030-01-01 09:{k:02}" for k in ROWS])
    readings = expect_error(text, "unclear_id_column").readings
    assert [reading.options for reading in readings] == [{"no_id_column": True}]


def test_regression_target_with_unknown_name_is_rejected():
    text = add_columns(WIDE[["id"]], Preis=50 * FRACTIONS, oak=50 * FRACTIONS + ROWS % 3)
    readings = expect_error(text, "unclear_column", range={"low": 0, "high": 100}).readings
    assert [reading.key for reading in readings] == ["predictions"]


def test_overlapping_files_are_proposed_as_candidates():
    text = WIDE.rename({"oak": "Treffer", "elm": "Stil"}).write_csv()
    files = {"ridge.csv": text, "forest.csv": text}
    reading = expect_error(files, "overlapping_files").readings[1]
    assert read_dataset(files, **reading.options)[0].table.names == ("ridge", "forest")


def test_candidate_named_like_index_level_is_kept():
    text = WIDE.rename({"oak": "level_1", "elm": "level_2"}).write_csv()
    assert list(read_values(text)) == ["level_1", "level_2"]


def test_duplicate_key_with_repeat_column_is_rejected():
    text = "id,seed,oak\nx,1,1\nx,2,0\nx,2,1\ny,1,1\ny,2,0\ny,2,0\n"
    expect_error(text, "unclear_repeats")
    assert read_dataset(text, id_column="id")[0].table.n == 2


def test_ignoring_repeated_text_does_not_confirm_independent_rows():
    text = add_columns(WIDE.drop("id"), frase=[f"the tree has {k % 8} rings" for k in ROWS])
    (reading,) = expect_error(text, "unclear_id_column", ignore_columns=["frase"]).readings
    assert reading.options == {"id_column": "frase"}
    assert read_dataset(text, **reading.options)[1].examples == 8
    assert read_dataset(text, ignore_columns=["frase"], no_id_column=True)[1].examples == 48


def test_error_lists_every_unknown_column():
    text = add_columns(WIDE, fase=["ajuste", "prueba"] * 24, lado=["sur", "sur", "este"] * 16)
    detail = expect_error(text, "unclear_column").detail
    assert "'fase'" in detail
    assert "'lado'" in detail


def test_often_blank_column_does_not_name_candidates():
    text = add_columns(LONG, score=FRACTIONS, provider=[None, "north"] * 24)
    assert list(read_values(text)) == ["oak", "elm"]


@pytest.mark.parametrize("aggregate", [np.sum, np.mean])
def test_total_of_criteria_is_proposed_first(aggregate):
    criteria = np.random.default_rng(1).integers(0, 2, (4, 48))
    columns = dict(zip(["tono", "forma", "cierre", "saludo"], criteria, strict=True))
    text = add_columns(LONG, **columns, nota=aggregate(criteria, axis=0))
    assert expect_error(text, "unclear_value_column").readings[0].options["value_column"] == "nota"


def test_serial_numbers_are_proposed_as_ids():
    labels = [f"{'KL'[k % 2]}-{7000 + k}" for k in ROWS]
    text = add_columns(WIDE.drop("id"), oak=FRACTIONS, elm=FRACTIONS[::-1], acta_id=labels)
    (reading,) = expect_error(text, "unclear_id_column").readings
    assert reading.options == {"id_column": "acta_id"}


def test_unique_repeat_number_makes_no_column_an_id():
    text = add_columns(WIDE, attempt=ROWS[::-1], lado=["sur", "sur", "este"] * 16)
    assert not expect_error(text, "unclear_id_column").readings
