"""An in-process race: its options, the evaluation function and the recorded values."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from riskbound.core.arrays import Floats, Indices
from riskbound.core.grouping import reject_candidates
from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.table import Examples, Table
from riskbound.display.numbers import format_count
from riskbound.errors import ErrorDetail, InputError, build_field_error, quote, shorten
from riskbound.library.arguments import load_arguments
from riskbound.questions import RACE
from riskbound.questions.race.schema import RaceOptions, RaceReply
from riskbound.questions.race.state import RacePlan, RaceState
from riskbound.readers.objects.arguments import is_pandas_series, to_named_dict, to_names
from riskbound.readers.objects.arrays import from_mapping
from riskbound.schemas.base import Request
from riskbound.schemas.fields import CoerceInteger

EvaluationFunction = Callable[[Any, list[Any]], Any]


class LoopOptions(Request):
    max_evaluations: Annotated[int, Field(ge=0), CoerceInteger] | None
    workers: Annotated[int, Field(ge=1), CoerceInteger]
    batch_size: Annotated[int, Field(ge=1), CoerceInteger] | None


class Race:
    """`values` is groups × examples in the race's order, with NaN for pending values.

    `failed` marks the runs for which the function returned None or NaN. They hold the worst value.

    `candidate_values` maps names to values, such as prompts, if `candidates` is a mapping.
    """

    def __init__(
        self,
        data_kind: str,
        function: EvaluationFunction,
        candidates: Iterable[Any],
        examples: Iterable[Any],
        options: Mapping[str, Any],
    ) -> None:
        labels = _to_list(candidates, "candidates", ())
        self._labels = dict(zip(to_names(labels, "candidates"), labels, strict=True))
        self.candidate_values = (
            to_named_dict(candidates, "candidates") if isinstance(candidates, Mapping) else {}
        )
        self.examples = _to_list(examples, "examples", (Mapping, Set))
        self.data_kind, self._function = data_kind, function
        initial_request = {data_kind: dict.fromkeys(self._labels, ()), "pool": len(self.examples)}
        self._query = query = load_arguments(RACE, initial_request | dict(options))
        self.request: RaceOptions = query.options
        self.inputs = query.build_inputs()
        self.plan = RacePlan(self.request, self.inputs)
        self.names = self._get_group_names()
        self.values, self._losses = np.full((2, len(self.names), len(self.examples)), np.nan)
        self.failed = np.zeros(self.values.shape, bool)
        self.evaluation_count = 0
        self.on_record: Callable[[int, Indices], None] = lambda group, positions: None
        self._lock = threading.Lock()

    def get_completed_sizes(self) -> Indices:
        return self.plan.schedule.get_completed_sizes(~np.isnan(self.values))

    def compute_state(self, sizes: Indices) -> RaceState:
        return self.plan.compute_state(self._losses, sizes)

    def find_pending(self, group: int, state: RaceState) -> Indices:
        return np.flatnonzero(np.isnan(self.values[group, : state.next_sizes[group]]))

    def evaluate(self, group: int, positions: Indices) -> int:
        """Call the evaluation function, record its values and return their count."""
        name, ids = self.names[group], self.plan.ids
        examples = [self.examples[int(ids[position])] for position in positions.tolist()]
        try:
            result = self._function(self._labels[name], examples)
            result = list(result) if isinstance(result, Iterator) else result
        except Exception as error:
            error.add_note(f"This was raised while evaluating the candidate {quote(name)}.")
            raise
        self.record(group, positions, self._parse_values(result, name, len(positions)))
        return len(positions)

    def record(self, group: int, positions: Indices, values: Floats) -> None:
        """Store a batch. One out-of-range value makes the whole batch suspect, so none is stored.

        NaN or one of `na_values` is a failed run. It is kept even if it is rejected, so that
        resuming does not retry it.
        """
        scale = self.inputs.scale
        is_failure = np.isnan(values) | np.isin(values, self.request.na_values or ())
        values = np.where(is_failure, scale.worst, values)
        clipped = np.clip(values, scale.low, scale.high)
        if not self.request.clip and (is_outside := np.abs(values - clipped) > 0).any():
            problem = f"a value outside the range {scale}"
            hint = (
                "If it marks a failed run, list it in `na_values`. If it is a real result, start a "
                "new race with another `range`"
            )
            raise self._build_value_error(
                "out_of_range", group, positions[is_outside], problem, hint
            )
        with self._lock:
            self.values[group, positions] = values
            self._losses[group, positions] = scale.to_loss(clipped)
            self.failed[group, positions] = is_failure
            self.evaluation_count += len(values)
            self.on_record(group, positions)
        if is_failure.any() and self.request.missing != "worst":
            hint = (
                'A failed run is final and is not retried. Set `missing="worst"` to count it as '
                f"{scale.worst:.15g}, or correct the function and start a new race"
            )
            raise self._build_value_error(
                "missing_value", group, positions[is_failure], "no value", hint
            )

    def build_reply(self) -> RaceReply:
        ids = self.plan.ids
        examples = Examples(np.arange(len(ids)), len(ids), ids.__getitem__)
        values = np.where(self.failed, np.nan, self.values)
        table = Table(self.names, values, examples, failed=self.failed)
        options = self.request.model_copy(update={"race_id": self.plan.race_id})
        dataset = ExampleDataset(table, kind=self.data_kind)
        return replace(self._query, options=options, dataset=dataset).answer()

    def _get_group_names(self) -> tuple[str, ...]:
        groups = self.inputs.dictionary.groups
        names = [
            [member.name for member in group.members if member.name in self._labels]
            for group in groups
        ]
        if missing_names := [
            group.name for group, members in zip(groups, names, strict=True) if not members
        ]:
            hint = "Add it, or take it out of the dictionary"
            reject_candidates("no_data", missing_names, "is not among `candidates`", hint)
        return tuple(members[0] for members in names)

    def _parse_values(self, result: Any, name: str, expected_count: int) -> Floats:
        if is_pandas_series(result):  # The index is irrelevant: values match by position.
            result = result.to_list()
        try:
            table = from_mapping(self.data_kind, {name: result}, {}, is_partial=True).table
        except InputError:
            code, problem = "not_a_number", "something other than a list of finite numbers"
        else:
            if table.row_count == expected_count:
                return np.asarray(table.values[0])
            code = "wrong_length"
            expected = format_count(expected_count, "example")
            problem = f"{format_count(table.row_count, 'value')} for {expected}"
        error_detail = ErrorDetail(
            f"For the candidate {quote(name)} the function returned {problem}", None, shorten(name)
        )
        hint = "Return one number, or true or false, for each example, in their order."
        raise InputError(code, f"{error_detail.message}. {hint}", [error_detail])

    def _build_value_error(
        self, code: str, group: int, positions: Indices, problem: str, hint: str
    ) -> InputError:
        name, id_ = self.names[group], self.plan.ids[positions[0]]
        message = f"Candidate {quote(name)} has {problem} for the example at index {id_}"
        return InputError(
            code, f"{message}. {hint}.", [ErrorDetail(message, None, shorten(name), id_)]
        )


def _to_list(items: Any, field: str, rejected_types: tuple[type, ...]) -> list[Any]:
    # Iterating a DataFrame yields column names, and iterating a string yields characters.
    is_frame = hasattr(type(items), "columns")
    if is_frame or isinstance(items, (str, bytes, *rejected_types)) or not np.iterable(items):
        hint = (
            " of its rows, such as `frame.to_dict('records')` gives in pandas" if is_frame else ""
        )
        detail = f"`{field}` cannot be of the type {type(items).__name__}. Pass a list{hint}."
        raise build_field_error("invalid_field", field, detail)
    if not (item_list := list(items)):
        raise build_field_error(
            "invalid_field", field, f"`{field}` is empty. Pass at least one item."
        )
    return item_list
