"""Decodes the request's options into Python values, within the limits that they share."""

import json
import math
from contextlib import suppress
from typing import Any

import msgspec

from riskbound.errors import build_field_error, quote, shorten
from riskbound.limits import InputLimits
from riskbound.readers.json.members import decode_members, to_unique_dict
from riskbound.schemas.data import MEAN_KINDS
from riskbound.schemas.fields import MAX_DIGITS

_CANDIDATE_KEYED_FIELDS = ("dictionary", "family_sizes", *MEAN_KINDS)


class OptionDecoder:
    def __init__(self, limits: InputLimits) -> None:
        self._limits = limits
        self._byte_count = 0
        self._value_count = 0

    def decode(self, raw: msgspec.Raw, key: str) -> Any:
        self._byte_count += len(raw)
        self._limits.check_options_bytes(self._byte_count)
        text = str(raw, "utf-8")
        # One of these characters precedes each key and each value.
        self.count_values(sum(map(text.count, ",:[{")))
        self._check_candidates(raw, key)

        def parse_float(digits: str) -> float:
            if math.isinf(number := float(digits)):
                detail = f"The field {quote(key)} holds NaN or infinity. Send finite numbers."
                raise build_field_error("not_a_number", shorten(key), detail)
            return number

        def parse_int(digits: str) -> int:
            if len(digits) > MAX_DIGITS:
                detail = f"The field {quote(key)} has a number of over {MAX_DIGITS:,} digits."
                raise build_field_error(
                    "invalid_field", shorten(key), f"{detail} Send a smaller one."
                )
            return int(digits)

        value = json.loads(
            text, object_pairs_hook=to_unique_dict, parse_float=parse_float, parse_int=parse_int
        )
        check_depth(1 + _compute_depth(value), self._limits)
        return value

    def count_values(self, count: int) -> None:
        self._value_count += count
        subject = "The number of keys and values in the options"
        hint = "Put a checksum in a long `spec`, or use `same_as`"
        self._limits.check("max_option_values", self._value_count, subject, hint)

    def _check_candidates(self, raw: msgspec.Raw, key: str) -> None:
        """Count candidates before decoding them. A dictionary file has them at the top level."""
        if key == "candidates":
            with suppress(msgspec.ValidationError):
                self._limits.check_candidates(len(msgspec.json.decode(raw, type=list[msgspec.Raw])))
        elif key in _CANDIDATE_KEYED_FIELDS:
            members = decode_members(raw, self._limits) or {}
            if key == "dictionary" and "candidates" in members:
                self._check_candidates(members["candidates"], "candidates")


def _compute_depth(value: Any) -> int:
    depth, nodes = 0, [value]
    while nodes := [node for node in nodes if isinstance(node, dict | list)]:
        depth += 1
        nodes = [
            item for node in nodes for item in (node.values() if isinstance(node, dict) else node)
        ]
    return depth


def check_depth(depth: int, limits: InputLimits) -> None:
    limits.check("max_json_depth", depth, "The JSON nesting depth", "Flatten the JSON")
