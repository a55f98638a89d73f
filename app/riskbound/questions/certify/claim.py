"""Splits the claim of `certify` into one hypothesis per condition and task."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from riskbound.core.certification import Hypothesis
from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.table import Table
from riskbound.display.numbers import format_number
from riskbound.errors import LimitError, build_conflict_error, build_field_error, quote, quote_all
from riskbound.questions import wording
from riskbound.questions.baseline import find_baseline
from riskbound.questions.certify.request import (
    Bar,
    CertifyOptions,
    Requirement,
    attribute_errors,
    build_needs_examples_error,
)
from riskbound.questions.inputs import Inputs
from riskbound.questions.methods import build_pairs_error
from riskbound.questions.reporting import MAX_TASK_RESULTS, MAX_TASKS


@dataclass(frozen=True)
class Condition:
    """A claim about one metric. For example, `noun` is "precision" and `relation` "above 0.9"."""

    source: Literal["threshold", "baseline", "requirement"]
    inputs: Inputs
    noun: str
    relation: str
    threshold: float
    baseline: int | None = None


@dataclass(frozen=True)
class ClaimPart:
    condition: Condition
    task: str | None
    test: Hypothesis

    @property
    def description(self) -> str:
        suffix = "" if self.task is None else f" in {quote(self.task)}"
        return f"{self.condition.noun} {self.condition.relation}{suffix}"


def build_conditions(options: CertifyOptions, inputs: Inputs) -> Iterator[Condition]:
    # An unknown baseline is reported before the sample is built.
    group = None if options.baseline is None else find_baseline(options.baseline, inputs)
    noun = wording.format_scoped_mean(inputs)
    if options.target is not None:
        yield _build_threshold_condition("threshold", options, inputs, noun)
    if options.baseline is not None:
        baseline, margin = f"that of {quote(options.baseline)}", format_number(abs(options.margin))
        relation = f"better than {baseline}" + (f" by more than {margin}" if options.margin else "")
        if options.margin < 0:
            relation = f"not worse than {baseline} by more than {margin}"
        threshold = -options.margin / inputs.scale.width
        yield Condition("baseline", inputs, noun, relation, threshold, group)
    for number, requirement in enumerate(options.requirements or (), 1):
        with attribute_errors(number):
            metric_inputs = _build_requirement_inputs(requirement, options, inputs)
            _ = metric_inputs.sample  # Built here, so that its errors name the requirement.
        noun = wording.format_scoped_mean(metric_inputs)
        if not metric_inputs.metric.name:
            kind = metric_inputs.scale.kind
            name = quote(requirement.metric) if requirement.metric else f"{kind} #{number}"
            name = wording.mark_clipped(metric_inputs, name)
            noun = f"mean {name}{wording.format_scope(metric_inputs)}"
        yield _build_threshold_condition("requirement", requirement, metric_inputs, noun)


def split_claim(conditions: list[Condition], *, each_task: bool) -> Iterator[ClaimPart]:
    main = conditions[0].inputs
    if each_task:
        main.require_tasks("each_task")
    part_count = len(conditions) * (len(main.preprocessing_summary.tasks) if each_task else 1)
    # Two parts, a threshold and a baseline, are allowed for any number of candidates.
    if part_count > max(2, min(MAX_TASKS, MAX_TASK_RESULTS // main.dictionary.effective_size)):
        message = (
            f"The claim has {part_count:,} parts. The limit is {MAX_TASKS:,}, or "
            f"{MAX_TASK_RESULTS:,} over all candidates. Merge tasks, or send the leading "
            "candidates and set `tried`."
        )
        raise LimitError("too_many_parts", message)
    for condition in conditions:
        inputs = condition.inputs
        by_task = ((name, task.build_pooled_sample()) for name, task in inputs.split_by_task())
        for task, sample in by_task if each_task else [(None, inputs.sample)]:
            estimator = inputs.metric.build_estimator(sample)
            if condition.baseline is not None and not estimator.uses_pairs:
                raise build_pairs_error("baseline", "A comparison with a baseline", "the baseline")
            hypothesis = Hypothesis(estimator, condition.threshold, condition.baseline)
            yield ClaimPart(condition, task, hypothesis)


def _build_threshold_condition(
    source: Literal["threshold", "requirement"], claim: Bar, inputs: Inputs, noun: str
) -> Condition:
    assert claim.target is not None
    relation = f"{'above' if inputs.scale.holds_scores else 'below'} {format_number(claim.target)}"
    return Condition(source, inputs, noun, relation, inputs.scale.to_loss(claim.target))


def _build_requirement_inputs(
    requirement: Requirement, options: CertifyOptions, inputs: Inputs
) -> Inputs:
    metric_options, data_kind = requirement.resolve_options(options, inputs.data_kind)
    if not isinstance(main := inputs.dataset, ExampleDataset):
        raise build_needs_examples_error()
    dataset = main
    if isinstance(values := requirement.losses or requirement.scores, ExampleDataset):
        _check_aligned(values.table, main.table)
        aligned = replace(values.table, examples=main.table.examples)
        dataset = ExampleDataset(aligned, tasks=main.tasks)
        if main.labels and options.na_values:
            dataset = dataset.select_rows(main.find_labeled_rows(options.na_values))
    elif data_kind != "predictions":
        if (table := main.measures.get(requirement.metric or "")) is None:
            message = (
                "A requirement's `metric` needs `predictions`, a log or a long table. "
                "With other data, give the requirement its own `scores` or `losses`."
            )
            raise build_field_error("unknown_metric", "requirements", message)
        dataset = ExampleDataset(table, tasks=main.tasks)
    return replace(inputs, options=metric_options, dataset=replace(dataset, kind=data_kind))


def _check_aligned(table: Table, main: Table) -> None:
    """Require aligned rows, since `table` takes the example IDs and tasks of `main` by index."""
    if unmatched := sorted(set(table.names) ^ set(main.names)):
        message = (
            f"A requirement's values and the main data do not both have {quote_all(unmatched)}. "
            "Send the same candidates in each."
        )
        raise build_field_error("ragged_columns", "requirements", message)
    if table.row_count != main.row_count:
        message = (
            f"A requirement has {table.row_count:,} values for each candidate, and the main data "
            f"has {main.row_count:,}. Send one for each of the main values, in their order."
        )
        raise build_field_error("ragged_columns", "requirements", message)
    have_ids = table.examples and main.examples
    if have_ids and any(
        table.get_example_id(row) != main.get_example_id(row) for row in range(main.row_count)
    ):
        message = (
            "A requirement's values and the main data have different indexes. Put both in the "
            "same order, as with `reindex`."
        )
        raise build_conflict_error("requirements", message)
