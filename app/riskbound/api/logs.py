"""Formats logs as JSON lines that contain no request data."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any, Self

# Other libraries quote their input in messages, so only the source location of those is logged.
_TRUSTED_LOGGERS = ("riskbound", "uvicorn")


class RedactedError(Exception):
    """The type and the frames of an exception, without its message, which can quote the input."""

    def __init__(self, type_name: str, frames: list[str]) -> None:
        super().__init__(type_name, frames)
        self.type_name = type_name
        self.frames = frames

    @classmethod
    def from_exception(cls, error: BaseException) -> Self:
        if isinstance(error, cls):
            return error
        frames = [
            f"{frame.f_code.co_filename}:{line_number} in {frame.f_code.co_name}"
            for frame, line_number in traceback.walk_tb(error.__traceback__)
        ]
        return cls(type(error).__name__, frames)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        is_trusted = record.name.startswith(_TRUSTED_LOGGERS)
        placeholder = f"A message at {record.pathname}:{record.lineno} is redacted"
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage().strip() if is_trusted else placeholder,
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            redacted = RedactedError.from_exception(error)
            line |= {"exception": redacted.type_name, "traceback": redacted.frames}
        return json.dumps(line)


def build_logging_config(level: str) -> dict[str, Any]:
    """Return the argument of `logging.config.dictConfig`."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": JsonFormatter}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {name: {"level": level.upper()} for name in _TRUSTED_LOGGERS},
    }
