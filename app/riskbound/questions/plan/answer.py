"""Computes the sample size of `plan` and builds its reply."""

from riskbound.core.allocation import TESTS_ONLY
from riskbound.core.methods.base import ClosedFormMethod
from riskbound.core.planning import (
    Plan,
    compute_exact_plan,
    estimate_gate_plan,
    estimate_selection_plan,
)
from riskbound.core.sample import PairedSample
from riskbound.core.selection import select_group
from riskbound.datasets.aggregated import MeanDataset
from riskbound.display.numbers import format_count, format_number, format_upper_bound
from riskbound.errors import build_field_error, quote
from riskbound.questions import caveats, reporting, wording
from riskbound.questions.baseline import find_baseline
from riskbound.questions.inputs import Inputs
from riskbound.questions.methods import allocate_delta, build_pairs_error, choose_method
from riskbound.questions.plan.schema import PlanOptions, PlanReply

_CLOSE_PILOT = "The pilot cannot tell these candidates apart, so the plan takes them as tied."


def build_reply(options: PlanOptions, inputs: Inputs) -> PlanReply:
    if options.baseline is not None:
        return _plan_gate(options, inputs, options.baseline)
    method = choose_method(options, inputs)
    name, _ = method.get_description()
    dictionary, width = inputs.dictionary, inputs.scale.width
    target = options.target_excess_risk
    assert target is not None
    pilot_bound, notes = None, list(caveats.build_constant_notes(method, inputs))
    if not isinstance(method, ClosedFormMethod):
        pilot = inputs.sample
        if not isinstance(pilot, PairedSample):
            raise build_pairs_error("method", "An estimate for `gaffke`", "the selected candidate")
        selection = select_group(pilot, method)
        plan = estimate_selection_plan(method.allocation, pilot, selection, target, width)
        pilot_bound = width * selection.excess_risk_bound
        tied_groups = selection.ranking[selection.in_best_set[selection.ranking]]
        best_set = [dictionary.groups[group].name for group in tied_groups]
        summary = _summarize_estimate(options, inputs, plan, len(best_set))
        if len(best_set) > 1:
            notes.append(caveats.build_note("close_pilot", _CLOSE_PILOT, best_set))
    else:
        plan = compute_exact_plan(method, target, width)
        summary = _summarize_exact(options, inputs, plan, name)
    if dictionary.effective_size == 1 and not dictionary.tried:
        plan = Plan(1, plan.max_n, 0.0)
        summary = "There is only one candidate, so it is the best on any number of examples."
    elif target >= width:
        plan = Plan(1, plan.max_n, width)
        summary = "The target is as wide as the range, so any candidate meets it on any examples."
    notes += reporting.build_vacuous_notes({"target_excess_risk": target}, width)
    return PlanReply(
        n=plan.n,
        exact=pilot_bound is None,
        summary=summary,
        method=name,
        target_excess_risk=target,
        planned_bound=plan.bound,
        pilot_n=inputs.sample.n if inputs.data_kind else None,
        pilot_excess_risk_bound=pilot_bound,
        **reporting.build_promise_fields(options, inputs, notes),
    )


def _plan_gate(options: PlanOptions, inputs: Inputs, baseline: str) -> PlanReply:
    if not inputs.data_kind:
        message = "A gate is planned from a pilot. Send its `losses`, `scores` or `predictions`."
        raise build_field_error("no_data", "losses", message)
    group, pilot, width = find_baseline(baseline, inputs), inputs.sample, inputs.scale.width
    if not isinstance(pilot, PairedSample):
        raise build_pairs_error("baseline", "A plan for a gate", "the baseline")
    allocation = allocate_delta(options, inputs, TESTS_ONLY)
    plan, worst_group = estimate_gate_plan(allocation, pilot, group, -options.margin, width)
    sample_size = (
        f"about {format_count(plan.n, 'fresh example')}"
        if plan.n
        else f"over {plan.max_n:,} examples"
    )
    summary = (
        f"A candidate that is truly level with {quote(baseline)}{_format_clipped(inputs)} needs "
        f"{sample_size} to pass `certify` at a margin of {format_number(options.margin)} four "
        "times in five. This is an estimate from a pilot of "
        f"{wording.format_examples(inputs)}{wording.format_preprocessing(inputs)}, not a guarantee."
    )
    if any({group, worst_group} <= set(groups) for groups in pilot.find_identical_groups()):
        summary += " The pilot shows no disagreement at all, so the real need may be far greater."
    elif pilot.group_count > 2:
        name = quote(inputs.dictionary.groups[worst_group].name)
        summary += f" It supposes as many disagreements as {name} has, which needs the most."
    return PlanReply(
        n=plan.n,
        exact=False,
        summary=summary,
        method="gaffke",
        target_excess_risk=None,
        baseline=baseline,
        margin=options.margin,
        planned_bound=plan.bound,
        pilot_n=pilot.n,
        pilot_excess_risk_bound=None,
        **reporting.build_promise_fields(options, inputs),
    )


def _summarize_exact(options: PlanOptions, inputs: Inputs, plan: Plan, method: str) -> str:
    if plan.n is None:
        return f"{_format_unreachable(options, inputs, plan)} Choose a larger target."
    is_rounded = isinstance(inputs.dataset, MeanDataset) and inputs.dataset.decimals is not None
    unrounded = " and results that are not rounded" if is_rounded else ""
    return (
        f"`{method}` needs {format_count(plan.n, 'fresh example')} to select among "
        f"{wording.format_candidates(inputs)}. {wording.format_confidence(options)}, the one that "
        f"it selects will then be worse than the true best{wording.format_among(options)}"
        f"{_format_clipped(inputs)} by at most {format_number(options.target_excess_risk or 0)}, "
        f"given the listed assumptions{unrounded}."
    )


def _summarize_estimate(options: PlanOptions, inputs: Inputs, plan: Plan, tie_count: int) -> str:
    if plan.n is None:
        result = _format_unreachable(options, inputs, plan)
        caveat = "the target may be within reach"
    else:
        result = (
            f"About {format_count(plan.n, 'fresh example')} should bring the default method's "
            f"bound on excess risk{_format_clipped(inputs)} down to "
            f"{format_number(options.target_excess_risk or 0)}."
        )
        caveat = "it may be ten times too large, or far more"
    estimate = (
        f"{result} This is an estimate from a pilot of {format_count(inputs.sample.n, 'example')}"
        f"{wording.format_preprocessing(inputs)}, not a guarantee."
    )
    if tie_count == 1:
        return estimate
    return (
        f"{estimate} It takes the {tie_count:,} candidates that the pilot cannot tell apart as "
        f"tied; if there is a real gap between them, {caveat}."
    )


def _format_clipped(inputs: Inputs) -> str:
    return " on clipped values" if inputs.preprocessing_summary.clipped else ""


def _format_unreachable(options: PlanOptions, inputs: Inputs, plan: Plan) -> str:
    return (
        f"A target of {format_number(options.target_excess_risk or 0)} is out of reach: even "
        f"{plan.max_n:,} examples would give a bound of {format_upper_bound(plan.bound)}"
        f"{_format_clipped(inputs)}."
    )
