"""The replies of /health and /v1/info."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from riskbound.limits import InputLimits
from riskbound.schemas.base import Reply
from riskbound.schemas.options import MethodName

_MIB = 2**20
# pydantic validates no JSON value that is nested much deeper.
_MAX_JSON_DEPTH = 200


class Health(Reply):
    """The service is up."""

    status: Literal["ok"]
    """Always "ok"."""


class ServiceLimits(Reply):
    """Each limit is a setting: `max_cells` is RISKBOUND_MAX_CELLS."""

    max_body_bytes: PositiveInt = InputLimits.max_body_bytes
    """The size of a request's body."""
    max_expanded_bytes: PositiveInt = InputLimits.max_expanded_bytes
    """The size that the files of a request expand to."""
    max_options_bytes: PositiveInt = InputLimits.max_options_bytes
    """The size of the JSON beside the data, the dictionary included."""
    max_option_values: PositiveInt = InputLimits.max_option_values
    """The number of keys and values in that JSON."""
    max_cells: PositiveInt = InputLimits.max_cells
    """Candidates times rows."""
    max_candidates: PositiveInt = InputLimits.max_candidates
    """The number of candidates, and of families."""
    max_files: PositiveInt = InputLimits.max_files
    """The number of files of results in a request."""
    max_json_depth: int = Field(InputLimits.max_json_depth, gt=0, le=_MAX_JSON_DEPTH)
    """The nesting of JSON."""
    max_name_length: PositiveInt = InputLimits.max_name_length
    """The characters in the name of a candidate, family, column or file."""
    max_memory_bytes: PositiveInt = 2816 * _MIB
    """The memory that one request may allocate, beyond that of an idle worker process."""
    max_compute_seconds: PositiveFloat = 300.0
    """How long one request may compute, before it gets 413."""
    max_held_bytes: PositiveInt = 320 * _MIB
    """The total size of the large bodies that a server process holds at once."""
    max_queue_seconds: NonNegativeFloat = 10.0
    """How long a request waits in a queue, before it gets 503."""
    max_stall_seconds: PositiveFloat = 15.0
    """How long an upload may take over its next 64 KiB, before it gets 408."""
    max_upload_seconds: PositiveFloat = 600.0
    """How long a whole upload may take, before it gets 408."""


class Info(Reply):
    """What this service is, and what it accepts."""

    version: str
    """The version of riskbound."""
    methods: list[MethodName]
    """The values that `method` takes."""
    requires_key: bool
    """Whether the computing routes need a bearer key."""
    limits: ServiceLimits
    """The limits in force."""
