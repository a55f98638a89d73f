"""Content digests of examples and candidates. They are part of the saved format."""

import json
import re
from collections.abc import Mapping, Set
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import PurePath
from typing import Any

import numpy as np

MAX_DEPTH = 50
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def compute_fingerprint(examples: list[Any]) -> str:
    digest = sha256()
    for example in examples:
        digest.update(json.dumps([_canonicalize(example)]).encode())
    return digest.hexdigest()


def compute_json_fingerprints(values: Mapping[str, Any]) -> dict[str, str]:
    """Digest the JSON-serializable `values`. Others, such as models, may change between runs."""
    digests = {}
    for name, value in values.items():
        with suppress(TypeError, ValueError):
            digests[name] = compute_fingerprint([json.loads(json.dumps(value))])
    return digests


def _canonicalize(value: Any, ancestor_ids: tuple[int, ...] = ()) -> Any:
    """Convert `value` to JSON data that is free of memory addresses and of set or key order.

    `ancestor_ids` has the `id` of each object that contains `value`, to detect reference cycles.
    """
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, PurePath):
        return value.as_posix()
    if isinstance(value, bytes | bytearray):
        return sha256(value).hexdigest()
    if id(value) in ancestor_ids or len(ancestor_ids) > MAX_DEPTH:
        return None
    canonicalize = partial(_canonicalize, ancestor_ids=(*ancestor_ids, id(value)))
    if isinstance(value, np.generic):
        return canonicalize(value.item())
    if isinstance(value, list | tuple):
        return list(map(canonicalize, value))
    if isinstance(value, Mapping | Set):
        items = value.items() if isinstance(value, Mapping) else value
        return sorted(map(canonicalize, items), key=json.dumps)
    if (array := to_array(value)) is not None:
        return [
            array.shape,
            canonicalize(array.tolist() if array.dtype.hasobject else array.tobytes()),
        ]
    attributes = getattr(value, "__dict__", {}).items()
    public = {name: attribute for name, attribute in attributes if not name.startswith("_")}
    return canonicalize(public) if public else _ADDRESS.sub("", repr(value))


def to_array(value: Any) -> np.ndarray | None:
    if isinstance(value, type) or not any(
        hasattr(value, f"__array{suffix}__") for suffix in ("", "_interface")
    ):
        return None
    # A GPU tensor must be copied to the CPU before conversion.
    return np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
