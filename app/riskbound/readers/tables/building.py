"""Builds the results of one raw table from its resolved layout."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from riskbound.core.arrays import Indices
from riskbound.errors import ErrorDetail, InputError, quote
from riskbound.readers.errors import build_file_error
from riskbound.readers.layout.in_memory import TableProfile
from riskbound.readers.layout.roles import Layout
from riskbound.readers.request import ReadRequest
from riskbound.readers.tables.cells import (
    is_text,
    read_labels,
    read_values,
    to_id_text,
    to_label_text,
)
from riskbound.readers.tables.columns import Columns
from riskbound.readers.tables.factorization import Factorization, factorize_compact, to_strings
from riskbound.readers.tables.failures import extract_failures
from riskbound.readers.tables.joining import FileResults
from riskbound.readers.tables.predictions import PredictionReader


def build_file_results(
    profile: TableProfile,
    layout: Layout,
    request: ReadRequest,
    predictions: PredictionReader | None,
) -> FileResults:
    """Consumes the raw table: each column is released as soon as it has been read."""

    def locate(detail: ErrorDetail, column: int, row: int) -> ErrorDetail:
        return add_location(detail, row, layout.values[column])

    # The dataset outlives the raw table, so `locate` must not keep its columns alive.
    table = profile.table
    file, add_location = table.file, replace(table, columns=Columns({})).add_location
    ids = _factorize_column(profile, layout.id, "example") if layout.id else None
    task = read_labels(table, [layout.task], "example") if layout.task else ""
    row_candidates, names = (
        _factorize_candidates(profile, layout) if layout.names else (None, layout.values)
    )
    if layout.shape == "transposed" and len(names) < table.row_count:
        row = pl.Series(row_candidates).is_first_distinct().not_().arg_true()[0]
        message, hint = "Two rows name the same candidate", "Rename one, or set `name_columns`"
        raise table.build_error("duplicate_candidate", message, hint, row, layout.names[0])

    required = {*layout.values, *layout.labels, *layout.measures}
    # Other text columns are kept: they show whether a letter is a grade or a choice.
    non_text = {
        name
        for name, cells in table.columns.get_series_outside_block().items()
        if not is_text(cells)
    }
    for name in {*layout.example, *layout.names, *non_text} - required:
        del table.columns[name]
    failed = extract_failures(table, layout.values) if request.is_partial else None
    if predictions:
        labels, values = predictions.read(profile, layout, row_candidates)
    else:
        labels, values = None, read_values(table, layout.values, request)
    measures = {}
    for (measure, value_range), name in zip(request.measures.items(), layout.measures, strict=True):
        # Percentages and verdicts are parsed independently of the main value column.
        update = {"range": value_range, "data_kind": "scores", "value_column": name}
        measures[measure] = read_values(table, [name], request.model_copy(update=update))
    table.columns.clear()
    if layout.shape == "transposed":
        examples = pl.Series(layout.values)
        result = FileResults(
            file, names, examples, values.T.copy(), lambda detail, k, i: locate(detail, i, k)
        )
        return replace(result, failed=None if failed is None else failed.T)
    has_ids = request.id_column is not None
    return FileResults(
        file, names, ids, values, locate, row_candidates, task, measures, labels, has_ids, failed
    )


def _factorize_candidates(profile: TableProfile, layout: Layout) -> tuple[Indices, tuple[str, ...]]:
    """Return each row's candidate index, and the names: the name columns joined by "/"."""
    codes, uniques = _factorize_column(profile, layout.names[0], "candidate")
    names = to_strings(uniques)
    for column in layout.names[1:]:
        indices, labels = _factorize_column(profile, column, "candidate")
        codes, pairs = factorize_compact(pl.Series(codes.astype(np.intp) * len(labels) + indices))
        names = [f"{names[pair // len(labels)]}/{labels[pair % len(labels)]}" for pair in pairs]
        if error := build_name_collision_error(names, profile.file):
            raise error
    return codes, tuple(names)


def build_name_collision_error(names: Sequence[str], file: str) -> InputError | None:
    """Return an error if the labels of different candidates join to the same name."""
    if len(set(names)) == len(names):
        return None
    name = pl.Series(names).filter(pl.Series(names).is_duplicated())[0]
    message = f"The columns of `name_columns` give two candidates the name {quote(name)}"
    hint = "Remove the slash from one of the labels"
    return build_file_error("duplicate_candidate", message, hint, file, field="name_columns")


def _factorize_column(profile: TableProfile, name: str, entity: str) -> Factorization:
    factorization = profile.factorize(name, to_id_text if entity == "example" else to_label_text)
    if not factorization.uniques.dtype.is_integer() and (factorization.uniques == "").any():
        read_labels(profile.table, [name], entity)  # Raises the error with the blank cell's row.
    return factorization
