"""The schema of `dictionary`: the candidates as declared before any data is seen."""

from typing import Annotated

from pydantic import Field, JsonValue, WithJsonSchema

from riskbound.schemas.base import Request
from riskbound.schemas.fields import MAX_MAGNITUDE, Name, Number


class DeclaredCandidate(Request):
    """One label. Copies count once, which makes every bound tighter."""

    name: Name
    """The candidate's name, as in the data."""
    spec: Annotated[JsonValue, WithJsonSchema({})] = None
    """Any JSON value that determines the losses: settings with the seed, a prompt, a checksum of
    the weights. Candidates with equal specs are copies."""
    same_as: Name | None = None
    """The name of a candidate of which this one is a copy."""
    families: Annotated[list[Name], Field(fail_fast=True)] | None = None
    """The families that it belongs to. Members of small families pay a smaller penalty."""
    weight: Annotated[float, Field(gt=0, le=MAX_MAGNITUDE)] | None = None
    """Its share of the confidence, in any unit. A larger weight pays a smaller penalty."""
    outcome_losses: Annotated[list[Number], Field(fail_fast=True)] | None = None
    """Its loss on each outcome of a known, finite outcome space. Candidates that are equal on
    every possible outcome are copies."""


class DeclaredDictionary(Request):
    """The candidates, fixed before the examples were seen."""

    candidates: Annotated[list[DeclaredCandidate], Field(min_length=1, fail_fast=True)]
    """Columns of the data that are not listed here are candidates of their own."""
    outcome_probabilities: (
        Annotated[list[Annotated[float, Field(ge=0, le=1)]], Field(fail_fast=True)] | None
    ) = None
    """The probability of each outcome in `outcome_losses`."""
