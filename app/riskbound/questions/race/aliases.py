"""Restores names and ids that a spreadsheet has altered, such as 007 to 7, or left escaped."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.table import Table
from riskbound.display.spreadsheet import normalize_cell, unescape_cell
from riskbound.errors import ErrorDetail
from riskbound.questions.inputs import Inputs
from riskbound.questions.race.identity import have_candidates_changed
from riskbound.questions.race.schema import RaceOptions

# A prefilter, so that a large pool's plain words and integers skip `normalize_cell`.
_MAY_CHANGE = re.compile(r"[-.']|0[0-9]|[0-9]+[.eE]|(?i:true|false)")
_ZERO_PADDED = re.compile(r"0[0-9]")


class SpreadsheetAliases:
    """An index of pool ids or candidate names by their value after a spreadsheet round trip."""

    def __init__(self, texts: Collection[str]) -> None:
        self._texts = texts
        self._originals_by_cell: dict[str, list[str]] = {}
        for text in filter(_MAY_CHANGE.match, texts):
            if (normalized := normalize_cell(text)) != text:
                self._originals_by_cell.setdefault(normalized, []).append(text)

    def find_originals(self, cell: str) -> list[str]:
        """Return every indexed text that a spreadsheet may have converted to `cell`."""
        if _ZERO_PADDED.match(cell):  # A spreadsheet never adds leading zeros.
            return []
        normalized = normalize_cell(cell)
        return [normalized] * (normalized in self._texts) + self._originals_by_cell.get(
            normalized, []
        )

    def find_ambiguous(self) -> list[list[str]]:
        return [
            originals
            for originals in map(self.find_originals, self._originals_by_cell)
            if len(originals) > 1
        ]


def restore_names(request: RaceOptions, inputs: Inputs) -> Inputs:
    """Restore candidate names if they mismatch `race_id`. The caller checks the id afterwards."""
    dataset, race_id = inputs.dataset, request.race_id
    if not (
        isinstance(dataset, ExampleDataset) and race_id and have_candidates_changed(race_id, inputs)
    ):
        return inputs
    declared = request.dictionary.candidates if request.dictionary else ()
    aliases = SpreadsheetAliases({candidate.name for candidate in declared})

    def restore_name(name: str) -> str:
        originals = aliases.find_originals(name)
        return (
            originals[0]
            if len(originals) == 1 and unescape_cell(name) == name
            else unescape_cell(name)
        )

    table = _rename_columns(dataset.table, list(map(restore_name, dataset.table.names)))
    return Inputs.from_dataset(request, replace(dataset, table=table), inputs.limits)


def _rename_columns(table: Table, names: list[str]) -> Table:
    """Merge columns with equal `names`. Return `table` unchanged if their values overlap."""
    columns: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        columns.setdefault(name, []).append(column)
    sources, has_value = list(columns.values()), table.find_evaluated()
    if any((has_value[indices].sum(axis=0) > 1).any() for indices in sources):
        return table
    values = np.array([np.fmax.reduce(table.values[indices]) for indices in sources])

    def locate(error_detail: ErrorDetail, candidate: int, row: int) -> ErrorDetail:
        column = max(sources[candidate], key=lambda column: has_value[column, row])
        return table.locate(error_detail, column, row) if table.locate else error_detail

    failed = table.failed
    if failed is not None:
        failed = np.array([failed[indices].any(axis=0) for indices in sources])
    return Table(tuple(columns), values, table.examples, None, table.locate and locate, failed)
