"""Checks for tables whose cells aggregate many examples: leaderboards, folds and trials."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from riskbound.errors import quote, quote_all
from riskbound.readers.layout import metrics, vocabulary
from riskbound.readers.layout.context import LayoutContext, LayoutViolation, Proposal
from riskbound.readers.layout.profile import filter_matching
from riskbound.readers.layout.vocabulary import ID_ROLES, Role, matches_pattern, most_match

MAX_LEADERBOARD_ROWS = 200
_MAX_SCANNED_COLUMNS = 50
_MIN_UNNAMED_EXAMPLES = 30
_EXAMPLE_OPTIONS = ("id_column", "no_id_column", "task_column", "transposed", "missing", "clip")
_EXPORT_HINT = "Export each candidate's result or prediction for each example of a held-out set"
_MEANS_HINT = (
    "Send one result per example, or send plain means as `mean_scores` or `mean_losses` with `n`. "
    "F1, precision, recall and AUC are not means, and need the `predictions`. Results that a "
    "tuner optimised are no evidence: evaluate its choices on held-out examples"
)


def check_not_cross_validation(context: LayoutContext) -> Iterator[LayoutViolation]:
    layout = context.layout
    # Beside example ids, `fold1` is the model that was trained on that fold.
    has_ids = context.get_role(layout.id) in ID_ROLES
    are_candidates = has_ids or context.request.candidate_columns
    columns = [*layout.unused, *(() if are_candidates else layout.values[:_MAX_SCANNED_COLUMNS])]
    keys = [] if has_ids else [layout.id] if layout.id else context.get_unused(Role.REPEAT)
    row_count = context.profile.row_count
    if (
        len(filter_matching(vocabulary.NUMBERED_FOLD, columns)) > 1
        or most_match(vocabulary.NUMBERED_FOLD, get_row_labels(context))
        or any(
            name == layout.id or context.profile.count_distinct(name, *layout.names) == row_count
            for name in filter_matching(vocabulary.FOLD, keys)
        )
    ):
        message = "The table holds cross-validation folds, which are not independent examples"
        yield LayoutViolation("not_per_example", message, _EXPORT_HINT)


def check_not_trials(context: LayoutContext) -> Iterator[LayoutViolation]:
    layout = context.layout
    columns = [*layout.unused, *layout.values[:_MAX_SCANNED_COLUMNS]]
    has_ids = context.get_role(layout.id) in ID_ROLES or context.request.candidate_columns
    is_named_by_time = context.request.has_means and any(
        map(context.profile.has_timestamps, layout.names)
    )
    if not has_ids and (is_named_by_time or filter_matching(vocabulary.TUNER_COLUMN, columns)):
        message = (
            "The rows are a tuner's trials. They are not examples, and the tuner chose and pruned "
            "them using the same results"
        )
        yield LayoutViolation("not_per_example", message, _EXPORT_HINT)


def check_per_example(context: LayoutContext) -> Iterator[LayoutViolation]:
    profile, layout, request = context.profile, context.layout, context.request
    names, values = layout.names, layout.values
    message, proposals = "", propose_means(context, values)
    has_ids = request.no_id_column or context.get_role(layout.id) in ID_ROLES
    if request.is_partial:
        return
    if layout.shape == "transposed":
        if vocabulary.are_metric_names(values):
            message = f"The columns are metrics, not examples: {quote_all(values)}"
    elif vocabulary.are_metric_names(labels := get_row_labels(context)):
        message = "Each row holds another metric, not an example"
        # The reader transposes such a leaderboard, so `n` is all that it lacks.
        rows = (
            sorted(filter(vocabulary.is_mean, labels)) if len(labels) == profile.row_count else []
        )
        proposals = (replace(proposal, needs=("n",)) for proposal in propose_means(context, rows))
    elif names and profile.count_distinct(*names) == profile.row_count:
        if not layout.id and len(values) > 1 and not context.measures:
            yield build_transposed_violation(context, f"{quote(names[0])} names candidates")
        elif not layout.id or profile.count_distinct(*layout.example) == profile.row_count > 1:
            message = "The table has one row for each candidate, and no example that two share"
    elif _are_rows_aggregates(context, labels):
        message = "The rows hold aggregates of whole runs or datasets, not single examples"
        proposals = iter(()) if names or most_match(vocabulary.TASK, labels) else proposals
    elif layout.shape == "wide" and request.transposed is None and not request.id_column:
        is_open = (
            not request.candidate_columns and context.get_role(layout.id) is not Role.EXAMPLE_ID
        )
        if is_open and len(values) > 2 and most_match(vocabulary.NUMBERED_EXAMPLE, values[:3]):
            yield build_transposed_violation(context, "its columns are named like examples")
        elif is_open and labels and not has_ids:
            if len(values) > profile.row_count:
                yield build_transposed_violation(context, "it has more columns than rows")
            elif most_match(vocabulary.MODEL, labels):
                yield build_transposed_violation(context, "its rows are named like candidates")
    if message:
        yield LayoutViolation("not_per_example", message, _MEANS_HINT, proposals)


def _are_rows_aggregates(context: LayoutContext, labels: set[str]) -> bool:
    """Whether fractions under an aggregate's name, or beside dataset names, lack an example id."""
    profile, layout, request = context.profile, context.layout, context.request
    has_ids = request.id_column or request.no_id_column or context.get_role(layout.id) in ID_ROLES
    if has_ids or not context.is_alone:
        return False
    is_aggregate = any(measure.is_aggregate and measure.is_bare for measure in context.measures)
    sets = filter_matching(vocabulary.TASK, layout.ids if is_aggregate else ())
    if not layout.id:
        sets = filter_matching(vocabulary.TASK, layout.unused)
    is_by_set = sets and profile.count_distinct(*sets, *layout.names) == profile.row_count
    is_by_run = is_aggregate and not layout.names and not layout.id
    is_suspect = is_by_set or is_by_run or most_match(vocabulary.TASK, labels)
    is_short = profile.row_count <= MAX_LEADERBOARD_ROWS
    return bool(is_suspect) and is_short and profile.has_fractions(layout.values)


