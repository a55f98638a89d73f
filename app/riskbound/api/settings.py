"""The service's settings, from environment variables with the prefix RISKBOUND_."""

import os
import re
from dataclasses import fields
from typing import Any, Literal

from pydantic import AliasChoices, Field, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from riskbound.errors import build_field_error
from riskbound.limits import InputLimits
from riskbound.schemas.service import ServiceLimits

ENVIRONMENT_PREFIX = "RISKBOUND_"
_DEFAULT_PORT = 8080


class Settings(BaseSettings, ServiceLimits):
    model_config = SettingsConfigDict(env_prefix=ENVIRONMENT_PREFIX, hide_input_in_errors=True)

    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(
        _DEFAULT_PORT, ge=0, le=65535, validation_alias=AliasChoices("riskbound_port", "port")
    )
    workers: PositiveInt = 1
    root_path: str = ""
    api_key: SecretStr | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @property
    def input_limits(self) -> InputLimits:
        return InputLimits(
            **{field.name: getattr(self, field.name) for field in fields(InputLimits)}
        )

    @field_validator("port", mode="before")
    @classmethod
    def _skip_service_link(cls, port: Any) -> Any:
        """Kubernetes sets RISKBOUND_PORT=tcp://… in every pod beside a Service of that name."""
        return os.environ.get("PORT", _DEFAULT_PORT) if str(port).startswith("tcp://") else port

    @field_validator("root_path")
    @classmethod
    def _normalize_root_path(cls, path: str) -> str:
        prefix = f"/{path.strip('/')}".rstrip("/")
        if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", prefix, re.ASCII):
            raise ValueError("it must be a path such as /riskbound, of letters, digits and -._~")
        if prefix == "/v1":
            raise ValueError("the routes already start with /v1, so choose another prefix")
        return prefix

    @field_validator("api_key")
    @classmethod
    def _check_api_key(cls, key: SecretStr | None) -> SecretStr | None:
        """An empty key is most often a secret that failed to load, and must not open the routes."""
        if key is None:
            return None
        if not re.fullmatch(r"[!-~]+", text := key.get_secret_value().strip()):
            raise ValueError("it must be ASCII without spaces, and not empty; unset it for no key")
        return SecretStr(text)

    @field_validator("log_level", mode="before")
    @classmethod
    def _normalize_log_level(cls, level: Any) -> str:
        return str(level).lower()


def load_settings(**overrides: Any) -> Settings:
    """Read the environment. Values in `overrides` take precedence, unless they are None."""
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        first_error = error.errors(include_input=False)[0]
        name = str(first_error["loc"][0]).removeprefix(ENVIRONMENT_PREFIX.lower())
        variable = ENVIRONMENT_PREFIX + name.upper() + (" or PORT" if name == "port" else "")
        reason = first_error["msg"].removeprefix("Value error, ").replace("Input", "it")
        detail = f"The setting `{name}` ({variable}) is invalid: {reason}."
        raise build_field_error("invalid_setting", name, detail) from None
