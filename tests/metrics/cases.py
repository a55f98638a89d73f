"""Realistic predictions, each with its expected error code, or None for a reply."""

from dataclasses import dataclass

import numpy as np
import polars as pl

_RANDOM, N = np.random.default_rng(0), 240
TRUTH = (_RANDOM.random(N) < 0.35).astype(int)
GOOD, POOR = (np.round(x * TRUTH + (1 - x) * _RANDOM.random(N), 2) for x in (0.4, 0.2))
GOOD_CLASSES, POOR_CLASSES = (GOOD >= 0.5).astype(int), (POOR >= 0.5).astype(int)
MULTICLASS = _RANDOM.choice(6, N, p=[0.3, 0.3, 0.2, 0.1, 0.08, 0.02])
GOOD_MULTI, POOR_MULTI = (
    np.where(_RANDOM.random(N) < x, MULTICLASS, _RANDOM.choice(6, N)) for x in (0.8, 0.5)
)
TARGETS = _RANDOM.integers(20, 80, N) / 4
NEAR, FAR = (TARGETS + _RANDOM.integers(-x, x + 1, N) / 4 for x in (4, 8))
MAIL, ANIMALS = np.array(["ham", "spam"]), np.array(["ant", "bee", "cat", "dog", "eel", "none"])
SPARSE_LABELS = np.array([1, 2, 3, 4, 5, 7])
COPY = {"candidates": [{"name": "oak"}, {"name": "elm", "same_as": "oak"}]}


@dataclass
class Case:
    labels: list
    predictions: dict
    code: str | None
    options: dict

    def to_wide(self):
        return pl.DataFrame({"label": self.labels, **self.predictions})

    def to_long(self):
        rows = self.to_wide().with_row_index("id")
        return rows.unpivot(index=["id", "label"], variable_name="model", value_name="prediction")


def build_case(labels, oak, elm, code=None, metric="accuracy", **options):
    labels, oak, elm = (np.asarray(column).tolist() for column in (labels, oak, elm))
    return Case(labels, {"oak": oak, "elm": elm}, code, {"metric": metric, **options})


def replace_first(cell, column):
    return np.array([cell, *column[1:].tolist()], object)


