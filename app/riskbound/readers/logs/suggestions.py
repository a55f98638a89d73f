"""The suggestions in a log's errors. Each is verified by reading the log with it."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.table import Table
from riskbound.errors import InputError, LayoutSuggestion, quote, quote_all
from riskbound.readers.request import ReadRequest
from riskbound.schemas.reading import Reading

_MAX_SUGGESTIONS = 3
_MAX_ATTEMPTS = 80
_STEP_SEPARATOR = "; "


def suggest_data_kind(options: ReadRequest, data_kind: str, **changes: object) -> LayoutSuggestion:
    description = f"as {data_kind} ({'higher' if data_kind == 'scores' else 'lower'} is better)"
    return options.suggest(description, data_kind, (), **changes)


def verify_suggestions(
    original: InputError,
    options: ReadRequest,
    read: Callable[[ReadRequest], tuple[ExampleDataset, Reading]],
) -> InputError:
    """Extend each suggestion through the errors that it raises, and keep those that succeed.

    If `original` asks for a choice and every choice fails, return the underlying error instead.
    """
    pending = deque(original.readings)
    # Errors may suggest each other's options, so no request is tried twice.
    tried = [(options.data_kind, options.explicit_options)]
    verified: list[LayoutSuggestion] = []
    blocking_error = None
    while pending and len(tried) <= _MAX_ATTEMPTS and len(verified) < _MAX_SUGGESTIONS:
        suggestion = pending.popleft()
        if (suggestion.key, suggestion.options) in tried:
            continue
        tried.append((suggestion.key, suggestion.options))
        try:
            dataset, reading = read(options.apply_suggestion(suggestion))
        except InputError as error:
            if blocking_error is None and not _is_choice(error):
                # The traceback's frames hold a copy of the entries.
                blocking_error = error.with_traceback(None)
            pending.extend(_chain_suggestions(suggestion, step) for step in error.readings)
            continue
        if options.is_partial or _has_complete_row(dataset.table):
            verified.append(_finalize_suggestion(suggestion, dataset.table, reading, options))
    if blocking_error and not verified and _is_choice(original):
        original = blocking_error
    return InputError(original.code, original.detail, original.errors, verified)


def _is_choice(error: InputError) -> bool:
    return error.code.startswith("unclear_") and bool(error.readings)


def _chain_suggestions(first: LayoutSuggestion, second: LayoutSuggestion) -> LayoutSuggestion:
    """Combine two suggestions. `second` replaces the step of `first` with the same subject."""
    steps = [*first.description.split(_STEP_SEPARATOR), second.description]
    description = _STEP_SEPARATOR.join({_get_subject(step): step for step in steps}.values())
    return replace(second, description=description)


def _get_subject(step: str) -> str:
    return "key" if step.startswith("as ") else " ".join(step.split()[:3])


def _has_complete_row(table: Table) -> bool:
    return bool((~np.isnan(table.values)).all(axis=0).any())


def _finalize_suggestion(
    suggestion: LayoutSuggestion, table: Table, reading: Reading, options: ReadRequest
) -> LayoutSuggestion:
    """Add `range` to the suggestion's `needs` if the values of `table` are outside it."""
    suggested_options, needs = dict(suggestion.options), []
    is_outside = (table.values < options.range.low) | (table.values > options.range.high)
    if is_outside.any() and not options.clip:
        suggested_options.pop("range", None)
        needs.append("range")
    description = (
        f"Read the log {suggestion.description}. This gives {quote(reading.value_column or '')} "
        f"for {quote_all(table.names)}, with n = {table.n:,}"
    )
    return LayoutSuggestion(description, suggestion.key, suggested_options, needs)