def build_transposed_violation(context: LayoutContext, reason: str) -> LayoutViolation:
    values = context.layout.values
    are_examples = len(values) >= _MIN_UNNAMED_EXAMPLES or not context.profile.has_fractions(values)
    proposals = list(propose_means(context, values))
    if are_examples or most_match(vocabulary.NUMBERED_EXAMPLE, values):
        proposals = [Proposal("Rows are candidates and columns examples", {"transposed": True})]
    hint = (
        "Set `transposed` to true if each column is an example, or to false if each row is. "
        "If the cells are means over many examples, send `mean_scores` or `mean_losses`"
    )
    message = f"The table may be transposed: {reason}"
    return LayoutViolation("maybe_transposed", message, hint, proposals)


def check_means(context: LayoutContext) -> Iterator[LayoutViolation]:
    """A leaderboard has one row per candidate, one test set, and one metric that is a mean."""
    profile, layout, request = context.profile, context.layout, context.request
    values = layout.values
    for name in profile.find_varying((), filter_matching(vocabulary.SIZE, layout.unused)):
        message = "The rows differ in their number of examples, so they are not about one test set"
        yield LayoutViolation("unclear_column", message, "Send the rows of one set", column=name)
    if (profile.count_distinct(*layout.names) if layout.names else 1) < profile.row_count:
        message = "A leaderboard has a row for each candidate, but these share a name or lack one"
        data_kind = request.data_kind.removeprefix("mean_")
        hint = (
            "Keep the rows of one metric and one test set, and set `name_columns` to the columns "
            f"that name a candidate. If the rows are examples, send the table as `{data_kind}`"
        )
        proposals = []
        if context.get_unused(*ID_ROLES) or not (layout.names or context.measures):
            removed = dict.fromkeys(("n", "binary", "decimals", "transposed"))
            proposals.append(Proposal("Rows are examples", removed, data_kind))
        yield LayoutViolation("duplicate_candidate", message, hint, proposals)
    columns = [*layout.unused, *layout.names, *filter(None, [layout.task])]
    descriptors = metrics.find_descriptor_columns(profile, columns, with_tasks=True)
    yield from map(metrics.build_mixed_metrics_violation, profile.find_varying((), descriptors))
    if len(values) > 1 and (layout.names or any(measure.is_bare for measure in context.measures)):
        message, proposals = f"The means could be in any of {quote_all(values)}", []
        proposals += propose_means(context, values)
        yield LayoutViolation("unclear_value_column", message, "Set `value_column`", proposals)
    others = profile.filter_measures(context.get_unused(None, Role.VALUE))
    for violation in metrics.check_plain_mean(context):
        yield replace(violation, proposals=propose_means(context, others))
    texts = [name for name in context.get_unused(None) if profile.columns[name].kind == "text"]
    if unknown := list(profile.find_varying((), texts)):
        message = "A column of text differs between the rows, so they may not be comparable"
        hint = "If all rows are finished runs on one test set, name it in `ignore_columns`"
        proposal = context.propose_ignoring(unknown, "describes the candidates, not the test set")
        proposals = [] if filter_matching(vocabulary.STATUS, unknown) else [proposal]
        yield LayoutViolation("unclear_column", message, hint, proposals, unknown[0])


