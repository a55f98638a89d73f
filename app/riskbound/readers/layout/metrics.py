"""Checks the names of the values: their direction, and whether they are one plain mean."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from riskbound.errors import quote
from riskbound.readers.layout import vocabulary
from riskbound.readers.layout.context import LayoutContext, LayoutViolation, Proposal
from riskbound.readers.layout.profile import Profile, filter_matching


def check_mean_names(names: Iterable[str], override: str) -> Iterator[LayoutViolation]:
    for name in names:
        if not vocabulary.is_mean(name):
            message = f"{quote(name)} is not a plain mean of one value for each of `n` examples"
            hint = "Send the `predictions` and labels, or a mean such as accuracy"
            yield LayoutViolation(
                "not_a_mean", message, f"{hint}. If it is such a mean, {override}"
            )


def check_name_direction(name: str, data_kind: str, override: str) -> Iterator[LayoutViolation]:
    expected = vocabulary.infer_data_kind(name)
    if expected and data_kind.endswith(("scores", "losses")) and expected not in data_kind:
        better = "higher" if expected == "scores" else "lower"
        expected = f"mean_{expected}" if data_kind.startswith("mean_") else expected
        message = f"{quote(name)} is better when {better}, but it was sent as `{data_kind}`"
        hint = f"Send it as `{expected}`. If the name misleads, {override}"
        proposals = [Proposal(f"{better.title()} is better", {}, expected)]
        yield LayoutViolation("wrong_direction", message, hint, proposals)


def find_descriptor_columns(
    profile: Profile, names: Sequence[str], *, with_tasks: bool = False
) -> list[str]:
    """Find the text columns that name each row's metric or, `with_tasks`, its test set."""
    tasks = filter_matching(vocabulary.TASK, names) if with_tasks else []
    # A column that holds only "error" has the kind `number`, as if every run had failed.
    return [
        name
        for name in [*filter_matching(vocabulary.METRIC, names), *tasks]
        if profile.columns[name].kind == "text" or not np.isfinite(profile.sample([name])).any()
    ]


def build_mixed_metrics_violation(column: str) -> LayoutViolation:
    subject = "metric" if vocabulary.matches_pattern(vocabulary.METRIC, column) else "test set"
    message = f"The candidates' values are not all about one {subject}"
    hint = f"Send the rows of one {subject}, or name the column in `ignore_columns` if they are"
    return LayoutViolation("unclear_column", message, hint, column=column)


def check_plain_mean(context: LayoutContext) -> Iterator[LayoutViolation]:
    values = context.layout.values
    for column, names in _list_metrics_in_cells(context):
        yield from check_mean_names(names, f"name {quote(column)} in `ignore_columns`")
    # Several columns are candidates, and one of those may be called `weighted`.
    names = list(values) if len(values) == 1 else context.profile.filter_measures(values)
    for violation in check_mean_names(names, "rename the column"):
        yield replace(violation, column=values[0])


def check_direction(context: LayoutContext) -> Iterator[LayoutViolation]:
    values, measures, request = context.layout.values, context.measures, context.request
    if request.check_direction is False:
        return
    override = "set `check_direction` to false"
    names = [name for _, names in _list_metrics_in_cells(context) for name in names]
    if any(map(vocabulary.infer_data_kind, names)):
        for name in names:
            yield from check_name_direction(name, request.data_kind, override)
    elif len(measures) == len(values) and len({measure.data_kind for measure in measures}) == 1:
        for violation in check_name_direction(values[0], request.data_kind, override):
            proposals = list(violation.proposals)
            if measures[0].is_generic:  # A toxicity score is a loss.
                proposals.append(Proposal("Lower is better", {"check_direction": False}))
            yield replace(violation, proposals=proposals)


def _list_metrics_in_cells(context: LayoutContext) -> Iterator[tuple[str, list[str]]]:
    """A column such as `metric` names the values, unless the value column's own name does."""
    if not any(measure.is_bare and not measure.is_generic for measure in context.measures):
        for column in find_descriptor_columns(context.profile, context.layout.unused):
            yield column, sorted(context.profile.get_labels(column))
