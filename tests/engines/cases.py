"""Tables that give the same outcome in an engine as in memory. `code` is the expected error."""

from datetime import date
from decimal import Decimal

import numpy as np
import polars as pl

from riskbound.questions import CERTIFY, DEDUPLICATE, PLAN


class Case:
    def __init__(self, table, code=None, **options):
        self.table, self.code, self.options = pl.DataFrame(table), code, options


def draw_table(values, names="abc", rows=120, seed=0):
    random = np.random.default_rng(seed)
    return pl.DataFrame({name: random.choice(values, rows) for name in names})


def add_ids(table, repeats=1, name="example_id"):
    return table.with_columns(pl.format("q{}", pl.int_range(pl.len()) // repeats).alias(name))


def to_long(table):
    return table.unpivot(index="example_id", variable_name="model", value_name="loss")


def replace_cell(table, column, row, value):
    return table.with_columns(table[column].clone().scatter(row, value))


def build_dictionary(*candidates):
    return {"candidates": list(candidates)}


BINARY = draw_table([0.0, 1.0])
TENTHS = draw_table([0, 0.1, 0.3, 1], rows=3000)
REPEATED = add_ids(BINARY, 3)
WITH_MISSING = replace_cell(replace_cell(REPEATED, "b", 4, None), "b", 50, None)
OUT_OF_RANGE = replace_cell(replace_cell(REPEATED, "a", 7, 1.5), "c", 8, -2.5)
LONG = to_long(REPEATED)
ABSENT_ROWS = LONG.filter(~((pl.col("model") == "b") & (pl.col("example_id") == "q5")))[1:]
ONE_RUN_OF_C = pl.concat(
    [LONG.filter(pl.col("model") != "c"), to_long(add_ids(BINARY[:40, ["c"]]))]
)
COPY = {"dictionary": build_dictionary({"name": "a"}, {"name": "twin", "same_as": "a"})}
WITH_COPY = add_ids(BINARY.with_columns(twin="a"))
WITH_FALSE_COPY = add_ids(BINARY.with_columns(twin=pl.col("a").reverse()))
PAIR = {"a": [0, 1, 1, 0], "b": [1, 1, 0, 1]}
SPECIAL_NAMES = [
    *("a.b", "`x`", "it's", '"q"', "*", "^.*$", "Big", "big", "BIG", "a b", "é", "#1", "x;--"),
    *("{0}", "\\", "c0", "c1_label", "v0", "0", "-1", "len", "variable", "place", "slot", "1e3"),
]
# NFC merges the first two pairs. A collation or NFKC would merge more.
UNICODE_TEXTS = [
    *("é", "e\N{COMBINING ACUTE ACCENT}", "\uac00", "\u1100\u1161", "e\u200d\u0301"),
    *("ab", "a\u200db", "a\u00adb", "a\x01b", "ab\ufe0f", "fi", "\N{LATIN SMALL LIGATURE FI}"),
]
UNICODE_TABLE = draw_table([0, 1], "ab", len(UNICODE_TEXTS))
SPECIAL_NAMES_TABLE = draw_table([0, 1], SPECIAL_NAMES, 60)
INTERNAL_NAMES = ["value", "candidate", "file", "task", "total", "reference", "repeats", " padded "]
# Polars itself would read some of these names as patterns.
SPECIAL_NAMES_LONG = pl.concat(
    add_ids(pl.DataFrame({"model": name, "loss": column}))
    for name, column in zip(SPECIAL_NAMES, SPECIAL_NAMES_TABLE.get_columns(), strict=True)
)
TYPES = add_ids(draw_table([0, 0.25, 1], "abcd")).select(
    "example_id",
    boolean=pl.col("a") > 0,
    small=pl.col("b").cast(pl.Int8),
    single=(pl.col("c") / 10).cast(pl.Float32),
    exact=pl.col("d").cast(pl.Decimal(6, 3)),
    nested=pl.concat_list("a", "b"),
    notes=pl.lit("fine"),
)

VALUES = {
    "binary": Case(BINARY),
    "scores": Case(BINARY, data_kind="scores"),
    "one row": Case({"a": [0.38], "b": [0.56], "c": [0.5]}),
    "one candidate": Case(BINARY[["a"]]),
    "one of several tried": Case(BINARY[["a"]], tried=9),
    "tried and looks": Case(BINARY, tried=9, looks=2, delta=0.01),
    "tenths": Case(TENTHS),
    "thirds": Case(draw_table([0, 1 / 3, 2 / 3, 1])),
    "close values": Case(draw_table([0, 1e-9, 0.5, 0.500001, 1], rows=3000)),
    "a corner of the range": Case(draw_table([0, 1, 2]), range={"low": 0, "high": 1e6}),
    "ratings": Case(draw_table([1, 2, 3, 4, 5]), data_kind="scores", range={"low": 1, "high": 5}),
    "an odd range": Case(
        add_ids(draw_table([-1 / 3, 0.1], rows=900), 3), range={"low": -1 / 3, "high": 0.1}
    ),
    "types": Case(TYPES, candidate_columns=["boolean", "small", "single", "exact"]),
    "mixed types": Case(TYPES, "unclear_column"),
    "repeats": Case(REPEATED),
    "uneven repeats": Case(add_ids(BINARY, 7)),
    "hoeffding": Case(REPEATED, method="hoeffding"),
    "bernstein": Case(REPEATED, method="bernstein", bernstein_constant=0.1),
    "weights": Case(
        BINARY,
        dictionary=build_dictionary(
            *({"name": name, "weight": 1e9**index} for index, name in enumerate("abc"))
        ),
    ),
    "a missing value": Case(WITH_MISSING, "missing_value"),
    "filled": Case(WITH_MISSING, missing="worst"),
    "filled scores": Case(WITH_MISSING, data_kind="scores", missing="worst"),
    "no value at all": Case(BINARY.with_columns(d=None), missing="worst"),
    "outside": Case(OUT_OF_RANGE, "out_of_range"),
    "clipped": Case(OUT_OF_RANGE, clip=True),
    "nan": Case(replace_cell(BINARY, "a", 3, np.nan), "invalid_cell", missing="worst", clip=True),
    "nan among repeats": Case(replace_cell(REPEATED, "a", 3, np.nan), "invalid_cell"),
    "long nan": Case(replace_cell(LONG, "loss", 3, np.nan), "invalid_cell"),
    "long nan clipped": Case(replace_cell(LONG, "loss", 3, np.nan), "invalid_cell", clip=True),
    "infinite": Case(replace_cell(BINARY, "a", 3, -np.inf), "invalid_cell", clip=True),
    "a typo": Case({"a": [0, 1], "b": ["0.5", "O.5"]}, "invalid_cell"),
    "no rows": Case(BINARY.clear(), "empty_table"),
    "no rows, with ids": Case(REPEATED.clear(), "empty_table"),
}
COPIES = {
    "copies": Case(WITH_COPY, **COPY),
    "long copies": Case(to_long(WITH_COPY), **COPY),
    "a copy without data": Case(BINARY, **COPY),
    "an original without data": Case(WITH_COPY.drop("a"), **COPY),
    "near copies": Case(WITH_COPY.with_columns(twin=pl.col("a") * (1 - 5e-7)), **COPY),
    "false copies": Case(WITH_FALSE_COPY, "refuted_copy", **COPY),
    "long false copies": Case(to_long(WITH_FALSE_COPY), "refuted_copy", **COPY),
    "a group without data": Case(BINARY, "no_data", dictionary=build_dictionary({"name": "z"})),
}
LONG_TABLES = {
    "long": Case(LONG),
    "long missing values": Case(to_long(WITH_MISSING), "missing_value"),
    "long missing values filled": Case(to_long(WITH_MISSING), missing="worst"),
    "long clipped": Case(to_long(OUT_OF_RANGE), clip=True),
    "absent rows": Case(ABSENT_ROWS, "missing_value"),
    "absent rows filled": Case(ABSENT_ROWS, missing="worst"),
    "absent scores filled": Case(
        ABSENT_ROWS.rename({"loss": "score"}), data_kind="scores", missing="worst"
    ),
    "fewer runs": Case(ONE_RUN_OF_C),
    "fewer runs beside missing values": Case(ONE_RUN_OF_C[1:], missing="worst"),
    "two name columns": Case(
        LONG.with_columns(heat=pl.lit(0.1, pl.Float32), size=7.0, top=Decimal("0.50"), chat=True),
        name_columns=["model", "heat", "size", "top", "chat"],
    ),
    "ambiguous name concatenation": Case(
        {"id": [1, 1], "x": ["a:1", "a"], "y": ["b", "1:b"], "loss": [0, 1]},
        name_columns=["x", "y"],
    ),
    "colliding joined names": Case(
        {"id": [1, 1], "x": ["a/b", "a"], "y": ["c", "b/c"], "loss": [0, 1]},
        "duplicate_candidate",
        name_columns=["x", "y"],
    ),
    "text run ids": Case(LONG.rename({"model": "run"}), "unclear_repeats"),
    "the wrong direction": Case(LONG, "wrong_direction", data_kind="scores"),
    "padded names": Case(replace_cell(LONG, "model", 0, " a\N{NO-BREAK SPACE}")),
    "unicode names": Case(
        {"id": [1] * len(UNICODE_TEXTS), "model": UNICODE_TEXTS, "loss": UNICODE_TABLE["a"]}
    ),
    "a blank name": Case(replace_cell(LONG, "model", 0, " "), "missing_label"),
    "prompts as candidates": Case(LONG.rename({"model": "prompt"})),
    "prompts as examples": Case(
        REPEATED.select("example_id", prompt=pl.col("example_id") + "?", loss="a")
    ),
    "long without ids": Case(LONG.drop("example_id"), "no_id_column"),
}
IDS = {
    "007 is not 7": Case({"id": ["007", "7", "8", "8"], **PAIR}),
    "padded ids": Case({"id": ["x", " x\t", "X", "x\N{EM SPACE}"], **PAIR}),
    "composed ids": Case({"id": ["é", "e\N{COMBINING ACUTE ACCENT}", "e", "É"], **PAIR}),
    "unicode ids": Case(UNICODE_TABLE.with_columns(id=pl.Series(UNICODE_TEXTS))),
    "unicode tasks": Case(
        UNICODE_TABLE.with_columns(id=1, set=pl.Series(UNICODE_TEXTS)), task_column="set"
    ),
    "huge ids": Case({"id": [2**60, 2**60 + 1, 2**60 + 2, 2**60], **PAIR}),
    "float ids": Case({"id": [7.0, 7.5, 7.0, 8.0], **PAIR}),
    "dates": Case({"id": [date(2020, 1, day) for day in (1, 2, 3, 1)], **PAIR}),
    "categories": Case(REPEATED.cast({"example_id": pl.Categorical})),
    "a null id": Case({"id": [1, None, 2, 3], **PAIR}, "missing_label"),
    "a nan id": Case({"id": [1.0, np.nan, 2.0, 3.0], **PAIR}, "missing_label"),
    "a blank id": Case({"id": ["x", " ", "y", "z"], **PAIR}, "missing_label"),
    "tasks": Case({"id": [1, 2, 1, 1], "set": list("xxyy"), **PAIR}, task_column="set"),
    "unnamed tasks": Case({"id": [1, 2, 1, 2], "split": list("xxyy"), **PAIR}, "unclear_repeats"),
    "runs of two settings": Case(
        {"id": [1, 1, 2, 2], "run": [1, 2, 1, 2], "split": list("xyxy"), **PAIR}, "unclear_repeats"
    ),
    "runs": Case({"id": [1, 1, 2, 2], "run": [1, 2, 1, 2], **PAIR}),
    "runs without ids": Case({"run": [1, 2, 1, 2], **PAIR}, "unclear_id_column"),
    "no id column": Case(REPEATED, no_id_column=True),
    "unique labels": Case({"text": list("wxyz"), **PAIR}),
    "labels that repeat": Case({"text": list("wxyy"), **PAIR}, "unclear_column"),
    "an explicit id": Case({"text": list("wxyy"), **PAIR}, id_column="TEXT"),
    "results as ids": Case({"key": [0.1, 0.2, 0.3, 1], **PAIR}, "unclear_id_column"),
    "results as text ids": Case({"key": ["0.1", ".2", "0", "1"], **PAIR}, "unclear_id_column"),
    "a coarser id": Case(
        {"id": [1, 2, 3, 4], "question": list("xxyy"), **PAIR}, "unclear_id_column"
    ),
    "a summary row": Case({"id": ["x", "y", "z", "Grand total"], **PAIR}, "summary_row"),
    "results under a name": Case(BINARY.with_columns(target="a"), "unclear_column"),
    "results under a name, ignored": Case(
        BINARY.with_columns(target="a"), ignore_columns=["target"]
    ),
    "results under an id's name": Case({"test_id": [0, 1, 1, 0], **PAIR}, "unclear_id_column"),
    "a column of means": Case(
        BINARY.with_columns(mean=pl.mean_horizontal(*"abc")), "unclear_column"
    ),
    "a candidate called best": Case(BINARY.with_columns(best=pl.col("a").reverse())),
    "a counter": Case(BINARY.with_row_index("nr"), "unclear_id_column", clip=True),
    "a rater": Case(
        REPEATED.with_columns(rater=pl.int_range(120) % 3), "unclear_repeats", clip=True
    ),
    "1.0 is 1": Case({"id": ["1", "2", "1.0", "2.5"], **PAIR}),
    "ids of bytes": Case({"id": [b"\xff", b"\xfe", b"\xff", b"a"], **PAIR}),
    "tasks without ids": Case({"set": list("xxyy"), **PAIR}, task_column="set"),
    "hidden repeats": Case({"id": [1, 2, 3, 4], "run": [1, 2, 1, 2], **PAIR}, "unclear_id_column"),
    "training rows": Case(
        {"id": [1, 2, 3, 4], "split": ["train", "test"] * 2, **PAIR}, "training_rows"
    ),
    "a cluster": Case(add_ids(add_ids(BINARY, 6, "Absatz")), "unclear_column"),
    "a failure flag": Case(
        to_long(add_ids(BINARY)).with_columns(kaputt=pl.col("loss") > 0), "unclear_column"
    ),
    "retries": Case({"id": [1, 1, 2, 3, 4], "a": [1, 0, 0, 0, 0]}, "dependent_repeats"),
    "a leaderboard": Case({"model": ["a", "b"], "error": [0.1, 0.2]}, "not_per_example"),
    "folds": Case({"fold": [1, 2, 3, 4], **PAIR}, "not_per_example"),
    "no counter": Case({"a": [0, 1, 1, 3, 4, 5]}, range={"low": 0, "high": 5}),
    "more columns than rows": Case({"who": ["x"], "a": [0], "b": [1]}, "maybe_transposed"),
}
COLUMNS = {
    "special names": Case(SPECIAL_NAMES_TABLE, candidate_columns=SPECIAL_NAMES),
    "special long names": Case(SPECIAL_NAMES_LONG),
    "internal names": Case(draw_table([0, 1], INTERNAL_NAMES), candidate_columns=INTERNAL_NAMES),
    "a special id": Case(add_ids(BINARY, 2, "`a.b`"), id_column="`a.b`"),
    "names equal once trimmed": Case({"a": [0], "a ": [1]}, "duplicate_column"),
    "one measure": Case(WITH_COPY, value_column="b", ignore_columns=["a", "c", "twin"]),
    "ignored": Case(REPEATED, ignore_columns=["A"]),
    "unicode labels": Case(
        {"label": UNICODE_TEXTS, "a": UNICODE_TEXTS, "b": [*UNICODE_TEXTS[1:], "é"]},
        data_kind="predictions",
        metric="accuracy",
    ),
    "an unknown column": Case(BINARY, "unknown_column", id_column="z"),
    "an option for logs": Case(BINARY, "conflicting_options", metric="acc"),
    "only text": Case({"id": ["x"], "notes": ["y"]}, "no_candidates"),
}
QUESTIONS = {
    "a threshold": Case(REPEATED, operation=CERTIFY, max_risk=0.6),
    "a baseline": Case(REPEATED, operation=CERTIFY, data_kind="scores", baseline="b", margin=-0.2),
    "a long baseline": Case(LONG, operation=CERTIFY, baseline="c", max_risk=0.7, margin=-0.2),
    "a copy as baseline": Case(BINARY, operation=CERTIFY, baseline="twin", **COPY),
    "a rival with missing values": Case(
        WITH_MISSING, operation=CERTIFY, baseline="a", missing="worst"
    ),
    "a baseline with missing values": Case(
        WITH_MISSING, "missing_baseline_value", operation=CERTIFY, baseline="b", missing="worst"
    ),
    "a baseline with absent rows": Case(
        ABSENT_ROWS, "missing_baseline_value", operation=CERTIFY, baseline="b", missing="worst"
    ),
    "an unknown baseline": Case(BINARY, "unknown_reference", operation=CERTIFY, baseline="z"),
    "a plan": Case(REPEATED, operation=PLAN, target_excess_risk=0.01),
    "deduplicate": Case(WITH_COPY, operation=DEDUPLICATE, **COPY),
    "deduplicate false copies": Case(
        WITH_FALSE_COPY, "refuted_copy", operation=DEDUPLICATE, **COPY
    ),
}
CASES = VALUES | COPIES | LONG_TABLES | IDS | COLUMNS | QUESTIONS
