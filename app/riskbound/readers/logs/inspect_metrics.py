"""Inspect's metric declarations, and whether a log's aggregates are means of its scores."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import fmean
from typing import Any

from riskbound.errors import quote, quote_all
from riskbound.readers.errors import build_file_error
from riskbound.readers.json.text import Record
from riskbound.readers.logs.entries import DataKind, Entry, MetricInfo

_DISPERSIONS = {"stderr", "bootstrap_stderr", "bootstrap_std", "std", "var", "ci", "ci_wilson"}
# A task's own metric may round its aggregate.
_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Aggregate:
    """One number that the log reports for a scorer."""

    name: str
    value: float
    is_mean_of_groups: bool


def format_metric_name(scorer: str, key: str | None, reducer: str | None = None) -> str:
    name = scorer if key is None else f"{scorer}/{key}"
    return name if reducer in (None, "mean") else f"{name}:{reducer}"


def get_metadata_keys(document: Record, file: str) -> tuple[str | None, str | None]:
    """Return the keys of a sample's metadata that hold its cluster and its group."""
    run = document["eval"]
    declared = [run.get("metrics"), [scorer.get("metrics") for scorer in run.get("scorers") or ()]]
    declared.append([score.get("metrics") for score in _get_scores(document)])
    arguments = list(_iter_arguments(declared))
    clusters = sorted({str(params["cluster"]) for params in arguments if params.get("cluster")})
    grouped = [params for params in arguments if params.get("group_key")]
    group_keys = [(str(params["group_key"]), params.get("all")) for params in grouped]
    averaged = sorted({key for key, average in group_keys if average == "groups"})
    for keys, action in ((clusters, "clusters its samples"), (averaged, "averages its groups")):
        if len(keys) > 1:
            message = f"The log {action} in several ways: by {quote_all(keys)}"
            raise build_file_error(
                "unsupported_log", message, "Score it again with one of them", file
            )
    groups = averaged or list({key for key, _ in group_keys})
    return next(iter(clusters), None), groups[0] if len(groups) == 1 else None


def _get_scores(document: Record) -> list[Record]:
    return list((document.get("results") or {}).get("scores") or ())


def _iter_arguments(node: Any) -> Iterator[Record]:
    """Yield the arguments of every metric, including metrics nested in another's arguments."""
    if isinstance(node, dict):
        yield from (node[key] for key in ("options", "params") if isinstance(node.get(key), dict))
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _iter_arguments(child)


def extract_aggregates(document: Record, *, is_reduced: bool) -> dict[str, list[Aggregate]]:
    """Return each metric's aggregates, the headline first, without measures of dispersion."""
    headline = (document.get("results") or {}).get("headline") or {}
    aggregates: dict[str, list[Aggregate]] = {}
    for score in _get_scores(document):
        scorer = str(score.get("scorer", score["name"]))
        key = None if score["name"] == scorer else str(score["name"])
        items = aggregates.setdefault(
            format_metric_name(scorer, key, score.get("reducer") if is_reduced else None), []
        )
        for label, metric in (score.get("metrics") or {}).items():
            if aggregate := _parse_aggregate(metric):
                is_first = (headline.get("score"), headline.get("metric")) == (score["name"], label)
                items.insert(0 if is_first else len(items), aggregate)
    return aggregates


def _parse_aggregate(metric: Record) -> Aggregate | None:
    params = metric.get("params") or metric.get("options") or {}
    name = str(metric.get("name"))
    if "group_key" in params:
        if name != params.get("all_label", "all"):
            return None
        inner = params.get("metric")
        name = str(inner.get("name", name)) if isinstance(inner, dict) else name
    name, value = name.rpartition("/")[2], metric.get("value")
    if _DISPERSIONS & {name, metric.get("group")} or not isinstance(value, int | float):
        return None
    return Aggregate(name, value, params.get("all") == "groups")


def build_metric_info(
    metric: str,
    entries: Sequence[Entry],
    aggregates: Sequence[Aggregate],
    is_graded: bool,
    *,
    is_complete: bool,
) -> MetricInfo:
    """Compare `aggregates` with the mean score, skipping missing values as Inspect does."""
    is_score = is_graded or any(aggregate.name == "accuracy" for aggregate in aggregates)
    data_kind: DataKind | None = "scores" if is_score else None
    by_sample: dict[tuple[str | None, str], list[float]] = {}
    for entry in entries:
        value = entry.metrics.get(metric)
        if isinstance(value, int | float) and math.isfinite(value):
            by_sample.setdefault((entry.group, entry.example), []).append(value)
    if not aggregates or not by_sample:
        return MetricInfo(data_kind)
    if not is_complete:
        return MetricInfo(data_kind, is_mean_of_groups=aggregates[0].is_mean_of_groups)
    by_group: dict[str | None, list[float]] = {}
    for (group, _), values in by_sample.items():
        by_group.setdefault(group, []).append(fmean(values))
    macro_means = [fmean(map(fmean, by_group.values()))]
    pooled_means = [fmean(chain(*values.values())) for values in (by_group, by_sample)]

    def matches_mean(aggregate: Aggregate) -> bool:
        means = macro_means if aggregate.is_mean_of_groups else pooled_means
        return any(abs(aggregate.value - mean) <= _TOLERANCE for mean in means)

    headline = aggregates[0]
    mismatch = f"The log's {quote(headline.name)} is not the mean of the scores of {quote(metric)}"
    if matches_mean(headline):
        return MetricInfo(data_kind, is_mean_of_groups=headline.is_mean_of_groups)
    if match := next(filter(matches_mean, aggregates), None):
        mismatch += f", but its {quote(match.name)} is"
    return MetricInfo(data_kind, mean_mismatch=mismatch)
