"""Checks that no column is ignored by default unless it cannot change the answer."""

from collections.abc import Iterator, Sequence

import numpy as np

from riskbound.errors import quote, quote_all
from riskbound.readers.layout import metrics, vocabulary
from riskbound.readers.layout.candidates import MAX_SPLITS, could_predict
from riskbound.readers.layout.context import (
    LayoutContext,
    LayoutViolation,
    Proposal,
    propose_candidates,
    propose_id,
)
from riskbound.readers.layout.examples import REPEATS_HINT
from riskbound.readers.layout.vocabulary import ID_ROLES, Role, matches_pattern

_NEARLY_ALL = 0.9
_HARMLESS_ROLES = (Role.ANNOTATION, Role.PREDICTION, Role.VALUE)
_HINT = (
    "If it groups dependent rows, name it in `id_column`. If it marks training rows, remove them. "
    "If it marks failed runs, blank their values. If it is a denominator, send the results per "
    "counted unit. Name it in `ignore_columns` only if it is none of these"
)


def check_unused(context: LayoutContext) -> Iterator[LayoutViolation]:
    profile, layout = context.profile, context.layout
    keys = [*layout.example, *layout.names]
    for name in layout.unused:
        if _could_be_candidate(context, name):
            message = "A column could hold results, but its name suggests otherwise"
            hint = "Name it in `ignore_columns`, or list it among the `candidate_columns`"
            proposals = [
                propose_candidates([*layout.values, name], f"{quote(name)} is a candidate"),
                context.propose_ignoring([name], "holds no results"),
            ]
            yield LayoutViolation("unclear_column", message, hint, proposals, name)
        if _marks_training_rows(context, name):
            message = "Some rows are from the training set, and those are no evidence"
            hint = "Send only held-out rows, or name the column in `ignore_columns` if all are"
            yield LayoutViolation("training_rows", message, hint, column=name)
    unknown = [name for name in layout.unused if not _is_harmless(context, name)]
    if layout.id and (varying := list(profile.find_varying(keys, unknown))):
        message = "Rows with the same id differ in another column, so they may not be repeats"
        # A column whose labels recur across the examples is the likeliest part of the key.
        name = max(varying, key=lambda name: _is_crossed(context, name))
        hint, proposals = (
            _extend_hint(REPEATS_HINT, name, varying),
            _propose_key_roles(context, name),
        )
        yield LayoutViolation("unclear_repeats", message, hint, proposals, name)
    repeats = list(profile.find_varying((), context.get_unused(Role.REPEAT) if layout.id else ()))
    if repeats and not context.request.id_column and context.has_duplicate_keys(*repeats):
        message = f"A candidate has several rows with the same id and {quote(repeats[0])}"
        hint = "Remove the duplicates, or set `id_column` to average them as repeats"
        yield LayoutViolation("unclear_repeats", message, hint, column=repeats[0])
    descriptors = metrics.find_descriptor_columns(profile, layout.unused if layout.names else ())
    mixed = profile.find_varying(layout.example, descriptors)
    yield from map(metrics.build_mixed_metrics_violation, mixed)
    if unknown:
        ignorable = [name for name in unknown if _is_ignorable(context, name)]
        name = next((name for name in unknown if name not in ignorable), unknown[0])
        proposals = [propose_id(name)] if _is_cluster(context, name) and not layout.task else []
        if ignorable == unknown:
            proposals = [context.propose_ignoring(unknown, "is no cluster, split or failure flag")]
        message = "A column with an unknown role groups the rows, so it may change the answer"
        hint = _extend_hint(_HINT, name, unknown)
        yield LayoutViolation("unclear_column", message, hint, proposals, name)


def check_ignored_text(context: LayoutContext) -> Iterator[LayoutViolation]:
    """`ignore_columns` does not state that rows with the same input text are independent."""
    profile, layout, request = context.profile, context.layout, context.request
    has_id = layout.id and context.get_role(layout.id) is not Role.INDEX
    if has_id or request.id_column or request.no_id_column or not request.ignore_columns:
        return
    for name in profile.filter_notable(layout.ignored):
        column = profile.columns[name]
        if (
            column.kind == "text"
            and column.role not in _HARMLESS_ROLES
            and profile.has_free_text(name)
            and MAX_SPLITS < profile.count_distinct(name) < _NEARLY_ALL * profile.row_count
        ):
            message = "An ignored column repeats its texts, so the rows may repeat examples"
            hint = "Name it in `id_column` instead, or set `no_id_column` if no example repeats"
            others = [
                other for other in request.ignore_columns if other.casefold() != name.casefold()
            ]
            proposal = propose_id(name)
            proposal.changes["ignore_columns"] = others or None
            yield LayoutViolation("unclear_id_column", message, hint, [proposal], name)


