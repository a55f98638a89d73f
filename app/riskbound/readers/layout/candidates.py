"""Checks that the value columns hold comparable results, or else predictions of one label."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from riskbound.core.arrays import Floats
from riskbound.errors import quote, quote_all
from riskbound.readers.layout import vocabulary
from riskbound.readers.layout.context import (
    LayoutContext,
    LayoutViolation,
    Proposal,
    propose_candidates,
    propose_id,
)
from riskbound.readers.layout.profile import MIN_INFORMATIVE_ROWS, ROUNDING_ERROR, filter_matching
from riskbound.readers.layout.vocabulary import Role, matches_pattern

MAX_SPLITS = 3
_MIN_ROWS_FOR_TYPES = 20
_MAX_SCANNED_COLUMNS = 50
_MIN_MANY_CANDIDATES = 8
_REGRESSION_CORRELATION = 0.9
_LIST_HINT = "Name it in `ignore_columns`, or list the `candidate_columns`"


def check_present(context: LayoutContext) -> Iterator[LayoutViolation]:
    layout, columns = context.layout, context.profile.columns
    if layout.shape == "transposed" and not layout.names:
        message = "No column names the candidates of the transposed table"
        yield LayoutViolation("unclear_shape", message, "Set `name_columns`")
    if not layout.values:
        hint = "Send a header row, and below it a column of losses or scores per candidate"
        if nested := [name for name, column in columns.items() if column.kind == "nested"]:
            hint = (
                f"Give each value in {quote_all(nested)} a column of its own, or in JSON set "
                "`value_column` to a dotted name such as `scores.clarity`"
            )
        elif len(columns) == 1:
            hint += ", with commas, semicolons, tabs or spaces between the cells"
        yield LayoutViolation("no_candidates", "No column holds results", hint)


def check_one_value(context: LayoutContext) -> Iterator[LayoutViolation]:
    values = context.layout.values
    if context.layout.shape in ("long", "single") and len(values) > 1:
        message = f"The values could be in any of {quote_all(values)}"
        hint = "Set `value_column`, or list the `candidate_columns` of a wide table"
        yield LayoutViolation("unclear_value_column", message, hint, _propose_values(context))


def _propose_values(context: LayoutContext) -> Iterator[Proposal]:
    """Propose a total, the recognised metrics, and then the other columns within `range`."""
    profile, values, request = context.profile, context.layout.values, context.request
    lows, highs = profile.get_ranges(values)
    is_in_range = (request.range.low <= lows) & (lows < highs) & (highs <= request.range.high)
    names = [*dict.fromkeys([*profile.filter_measures(values), *compress(values, is_in_range)])]
    names = [*dict.fromkeys([*_find_totals(context), *names])]
    if request.data_kind == "predictions":
        names = profile.filter_predictions(values)
    for name in names or values:
        data_kind = None if request.data_kind == "predictions" else vocabulary.infer_data_kind(name)
        if not matches_pattern(vocabulary.NOT_A_METRIC, name):
            yield Proposal(f"{quote(name)} holds the values", {"value_column": name}, data_kind)


def _find_totals(context: LayoutContext) -> list[str]:
    """Find the value columns that are the sum or the mean of all the others, as in a rubric."""
    values = context.layout.values
    if not 2 < len(values) <= _MAX_SCANNED_COLUMNS:
        return []
    cells = context.profile.sample(values)
    sums = cells.sum(axis=0) - cells
    errors = np.minimum(abs(sums - cells), abs(sums / (len(values) - 1) - cells))
    return list(compress(values, (errors <= ROUNDING_ERROR).all(axis=1)))


def check_no_counter(context: LayoutContext) -> Iterator[LayoutViolation]:
    """A value column must not be an id: integers that are sorted, or that never repeat."""
    profile, layout = context.profile, context.layout
    if context.has_explicit_values or layout.names or profile.row_count < MIN_INFORMATIVE_ROWS:
        return
    lows, highs = profile.get_ranges(layout.values)
    for index in np.flatnonzero(highs - lows >= 2)[:_MAX_SCANNED_COLUMNS]:
        name = layout.values[index]
        cells, others = profile.sample_numbers(name), np.delete([lows, highs], index, axis=1)
        if (cells % 1).any() or not np.isfinite(cells).all():
            continue
        count = len(np.unique(cells))
        is_apart = others.size and not others.min() <= np.median(cells) <= others.max()
        is_apart = is_apart and not layout.id and context.request.data_kind != "predictions"
        is_off_scale = is_apart and (
            others.max() <= 1 or others.max() <= context.request.range.high < np.median(cells)
        )
        if (count == len(cells) and (is_off_scale or profile.is_row_counter(name))) or (
            is_apart
            and count > 2
            and profile.is_grouped(name)
            and (2 * count <= len(cells) or (np.diff(cells) > 0).all())
        ):
            message = "A column numbers the examples, so it is not a candidate"
            ignoring = context.propose_ignoring([name], "numbers the rows")
            hint = "Name it in `id_column` or `ignore_columns`, or list the `candidate_columns`"
            proposals = [ignoring if layout.id else propose_id(name)]
            yield LayoutViolation("unclear_id_column", message, hint, proposals, name)


def check_comparable(context: LayoutContext) -> Iterator[LayoutViolation]:
    """The columns of a wide table hold one metric, by their names and by their types."""
    profile, values, measures = context.profile, context.layout.values, context.measures
    if context.layout.shape != "wide" or context.has_explicit_values or len(values) < 2:
        return
    # In `ridge_loss` and `forest_loss` the other word names a candidate; beside `score` it may not.
    is_one_metric = len({measure.words for measure in measures}) == 1 and (
        not measures[0].is_generic or bool(filter_matching(vocabulary.MODEL, values))
    )
    bare_count = sum(measure.is_bare for measure in measures)
    are_metrics = bare_count or (2 * len(measures) > len(values) and not is_one_metric)
    if are_metrics and len(filter_matching(vocabulary.NUMBERED_FUNCTION, values)) < len(values):
        names = quote_all(profile.filter_measures(values))
        message = f"The columns are named like metrics, and not like candidates: {names}"
        hint = "Set `value_column` to read one metric, or list the `candidate_columns`"
        proposals = list(_propose_values(context))
        if bare_count < len(values) and not _find_mixed_types(context):
            proposals[2:] = [propose_candidates(values, "Each column is a candidate")]
        yield LayoutViolation("unclear_shape", message, hint, proposals)
    is_named_alike = is_one_metric and len(measures) == len(values)
    groups = [] if is_named_alike else _find_mixed_types(context)
    if groups and not _are_discrete_candidates(context, *groups):
        minority, majority = groups
        message = "The columns hold values of different types, so they are not all candidates"
        proposals = [context.propose_ignoring(minority, "holds no results")]
        if not context.is_alone or (
            context.layout.id and context.has_duplicate_keys() and _find_totals(context)
        ):
            proposals = list(_propose_values(context))
        elif profile.is_grouped(minority[0]) and not profile.has_fractions(minority):
            is_cluster = profile.count_distinct(minority[0]) > MAX_SPLITS
            proposals = [propose_id(minority[0])] if is_cluster else []
        elif len(majority) == len(minority):
            proposals = []
        yield LayoutViolation("unclear_column", message, _LIST_HINT, proposals, minority[0])


def _find_mixed_types(context: LayoutContext) -> list[list[str]]:
    """Split the columns, smaller group first, if discrete or binary ones stand beside others."""
    profile, values = context.profile, context.layout.values
    if profile.row_count < _MIN_ROWS_FOR_TYPES:
        return []
    lows, highs = profile.get_ranges(values)
    cells = profile.sample(values)
    # A tie or a partial credit of 0.5 is discrete too, and a few outliers do not change the type.
    errors = cells.astype(np.float32) * 2
    errors -= np.rint(errors)
    off_grid_counts = np.count_nonzero(abs(errors) > ROUNDING_ERROR, axis=1)
    is_continuous = 10 * off_grid_counts > cells.shape[1]
    is_discrete = (off_grid_counts == 0) & (lows < highs)
    is_large = highs > 1
    is_large[is_large] = 10 * (cells[is_large] > 1).sum(axis=1) > cells.shape[1]
    is_binary = is_discrete & (lows == 0) & (highs == 1)
    for first, second in ((is_continuous & (lows < highs), is_discrete), (is_large, is_binary)):
        if first.any() and second.any():
            return sorted(([*compress(values, first)], [*compress(values, ~first)]), key=len)
    return []


def _are_discrete_candidates(context: LayoutContext, names: list[str], others: list[str]) -> bool:
    """Among many candidates a few have discrete losses, as 1-NN does. A flag runs against them."""
    is_discrete = len(others) >= _MIN_MANY_CANDIDATES and context.profile.has_fractions(others)
    scanned = names[:_MAX_SCANNED_COLUMNS]
    return is_discrete and all(_correlate(context, name, others).mean() > 0 for name in scanned)


def check_not_predictions(context: LayoutContext) -> Iterator[LayoutViolation]:
    """A table of scores or losses has no column of true labels that the others could predict."""
    profile, layout, values = context.profile, context.layout, context.layout.values
    are_metrics = values and sum(not measure.is_generic for measure in context.measures) == len(
        values
    )
    if context.has_explicit_values or are_metrics:
        return
    labels = [name for name in context.get_unused(Role.LABEL) if _could_be_label(context, name)]
    labels = labels or _find_unnamed_labels(context)
    predicting = profile.filter_predictions(values or layout.unused)
    hint = (
        "Send the table as `predictions`, with `label_column` and a `metric`. If it holds results, "
        "name them in `candidate_columns` or `value_column`"
    )
    if labels:
        message = f"The other columns could be predictions of {quote(labels[0])}, and not results"
        proposals = list(map(_propose_predictions, labels))
        if context.request.is_partial and profile.columns[labels[0]].kind == "number":
            proposals.append(
                propose_candidates([*dict.fromkeys([*values, labels[0]])], "All are candidates")
            )
        yield LayoutViolation("unclear_column", message, hint, proposals, labels[0])
    elif predicting or _agree_like_predictions(context):
        message = "The columns look like predictions and true values, and not like results"
        others = [name for name in values if name not in predicting]
        labels = context.get_unused(Role.LABEL) or (others if predicting else [])
        label = labels[0] if len(labels) == 1 else None
        yield LayoutViolation("unclear_column", message, hint, [_propose_predictions(label)])


def _propose_predictions(label: str | None) -> Proposal:
    changes = {"label_column": label} | dict.fromkeys(("range", "clip"))
    subject = quote(label) if label else "The column that you name in `label_column`"
    needs = () if label else ("label_column", "metric")
    return Proposal(f"{subject} holds the true labels", changes, "predictions", needs)


def _could_be_label(context: LayoutContext, label: str) -> bool:
    """Whether the values share the label's scale, or are probabilities of its classes."""
    profile, values = context.profile, context.layout.values
    if not values:
        return len(context.layout.unused) > 1 or bool(context.layout.id)
    lows, highs = profile.get_ranges(values)
    is_unit = not (lows < 0).any() and not (highs > 1).any()
    classes = np.unique(profile.sample_numbers(label))
    if np.isfinite(classes).all():
        return len(classes) > 0 and bool(not is_unit or classes.max() <= 1 or len(classes) == 2)
    if not is_unit:  # The numbers may be the features of a model that predicts text.
        return not context.measures and _shares_labels(context, label)
    count = profile.count_distinct(label)
    are_shares = np.allclose(profile.sample(values).sum(axis=0), 1, atol=0.01 * len(values))
    is_class = profile.has_fractions(values) and 2 * count <= profile.row_count
    return is_class and (count <= 2 or are_shares or _shares_labels(context, label))


