"""Groups equivalent candidates, using only evidence that is independent of the sample."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Literal, NamedTuple, NoReturn

from riskbound.errors import ErrorDetail, InputError, build_field_error, quote, quote_all, shorten

Evidence = Literal["same_as", "spec", "outcome_losses"]
_PROBABILITY_TOLERANCE = 1e-6


class Candidate(NamedTuple):
    """One entry of the dictionary. `spec` is a JSON value."""

    name: str
    spec: object = None
    same_as: str | None = None
    families: Sequence[str] | None = None
    weight: float | None = None
    outcome_losses: Sequence[float] | None = None


class Group(NamedTuple):
    """Loss-equivalent candidates. The first member names the group.

    `risk` is known only from `outcome_losses`, and is in their units.
    """

    members: tuple[Candidate, ...]
    evidence: tuple[Evidence, ...] = ()
    families: tuple[str, ...] = ()
    risk: float | None = None

    @property
    def name(self) -> str:
        return self.members[0].name

    @property
    def aliases(self) -> list[str]:
        return [member.name for member in self.members[1:]] if len(self.members) > 1 else []


def reject_candidates(code: str, names: Sequence[str], problem: str, hint: str) -> NoReturn:
    details = (
        ErrorDetail(
            f"Candidate {quote(name)} {problem}", field="dictionary", candidate=shorten(name)
        )
        for name in names
    )
    suffix = f" (and {len(names) - 1:,} more)" if len(names) > 1 else ""
    raise InputError(code, f"Candidate {quote(names[0])} {problem}{suffix}. {hint}.", details)


def merge_candidates(
    candidates: Sequence[Candidate], probabilities: Sequence[float] | None
) -> list[Group]:
    """Merge equivalent candidates transitively (union-find), and return the groups by name."""
    _validate_outcomes(candidates, probabilities)
    parents = list(range(len(candidates)))

    def find_root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    links = list(_find_links(candidates, probabilities))
    for first, second, _ in links:
        parents[find_root(first)] = find_root(second)
    evidence: defaultdict[int, set[Evidence]] = defaultdict(set)
    for first, _, kind in links:
        evidence[find_root(first)].add(kind)
    members = defaultdict(list)
    for index, candidate in enumerate(candidates):
        members[find_root(index)].append(candidate)
    groups = [
        _build_group(group_members, evidence.get(key), probabilities)
        for key, group_members in members.items()
    ]
    return sorted(groups, key=lambda group: group.name)


def _find_links(
    candidates: Sequence[Candidate], probabilities: Sequence[float] | None
) -> Iterator[tuple[int, int, Evidence]]:
    index_by_name = {candidate.name: index for index, candidate in enumerate(candidates)}
    if unknown := [
        candidate.name
        for candidate in candidates
        if candidate.same_as and candidate.same_as not in index_by_name
    ]:
        missing = candidates[index_by_name[unknown[0]]].same_as or ""
        hint = f"Add {quote(missing)} to the dictionary or the data, or correct the spelling"
        reject_candidates("unknown_reference", unknown, "is `same_as` an unknown name", hint)
    if empty := [candidate.name for candidate in candidates if candidate.spec in ({}, [], "")]:
        hint = "Include the parameters that determine its losses, or omit `spec`"
        reject_candidates("empty_spec", empty, "has an empty `spec`", hint)

    first_index_by_key: dict[tuple[Evidence, Hashable], int] = {}
    for index, candidate in enumerate(candidates):
        if candidate.same_as is not None:
            yield index, index_by_name[candidate.same_as], "same_as"
        keys: list[tuple[Evidence, Hashable]] = []
        if candidate.spec is not None:
            keys.append(("spec", _serialize_canonical(candidate.spec)))
        if candidate.outcome_losses is not None:
            keys.append(("outcome_losses", _get_possible_losses(candidate, probabilities)))
        for key in keys:
            if (first := first_index_by_key.setdefault(key, index)) != index:
                yield index, first, key[0]


def _serialize_canonical(value: object) -> str:
    """Serialize equal JSON values identically: keys are sorted, 1.0 equals 1, and true does not."""
    if isinstance(value, dict):
        return (
            "{"
            + ",".join(f"{key!r}:{_serialize_canonical(value[key])}" for key in sorted(value))
            + "}"
        )
    if isinstance(value, list):
        return "[" + ",".join(map(_serialize_canonical, value)) + "]"
    return repr(int(value) if isinstance(value, float) and value.is_integer() else value)


def _get_possible_losses(
    candidate: Candidate, probabilities: Sequence[float] | None
) -> tuple[float, ...]:
    outcomes = zip(candidate.outcome_losses or (), probabilities or (), strict=True)
    return tuple(loss for loss, probability in outcomes if probability > 0)


def _validate_outcomes(
    candidates: Sequence[Candidate], probabilities: Sequence[float] | None
) -> None:
    field = "dictionary.outcome_probabilities"
    lengths = {
        candidate.name: len(candidate.outcome_losses)
        for candidate in candidates
        if candidate.outcome_losses is not None
    }
    if bool(lengths) != (probabilities is not None):
        message = "`outcome_losses` and `outcome_probabilities` must both be set, or neither."
        raise build_field_error("invalid_outcomes", field, message)
    if probabilities is None:
        return
    if abs(math.fsum(probabilities) - 1) > _PROBABILITY_TOLERANCE:
        message = "`outcome_probabilities` must sum to 1. List every outcome, with enough digits."
        raise build_field_error("invalid_outcomes", field, message)
    if mismatched := [name for name, length in lengths.items() if length != len(probabilities)]:
        problem = f"does not have {len(probabilities):,} `outcome_losses`"
        reject_candidates("invalid_outcomes", mismatched, problem, "Provide one loss per outcome")


def _build_group(
    members: list[Candidate], evidence: set[Evidence] | None, probabilities: Sequence[float] | None
) -> Group:
    members.sort(key=lambda member: member.name)
    original = next((member for member in members if member.same_as is None), None)
    if original is None:
        problem = "has a circular `same_as` reference"
        hint = "Remove `same_as` from the original"
        reject_candidates("circular_reference", [member.name for member in members], problem, hint)

    risk = None
    if with_outcomes := [member for member in members if member.outcome_losses is not None]:
        if len({_get_possible_losses(member, probabilities) for member in with_outcomes}) > 1:
            names = quote_all([member.name for member in with_outcomes])
            message = (
                f"{names} are declared to be copies, but their `outcome_losses` differ. "
                "Correct the losses, or the `same_as` or `spec` that links them."
            )
            raise build_field_error("refuted_copy", "dictionary", message)
        outcomes = zip(with_outcomes[0].outcome_losses or (), probabilities or (), strict=True)
        risk = math.fsum(loss * probability for loss, probability in outcomes)
    return Group(
        (original, *(member for member in members if member is not original)),
        tuple(sorted(evidence or ())),
        tuple(sorted({family for member in members for family in member.families or ()})),
        risk,
    )
