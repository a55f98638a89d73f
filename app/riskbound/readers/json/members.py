"""Splits a JSON object into its members, and rejects duplicate names."""

from collections.abc import Iterable

import msgspec

from riskbound.errors import build_field_error, quote, shorten
from riskbound.limits import InputLimits

MAX_FIELDS = 100
"""An object with more members than this can only be keyed by candidate."""


class _Key:
    """A key that compares by identity, so that a duplicate name is kept and can be detected."""

    def __init__(self, name: str) -> None:
        self.name = name


def decode_members(
    text: memoryview | msgspec.Raw, limits: InputLimits
) -> dict[str, msgspec.Raw] | None:
    """Split an object without decoding its values. Return None if `text` is not an object."""
    count = 0

    def make_key(_: type, name: str) -> _Key:
        nonlocal count
        count += 1
        if count > MAX_FIELDS:
            limits.check_candidates(count)
        return _Key(name)

    try:
        members = msgspec.json.decode(text, type=dict[_Key, msgspec.Raw], dec_hook=make_key)
    except msgspec.ValidationError as error:
        # msgspec wraps what the hook raised.
        if error.__cause__:
            raise error.__cause__ from None
        return None
    return to_unique_dict((key.name, raw) for key, raw in members.items())


def to_unique_dict[Value](members: Iterable[tuple[str, Value]]) -> dict[str, Value]:
    unique: dict[str, Value] = {}
    for name, value in members:
        if name in unique:
            detail = f"The name {quote(name)} appears twice in one object. Rename or remove one."
            raise build_field_error("repeated_name", shorten(name), detail)
        unique[name] = value
    return unique
