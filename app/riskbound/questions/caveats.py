"""The notes and assumptions of a reply."""

from collections.abc import Iterable, Iterator, Mapping

from riskbound.core.methods.base import Method
from riskbound.core.methods.bernstein import BernsteinMethod
from riskbound.datasets.aggregated import MeanDataset
from riskbound.display.numbers import format_count
from riskbound.errors import format_list, quote, quote_all
from riskbound.questions.inputs import Inputs
from riskbound.schemas.data import MEAN_KINDS
from riskbound.schemas.options import BaseOptions, ConfidenceOptions, MethodOptions
from riskbound.schemas.parts import Assumption, Note
from riskbound.schemas.reading import Reading
from riskbound.schemas.replies import QuestionReply


def build_note(code: str, message: str, candidates: Iterable[str] = ()) -> Note:
    return Note(code=code, message=message, candidates=list(candidates))


def attach_reading[ReplyT: QuestionReply](reply: ReplyT, reading: Reading | None) -> ReplyT:
    """Return a copy of `reply` with `reading`, and a note on its ignored columns."""
    notes = reply.notes
    if reading and (ignored := reading.ignored_columns):
        message = f"These columns were left out: {quote_all(ignored)}."
        notes = [build_note("ignored_columns", message), *notes]
    return reply.model_copy(update={"reading": reading, "notes": notes})


def build_data_notes(inputs: Inputs) -> Iterator[Note]:
    if not inputs.data_kind:
        return
    sample, scale, summary = inputs.sample, inputs.scale, inputs.preprocessing_summary
    if inputs.has_repeats:
        yield build_note(
            "repeats_averaged",
            f"{summary.rows:,} rows are repeats of "
            f"{format_count(inputs.example_count, 'example')}. Each example's rows were averaged, "
            "and count once.",
        )
    if summary.unlabeled:
        rows = format_count(summary.unlabeled, "row")
        message = f"Left out for every candidate, as the label is in `na_values`: {rows}."
        yield build_note("unlabeled_rows", message)
    if summary.filled:
        filled = format_count(sum(summary.filled.values()), "missing value")
        message = f"The reply is about the {scale.mean_name} with {filled} counted as the worst"
        message += f": {_format_counts(summary.filled)}."
        yield build_note("missing_filled", message, sorted(summary.filled))
    if summary.clipped:
        clipped = format_count(sum(summary.clipped.values()), "value")
        message = f"The reply is about the {scale.mean_name} with {clipped} clipped to {scale}."
        yield build_note("clipped", message, sorted(summary.clipped))
    if grid_step := inputs.dataset.grid_step:
        yield build_note(
            "rounded_to_grid",
            f"Values were counted on a grid with a step of {grid_step:g}. Each limit moves "
            "them toward its safe side, which widens it by at most that step.",
        )
    for identical_groups in sample.find_identical_groups():
        names = [inputs.dictionary.groups[group].name for group in identical_groups]
        message = (
            f"{quote_all(names)} agree on every example. A sample cannot show that they are "
            "copies, so they count apart; if you know that they are, declare `same_as`."
        )
        yield build_note("sample_agreement", message, names)


def _format_counts(counts: Mapping[str, int]) -> str:
    sorted_names = sorted(counts, key=lambda name: (-counts[name], name))
    return format_list([f"{counts[name]:,} of {quote(name)}" for name in sorted_names])


def build_constant_notes(method: Method, inputs: Inputs) -> Iterator[Note]:
    if not isinstance(method, BernsteinMethod) or not inputs.data_kind:
        return
    if len(violations := method.find_variance_violations(inputs.sample)):
        message = (
            "The sample makes `bernstein_constant` implausible: these candidates differ from the "
            "leader more often than their gaps allow. If it is too small, the bounds on excess "
            "risk and the best set do not hold. The default method needs no constant."
        )
        names = [inputs.dictionary.groups[group].name for group in violations.tolist()]
        yield build_note("doubtful_constant", message, names)


