"""The `summary` of a `certify` reply."""

from itertools import groupby

from riskbound.display.numbers import format_count, format_significant
from riskbound.errors import quote, quote_all
from riskbound.questions import wording
from riskbound.questions.certify.claim import Condition
from riskbound.questions.certify.request import CertifyOptions
from riskbound.questions.inputs import Inputs
from riskbound.questions.reporting import Fields


def summarize(
    options: CertifyOptions, inputs: Inputs, conditions: list[Condition], fields: Fields
) -> str:
    tested_count = len(fields["candidates"])
    certified, recommended = fields["certified"], fields["recommended"]
    claim, confidence = _format_claim(options, conditions), wording.format_confidence(options)
    baseline_clause = ", counting the baseline" if options.baseline else ""
    tried = f" (of {options.tried:,} tried{baseline_clause})" if options.tried else ""
    candidates = format_count(tested_count, "candidate") + tried
    # Recall counts only the positive examples, but a requirement beside it may count them all.
    largest_inputs = max((item.inputs for item in conditions), key=lambda item: item.sample.n)
    examples = wording.format_examples(largest_inputs, are_pooled=not options.each_task)
    if certified:
        subject = f"{quote_all(certified)} {'each have' if certified[1:] else 'has'}"
        if inputs.metric.get_input_columns().thresholds and certified[1:]:
            subject = "each of them has"
        sentences = [
            f"Certified on {examples}: {len(certified):,} of {candidates}.",
            f"{confidence}, {subject} {claim}.",
        ]
    else:
        sentences = [
            f"Nothing is certified among {candidates} on {examples}.",
            f"{confidence} required, none is shown to have {claim}.",
            "That leaves the claim unproved, not disproved.",
        ]
    if 0 < len(certified) < tested_count:
        sentences.append("For the others that is unproved, not disproved.")
    if certified and certified != [recommended]:
        statistic = wording.format_scoped_mean(inputs)
        criterion = "cheapest" if options.costs else f"one with the best {statistic}"
        sentences.append(f"Of the certified, the {criterion} is {quote(recommended)}.")
    if fields["baseline_mean"] is not None:
        mean = format_significant(fields["baseline_mean"], inputs.scale.width)
        sentences.append(f"On this sample the baseline has {mean}{wording.format_basis(inputs)}.")
    return " ".join(sentences)


def _format_claim(options: CertifyOptions, conditions: list[Condition]) -> str:
    claims = []
    for _, same_inputs in groupby(conditions, lambda condition: id(condition.inputs)):
        first, *others = same_inputs
        relations = " and ".join(condition.relation for condition in (first, *others))
        preprocessing = wording.format_preprocessing(first.inputs)
        claims.append(f"a true {first.noun} {relations}{preprocessing}")
    return ", and ".join(claims) + (", in each of the tasks sent" if options.each_task else "")