def _shares_labels(context: LayoutContext, name: str) -> bool:
    columns = context.profile.notable
    texts = [other for other in columns if columns[other].kind == "text" and other != name]
    labels, *others = context.profile.sample_labels([name, *texts[:_MAX_SCANNED_COLUMNS]])
    return any(len(labels & other) > 1 for other in others)


def _find_unnamed_labels(context: LayoutContext) -> list[str]:
    """Find a value column named like `y_scaled`, or the only binary one beside probabilities."""
    profile, values = context.profile, context.layout.values
    named = [name for name in profile.filter_notable(values) if profile.columns[name].is_label]
    if len(values) < 2 or (named and "x" not in values):
        return named if len(values) > 1 else []
    lows, highs = profile.get_ranges(values)
    has_unit_column = ((lows == 0) & (highs == 1)).sum() == 1
    for group in _find_mixed_types(context) if has_unit_column else ():
        if len(group) == 1 and set(profile.sample_numbers(group[0])) == {0, 1}:
            others = [name for name in values if name not in group]
            if (
                profile.has_fractions(others)
                and (_correlate(context, group[0], others) > 0.1).all()
            ):
                return group
    return []


def _correlate(context: LayoutContext, name: str, others: Sequence[str]) -> Floats:
    """Correlate `name` with each of `others` on their finite cells. A constant column gives 0."""
    cells = context.profile.sample([name, *others[:_MAX_SCANNED_COLUMNS]])
    is_finite = np.isfinite(cells)
    counts = is_finite.sum(axis=1, keepdims=True)
    centered = np.where(is_finite, cells - cells.sum(1, keepdims=True, where=is_finite) / counts, 0)
    scaled = centered / np.sqrt((centered**2).sum(axis=1, keepdims=True) / counts)
    correlations: Floats = scaled[1:] @ scaled[0] / (is_finite[1:] & is_finite[0]).sum(axis=1)
    return np.nan_to_num(correlations, nan=0, posinf=0, neginf=0)


