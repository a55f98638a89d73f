"""The effective dictionary: its groups and families, and each one's share π of δ."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from riskbound.core.arrays import Floats
from riskbound.core.grouping import Candidate, Group, merge_candidates, reject_candidates
from riskbound.errors import build_field_error

_MIN_WEIGHT = 1e-300


@dataclass(frozen=True)
class Family:
    """`log_weight` is log 1/(J·m); `members` index the dictionary's weights."""

    name: str
    nominal_size: int
    effective_size: int
    log_weight: float
    members: list[int]


@dataclass(frozen=True)
class Dictionary:
    """Holds one weight per group, or one per family if it was built from sizes.

    Logarithms are stored because a size may be 2^1000. `log_nominal_weight` is the log of the
    smallest weight before any candidates are merged, and is None if `tried` is set.
    """

    groups: Sequence[Group]
    families: Sequence[Family]
    nominal_size: int
    effective_size: int
    weights: Floats
    log_weights: Floats
    log_nominal_weight: float | None
    tried: int | None = None
    threshold_count: int = 1
    """The number of adjacent groups per model, in ascending order of threshold."""

    @property
    def log_equal_weight(self) -> float:
        return -math.log(self.tried or self.effective_size)


def from_candidates(
    declared: Sequence[Candidate], probabilities: Sequence[float] | None, columns: Sequence[str]
) -> Dictionary:
    """Build a dictionary in which each of `columns` not in `declared` is a separate candidate."""
    occurrences = Counter(candidate.name for candidate in declared)
    if repeated := [name for name, count in occurrences.items() if count > 1]:
        problem = "is in the dictionary more than once"
        reject_candidates(
            "repeated_name", repeated, problem, "Use a unique `name` for each candidate"
        )
    undeclared = [name for name in columns if name not in occurrences]
    if not declared and probabilities is None:
        groups = [Group((Candidate(name),)) for name in sorted(undeclared)]
    else:
        groups = merge_candidates([*declared, *map(Candidate, undeclared)], probabilities)

    candidate_count = len(declared) + len(undeclared)
    families: list[Family] = []
    is_weighted = any(candidate.weight is not None for candidate in declared)
    if any(group.families for group in groups):
        if is_weighted:
            message = "The dictionary has both weights and families. Use one or the other."
            raise build_field_error("conflicting_options", "dictionary", message)
        families = _build_families(groups)
        weights, nominal_weight = _compute_family_weights(groups, families)
    elif is_weighted:
        weights, nominal_weight = _normalize_declared_weights(groups)
    else:
        weights, nominal_weight = np.full(len(groups), 1 / len(groups)), 1 / candidate_count
    return Dictionary(
        groups,
        families,
        candidate_count,
        len(groups),
        weights,
        np.log(weights),
        math.log(nominal_weight),
    )


def from_size(size: int) -> Dictionary:
    return replace(from_family_sizes({"": size}), families=())


def from_family_sizes(sizes: Mapping[str, int]) -> Dictionary:
    """Build a dictionary of disjoint families."""
    families = [
        Family(name, size, size, -math.log(len(sizes) * size), [index])
        for index, (name, size) in enumerate(sorted(sizes.items()))
    ]
    total = sum(sizes.values())
    weights = np.array([1 / (len(sizes) * family.effective_size) for family in families])
    log_weights = np.array([family.log_weight for family in families])
    return Dictionary((), families, total, total, weights, log_weights, float(log_weights.min()))


