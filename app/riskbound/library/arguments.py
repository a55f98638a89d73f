"""Splits a call's keyword arguments into request fields and a data source.

The clients also load their data here, so they apply the same rules and raise the same errors.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from riskbound import engines
from riskbound.datasets.per_example import ExampleDataset
from riskbound.errors import UnsupportedFormatError, build_conflict_error, build_field_error, quote
from riskbound.limits import InputLimits
from riskbound.pipeline import DataSource, LoadResult, Query, load_query, load_table
from riskbound.questions.question import Question
from riskbound.readers import open_paths
from riskbound.readers.objects import arrays
from riskbound.readers.objects.arguments import is_path, to_field
from riskbound.schemas.data import DATA_KINDS, MEAN_KINDS, TABLE_KINDS, check_partial_data_kind
from riskbound.schemas.options import DataOptions
from riskbound.schemas.reading import ReadOptions
from riskbound.schemas.replies import QuestionReply
from riskbound.schemas.validation import validate_request
lazy from riskbound.engines.dataset import load_engine_table
lazy from riskbound.readers.objects.frames import read_frame
lazy from riskbound.readers.objects.labelled import add_label_column

Fields = dict[str, Any]

_FRAME_OPTIONS = dict.fromkeys(
    sorted(ReadOptions.model_fields.keys() - {"metric"}), "a frame or files"
)
_ARRAY_OPTIONS = {"candidate_names": "a numpy array"}
_COLUMN_OPTIONS = {
    "example_ids": "a dict or an array; a frame or a file has `id_column`",
    "tasks": "a dict or an array; a frame or a file has `task_column`",
    "labels": "`predictions` in a dict, an array or one DataFrame; others have `label_column`",
}


def load_arguments[ReplyT: QuestionReply](
    question: Question[Any, ReplyT], arguments: Mapping[str, Any]
) -> Query[ReplyT]:
    """Validate `arguments` and load their data. An argument of None counts as omitted."""
    explicit = {name: value for name, value in arguments.items() if value is not None}
    data_kind, *other_kinds = [name for name in DATA_KINDS if name in explicit] or [""]
    is_leaderboard = data_kind in MEAN_KINDS and _is_path_or_frame(explicit[data_kind])
    if question.options is None or not (data_kind in TABLE_KINDS or is_leaderboard):
        _reject_inapplicable(explicit, _FRAME_OPTIONS | _ARRAY_OPTIONS)
        return load_query(question, _to_fields(explicit))
    if other_kinds:
        detail = f"`{data_kind}` conflicts with `{other_kinds[0]}`. Pass only one."
        raise build_conflict_error(other_kinds[0], detail)
    data = explicit.pop(data_kind)
    if question.is_partial:
        check_partial_data_kind(data_kind)
    if isinstance(data, Mapping | np.ndarray) and not _are_frames(data):
        data = _build_dataset(data_kind, data, explicit, is_partial=question.is_partial)
    elif data_kind == "predictions" and "labels" in explicit and _is_in_memory_frame(data):
        if "label_column" in explicit:
            raise build_conflict_error(
                "labels", "`labels` conflicts with `label_column`. Pass only one."
            )
        data, explicit["label_column"] = add_label_column(data, explicit.pop("labels"))
    elif not _is_path_or_frame(data):
        explicit.pop("labels", None)  # The error is in `data`, which `_load_source` rejects.
    _reject_inapplicable(explicit, _ARRAY_OPTIONS | _COLUMN_OPTIONS)
    if isinstance(data, ExampleDataset):
        _reject_inapplicable(explicit, _FRAME_OPTIONS)
        return load_query(question, _to_fields(explicit) | {data_kind: data})
    source = DataSource(data_kind, partial(_load_source, data_kind, data))
    return load_query(question, _to_fields(explicit), source)


def _to_fields(arguments: Fields) -> Fields:
    return {
        name: list(map(_convert_requirement, value))
        if name == "requirements" and isinstance(value, list | tuple)
        else to_field(name, value)
        for name, value in arguments.items()
    }


def _convert_requirement(fields: Any) -> Any:
    if not isinstance(fields, Mapping):
        return fields
    return {
        name: arrays.from_mapping(name, value, {})
        if name in TABLE_KINDS and isinstance(value, Mapping)
        else to_field(name, value)
        for name, value in fields.items()
    }


def _reject_inapplicable(arguments: Fields, scopes: Mapping[str, str]) -> None:
    for name, scope in scopes.items():
        if arguments.get(name, False) is not False:
            raise build_conflict_error(name, f"`{name}` applies only to {scope}. Remove it.")
        arguments.pop(name, None)


def _build_dataset(
    data_kind: str, data: Mapping[Any, Any] | np.ndarray, arguments: Fields, *, is_partial: bool
) -> ExampleDataset:
    """Build a dataset from a dict or an array, and pop the `arguments` that this consumes."""
    consumed = [name for name in _COLUMN_OPTIONS if name != "labels" or data_kind == "predictions"]
    auxiliary = {name: arguments.pop(name) for name in consumed if name in arguments}
    auxiliary |= _get_requirement_columns(arguments.get("requirements"))
    if not isinstance(data, Mapping):
        names = to_field("candidate_names", arguments.pop("candidate_names", None))
        fields = _to_fields({"transposed": arguments.pop("transposed", None)})
        data = arrays.split_array(
            data_kind, data, names, validate_request(ReadOptions, fields).transposed
        )
    return arrays.from_mapping(data_kind, data, auxiliary, is_partial=is_partial)


def _get_requirement_columns(requirements: object) -> Fields:
    """These columns are aligned by position, so a pandas index must equal the main data's."""
    items = requirements if isinstance(requirements, list | tuple) else ()
    return {
        f"requirements[{index}].{data_kind}[{quote(str(name))}]": column
        for index, fields in enumerate(items)
        if isinstance(fields, Mapping)
        for data_kind in TABLE_KINDS
        if isinstance(fields.get(data_kind), Mapping)
        for name, column in fields[data_kind].items()
    }


