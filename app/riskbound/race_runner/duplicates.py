"""Finds identical examples, which would count as independent draws and narrow every bound."""

from collections.abc import Hashable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import partial
from hashlib import sha256
from inspect import ismodule
from typing import Any

import numpy as np

from riskbound.errors import build_field_error
from riskbound.race_runner.fingerprint import MAX_DEPTH, to_array


def check_distinct_examples(examples: Sequence[Any]) -> None:
    interner = _Interner()
    first_indices: dict[int, int] = {}
    for index, example in enumerate(examples):
        first_indices.setdefault(interner.intern_value(example), index)
    if len(first_indices) < len(examples):
        index = min(set(range(len(examples))).difference(first_indices.values()))
        first_index = first_indices[interner.intern_value(examples[index])]
        detail = (
            f"`examples` has {len(examples):,} items, of which only {len(first_indices):,} are "
            f"distinct: those at indices {first_index} and {index} are identical. A repeat is not "
            "a new example. List each once, and return the mean of its runs. If equal items are "
            "independent draws that coincide, give each its own id, as `enumerate(examples)` does."
        )
        raise build_field_error("duplicate_example", "examples", detail)


class _Interner:
    """Maps values with equal content to one integer, and visits each object once.

    Unlike a saved fingerprint, it covers private attributes, and it compares an object whose
    content is not accessible by identity, so that different examples are not taken for equal.
    """

    def __init__(self) -> None:
        self._codes: dict[object, int] = {}
        # An entry keeps its object alive, so that no other object gets the same `id`.
        self._visited: dict[int, tuple[Any, int]] = {}

    def intern_value(self, value: Any, depth: int = 0) -> int:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, str | bytes | int | float):
            return self._intern_key((type(value), value if value == value else None))
        if id(value) not in self._visited:
            # A reference cycle ends at this provisional entry.
            self._visited[id(value)] = value, self._intern_key(id(value))
            if depth < MAX_DEPTH:
                key = type(value), self._build_key(value, depth + 1)
                self._visited[id(value)] = value, self._intern_key(key)
        return self._visited[id(value)][1]

    def _intern_key(self, key: object) -> int:
        return self._codes.setdefault(key, len(self._codes))

    def _build_key(self, value: Any, depth: int) -> Hashable:
        intern = partial(self.intern_value, depth=depth)
        if isinstance(value, list | tuple):
            return tuple(map(intern, value))
        if isinstance(value, Mapping):
            return frozenset((intern(key), intern(item)) for key, item in value.items())
        if isinstance(value, Set):
            return frozenset(map(intern, value))
        if callable(value) or ismodule(value):
            return id(value)
        with suppress(TypeError, ValueError):  # numpy lacks some dtypes, such as bfloat16.
            if (array := to_array(value)) is not None:
                if array.dtype.hasobject:
                    return intern(array.tolist())
                return array.shape, array.dtype.str, sha256(array.tobytes()).digest()
        if is_dataclass(value):
            return tuple(intern(getattr(value, field.name, None)) for field in fields(value))
        if getattr(type(value), "__hash__", None) not in (None, object.__hash__):
            with suppress(TypeError):  # A frozen object may hold a list.
                return frozenset([value])
        return intern(vars(value)) if getattr(value, "__dict__", None) else id(value)