def check_size_and_scale(context: LayoutContext) -> Iterator[LayoutViolation]:
    """Propose the `n` and the percent scale that a leaderboard itself shows."""
    profile, layout, request = context.profile, context.layout, context.request
    for name in filter_matching(vocabulary.SIZE, layout.unused):
        sizes = profile.sample_numbers(name)
        if len(sizes) and sizes[0] >= 1 and sizes[0] % 1 == 0:
            proposals = [Proposal(f"{quote(name)} gives `n`", {"n": int(sizes[0])})]
            hint = "Set `n`, or name the column in `ignore_columns` if it counts something else"
            if request.n is None:
                yield LayoutViolation("invalid_field", "Means need `n`", hint, proposals, name)
            elif sizes[0] < request.n:
                message = "The table gives a candidate fewer examples than `n`"
                yield LayoutViolation("conflicting_options", message, hint, proposals, name)
    lows, highs = profile.get_ranges(layout.values)
    is_default = request.data_kind == "mean_scores" and "range" not in request.explicit_options
    if is_default and lows.min() >= 0 and request.range.high < highs.max() <= 100:
        proposal = Proposal("the means are in percent", {"range": {"low": 0, "high": 100}})
        hint = "Set `range` to the lowest and the highest possible score"
        yield LayoutViolation("out_of_range", "A mean is outside `range`", hint, [proposal])


def propose_means(context: LayoutContext, names: Sequence[str]) -> Iterator[Proposal]:
    """Propose each recognised mean, or else the first column: a later one may be its error."""
    request = context.request
    names = [name for name in names if not matches_pattern(vocabulary.NOT_A_METRIC, name)]
    is_rank = (
        len(names) > 1
        and names[0] in context.profile.columns
        and context.profile.is_row_counter(names[0])
    )
    names = names[is_rank:]
    removed = () if request.has_means else (*_EXAMPLE_OPTIONS, "candidate_columns", "range")
    for name in filter(vocabulary.is_mean, [*filter(vocabulary.infer_measure, names)] or names[:1]):
        data_kind = vocabulary.infer_data_kind(name) or request.data_kind.removeprefix("mean_")
        changes = dict.fromkeys(removed) | {"value_column": name}
        description = f"{quote(name)} is each candidate's mean over `n` examples"
        yield Proposal(description, changes, f"mean_{data_kind}")


def get_row_labels(context: LayoutContext) -> set[str]:
    """Return the labels in the first key or text column of a short table."""
    profile, layout = context.profile, context.layout
    texts = [name for name in layout.unused if profile.columns[name].kind == "text"]
    name = next(iter([*layout.ids, *layout.names, *texts]), None)
    is_text = name is not None and profile.columns[name].kind == "text"
    if not name or not is_text or profile.row_count > MAX_LEADERBOARD_ROWS:
        return set()
    return profile.get_labels(name)