def apply_tried_count(dictionary: Dictionary, tried: int) -> Dictionary:
    """Treat the groups as a subset, possibly data-dependent, of `tried` prespecified candidates."""
    members = (member for group in dictionary.groups for member in group.members)
    if dictionary.families or any(member.weight is not None for member in members):
        message = (
            "`tried` does not combine with weights or families, which are unknown for omitted "
            "candidates. Remove `weight` and `families`, or submit every candidate."
        )
        raise build_field_error("conflicting_options", "tried", message)
    if tried < dictionary.effective_size:
        message = (
            f"`tried` is {tried:,}, below the {dictionary.effective_size:,} distinct candidates "
            "submitted. Set it to the total number evaluated, including those submitted."
        )
        raise build_field_error("tried_too_small", "tried", message)
    return replace(
        dictionary,
        weights=np.full_like(dictionary.weights, 1 / tried),
        log_weights=np.full_like(dictionary.weights, -math.log(tried)),
        log_nominal_weight=None,
        tried=tried,
    )


def expand_thresholds(dictionary: Dictionary, thresholds: Sequence[float]) -> Dictionary:
    """Split each group into one per entry of ascending `thresholds`, sharing its weight equally."""
    count, log_count = len(thresholds), math.log(len(thresholds))

    def rename_group(group: Group, threshold: float) -> Group:
        members = (
            member._replace(name=format_threshold_name(member.name, threshold))
            for member in group.members
        )
        return group._replace(members=tuple(members), risk=None)

    families = [
        Family(
            family.name,
            family.nominal_size * count,
            family.effective_size * count,
            family.log_weight - log_count,
            [member * count + offset for member in family.members for offset in range(count)],
        )
        for family in dictionary.families
    ]
    log_nominal_weight = dictionary.log_nominal_weight
    return Dictionary(
        [rename_group(group, threshold) for group in dictionary.groups for threshold in thresholds],
        families,
        dictionary.nominal_size * count,
        dictionary.effective_size * count,
        np.repeat(dictionary.weights / count, count),
        np.repeat(dictionary.log_weights - log_count, count),
        None if log_nominal_weight is None else log_nominal_weight - log_count,
        dictionary.tried and dictionary.tried * count,
        count,
    )


def format_threshold_name(model: str, threshold: float) -> str:
    return f"{model}@{float(threshold)!r}"


def _build_families(groups: Sequence[Group]) -> list[Family]:
    if missing := [group.name for group in groups if not group.families]:
        hint = "Set `families` for every candidate, including the data's columns, or for none"
        reject_candidates("incomplete_families", missing, "has no family while others do", hint)
    members = defaultdict(list)
    for index, group in enumerate(groups):
        for name in group.families:
            members[name].append(index)
    return [
        Family(
            name,
            nominal_size=sum(len(groups[index].members) for index in indices),
            effective_size=len(indices),
            log_weight=-math.log(len(members) * len(indices)),
            members=indices,
        )
        for name, indices in sorted(members.items())
    ]


def _compute_family_weights(
    groups: Sequence[Group], families: Sequence[Family]
) -> tuple[Floats, float]:
    min_sizes, min_nominal_sizes = np.full((2, len(groups)), np.inf)
    for family in families:
        np.minimum.at(min_sizes, family.members, family.effective_size)
        np.minimum.at(min_nominal_sizes, family.members, family.nominal_size)
    return 1 / (len(families) * min_sizes), 1 / (len(families) * float(min_nominal_sizes.max()))


def _normalize_declared_weights(groups: Sequence[Group]) -> tuple[Floats, float]:
    members = [member for group in groups for member in group.members]
    if missing := [member.name for member in members if member.weight is None]:
        hint = "Set `weight` for every candidate, including copies and data columns, or for none"
        reject_candidates("incomplete_weights", missing, "has no weight while others do", hint)
    declared = {member.name: member.weight or 0 for member in members}
    total = math.fsum(declared.values())
    if too_small := [name for name, weight in declared.items() if weight / total < _MIN_WEIGHT]:
        problem = f"has less than {_MIN_WEIGHT:g} of the total weight"
        reject_candidates("weight_too_small", too_small, problem, "Increase its `weight`")
    sums = [math.fsum(declared[member.name] for member in group.members) for group in groups]
    return np.array(sums) / total, min(declared.values()) / total
