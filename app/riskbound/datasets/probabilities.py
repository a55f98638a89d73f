"""Detects whether each candidate predicts probabilities or classes, in memory or in an engine."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import compress

import numpy as np

from riskbound.datasets.classes import Classes, PredictionColumn, check_label_encoding
from riskbound.errors import InputError, build_conflict_error, build_field_error, quote, quote_all
from riskbound.metrics.base import InputColumns

# Probabilities are often saved with three or four decimals.
_SUM_TOLERANCE = 2e-3
_MAX_Z_SCORE = 4
_ROUNDING_TOLERANCE = 0.011
_RELABEL_HINT = "labels that are true for the positive class and false otherwise"


UnitSumTest = Callable[[Sequence[int], float], bool]
"""Whether these candidates sum to 1 on every row, within a tolerance. It reads the source rows."""


def find_probabilities(
    columns: Sequence[PredictionColumn],
    classes: Classes,
    inputs: InputColumns,
    has_unit_sum: UnitSumTest,
) -> list[bool]:
    """Return whether each column holds probabilities. Reject an ambiguous column."""
    if _is_possibly_one_model(columns) and has_unit_sum(range(len(columns)), _SUM_TOLERANCE):
        message = (
            f"{quote_all([column.name for column in columns])} sum to 1 on every example, so they "
            "seem to be one model's probabilities of each class, and not candidates. Send one "
            "column per model: the probability of the positive label, or the predicted class."
        )
        raise build_field_error("invalid_prediction", "predictions", message)
    if inputs.positive_label is not None:
        _ = classes.positive  # Validates `positive_label`, even where it is unused.
    are_required = inputs.prediction_type == "probability" or bool(inputs.thresholds)
    can_threshold = inputs.prediction_type != "class" or len(classes.observed) <= 2
    are_fractional = [classes.are_integers and column.has_fractions for column in columns]
    # A tree's probabilities can all be 0 or 1, and look like classes.
    are_expected = inputs.threshold is not None or (can_threshold and any(are_fractional))

    are_probabilities = []
    for column, is_fractional in zip(columns, are_fractional, strict=True):
        is_certain = are_required or (is_fractional and can_threshold)
        is_possible = (is_fractional or are_expected) and not column.is_text
        is_probability = is_certain or (is_possible and column.first_out_of_range is None)
        are_probabilities.append(is_probability)
        if not is_probability:
            check_label_encoding(column, classes)
            continue
        _check_probabilities(column)
        if not can_threshold:
            message = "is read as probabilities, but there are more than two classes"
            hint = "Send the predicted class, such as the likeliest one, and no threshold"
            raise column.build_error("invalid_prediction", message, hint)
        if not (are_required or is_fractional):
            _check_unambiguous(column, classes)
    if inputs.threshold is not None and not any(are_probabilities):
        message = (
            "`threshold` applies to probabilities, but every candidate predicts classes. "
            "Remove it, or send the probability of the positive label."
        )
        raise build_conflict_error("threshold", message)
    _check_direction(dict(compress(enumerate(columns), are_probabilities)), classes, has_unit_sum)
    return are_probabilities


def _check_probabilities(column: PredictionColumn) -> None:
    if column.is_text and not np.isnan(column.values).all():
        message = "predicts classes where probabilities are needed"
        hint = "Send the probability of the positive label"
        raise column.build_error("invalid_prediction", message, hint)
    if column.first_out_of_range is not None:
        detail = column.build_detail(column.first_out_of_range, "has a probability outside 0 to 1")
        hint = (
            "Send probabilities, not logits or percentages, or else the predicted classes. "
            "For predictions of a number, set `metric` to `mae` or `mse`."
        )
        raise InputError("not_a_probability", f"{detail.message}. {hint}", [detail])


def _check_unambiguous(column: PredictionColumn, classes: Classes) -> None:
    if classes.categories or classes.positive == 1:
        return
    present = column.values[~np.isnan(column.values)]
    if len(present) and np.isin(present, classes.known).all():
        positive = quote(classes.format_class(classes.positive))
        message = f"has values that could be classes, or probabilities of {positive}"
        hint = f"Send only classes and no `threshold`, or only probabilities and {_RELABEL_HINT}"
        raise column.build_error("invalid_prediction", message, hint)


def _check_direction(
    columns: Mapping[int, PredictionColumn], classes: Classes, has_unit_sum: UnitSumTest
) -> None:
    """Reject the wrong column of `predict_proba`, with or without the correct one."""
    if not columns:
        return
    z_scores = {k: _compute_z_score(column, classes.positive) for k, column in columns.items()}
    worst = max(z_scores, key=z_scores.__getitem__)
    if z_scores[worst] <= _MAX_Z_SCORE:
        return
    positive = quote(classes.format_class(classes.positive))
    if min(z_scores.values()) >= 0:
        message = (
            f"Every candidate's probabilities are lower where the label is {positive}, so "
            f"they seem to be another label's. Send those of {positive}, or change "
            "`positive_label`. If they are right as they are, send the classes that they predict."
        )
        raise build_field_error("reversed_probabilities", "positive_label", message)
    # A complement has the opposite z-score up to rounding, so few pairs need a row scan.
    column = columns[worst]
    tolerance = 2 * _ROUNDING_TOLERANCE * math.sqrt(column.count_rows(~np.isnan(column.values)))
    opposite = (k for k, z_score in z_scores.items() if abs(z_score + z_scores[worst]) <= tolerance)
    if any(has_unit_sum([worst, k], _ROUNDING_TOLERANCE) for k in opposite if k != worst):
        message = "is 1 minus another candidate, so it seems to be the other label's probability"
        hint = f"Send only those of {positive}"
        raise column.build_error("reversed_probabilities", message, hint)


def _compute_z_score(column: PredictionColumn, positive: float) -> float:
    """Return a lower bound on the z-score of the negative minus the positive examples' mean."""
    is_present, is_positive = ~np.isnan(column.values), column.labels == positive
    masks = is_present & is_positive, is_present & ~is_positive
    sizes = list(map(column.count_rows, masks))
    if not all(sizes):
        return 0
    weighted = column.values if column.counts is None else column.values * column.counts
    difference = weighted[masks[1]].sum() / sizes[1] - weighted[masks[0]].sum() / sizes[0]
    # A probability's standard deviation is at most 1/2.
    return round(2 * float(difference) / math.sqrt(1 / sizes[0] + 1 / sizes[1]), 6)


def _is_possibly_one_model(columns: Sequence[PredictionColumn]) -> bool:
    """Whether columns that sum to 1 on every row are one model's probabilities of each class."""
    are_unnamed = all(column.name == str(index) for index, column in enumerate(columns))
    return len(columns) > 1 and (are_unnamed or any(column.has_fractions for column in columns))