def _are_paths(data: object) -> bool:
    return isinstance(data, list | tuple) and all(map(is_path, data))


def _are_frames(data: object) -> bool:
    frames = data.values() if isinstance(data, Mapping) and data else [data]
    return all(hasattr(type(frame), "columns") for frame in frames)


def _is_in_memory_frame(data: object) -> bool:
    return _are_frames(data) and not (isinstance(data, Mapping) or engines.is_engine_frame(data))


def _is_path_or_frame(data: object) -> bool:
    return is_path(data) or _are_paths(data) or _are_frames(data)


def _load_source(
    data_kind: str, data: Any, options: DataOptions, limits: InputLimits
) -> LoadResult:
    data = [data] if is_path(data) else data
    if _are_paths(data):
        if "" in data:  # Usually an unset variable. It would resolve to the working directory.
            detail = "A path is empty. Name a file or a directory."
            raise build_field_error("file_not_found", data_kind, detail)
        if data_kind in TABLE_KINDS and not options.is_partial:
            data = engines.scan_if_too_large(data) or data
    if engines.is_engine_frame(data):
        return load_engine_table(data, data_kind, options)
    if _are_paths(data):
        with open_paths(data) as files:
            return DataSource.from_files(data_kind, files).load(options, limits)
    if _are_frames(data):
        return load_table(partial(read_frame, data), data_kind, options, limits)
    message = (
        f"`{data_kind}` cannot be read from this {type(data).__name__}. Give a dict such as "
        '{"name": values}, a numpy array, a DataFrame, a path or a list of paths; '
        f"for one mean per candidate, use `mean_{data_kind}`."
    )
    raise UnsupportedFormatError("unsupported_format", message)
