"""Checks the computed bound against the exact recursion on many edge-case samples."""

from collections.abc import Iterator

import numpy as np

from benchmarks.tables import print_table
from riskbound.core.dirichlet import compute_upper_bounds
from riskbound.core.histograms import BIN_GROWTH, compress_samples
from tests.exact import EDGE_CASE_GENERATORS, meets_accuracy_rule

SAMPLE_COUNT = 2000


def generate_rows() -> Iterator[list[object]]:
    rng = np.random.default_rng(2)
    for kind, generate in EDGE_CASE_GENERATORS.items():
        binned_count = violation_count = 0
        for _ in range(SAMPLE_COUNT):
            sample = np.sort(generate(rng, int(1000 ** rng.random() ** 0.5)))
            alpha = 0.25 ** (166 ** rng.random())
            histogram = compress_samples(sample[None], BIN_GROWTH)
            bound = compute_upper_bounds(histogram, np.log([alpha]))[0]
            binned_count += int(histogram.is_binned[0])
            violation_count += not meets_accuracy_rule(bound, sample, alpha)
        yield [kind, binned_count, violation_count]


if __name__ == "__main__":
    title = f"{SAMPLE_COUNT:,} samples of each kind, of 1 to 1,000 values, at α from 1e-100 to 0.25"
    print_table(title, ["Kind", "Binned", "Outside the accuracy rule"], generate_rows())
