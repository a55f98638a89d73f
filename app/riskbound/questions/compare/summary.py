"""The `summary` of a `compare` reply."""

from collections import defaultdict
from collections.abc import Iterator

from riskbound.display.numbers import (
    format_count,
    format_interval,
    format_number,
    format_significant,
)
from riskbound.errors import quote, quote_all
from riskbound.questions import wording
from riskbound.questions.compare.schema import CompareOptions
from riskbound.questions.inputs import Inputs
from riskbound.questions.reporting import Fields

_MAX_UNDECIDED_NAMES = 3


def summarize(
    options: CompareOptions,
    inputs: Inputs,
    ranked: list[Fields],
    baseline: int | None,
    cheapest: str | None,
) -> str:
    sentences = [
        f"Compared {wording.format_candidates(inputs)} by {wording.format_scoped_mean(inputs)} on "
        f"{wording.format_examples(inputs)}{wording.format_preprocessing(inputs)}."
    ]
    if baseline is None:
        return " ".join([*sentences, _format_ranks(options, inputs, ranked)])
    name, scale = inputs.dictionary.groups[baseline].name, inputs.scale
    mean = format_significant(scale.to_value(float(inputs.sample.means[baseline])), scale.width)
    basis = wording.format_basis(inputs)
    sentences.append(f"The baseline {quote(name)} has {mean}{basis}.")
    sentences += _format_verdicts(options, [row for row in ranked if "verdict" in row], basis)
    if cheapest is not None:
        name = quote(cheapest)
        sentences.append(f"The cheapest that is shown to be no regression{basis} is {name}.")
    return " ".join(sentences)


def _format_ranks(options: CompareOptions, inputs: Inputs, ranked: list[Fields]) -> str:
    if len(ranked) == 1:
        return "There is no other to compare it with."
    pairs = format_count(len(ranked) * (len(ranked) - 1) // 2, "pair")
    confidence, basis = wording.format_confidence(options), wording.format_basis(inputs)
    if not (decided_count := sum(len(row["beats"]) for row in ranked)):
        return f"{confidence} required, none is shown to beat another{basis}."
    leaders = [row["name"] for row in ranked if row["rank"]["best"] == 1]
    subject = f"one of {len(leaders):,}: {quote_all(leaders)}" if leaders[1:] else quote(leaders[0])
    return (
        f"{confidence}, {decided_count:,} of {pairs} {'has' if decided_count == 1 else 'have'} a "
        f"proved winner, and the true best{wording.format_among(options)}{basis} is {subject}."
    )


def _format_verdicts(options: CompareOptions, rivals: list[Fields], basis: str) -> Iterator[str]:
    names = defaultdict(list)
    for row in rivals:
        names[row["verdict"]].append(row["name"])
    tolerance, confidence = format_number(options.tolerance), wording.format_confidence(options)
    excess = f" by more than {tolerance}" if options.tolerance else ""
    phrases = {
        "worse": f"worse{excess}",
        "better": "better",
        "no_worse": f"worse by at most {tolerance}, if at all" if excess else "no worse",
    }
    clauses = [f"{_format_subject(names[kind])} {phrases[kind]}" for kind in phrases if names[kind]]
    if clauses:
        yield f"{confidence}, {'; '.join(clauses)}{basis}."
    if undecided := names["undecided"]:
        is_long = len(undecided) > _MAX_UNDECIDED_NAMES
        subject = f"{len(undecided):,} are" if is_long else _format_subject(undecided)
        yield f"{subject} undecided: a regression{excess}{basis} is neither proved nor ruled out."
    if len(rivals) == 1:
        difference, lower, upper = format_interval(**rivals[0]["difference"])
        yield (
            f"Its difference from the baseline{basis} is {difference}, and {confidence.lower()} "
            f"truly between {lower} and {upper}."
        )


def _format_subject(names: list[str]) -> str:
    return f"{quote_all(names)} {'is' if len(names) == 1 else 'are'}"
