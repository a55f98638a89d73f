"""Computes `race_id`: one digest for each parameter that must stay fixed during a race.

Callers persist the id across releases, in files and databases, so the digest must never change.
"""

import json
import unicodedata
from collections.abc import Sequence
from hashlib import sha256

from riskbound.core.grouping import Candidate
from riskbound.errors import build_field_error
from riskbound.questions.inputs import Inputs
from riskbound.questions.race.schema import RaceOptions

_DIGEST_LENGTH = 6
# The direction's digest when the race starts from a dictionary alone, with no data kind.
_UNSPECIFIED_DIRECTION = "0" * _DIGEST_LENGTH
_COMPONENT_LABELS = (
    "`pool`",
    "`seed`",
    "`delta`",
    "`range` or `clip`",
    "the set of candidates or the `dictionary` (send every candidate each time, with an empty "
    "column or an entry in the dictionary if it has no values. An entry also restores a name "
    "such as 0.10 that a spreadsheet has rewritten)",
    "whether the values are `losses` or `scores`",
)


def compute_race_id(request: RaceOptions, inputs: Inputs, ids: Sequence[str]) -> str:
    scale = inputs.scale
    components = (
        sorted(ids),
        str(request.seed),
        request.delta,
        [scale.low + 0.0, scale.high + 0.0, request.clip],
        _serialize_groups(inputs),
    )
    direction = _compute_digest(scale.holds_scores) if inputs.data_kind else _UNSPECIFIED_DIRECTION
    return "".join(map(_compute_digest, components)) + direction


def check_race_unchanged(expected_id: str, actual_id: str) -> None:
    if len(expected_id) != len(actual_id):
        detail = f"`race_id` must have {len(actual_id)} characters. Copy it from the first reply."
        raise build_field_error("invalid_field", "race_id", detail)
    changed = [
        label
        for label, start in zip(
            _COMPONENT_LABELS, range(0, len(expected_id), _DIGEST_LENGTH), strict=True
        )
        if (expected := expected_id[start : start + _DIGEST_LENGTH])
        != (actual := actual_id[start : start + _DIGEST_LENGTH])
        and not (label is _COMPONENT_LABELS[-1] and _UNSPECIFIED_DIRECTION in (expected, actual))
    ]
    if changed:
        detail = (
            f"Changed since the race began: {'; '.join(changed)}. The guarantee requires fixed "
            "parameters, so restore the original value, or start a new race."
        )
        raise build_field_error("race_changed", "race_id", detail)


def have_candidates_changed(race_id: str, inputs: Inputs) -> bool:
    return race_id[-2 * _DIGEST_LENGTH : -_DIGEST_LENGTH] != _compute_digest(
        _serialize_groups(inputs)
    )


def _serialize_groups(inputs: Inputs) -> list[list[str]]:
    return sorted(
        sorted(map(_serialize_candidate, group.members)) for group in inputs.dictionary.groups
    )


def _serialize_candidate(candidate: Candidate) -> str:
    # File readers normalize names, and JSON does not distinguish 1 from 1.0.
    name = unicodedata.normalize("NFC", candidate.name.strip())
    families = sorted(set(candidate.families or ()))
    text = json.dumps([name, candidate.spec, families, candidate.weight, candidate.outcome_losses])
    return json.dumps(json.loads(text, parse_float=_parse_number), sort_keys=True)


def _parse_number(literal: str) -> float:
    return int(number) if (number := float(literal)).is_integer() else number


def _compute_digest(value: object) -> str:
    return sha256(json.dumps(value).encode()).hexdigest()[:_DIGEST_LENGTH]
