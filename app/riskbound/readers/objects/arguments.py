"""Converts Python arguments to the JSON-like values that the schemas accept."""

import os
import sys
import unicodedata
from collections.abc import KeysView, Mapping, ValuesView
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from riskbound.errors import build_field_error, quote
from riskbound.limits import IN_PROCESS_LIMITS
from riskbound.readers.errors import build_file_error
from riskbound.readers.json.body import decode_request
from riskbound.readers.layout.metrics import check_mean_names, check_name_direction
from riskbound.readers.pool import normalize_pool, read_pool
from riskbound.schemas.data import MEAN_KINDS

_SCALAR_TYPES = frozenset({str, int, float, bool, type(None)})
_NAME_LIST_FIELDS = ("candidate_columns", "name_columns", "ignore_columns", "candidate_names")


def to_field(field: str, argument: Any) -> Any:
    if field == "dictionary" and is_path(argument):
        return _read_dictionary(argument)
    if field == "pool":
        pool = read_pool(argument) if is_path(argument) else _to_builtin(argument, field)
        return normalize_pool(pool)
    if field in (*MEAN_KINDS, "family_sizes", "costs") and is_pandas_series(argument):
        if field in MEAN_KINDS and argument.name is not None:
            _check_series_name(str(argument.name), field)
        argument = to_named_dict(argument, field)
    value = _to_builtin(argument, field)
    return [value] if field in _NAME_LIST_FIELDS and isinstance(value, str) else value


def _check_series_name(name: str, data_kind: str) -> None:
    hint = "pass `series.rename(None)`"
    for violation in chain(
        check_mean_names([name], hint), check_name_direction(name, data_kind, hint)
    ):
        message = f"The Series {violation.message}"
        raise build_file_error(violation.code, message, violation.hint, field=data_kind)


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_pandas_series(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.Series)


def to_named_dict(mapping: Any, field: str) -> dict[str, Any]:
    """Convert a mapping or a Series to a dict with string keys."""
    names = to_names([label for label, _ in mapping.items()], field)
    return dict(zip(names, (value for _, value in mapping.items()), strict=True))


def to_names(labels: list[Any], field: str) -> list[str]:
    """Convert `labels` to strings. Reject any that collide, such as 1 and "1"."""
    names: dict[str, str] = {}
    for label in labels:
        name = str.__str__(label) if isinstance(label, str) else str(label)
        if not isinstance(label, str | Real) or name.encode(errors="ignore").decode() != name:
            detail = f"A name in `{field}` is neither valid text nor a number. Use strings."
            raise build_field_error("invalid_field", field, detail)
        if (normalized := unicodedata.normalize("NFC", name)) in names:
            detail = f"The name {quote(name)} appears twice in `{field}`. Rename or remove one."
            raise build_field_error("repeated_name", field, detail)
        names[normalized] = name
    return list(names.values())


def _to_builtin(value: Any, field: str) -> Any:
    if isinstance(value, Mapping):
        return {
            name: _to_builtin(item, field) for name, item in to_named_dict(value, field).items()
        }
    if isinstance(value, list | tuple | range | KeysView | ValuesView):
        return [item if type(item) in _SCALAR_TYPES else _to_builtin(item, field) for item in value]
    if isinstance(value, Decimal | Fraction):
        return float(value)
    if hasattr(value, "__array__") and not isinstance(value, type):
        items = np.asanyarray(value).tolist()
        return _to_builtin(items, field) if isinstance(items, list) else items
    return value


def _read_dictionary(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        text = Path(path).read_bytes()
    except OSError as error:
        message = f"The dictionary cannot be opened: {error.strerror}"
        raise build_file_error(
            "file_not_found", message, "Check its path", os.fspath(path)
        ) from None
    return decode_request(text, IN_PROCESS_LIMITS, "The dictionary")