def _extend_hint(hint: str, name: str, names: Sequence[str]) -> str:
    """List the other columns with the same violation, so that one request can resolve them all."""
    others = [other for other in names if other != name]
    return f"{hint}. The same applies to {quote_all(others)}" if others else hint


def _is_crossed(context: LayoutContext, name: str) -> bool:
    """Whether most combinations of an example and a label of the column occur."""
    profile, example = context.profile, context.layout.example
    grid_size = profile.count_distinct(*example) * profile.count_distinct(name)
    return 2 * profile.count_distinct(*example, name) > grid_size


def _could_be_candidate(context: LayoutContext, name: str) -> bool:
    """Whether a column of a wide table is unused only because of its name."""
    profile, layout, request = context.profile, context.layout, context.request
    role, low, high = context.get_role(name), request.range.low, request.range.high
    if layout.shape != "wide" or context.has_explicit_values or request.data_kind == "predictions":
        return False
    if role is Role.REPEAT or profile.columns[name].kind != "number":
        return False
    if role in (Role.ID, Role.OTHER_ID, Role.INDEX):
        low, high = 0, 1
    cells = profile.sample_numbers(name)
    # A race fixes its candidates at the start, when a column may still be empty.
    if (
        request.is_partial
        and role is not Role.INDEX
        and len(cells) < np.clip(profile.row_count, 1, 3)
    ):
        return bool(((low <= cells) & (cells <= high)).all())
    if role is Role.LABEL or any(measure.is_bare for measure in context.measures):
        return False
    is_other_type = profile.has_fractions([name]) and not profile.has_fractions(layout.values)
    is_constant = role is not Role.EXAMPLE and profile.count_distinct(name) == 1
    is_metadata = is_constant or (role is Role.ANNOTATION and is_other_type)
    return profile.is_within(name, low, high) and not is_metadata


def _marks_training_rows(context: LayoutContext, name: str) -> bool:
    profile = context.profile
    if matches_pattern(vocabulary.SPLIT_FLAG, name):
        return profile.count_distinct(name) > 1
    is_text = profile.columns[name].kind == "text" and context.get_role(name) in (None, Role.GROUP)
    labels = profile.get_labels(name) if is_text else ()
    return 1 < len(labels) < 6 and any(
        matches_pattern(vocabulary.TRAINING, label) for label in labels
    )


def _is_harmless(context: LayoutContext, name: str) -> bool:
    """Whether the column cannot be a cluster, a split, a setting, a flag or a denominator."""
    profile, layout, request = context.profile, context.layout, context.request
    column = profile.columns[name]
    role, is_text = column.role, column.kind == "text"
    if role in _HARMLESS_ROLES or column.is_prediction or (role is Role.INDEX and not is_text):
        return True
    if request.no_id_column and role in ID_ROLES:
        return True
    if role is Role.REPEAT:  # Text such as `lexical` and `dense` names candidates instead.
        labels = profile.get_labels(name) if is_text and not profile.is_unique(name) else ()
        is_numbered = all(matches_pattern(vocabulary.NUMBERED_REPEAT, label) for label in labels)
        return is_numbered or not (layout.id and context.has_duplicate_keys())
    if role is None and request.candidate_columns and _is_unselected_candidate(context, name):
        return True
    # Beside scores, a binary `error` is a failure flag and not another metric.
    if (
        column.measure
        and not is_text
        and (column.measure.data_kind != "losses" or profile.has_fractions([name]))
    ):
        return True
    if not any(profile.find_varying(layout.names, [name])):  # It is constant for each candidate.
        return True
    count, row_count = profile.count_distinct(name), profile.row_count
    example_count = profile.count_distinct(*layout.example) if layout.id else row_count
    is_identifier = is_text or role in (*ID_ROLES, Role.OTHER_ID) or profile.has_fractions([name])
    if layout.id and any(profile.find_varying([*layout.example, *layout.names], [name])):
        # An explicit id may be a passage, whose questions have their own ids and labels.
        is_finer = bool(request.id_column) and role in (*ID_ROLES, Role.LABEL)
        return is_finer or (
            is_identifier and example_count > 1 and count >= _NEARLY_ALL * row_count
        )
    if role is Role.LABEL or matches_pattern(vocabulary.STRATUM, name):
        return True
    return is_identifier and (count >= _NEARLY_ALL * example_count or profile.has_fractions([name]))