def _agree_like_predictions(context: LayoutContext) -> bool:
    """Regression predictions correlate closely. Classes that differ are as far apart as any two."""
    profile, values = context.profile, context.layout.values[:_MAX_SCANNED_COLUMNS]
    if not values:
        return any(
            _shares_labels(context, name) for name in context.layout.unused[:_MAX_SCANNED_COLUMNS]
        )
    lows, highs = profile.get_ranges(values)
    if len(values) < 2 or profile.row_count < _MIN_ROWS_FOR_TYPES or not highs[0] - lows[0] >= 3:
        return False
    if profile.has_fractions(values):
        return bool((_correlate(context, values[0], values[1:]) > _REGRESSION_CORRELATION).all())
    cells = profile.sample(values)
    errors = abs(cells[1:] - cells[0])
    by_chance = abs(cells[1:] - np.random.default_rng(0).permutation(cells[0]))
    errors, by_chance = errors[errors > 0], by_chance[by_chance > 0]
    mostly_agree = _MIN_ROWS_FOR_TYPES <= 2 * len(errors) < len(by_chance)
    return mostly_agree and bool(errors.mean() > 0.8 * by_chance.mean())


def check_label(context: LayoutContext) -> Iterator[LayoutViolation]:
    layout, columns = context.layout, context.profile.columns
    # Beside `y`, a `target` may only name the series that is forecast.
    found = [*layout.labels, *(name for name in ("y", "Y") if name in columns)]
    if context.request.label_column is None and (len(found) != 1 or not layout.labels):
        found = found or _find_unnamed_labels(context)
        message = "It is unclear which column holds the true labels"
        hint = f"Set `label_column` to one of {quote_all(found if layout.labels else [*columns])}"
        proposals = [
            Proposal(f"{quote(name)} holds the true labels", {"label_column": name})
            for name in found
        ]
        unknown = Proposal("You name the column of true labels", needs=("label_column",))
        yield LayoutViolation("unclear_label_column", message, hint, proposals or [unknown])


def check_no_features(context: LayoutContext) -> Iterator[LayoutViolation]:
    """A model's features and confidences are often saved beside its predictions."""
    values = context.layout.values
    if context.has_explicit_values:
        return
    others = filter_matching(vocabulary.FEATURE, values)
    if predicting := set(context.profile.filter_predictions(values)):
        others = [name for name in values if name not in predicting]
    if 0 < len(others) < len(values):
        names = [name for name in values if name not in others]
        names = [name for name in names if could_predict(context, name)] or names
        message = "A column may be a model's input, and not a candidate"
        proposal = propose_candidates(names, f"The candidates are {quote_all(names)}")
        yield LayoutViolation("unclear_column", message, _LIST_HINT, [proposal], others[0])


def could_predict(context: LayoutContext, name: str) -> bool:
    """Text labels are predicted by the same labels, or by probabilities."""
    profile, label = context.profile, context.layout.labels[0]
    if profile.columns[label].kind != "text" or profile.is_within(name, 0, 1):
        return True
    return profile.columns[name].kind != "nested" and bool(
        set.intersection(*profile.sample_labels([label, name]))
    )