def build_assumptions(options: BaseOptions, inputs: Inputs) -> list[Assumption]:
    noun = inputs.metric.value_name or inputs.scale.kind
    checked, trusted = _list_checked(inputs, noun), _list_trusted(options, inputs, noun)
    return [
        Assumption(code=code, statement=statement, status=status)
        for status, statements in (("checked", checked), ("trusted", trusted))
        for code, statement in statements
    ]


def _has_copies(inputs: Inputs) -> bool:
    return inputs.dictionary.nominal_size > inputs.dictionary.effective_size


def _list_checked(inputs: Inputs, noun: str) -> Iterator[tuple[str, str]]:
    if not inputs.data_kind or inputs.data_kind in MEAN_KINDS:
        return
    scale, suffix = inputs.scale, " once clipped" if inputs.preprocessing_summary.clipped else ""
    if inputs.metric.requires_range:
        yield "sample_in_range", f"Every {noun} in the sample lies in {scale}{suffix}."
    if _has_copies(inputs):
        yield "copies_agree", "The data that came for copies show no difference between them."


def _list_trusted(options: BaseOptions, inputs: Inputs, noun: str) -> Iterator[tuple[str, str]]:
    has_tasks = len(inputs.preprocessing_summary.tasks) > 1
    is_stratified = inputs.preprocessing.averages_tasks or getattr(options, "each_task", False)
    # `betting` holds for tasks of fixed sizes, however they are weighted.
    is_stratified |= has_tasks and getattr(options, "method", None) == "betting"
    source = "each task's distribution" if is_stratified else "the distribution that you care about"
    yield "independent_examples", f"The examples are independent draws from {source}."
    yield (
        "fixed_in_advance",
        "The candidates and the options were fixed before these examples were seen, and no "
        "candidate was trained or tuned on them.",
    )
    if inputs.preprocessing_summary.clipped or inputs.preprocessing.clip:
        yield "bounded", f"What matters is the {noun} clipped to {inputs.scale}."
    elif inputs.metric.requires_range:
        yield "bounded", f"No {noun} can ever lie outside {inputs.scale}."
    if has_tasks and not is_stratified:
        statement = "The examples are draws from the mix of these tasks that you care about."
        yield "pooled_tasks", statement
    if isinstance(options, ConfidenceOptions):
        if options.tried:
            tried = format_count(options.tried, "candidate")
            yield "tried", f"All those sent, any baseline too, are among {tried} fixed in advance."
        else:
            yield "all_sent", "No candidate was left out because of its results on these examples."
        looks = format_count(options.looks, "look")
        yield "looks", f"There will be at most {looks} at the results, at sizes fixed in advance."
    if _has_copies(inputs):
        yield "copies", "Merged candidates have the same loss on every possible example."
    if inputs.has_repeats:
        yield "repeats", "The number of rows for an example did not depend on its results."
    if getattr(options, "baseline", None):
        yield "baseline", "The baseline was named in advance, not picked from these results."
    if isinstance(options, MethodOptions) and options.bernstein_constant is not None:
        yield (
            "bernstein_condition",
            f"With losses scaled to [0, 1], Var(loss − best loss) ≤ {options.bernstein_constant:g} "
            "· (risk − best risk) for every candidate, all evaluated on the same examples.",
        )
    if isinstance(dataset := inputs.dataset, MeanDataset):
        yield (
            "plain_means",
            f"Each figure is a plain mean of one value per example, over the same "
            f"{format_count(inputs.sample.n, 'example')}. F1, precision, recall, AUC and macro "
            "averages are not.",
        )
        if dataset.is_binary:
            yield "binary", "Every value behind the means was at an end of the range."
        if dataset.decimals is None:
            yield "unrounded_means", "The means are unrounded. If they are not, set `decimals`."
        else:
            precision = format_count(dataset.decimals, "decimal place")
            yield "rounded_means", f"The means were rounded to the nearest at {precision}."
    elif inputs.data_kind:
        yield "same_examples", "Every candidate was evaluated on the same examples."
