"""The benchmarks' input tables, and the Markdown output of their results."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from riskbound.datasets.preprocessing import PreprocessingOptions, preprocess_table
from riskbound.datasets.scale import Scale
from riskbound.limits import IN_PROCESS_LIMITS
from riskbound.pipeline import load_query
from riskbound.questions import DEDUPLICATE
from riskbound.readers import ReadRequest, open_paths
from riskbound.readers.files import read_files

DATA_DIRECTORY = Path(os.environ.get("TABLES", Path(__file__).parents[2] / "shared" / "data"))
EXAMPLE_PATH = Path(__file__).parents[1] / "examples" / "digits_errors.csv"
_GRID_DICTIONARY = DATA_DIRECTORY / "sklearn_magic_dictionary.json"
# Each row is a path, whether the file holds scores, and the path of its dictionary.
_TABLES = [
    (DATA_DIRECTORY / "swebench_verified.csv", True, None),
    (DATA_DIRECTORY / "swebench_pro_missing.csv", True, None),
    (DATA_DIRECTORY / "terminalbench2_passrate.csv", True, None),
    (DATA_DIRECTORY / "cruxeval_output_runs.csv.gz", True, None),
    (DATA_DIRECTORY / "cifar10_test.csv.gz", False, None),
    (DATA_DIRECTORY / "sklearn_magic_01.csv.gz", False, _GRID_DICTIONARY),
    (DATA_DIRECTORY / "sklearn_magic_brier.csv.gz", False, _GRID_DICTIONARY),
]


def load_real_tables() -> dict[str, np.ndarray]:
    """Return each table's losses as a groups × examples array."""
    return {name: np.array(list(columns.values())) for name, columns in load_real_columns().items()}


def load_real_columns() -> dict[str, dict[str, np.ndarray]]:
    """Return each group's losses: copies merged, repeats averaged, missing values the worst.

    If `DATA_DIRECTORY` has none of the tables, the example table is used.
    """
    existing = [table for table in _TABLES if table[0].exists()]
    tables = {}
    for path, holds_scores, dictionary in existing or [(EXAMPLE_PATH, False, None)]:
        with open_paths([path]) as sources:
            table = read_files(sources, ReadRequest(data_kind="losses"), IN_PROCESS_LIMITS)[0].table
        losses, _ = preprocess_table(
            table, PreprocessingOptions(Scale(holds_scores=holds_scores), fill=True, clip=False)
        )
        columns = dict(zip(table.names, losses, strict=True))
        if dictionary:
            fields = {"dictionary": json.loads(dictionary.read_text())}
            groups = load_query(DEDUPLICATE, fields).answer().groups
            columns = {group.name: columns[group.name] for group in groups}
        tables[path.name.partition(".")[0]] = columns
    return tables


def generate_losses(
    example_count: int, candidate_count: int, *, binary: bool, seed: int = 0
) -> np.ndarray:
    """Return candidates × examples losses, with shared difficulty and several near-best rows."""
    rng = np.random.default_rng(seed)
    difficulty = rng.normal(-2, 2, example_count)
    losses = np.empty((candidate_count, example_count))
    for row, offset in zip(losses, 1.5 * rng.random(candidate_count) ** 2, strict=True):
        logits = difficulty + offset + rng.normal(0, 0.8, example_count)
        row[:] = logits > 0 if binary else 1 / (1 + np.exp(-logits))
    return losses


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown a row at a time, so that a long run shows its progress."""
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
