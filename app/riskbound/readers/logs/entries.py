"""The representation that all log formats share: entries with several metrics each."""

import hashlib
from dataclasses import dataclass, field
from typing import Literal

DataKind = Literal["scores", "losses"]
State = Literal["finished", "pending", "retried"]


@dataclass(frozen=True, slots=True)
class Entry:
    """One result. A metric that is absent from `metrics` is a missing value."""

    example: str
    metrics: dict[str, object]
    candidate: str = ""
    row: int | None = None
    fingerprint: str | None = None
    """Identifies the input. Within a task, equal ids must have equal fingerprints."""
    filter: str = ""
    """The lm-eval filter or HELM split. Only one is read for each task."""
    cluster: str | None = None
    """Entries of one cluster are not independent, and count as one example."""
    group: str | None = None
    """The task to report, if the log's task is subdivided or unnamed."""
    title: str | None = None
    """The user's name for an example whose id is generated."""
    state: State = field(default="finished", kw_only=True)
    """For a race: a `pending` entry has not run yet, and a `retried` one follows an error."""


@dataclass(frozen=True)
class MetricInfo:
    """A log's metadata for one metric."""

    data_kind: DataKind | None = None
    """`scores` if higher is better, `losses` if lower is, and None if it is unknown."""
    is_direction_fixed: bool = False
    """True if `check_direction` cannot override the direction."""
    mean_mismatch: str = ""
    """A message, if the tool's aggregate is not the unweighted mean of the values."""
    remark: str = ""
    is_auxiliary: bool = False
    """A count or a copy of another metric, which is read only if requested by name."""
    applies_to_subset: bool = False
    """True if the metric is defined for only some of the examples."""
    is_mean_of_groups: bool = False


@dataclass(frozen=True)
class Totals:
    """The aggregate values and the directions that a tool reports for one task's metrics."""

    aggregates: dict[str, dict[str, float]]
    """By metric, then by filter."""
    data_kinds: dict[str, DataKind]
    example_count: int | None
    subtasks: tuple[str, ...] = ()
    """The members of an lm-eval group."""


@dataclass(frozen=True)
class RunIdentity:
    """What distinguishes an lm-eval run from the others in its directory."""

    prefix: str
    """The name of its results file, without the date."""
    model: str


@dataclass(frozen=True)
class Log:
    file: str
    format: str
    id_column: str
    entries: list[Entry]
    task: str = ""
    remarks: list[str] = field(default_factory=list)
    metrics: dict[str, MetricInfo] = field(default_factory=dict)
    """Metrics with the default `MetricInfo` may be omitted."""
    settings: str = ""
    """A digest of the run's settings. Runs whose settings differ are not repeats."""
    pool: str = ""
    """The joint name of the tasks that share clusters with this log's task."""
    is_unfinished: bool = False
    """True if the number of missing results is unknown."""
    expected_files: str = ""
    """Set only for a companion file (totals or settings): the files that hold the results."""
    totals: dict[str, Totals] = field(default_factory=dict)
    """A companion file's totals, by task."""
    run: RunIdentity | None = None
    has_partial_fingerprints: bool = False
    """True if examples with equal fingerprints may still differ, for instance in an image."""

    def get_metric_info(self, metric: str) -> MetricInfo:
        return self.metrics.get(metric) or MetricInfo()


def compute_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