_OUTLIER = 10.123456
_MANY_CLASSES = _RANDOM.integers(0, 1000, N)
MEAN_METRIC_CASES = {
    "classes": build_case(TRUTH, GOOD_CLASSES, POOR_CLASSES),
    "booleans": build_case(TRUTH == 1, GOOD_CLASSES == 1, POOR_CLASSES == 1),
    "numerals": build_case(TRUTH.astype(str), GOOD_CLASSES.astype(str), POOR_CLASSES.astype(str)),
    "words": build_case(ANIMALS[MULTICLASS], ANIMALS[GOOD_MULTI], ANIMALS[POOR_MULTI]),
    "numbers among words": build_case(
        *(np.array(list("1234xy"))[x] for x in (MULTICLASS, GOOD_MULTI, POOR_MULTI))
    ),
    "half stars": build_case(MULTICLASS / 2, GOOD_MULTI / 2, replace_first(0.75, POOR_MULTI / 2)),
    "classes beside probabilities": build_case(TRUTH, GOOD_CLASSES, POOR, threshold=0.4),
    "probabilities of a word": build_case(MAIL[TRUTH], GOOD, POOR, positive_label="spam"),
    "a tree's probabilities": build_case(2 * TRUTH - 1, 1.0 * GOOD_CLASSES, POOR, positive_label=1),
    "brier": build_case(TRUTH, GOOD.round(1), POOR.round(1), metric="brier"),
    "brier of 0": build_case(TRUTH, 1.0 - GOOD_CLASSES, 1 - POOR, metric="brier", positive_label=0),
    "log loss": build_case(
        TRUTH, 1.0 * GOOD_CLASSES, GOOD.round(1), metric="log_loss", range=(0, 3), clip=True
    ),
    "mae": build_case(TARGETS, NEAR, FAR, metric="mae", range=(0, 5)),
    "mse": build_case(
        TARGETS, NEAR, replace_first(None, FAR), metric="mse", range=(0, 9), missing="worst"
    ),
    "missing value filled": build_case(
        MAIL[TRUTH], replace_first(None, MAIL[GOOD_CLASSES]), MAIL[GOOD_CLASSES], missing="worst"
    ),
    "a copy": build_case(TRUTH, GOOD_CLASSES, GOOD_CLASSES, dictionary=COPY),
    "one worst rating": build_case(
        1 + 0 * MULTICLASS,
        replace_first(5, 1 + GOOD_CLASSES),
        1 + GOOD_CLASSES,
        None,
        "mse",
        range=(0, 16),
    ),
    # Valid but inaccurate models.
    "always wrong": build_case(TRUTH, GOOD_CLASSES, 1 - TRUTH),
    "constant": build_case(MULTICLASS, 0 * MULTICLASS, 0 * MULTICLASS + 5),
    "abstains": build_case(TRUTH, GOOD_CLASSES, np.where(POOR < 0.4, -1, POOR_CLASSES)),
    "mostly declines": build_case(
        MAIL[TRUTH], MAIL[GOOD_CLASSES], np.where(GOOD > 0.9, "spam", "unsure")
    ),
    "a class not seen": build_case(MULTICLASS, GOOD_MULTI, np.where(POOR > 0.9, 9, POOR_MULTI % 5)),
    "a single fraction": build_case(MULTICLASS, GOOD_MULTI, replace_first(2.5, 1.0 * POOR_MULTI)),
    "random predictions": build_case(_MANY_CLASSES, _MANY_CLASSES, _RANDOM.integers(0, 1200, N)),
    # Errors.
    "a missing value": build_case(
        TRUTH, replace_first(None, GOOD_CLASSES), GOOD_CLASSES, "missing_value"
    ),
    "no label": build_case(
        replace_first(None, MAIL[TRUTH]), MAIL[GOOD_CLASSES], MAIL[GOOD_CLASSES], "missing_label"
    ),
    "a false copy": build_case(TRUTH, GOOD_CLASSES, POOR_CLASSES, "refuted_copy", dictionary=COPY),
    "counted from 1": build_case(MULTICLASS, GOOD_MULTI, GOOD_MULTI + 1, "labels_differ"),
    "1,000 counted from 1": build_case(
        _MANY_CLASSES, _MANY_CLASSES, _MANY_CLASSES + 1, "labels_differ"
    ),
    "encoded": build_case(
        SPARSE_LABELS[MULTICLASS], SPARSE_LABELS[GOOD_MULTI], GOOD_MULTI, "labels_differ"
    ),
    "signs": build_case(TRUTH, GOOD_CLASSES, 2 * GOOD_CLASSES - 1, "labels_differ"),
    "encoded words": build_case(
        MAIL[TRUTH], GOOD_CLASSES, POOR_CLASSES, "labels_differ", positive_label="ham"
    ),
    "one capital": build_case(
        MAIL[TRUTH], MAIL[GOOD_CLASSES], replace_first("Ham", MAIL[GOOD_CLASSES]), "labels_differ"
    ),
    "one class renamed": build_case(
        MAIL[TRUTH], MAIL[GOOD_CLASSES], np.where(GOOD_CLASSES, "junk", "ham"), "labels_differ"
    ),
    "other words": build_case(
        MAIL[TRUTH], MAIL[GOOD_CLASSES], np.where(GOOD_CLASSES, "junk", "fine"), "labels_differ"
    ),
    "a regression": build_case(MULTICLASS, GOOD_MULTI, GOOD_MULTI + POOR, "labels_differ"),
    "labels in two cases": build_case(
        replace_first("Ham", MAIL[TRUTH]), MAIL[GOOD_CLASSES], MAIL[GOOD_CLASSES], "labels_differ"
    ),
    "long numbers": build_case(
        TRUTH + 2**60, GOOD_CLASSES + 2**60, POOR_CLASSES + 2**60, "invalid_field"
    ),
    "a round largest error": build_case(
        TARGETS, NEAR, replace_first(TARGETS[0] + 37, FAR), "range_from_data", "mae", range=(0, 37)
    ),
    "logits": build_case(TRUTH, GOOD, 4 * POOR - 2, "not_a_probability"),
    "percentages": build_case(TRUTH, GOOD, np.rint(100 * POOR), "not_a_probability", "brier"),
    "six classes, one probability": build_case(MULTICLASS, GOOD, POOR, "invalid_prediction"),
    "words for brier": build_case(
        MAIL[TRUTH],
        MAIL[GOOD_CLASSES],
        MAIL[GOOD_CLASSES],
        "invalid_prediction",
        "brier",
        positive_label="spam",
    ),
    "predict_proba whole": build_case(TRUTH, 1 - GOOD, GOOD, "invalid_prediction"),
    "classes or probabilities": build_case(
        TRUTH, GOOD_CLASSES, 1 - POOR, "invalid_prediction", positive_label=0
    ),
    "the other column": build_case(TRUTH, GOOD, POOR, "reversed_probabilities", positive_label=0),
    "no positive label": build_case(MAIL[TRUTH], GOOD, POOR, "unclear_positive_label"),
    "words for mae": build_case(MAIL[TRUTH], GOOD, POOR, "invalid_metric", "mae", range=(0, 1)),
    "too small a range": build_case(TARGETS, NEAR, FAR, "out_of_range", "mse", range=(0, 1)),
    "mostly clipped": build_case(
        TARGETS, NEAR, FAR + 10 * (MULTICLASS < 3), "out_of_range", "mse", range=(0, 9), clip=True
    ),
    "the largest error": build_case(
        0 * TARGETS,
        NEAR - TARGETS,
        replace_first(_OUTLIER, FAR - TARGETS),
        "range_from_data",
        "mae",
        range=(0, float(np.float32(_OUTLIER))),
    ),
    "the largest label": build_case(
        TARGETS + _OUTLIER, NEAR, FAR, "range_from_data", "mae", range=(0, TARGETS.max() + _OUTLIER)
    ),
}
OTHER_METRIC_CASES = {
    "f1 of a word": build_case(
        ANIMALS[MULTICLASS],
        ANIMALS[GOOD_MULTI],
        ANIMALS[POOR_MULTI],
        None,
        "f1",
        positive_label="bee",
    ),
    "precision of 0": build_case(
        TRUTH, GOOD_CLASSES, POOR_CLASSES, None, "precision", positive_label=0
    ),
    "recall of false": build_case(
        TRUTH == 1, GOOD_CLASSES == 1, POOR_CLASSES, None, "recall", positive_label=False
    ),
    "specificity": build_case(TRUTH, GOOD, POOR, None, "specificity"),
    "balanced": build_case(MULTICLASS, GOOD_MULTI, POOR_MULTI, None, "balanced_accuracy"),
    "thresholds of a copy": build_case(
        TRUTH, GOOD, GOOD, None, "f1", dictionary=COPY, thresholds=[0.6, 0.4]
    ),
    "specificity with errors": build_case(
        MAIL[TRUTH],
        MAIL[GOOD_CLASSES],
        np.where(MULTICLASS == 0, "ERROR", MAIL[GOOD_CLASSES]),
        metric="specificity",
        positive_label="spam",
    ),
    "balanced on one class": build_case(
        0 * TRUTH, GOOD_CLASSES, 0 * GOOD_CLASSES, "no_examples", "balanced_accuracy"
    ),
    "no positives": build_case(0 * TRUTH, GOOD_CLASSES, POOR_CLASSES, "no_examples", "recall"),
    "an unknown positive": build_case(
        MULTICLASS, GOOD_MULTI, POOR_MULTI, "unclear_positive_label", "f1", positive_label=8
    ),
    "auc": build_case(TRUTH, GOOD, POOR, "unsupported_metric", "roc_auc"),
}
CASES = MEAN_METRIC_CASES | OTHER_METRIC_CASES
