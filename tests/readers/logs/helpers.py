"""Helpers for the tests of the log readers."""

import numpy as np

from tests.readers.helpers import expect_error, read_dataset


def compute_means(dataset):
    """Return each candidate's mean over the examples, averaging each example's rows first."""
    table = dataset.table
    example_indices = table.examples.index_by_row
    return {
        name: float(np.mean(np.bincount(example_indices, row) / np.bincount(example_indices)))
        for name, row in zip(table.names, table.values, strict=True)
    }


def get_suggestions(files, code, **options):
    """Return the key, options and needs of each suggestion, after verifying that it succeeds."""
    suggestions = expect_error(files, code, **options).readings
    for suggestion in suggestions:
        read_dataset(files, key=suggestion.key, **suggestion.options)
    return [(suggestion.key, suggestion.options, *suggestion.needs) for suggestion in suggestions]


def build_suggestions(option, *values):
    return [("scores", {option: value}) for value in values]
