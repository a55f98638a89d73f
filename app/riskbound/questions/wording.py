"""Phrases that several summaries share."""

from decimal import ROUND_FLOOR, Decimal

from riskbound.display.numbers import format_count
from riskbound.errors import quote_all
from riskbound.questions.inputs import Inputs
from riskbound.schemas.options import ConfidenceOptions


def format_confidence(options: ConfidenceOptions) -> str:
    percent = (100 * (1 - Decimal(repr(options.delta)))).normalize()
    if percent != round(percent, 7):
        percent = percent.quantize(Decimal("1e-7"), ROUND_FLOOR).normalize()
    looks = f" over all {options.looks:,} planned looks" if options.looks > 1 else ""
    return f"With {percent:f}% confidence{looks}"


def format_among(options: ConfidenceOptions) -> str:
    """Qualify "the true best": with `tried`, it is the best only of the candidates sent."""
    return " of those sent" if options.tried else ""


def format_candidates(inputs: Inputs) -> str:
    dictionary = inputs.dictionary
    text = format_count(dictionary.effective_size, "candidate")
    if dictionary.nominal_size > dictionary.effective_size:
        text += f" ({format_count(dictionary.nominal_size, 'label')} before merging copies)"
    if dictionary.tried:
        text += f" out of {format_count(dictionary.tried, 'candidate')} tried"
    return text


def format_preprocessing(inputs: Inputs) -> str:
    """Return a clause on filling and clipping, or "" if neither changed a value."""
    changes = []
    if inputs.preprocessing_summary.filled:
        changes.append("missing values counted as the worst")
    if inputs.preprocessing_summary.clipped:
        changes.append(f"{inputs.scale.plural_name} clipped to {inputs.scale}")
    return f", with {' and '.join(changes)}" if changes else ""


def format_basis(inputs: Inputs) -> str:
    """Qualify an estimate or a comparison that refers to filled or clipped values."""
    return f" on those {mark_clipped(inputs, 'values')}" if format_preprocessing(inputs) else ""


def mark_clipped(inputs: Inputs, noun: str) -> str:
    """Prefix `noun` with "clipped" if any value was."""
    return f"clipped {noun}" if inputs.preprocessing_summary.clipped else noun


def format_mean(inputs: Inputs) -> str:
    """Return the name of the sample statistic, such as "mean loss", "F1" or "clipped MSE"."""
    noun = mark_clipped(inputs, inputs.scale.mean_name)
    return noun if inputs.scale.metric_name else f"mean {noun}"


def format_examples(inputs: Inputs, *, are_pooled: bool = True) -> str:
    """Describe the examples used: their count, and their classes and tasks."""
    tasks, losses = inputs.preprocessing_summary.tasks, inputs.prepared.example_losses
    text = format_count(inputs.sample.n, "example")
    if losses:
        text = inputs.metric.format_examples(inputs.sample.n, losses.classes)
    if len(tasks) > 1:
        is_averaged = inputs.preprocessing.averages_tasks
        preposition = "pooled from" if are_pooled and not is_averaged else "in"
        weight = " equally weighted" if is_averaged else ""
        text += f" {preposition} {len(tasks):,}{weight} tasks ({quote_all(tasks)})"
    if unlabeled := inputs.preprocessing_summary.unlabeled:
        text += f" (leaving out {format_count(unlabeled, 'unlabeled row')})"
    return text


def format_scoped_mean(inputs: Inputs) -> str:
    """Return the statistic with its scope, such as "balanced accuracy over those classes"."""
    return format_mean(inputs) + format_scope(inputs)


def format_scope(inputs: Inputs) -> str:
    average = " averaged over the tasks sent" if inputs.preprocessing.averages_tasks else ""
    return inputs.metric.format_scope() + average
