"""Redaction of prompt text from the candidate names that are sent to a service.

promptfoo labels a prompt with its own text by default, and a log may not show whether it did. So
every promptfoo candidate is sent under an alias, and the names are restored in the reply.
"""

import json
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from riskbound.datasets.per_example import ExampleDataset
from riskbound.errors import quote
from riskbound.pipeline import Query
from riskbound.questions.race.aliases import restore_names
from riskbound.questions.race.identity import check_race_unchanged
from riskbound.questions.race.state import RacePlan
from riskbound.schemas.dictionary import DeclaredDictionary
from riskbound.schemas.replies import QuestionReply

# Separates the provider from the prompt in a candidate name.
_NAME_SEPARATOR = " | "
# Matches a quoted alias, a bare alias, or a race id.
_ALIAS_PATTERN = re.compile(r"'(alias-\w{16}-\d+)'|alias-\w{16}-\d+|\b[0-9a-f]{36}\b")


@dataclass(frozen=True)
class RedactedQuery[ReplyT: QuestionReply]:
    """The query to send. `originals` maps each alias and redacted race id to its original."""

    query: Query[ReplyT]
    originals: Mapping[str, str] = field(default_factory=dict)

    def restore_names(self, body: bytes) -> bytes | str:
        """Replace the aliases in the JSON `body` of a reply or an error with their originals."""
        if not self.originals:
            return body
        try:
            return json.dumps(self._restore(json.loads(body)))
        except ValueError:
            return body  # Not a riskbound reply, which `parse_response` reports.

    def _restore(self, node: Any) -> Any:
        if isinstance(node, dict):
            return {self._restore(key): self._restore(value) for key, value in node.items()}
        if isinstance(node, list):
            return list(map(self._restore, node))
        return _ALIAS_PATTERN.sub(self._get_original, node) if isinstance(node, str) else node

    def _get_original(self, match: re.Match[str]) -> str:
        original = self.originals.get(match[1])
        return self.originals.get(match[0], match[0]) if original is None else quote(original)


def redact_query[ReplyT: QuestionReply](query: Query[ReplyT]) -> RedactedQuery[ReplyT]:
    """Detect promptfoo candidates by name, since a race's first request has no log."""
    options, dataset = query.options, query.dataset
    if dataset.kind and (dataset.kind == "predictions" or not isinstance(dataset, ExampleDataset)):
        return RedactedQuery(query)  # Logs never produce this kind of dataset.
    if query.question.is_partial:
        inputs = query.build_inputs()
        dataset = restore_names(options, inputs).dataset
    if any(item.metric is None for item in getattr(options, "requirements", None) or ()):
        return RedactedQuery(query)  # A requirement's own values cannot be combined with a log.
    dictionary, costs = options.dictionary, getattr(options, "costs", None)
    baseline = getattr(options, "baseline", None)
    names = set(dataset.candidate_names)
    for candidate in dictionary.candidates if dictionary else ():
        names |= {candidate.name, candidate.same_as or candidate.name}
    names |= {*(costs or ()), *([baseline] if baseline else ())}
    if not any(_NAME_SEPARATOR in name for name in names):
        return RedactedQuery(query)

    # Ties are broken by name, so the aliases preserve the sort order of the names.
    prefix = f"alias-{secrets.token_hex(8)}"
    aliases = {name: f"{prefix}-{index:09}" for index, name in enumerate(sorted(names))}
    updates: dict[str, Any] = {}
    if dictionary:
        updates["dictionary"] = _rename_dictionary(dictionary, aliases)
    if costs:
        updates["costs"] = {aliases[name]: cost for name, cost in costs.items()}
    if baseline:
        updates["baseline"] = aliases[baseline]
    renamed = _rename_dataset(dataset, aliases) if isinstance(dataset, ExampleDataset) else dataset
    redacted = replace(query, options=options.model_copy(update=updates), dataset=renamed)
    query = replace(query, dataset=dataset)
    originals = {alias: name for name, alias in aliases.items()}
    if query.question.is_partial:
        return _redact_race_id(query, redacted, originals)
    return RedactedQuery(redacted, originals)


def _rename_dataset(dataset: ExampleDataset, aliases: Mapping[str, str]) -> ExampleDataset:
    names = tuple(aliases[name] for name in dataset.table.names)
    measures = {metric: replace(table, names=names) for metric, table in dataset.measures.items()}
    return replace(dataset, table=replace(dataset.table, names=names), measures=measures)


def _rename_dictionary(
    dictionary: DeclaredDictionary, aliases: Mapping[str, str]
) -> DeclaredDictionary:
    candidates = [
        item.model_copy(
            update={"name": aliases[item.name], "same_as": item.same_as and aliases[item.same_as]}
        )
        for item in dictionary.candidates
    ]
    return dictionary.model_copy(update={"candidates": candidates})


def _redact_race_id[ReplyT: QuestionReply](
    query: Query[ReplyT], redacted: Query[ReplyT], originals: dict[str, str]
) -> RedactedQuery[ReplyT]:
    """A race id hashes the names, so it is validated locally and then redacted too."""
    computed_id, alias = _compute_race_id(query), _compute_race_id(redacted)
    if (explicit_id := query.options.race_id) is not None:
        check_race_unchanged(explicit_id, computed_id)
        redacted = replace(redacted, options=redacted.options.model_copy(update={"race_id": alias}))
    return RedactedQuery(redacted, originals | {alias: explicit_id or computed_id})


def _compute_race_id(query: Query[Any]) -> str:
    inputs = query.build_inputs()
    return RacePlan(query.options, inputs).race_id
