"""Runs the hypothesis tests of `certify` and builds its reply, in the units of the data."""

from operator import itemgetter

import numpy as np

from riskbound.core.certification import Certification, certify_groups, choose_certification_split
from riskbound.questions import reporting
from riskbound.questions.certify.claim import ClaimPart, build_conditions, split_claim
from riskbound.questions.certify.request import CertifyOptions
from riskbound.questions.certify.schema import CertifyReply
from riskbound.questions.certify.summary import summarize
from riskbound.questions.costs import find_cheapest, get_group_costs
from riskbound.questions.inputs import Inputs
from riskbound.questions.methods import allocate_delta
from riskbound.questions.reporting import Fields


def build_reply(options: CertifyOptions, inputs: Inputs) -> CertifyReply:
    costs = get_group_costs(options.costs, inputs)
    conditions = list(build_conditions(options, inputs))
    parts = list(split_claim(conditions, each_task=options.each_task))
    tests = [part.test for part in parts]
    result = certify_groups(
        tests, allocate_delta(options, inputs, choose_certification_split(tests))
    )

    means, groups = inputs.sample.means, inputs.dictionary.groups
    candidates = sorted(
        _build_candidates(options, inputs, parts, result),
        key=itemgetter("adjusted_p_value", "p_value", "empirical_risk"),
    )
    certified = result.tested[result.adjusted_p_values <= options.delta]
    # Break ties in the mean by p-value: a stricter threshold often has the same mean.
    p_values = dict(zip(result.tested.tolist(), result.p_values.tolist(), strict=True))
    ranked_groups = sorted(certified.tolist(), key=lambda group: (means[group], p_values[group]))
    baseline = next((item.baseline for item in conditions if item.baseline is not None), None)
    best = groups[ranked_groups[0]].name if ranked_groups else None
    baseline_mean = None if baseline is None else inputs.scale.to_value(float(means[baseline]))
    fields = {
        "passed": bool(ranked_groups),
        "certified": [candidate["name"] for candidate in candidates if candidate["certified"]],
        "recommended": find_cheapest(ranked_groups, costs) if costs else best,
        "baseline_mean": baseline_mean,
        "candidates": candidates,
    }
    requirements = [item.inputs for item in conditions if item.source == "requirement"]
    return CertifyReply(
        summary=summarize(options, inputs, conditions, fields),
        n=inputs.sample.n,
        max_risk=options.max_risk,
        min_score=options.min_score,
        baseline=options.baseline,
        margin=options.margin if options.baseline else None,
        grid_step=inputs.dataset.grid_step,
        **fields,
        **reporting.build_promise_fields(options, inputs, [], *requirements),
    )


def _build_candidates(
    options: CertifyOptions, inputs: Inputs, parts: list[ClaimPart], result: Certification
) -> list[Fields]:
    scale, tested = inputs.scale, result.tested
    descriptions = [part.description for part in parts]
    nulls = [None] * len(tested)

    def compute_max_p_values(source: str) -> object:
        mask = [part.condition.source == source for part in parts]
        return result.hypothesis_p_values[mask].max(axis=0) if any(mask) else nulls

    means = [
        part.condition.inputs.scale.to_value(part.test.estimator.sample.means) for part in parts
    ]
    p_values = result.hypothesis_p_values
    by_group = zip(np.transpose(means)[tested].tolist(), p_values.T.tolist(), strict=True)
    tasks = [part.task for part in parts]
    scores = scale.to_score(inputs.sample.means[tested]) if scale.holds_scores else nulls
    columns = {
        "empirical_score": scores,
        "threshold_p_value": compute_max_p_values("threshold"),
        "baseline_p_value": compute_max_p_values("baseline"),
        "p_value": result.p_values,
        "adjusted_p_value": result.adjusted_p_values,
        "parts": [
            reporting.to_rows({"claim": descriptions, "task": tasks, "mean": mean, "p_value": p})
            for mean, p in by_group
        ],
        "weakest_part": [descriptions[index] for index in p_values.argmax(axis=0).tolist()],
        "certified": result.adjusted_p_values <= options.delta,
    }
    sample_rows = reporting.to_rows(reporting.build_sample_columns(inputs))
    tests = zip(tested.tolist(), reporting.to_rows(columns), strict=True)
    return [sample_rows[group] | row for group, row in tests]
