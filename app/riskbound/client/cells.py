"""Serialization of a loaded dataset's columns, such that the service reads the same values."""

from typing import Any

import numpy as np

from riskbound.core.arrays import Floats
from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.table import NARROW_FLOAT_TYPES
from riskbound.readers.literals import is_missing, is_value


def get_candidate_column(dataset: ExampleDataset, index: int) -> tuple[Floats, tuple[str, ...]]:
    """Return a candidate's values and, if they are category codes, the categories."""
    labels, name = dataset.labels, dataset.table.names[index]
    return dataset.table.values[
        index
    ], labels.categories if labels and name in labels.text_candidates else ()


def get_narrow_float_type(dataset: ExampleDataset, index: int) -> str | None:
    """The dtype that the service needs for a candidate's thresholds and log loss, if any."""
    labels, name = dataset.labels, dataset.table.names[index]
    if labels is None or name in labels.text_candidates:
        return None
    float_type = labels.get_float_type(name)
    return float_type if float_type in NARROW_FLOAT_TYPES else None


def is_file_encodable(dataset: ExampleDataset) -> bool:
    """Whether no category would be parsed from a file as a number (5%) or as missing (NA)."""
    categories = dataset.labels.categories if dataset.labels else ()
    is_ambiguous = any(is_missing(text) or is_value(text) for text in categories)
    # Unequal repeat counts come only from files, and JSON cannot represent them.
    return dataset.table.unused is not None or not is_ambiguous


def encode_json_fields(data_kind: str, dataset: ExampleDataset) -> dict[str, Any]:
    table, tasks, labels = dataset.table, dataset.tasks, dataset.labels
    return {
        data_kind: {name: _encode_column(dataset, index) for index, name in enumerate(table.names)},
        "example_ids": table.examples and table.examples.index_by_row.tolist(),
        "tasks": tasks and [tasks.names[task] for task in tasks.index_by_row.tolist()],
        "labels": labels and _to_list(labels.values, labels.categories),
    }


def _encode_column(dataset: ExampleDataset, index: int) -> list[Any] | dict[str, Any]:
    values = _to_list(*get_candidate_column(dataset, index))
    float_type = get_narrow_float_type(dataset, index)
    return {"dtype": float_type, "values": values} if float_type else values


def _to_list(values: Floats, categories: tuple[str, ...]) -> list[Any]:
    if categories:
        return [None if cell != cell else categories[int(cell)] for cell in values.tolist()]
    return list(np.where(np.isnan(values), np.array(None), values))
