"""The input and the output of a layout check."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from riskbound.errors import quote
from riskbound.readers.layout.profile import Profile
from riskbound.readers.layout.roles import Layout
from riskbound.readers.layout.vocabulary import Measure, Role
from riskbound.readers.request import ReadRequest


@dataclass(frozen=True)
class Proposal:
    """Changes to a request, not yet validated. A value of None removes the option."""

    description: str
    changes: dict[str, Any] = field(default_factory=dict)
    data_kind: str | None = None
    needs: tuple[str, ...] = ()


@dataclass(frozen=True)
class LayoutViolation:
    code: str
    message: str
    hint: str
    proposals: Iterable[Proposal] = ()
    column: str | None = None
    row: int | None = None


@dataclass(frozen=True)
class LayoutContext:
    """A provisional `Layout`, and the profile and the options that validate it."""

    profile: Profile
    request: ReadRequest
    layout: Layout
    is_alone: bool

    @property
    def has_explicit_values(self) -> bool:
        request = self.request
        return bool(request.value_column or request.candidate_columns or request.measures)

    @cached_property
    def measures(self) -> list[Measure]:
        """The metrics that the names of the value columns refer to."""
        names = self.profile.filter_notable(self.layout.values)
        return [measure for name in names if (measure := self.profile.columns[name].measure)]

    def has_duplicate_keys(self, *extra_keys: str) -> bool:
        """Whether a candidate has two rows of one example that also agree in `extra_keys`."""
        keys = (*self.layout.example, *self.layout.names, *extra_keys)
        return self.profile.count_distinct(*keys, by_file=True) < self.profile.row_count

    def get_role(self, name: str | None) -> Role | None:
        return None if name is None else self.profile.columns[name].role

    def get_unused(self, *roles: Role | None) -> list[str]:
        return [name for name in self.layout.unused if self.get_role(name) in roles]

    def propose_ignoring(self, names: Sequence[str], assumption: str) -> Proposal:
        ignored = [*(self.request.ignore_columns or ()), *names]
        return Proposal(f"{quote(names[0])} {assumption}", {"ignore_columns": ignored})

    def propose_name(self, name: str) -> Proposal:
        changes = {"name_columns": [*self.layout.names, name]}
        return Proposal(f"{quote(name)} distinguishes candidates", changes)


def propose_id(name: str) -> Proposal:
    return Proposal(f"{quote(name)} identifies the example", {"id_column": name})


def propose_candidates(names: Sequence[str], description: str) -> Proposal:
    return Proposal(description, {"candidate_columns": list(names)})
