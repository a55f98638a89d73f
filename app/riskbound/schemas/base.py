"""The base classes of requests and replies."""

from pydantic import BaseModel, ConfigDict


class Request(BaseModel):
    """Strict, so that "0.5" is no number and a misspelt field is never ignored."""

    model_config = ConfigDict(
        extra="forbid",
        strict=True,
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )


class Reply(BaseModel):
    """Infinity would be written as null, so it is forbidden."""

    model_config = ConfigDict(
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
        json_schema_serialization_defaults_required=True,
    )
