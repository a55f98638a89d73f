"""Datasets that the caller aggregated: means and histograms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from riskbound.core.grouping import Group, reject_candidates
from riskbound.datasets.base import Dataset, PreparedSample
from riskbound.datasets.preprocessing import PreprocessingOptions, PreprocessingSummary
from riskbound.datasets.samples.counted import (
    MAX_TOTAL,
    CountedSample,
    Differences,
    PairedCountedSample,
)
from riskbound.datasets.samples.histogram import Histogram
from riskbound.datasets.samples.means import build_mean_sample
from riskbound.datasets.sentinels import has_value_sentinel
from riskbound.errors import build_conflict_error, build_field_error
from riskbound.metrics.base import Metric


@dataclass(frozen=True)
class MeanDataset(Dataset):
    """A leaderboard: each candidate's mean over `n` examples, rounded to `decimals` if set."""

    means: Mapping[str, float]
    n: int | None
    is_binary: bool
    decimals: int | None

    @property
    def candidate_names(self) -> Sequence[str]:
        return list(self.means)

    def build_sample(
        self, groups: Sequence[Group], metric: Metric, preprocessing: PreprocessingOptions
    ) -> PreparedSample:
        if self.n is None or self.n > MAX_TOTAL:
            message = f"Means need `n`, the number of examples behind them, up to {MAX_TOTAL:,}."
            raise build_field_error("invalid_field", "n", message)
        if preprocessing.clip:
            raise build_conflict_error(
                "clip", "A mean cannot be clipped. Send the values, or remove `clip`."
            )
        means, scale = self.means, preprocessing.scale
        sample = build_mean_sample(means, self.n, scale, groups, self.is_binary, self.decimals)
        return PreparedSample(sample)


@dataclass(frozen=True)
class HistogramDataset(Dataset):
    """Each candidate's histogram, and optionally those of its differences from one reference.

    The histograms are unnormalized: their values may be unsorted or repeated. `summary` is the
    preprocessing that was done before the values were counted.
    """

    histograms: Mapping[str, Histogram]
    differences: Differences | None = None
    summary: PreprocessingSummary = field(default_factory=PreprocessingSummary)

    @property
    def candidate_names(self) -> Sequence[str]:
        return list(self.histograms)

    @property
    def grid_step(self) -> float | None:
        differences = self.differences.histograms.values() if self.differences else ()
        histograms = (*self.histograms.values(), *differences)
        return 2 * max(histogram.max_error for histogram in histograms) or None

    def build_sample(
        self, groups: Sequence[Group], metric: Metric, preprocessing: PreprocessingOptions
    ) -> PreparedSample:
        scale, summary = preprocessing.scale, self.summary
        if unknown := sorted({*summary.filled, *summary.clipped} - set(self.histograms)):
            message = "is in `preparation` but has no histogram"
            reject_candidates("unknown_reference", unknown, message, "Check the name")
        _check_sentinel(self.histograms, preprocessing)
        if preprocessing.clip and any(
            np.any((histogram.values < scale.low) | (histogram.values > scale.high))
            for histogram in self.histograms.values()
        ):
            message = "Histograms cannot be clipped. Clip the values to `range` before counting."
            raise build_conflict_error("clip", message)
        histograms = _normalize_histograms(self.histograms, scale.width)
        if self.differences is None:
            return PreparedSample(CountedSample(histograms, scale, groups), summary)
        sample = PairedCountedSample(histograms, scale, groups)
        differences = _normalize_histograms(self.differences.histograms, scale.width)
        sample.set_differences(Differences(self.differences.reference, differences))
        return PreparedSample(sample, summary)


def _check_sentinel(
    histograms: Mapping[str, Histogram], preprocessing: PreprocessingOptions
) -> None:
    values = np.concatenate([item.values[item.counts > 0] for item in histograms.values()])
    if (
        preprocessing.detects_sentinels
        and len(values)
        and has_value_sentinel(values, preprocessing.scale, clip=False)
    ):
        message = (
            "The histograms have an isolated negative value. If it marks failed runs, count them "
            "as the worst value. If it is real, set `na_values` to an empty list."
        )
        raise build_field_error("sentinel_value", "na_values", message)


def _normalize_histograms(
    histograms: Mapping[str, Histogram], max_slack: float
) -> dict[str, Histogram]:
    return {
        name: Histogram.from_counts(
            histogram.values, histogram.counts, min(histogram.max_error, max_slack)
        )
        for name, histogram in histograms.items()
    }
