"""Pick the best of many evaluated candidates, with a guarantee at every sample size."""

from riskbound.errors import (
    BusyError,
    InputError,
    LimitError,
    MalformedInputError,
    RiskboundError,
    StalledUploadError,
    UnauthorizedError,
    UnsupportedFormatError,
)
from riskbound.version import __version__
lazy from riskbound.client import AsyncClient, Client, ServiceError
lazy from riskbound.functions import (
    BoundsReply,
    CertifyReply,
    CompareReply,
    DeduplicateReply,
    PlanReply,
    RaceReply,
    SelectReply,
    bounds,
    certify,
    compare,
    deduplicate,
    plan,
    race,
    select,
)
lazy from riskbound.race_runner import run_race
lazy from riskbound.schemas.dictionary import DeclaredCandidate, DeclaredDictionary

__all__ = [
    "AsyncClient",
    "BoundsReply",
    "BusyError",
    "CertifyReply",
    "Client",
    "CompareReply",
    "DeclaredCandidate",
    "DeclaredDictionary",
    "DeduplicateReply",
    "InputError",
    "LimitError",
    "MalformedInputError",
    "PlanReply",
    "RaceReply",
    "RiskboundError",
    "SelectReply",
    "ServiceError",
    "StalledUploadError",
    "UnauthorizedError",
    "UnsupportedFormatError",
    "__version__",
    "bounds",
    "certify",
    "compare",
    "deduplicate",
    "plan",
    "race",
    "run_race",
    "select",
]


def __dir__() -> list[str]:
    return __all__
