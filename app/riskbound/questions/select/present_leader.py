"""Detects a winner that depends on counting missing values as the worst."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from riskbound.core.arrays import Floats
from riskbound.core.selection import Selection
from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.samples.copies import choose_columns
from riskbound.datasets.samples.ragged import RaggedSample
from riskbound.datasets.table import Table
from riskbound.display.numbers import format_significant
from riskbound.errors import InputError, quote
from riskbound.questions import caveats, reporting, wording
from riskbound.questions.inputs import Inputs
from riskbound.schemas.parts import Note

_TIE_TOLERANCE = 1e-9


def build_winner_notes(inputs: Inputs, selection: Selection) -> Iterator[Note]:
    if not inputs.preprocessing_summary.filled:
        return
    means, scale = _compute_present_means(inputs), inputs.scale
    pair = leader, selected = int(means.argmin()), selection.selected
    # A leader that also leads on the filled values lost to its penalty instead.
    if leader == selection.empirical_best or means[leader] > means[selected] - _TIE_TOLERANCE:
        return
    names = [inputs.dictionary.groups[group].name for group in pair]
    figures = [format_significant(scale.to_value(float(means[k])), scale.width) for k in pair]
    message = (
        "Counting missing values as the worst changed the winner: on the values that are "
        f"present, {quote(names[0])} has the best {wording.format_mean(inputs)}, {figures[0]} "
        f"against {figures[1]} for {quote(names[1])}. Those figures carry no guarantee."
    )
    yield caveats.build_note("missing_changed_winner", message, names)


def _compute_present_means(inputs: Inputs) -> Floats:
    """Compute each group's loss without its filled cells. A group without values has loss 1."""
    sample, dataset = inputs.sample, inputs.dataset
    filled = np.array(reporting.build_sample_columns(inputs)["filled"])
    is_plain_mean = inputs.metric.is_example_mean and not inputs.preprocessing.averages_tasks
    if isinstance(dataset, ExampleDataset) and not (is_plain_mean and _is_balanced(dataset.table)):
        return _recompute_means(inputs, dataset.apply_na_values(inputs.preprocessing.na_values))
    sizes = sample.sizes if isinstance(sample, RaggedSample) else sample.n
    sizes = inputs.preprocessing_summary.rows or sizes
    # Each filled cell has loss 1, so the sum of 1 − loss is that of the present cells.
    gains = (1 - sample.means) * sizes / np.maximum(sizes - filled, 1)
    means: Floats = np.clip(1 - gains, 0, 1)
    return means


def _is_balanced(table: Table) -> bool:
    """Whether every cell has the same weight in its candidate's mean."""
    repeats = np.bincount(table.examples.index_by_row) if table.examples else [1]
    return table.unused is None and not np.ptp(repeats)


def _recompute_means(inputs: Inputs, dataset: ExampleDataset) -> Floats:
    table, preprocessing = dataset.table, replace(inputs.preprocessing, na_values=())
    means = inputs.sample.means.reshape(len(inputs.models), -1).copy()  # Models × thresholds.
    for index, column in enumerate(choose_columns(inputs.models, table.names).tolist()):
        rows = np.flatnonzero(~np.isnan(table.values[column]))
        if 0 < len(rows) < table.row_count:
            single = Table((table.names[column],), table.values[[column]], table.examples)
            present = replace(dataset, table=single).select_rows(rows)
            with suppress(InputError):  # The metric is undefined on these rows.
                prepared = present.build_sample(
                    [inputs.models[index]], inputs.metric, preprocessing
                )
                means[index] = prepared.sample.means
    return means.ravel()