def _is_unselected_candidate(context: LayoutContext, name: str) -> bool:
    profile, request = context.profile, context.request
    if request.data_kind == "predictions":
        return profile.columns[name].kind == "number" or could_predict(context, name)
    lows, highs = profile.get_ranges([name])
    is_outside = lows[0] < request.range.low or highs[0] > request.range.high
    return profile.columns[name].kind == "number" and not is_outside


def _is_per_example(context: LayoutContext, name: str) -> bool:
    return not context.layout.id or not any(
        context.profile.find_varying(context.layout.example, [name])
    )


def _is_cluster(context: LayoutContext, name: str) -> bool:
    """Whether a column has many groups of examples, and is named or sorted like an id."""
    profile = context.profile
    count = profile.count_distinct(name)
    if count <= MAX_SPLITS or not _is_per_example(context, name) or profile.has_timestamps(name):
        return False
    is_named = context.get_role(name) in (*ID_ROLES, Role.OTHER_ID, Role.PROMPT)
    is_text = profile.columns[name].kind == "text"
    return is_named or (is_text and profile.has_free_text(name)) or profile.is_grouped(name)


def _is_ignorable(context: LayoutContext, name: str) -> bool:
    """Whether the cells show no sign of a cluster, a split, a failure flag or a denominator."""
    profile, layout = context.profile, context.layout
    is_few = profile.count_distinct(name) <= MAX_SPLITS
    if _is_cluster(context, name) or (is_few and _is_per_example(context, name)):
        return False
    values = profile.sample(layout.values[:1])[0]
    if is_few:  # The rows of a failure flag all hold the same placeholder.
        codes = profile.sample_codes(name)
        return all(len(np.unique(values[codes == code])) > 1 for code in np.unique(codes))
    if profile.columns[name].kind == "text" or not profile.has_fractions(layout.values[:1]):
        return True
    counts = values * profile.sample([name])[0]
    is_ratio = np.nanmax(abs(counts - counts.round()), initial=0) < 0.05
    return not is_ratio and vocabulary.is_mean(layout.values[0])


def _propose_key_roles(context: LayoutContext, name: str) -> list[Proposal]:
    """Propose roles for a column that varies between the rows of one candidate and example."""
    profile, layout, request = context.profile, context.layout, context.request
    labels, example_count = profile.get_labels(name), profile.count_distinct(*layout.example)
    averaging = context.propose_ignoring([name], "varies between the repeats of an example")
    if matches_pattern(vocabulary.METRIC, name) or vocabulary.are_metric_names(labels):
        data_kinds = set(map(vocabulary.infer_data_kind, labels))
        is_in_range = all(
            profile.is_within(value, request.range.low, request.range.high)
            for value in layout.values
        )
        return [averaging] if is_in_range and data_kinds <= {None, request.data_kind} else []
    count = profile.count_distinct(name)
    if matches_pattern(vocabulary.TASK, name) and not layout.task:
        is_grid = (
            profile.count_distinct(*layout.example, name) >= _NEARLY_ALL * example_count * count
        )
        as_task = Proposal(f"Each {quote(name)} has its own examples", {"task_column": name})
        return [averaging, as_task] if is_grid else [as_task]
    if context.get_role(name) is Role.LABEL:
        return []
    is_text = profile.columns[name].kind == "text"
    is_counter = (
        not is_text
        and not profile.has_fractions([name])
        and np.ptp(profile.sample_numbers(name)) < count
    )
    if is_counter or count > profile.row_count / example_count:
        return [averaging] if is_counter or _is_ignorable(context, name) else []
    may_be_judge = is_text and context.get_role(name) is None
    may_be_judge = may_be_judge and bool(layout.names or len(layout.values) > 1)
    as_name = (
        [context.propose_name(name)] if request.is_partial or _is_crossed(context, name) else []
    )
    return [*as_name, *([averaging] if may_be_judge else [])]
