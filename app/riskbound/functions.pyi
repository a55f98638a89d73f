# Written by `make generated` from the questions. Do not edit.
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any, Concatenate, Literal, SupportsFloat, SupportsIndex

from riskbound.library.types import Array, Column, Fields, FilePath, Means, PerExample
from riskbound.questions.bounds import BoundsReply as BoundsReply
from riskbound.questions.certify.schema import CertifyReply as CertifyReply
from riskbound.questions.compare.schema import CompareReply as CompareReply
from riskbound.questions.deduplicate import DeduplicateReply as DeduplicateReply
from riskbound.questions.plan.schema import PlanReply as PlanReply
from riskbound.questions.race.schema import RaceReply as RaceReply
from riskbound.questions.select.schema import SelectReply as SelectReply

def _method[**P, R](function: Callable[P, R]) -> Callable[Concatenate[Any, P], R]: ...
def _coroutine[**P, R](
    function: Callable[P, R],
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]: ...
def select(
    *,
    losses: PerExample | None = None,
    scores: PerExample | None = None,
    predictions: PerExample | None = None,
    mean_losses: Means | None = None,
    mean_scores: Means | None = None,
    loss_histograms: Mapping[Any, Fields] | None = None,
    score_histograms: Mapping[Any, Fields] | None = None,
    n: SupportsIndex | None = None,
    binary: bool = False,
    decimals: SupportsIndex | None = None,
    labels: Column | None = None,
    tasks: Column | None = None,
    example_ids: Column | None = None,
    difference_histograms: Fields | None = None,
    preparation: Fields | None = None,
    dictionary: Fields | FilePath | None = None,
    range: Fields | Sequence[SupportsFloat] = (0.0, 1.0),
    first_candidates: SupportsIndex | None = None,
    positive_label: str | SupportsFloat | bool | None = None,
    threshold: SupportsFloat | None = None,
    thresholds: Sequence[SupportsFloat] | Array | None = None,
    missing: Literal["refuse", "worst"] = "refuse",
    na_values: Sequence[SupportsFloat] | Array | None = None,
    clip: bool = False,
    metric: str | None = None,
    average: Literal["examples", "tasks"] = "examples",
    delta: SupportsFloat = 0.05,
    confidence: SupportsFloat | None = None,
    looks: SupportsIndex = 1,
    tried: SupportsIndex | None = None,
    method: Literal["gaffke", "betting", "hoeffding", "bernstein"] | None = None,
    bernstein_constant: SupportsFloat | None = None,
    costs: Mapping[Any, SupportsFloat] | Array | None = None,
    tolerance: SupportsFloat | None = None,
    id_column: str | None = None,
    no_id_column: bool = False,
    task_column: str | None = None,
    candidate_columns: Sequence[str] | Array | None = None,
    name_columns: Sequence[str] | Array | None = None,
    value_column: str | None = None,
    label_column: str | None = None,
    ignore_columns: Sequence[str] | Array | None = None,
    transposed: bool | None = None,
    check_direction: bool | None = None,
    files_are: Literal["tasks", "repeats"] | None = None,
    named_by: Literal["folder", "file", "path"] | None = None,
    join_by_position: bool = False,
    skip_blank_rows: bool | None = None,
    header_row: SupportsIndex | None = None,
    separator: Literal[",", ";", "\t", "|", " "] | None = None,
    decimal_mark: Literal[".", ","] | None = None,
    percent_as: Literal["fraction", "points"] | None = None,
    sheet: str | None = None,
    filter: str | None = None,
    candidate_names: Column | None = None,
) -> SelectReply:
    """Pick the best candidate, and bound its true value and its distance from the best.

    Give `losses` (lower is better) or `scores` (higher is better), as a dict of columns, an array
    of examples × candidates, a frame, or paths. Values lie in `range`, by default (0, 1). Or give
    `predictions` with `labels` and a `metric`. All statements in the reply hold together with
    probability 1 − `delta`, by default 95%. `estimate` holds the selected candidate's figure on the
    sample and its confidence interval, in the units and the direction of the data.

    >>> reply = select(losses={"old": [1] * 30 + [0] * 70, "new": [1] * 7 + [0] * 93})
    >>> reply.selected, reply.estimate.empirical, round(reply.estimate.upper, 2), reply.best_set
    ('new', 0.07, 0.16, ['new'])
    """

def compare(
    *,
    losses: PerExample | None = None,
    scores: PerExample | None = None,
    predictions: PerExample | None = None,
    mean_losses: Means | None = None,
    mean_scores: Means | None = None,
    loss_histograms: Mapping[Any, Fields] | None = None,
    score_histograms: Mapping[Any, Fields] | None = None,
    n: SupportsIndex | None = None,
    binary: bool = False,
    decimals: SupportsIndex | None = None,
    labels: Column | None = None,
    tasks: Column | None = None,
    example_ids: Column | None = None,
    difference_histograms: Fields | None = None,
    preparation: Fields | None = None,
    dictionary: Fields | FilePath | None = None,
    range: Fields | Sequence[SupportsFloat] = (0.0, 1.0),
    first_candidates: SupportsIndex | None = None,
    positive_label: str | SupportsFloat | bool | None = None,
    threshold: SupportsFloat | None = None,
    thresholds: Sequence[SupportsFloat] | Array | None = None,
    missing: Literal["refuse", "worst"] = "refuse",
    na_values: Sequence[SupportsFloat] | Array | None = None,
    clip: bool = False,
    metric: str | None = None,
    average: Literal["examples", "tasks"] = "examples",
    delta: SupportsFloat = 0.05,
    confidence: SupportsFloat | None = None,
    looks: SupportsIndex = 1,
    tried: SupportsIndex | None = None,
    costs: Mapping[Any, SupportsFloat] | Array | None = None,
    baseline: str | None = None,
    tolerance: SupportsFloat = 0,
    id_column: str | None = None,
    no_id_column: bool = False,
    task_column: str | None = None,
    candidate_columns: Sequence[str] | Array | None = None,
    name_columns: Sequence[str] | Array | None = None,
    value_column: str | None = None,
    label_column: str | None = None,
    ignore_columns: Sequence[str] | Array | None = None,
    transposed: bool | None = None,
    check_direction: bool | None = None,
    files_are: Literal["tasks", "repeats"] | None = None,
    named_by: Literal["folder", "file", "path"] | None = None,
    join_by_position: bool = False,
    skip_blank_rows: bool | None = None,
    header_row: SupportsIndex | None = None,
    separator: Literal[",", ";", "\t", "|", " "] | None = None,
    decimal_mark: Literal[".", ","] | None = None,
    percent_as: Literal["fraction", "points"] | None = None,
    sheet: str | None = None,
    filter: str | None = None,
    candidate_names: Column | None = None,
) -> CompareReply:
    """Find who provably beats whom, or how each candidate differs from a `baseline`.

    Give data as for `select`. Each candidate has an `estimate` with a confidence interval. Without
    a baseline it gets a range of ranks, and with one an interval for its difference and a verdict.
    `worse` lists the proved regressions, and `passed` is true if there are none. The reply's truth
    value is `passed`; without a baseline, testing it raises `TypeError`.

    >>> scores = {"main": [1] * 90 + [0] * 10, "branch": [1] * 60 + [0] * 40}
    >>> reply = compare(scores=scores, baseline="main")
    >>> reply.passed, reply.worse, reply.candidates[0].estimate.empirical
    (False, ['branch'], 0.9)
    """

def certify(
    *,
    losses: PerExample | None = None,
    scores: PerExample | None = None,
    predictions: PerExample | None = None,
    mean_losses: Means | None = None,
    mean_scores: Means | None = None,
    loss_histograms: Mapping[Any, Fields] | None = None,
    score_histograms: Mapping[Any, Fields] | None = None,
    n: SupportsIndex | None = None,
    binary: bool = False,
    decimals: SupportsIndex | None = None,
    labels: Column | None = None,
    tasks: Column | None = None,
    example_ids: Column | None = None,
    difference_histograms: Fields | None = None,
    preparation: Fields | None = None,
    max_risk: SupportsFloat | None = None,
    min_score: SupportsFloat | None = None,
    dictionary: Fields | FilePath | None = None,
    range: Fields | Sequence[SupportsFloat] = (0.0, 1.0),
    first_candidates: SupportsIndex | None = None,
    positive_label: str | SupportsFloat | bool | None = None,
    threshold: SupportsFloat | None = None,
    thresholds: Sequence[SupportsFloat] | Array | None = None,
    missing: Literal["refuse", "worst"] = "refuse",
    na_values: Sequence[SupportsFloat] | Array | None = None,
    clip: bool = False,
    metric: str | None = None,
    average: Literal["examples", "tasks"] = "examples",
    delta: SupportsFloat = 0.05,
    confidence: SupportsFloat | None = None,
    looks: SupportsIndex = 1,
    tried: SupportsIndex | None = None,
    costs: Mapping[Any, SupportsFloat] | Array | None = None,
    baseline: str | None = None,
    margin: SupportsFloat = 0,
    requirements: Sequence[Fields] | Array | None = None,
    each_task: bool = False,
    id_column: str | None = None,
    no_id_column: bool = False,
    task_column: str | None = None,
    candidate_columns: Sequence[str] | Array | None = None,
    name_columns: Sequence[str] | Array | None = None,
    value_column: str | None = None,
    label_column: str | None = None,
    ignore_columns: Sequence[str] | Array | None = None,
    transposed: bool | None = None,
    check_direction: bool | None = None,
    files_are: Literal["tasks", "repeats"] | None = None,
    named_by: Literal["folder", "file", "path"] | None = None,
    join_by_position: bool = False,
    skip_blank_rows: bool | None = None,
    header_row: SupportsIndex | None = None,
    separator: Literal[",", ";", "\t", "|", " "] | None = None,
    decimal_mark: Literal[".", ","] | None = None,
    percent_as: Literal["fraction", "points"] | None = None,
    sheet: str | None = None,
    filter: str | None = None,
    candidate_names: Column | None = None,
) -> CertifyReply:
    """Find the candidates that provably meet a threshold, beat a baseline, or both.

    Give data as for `select`, and `max_risk` (with losses), `min_score` (with scores), or the name
    of a `baseline` with an optional `margin`. The chance of any false certificate is at most
    `delta`. For a candidate that is not certified, the claim is unproved and not disproved.
    `passed` is true if any candidate is certified, and is the reply's truth value.

    >>> reply = certify(scores={"a": [1] * 95 + [0] * 5, "b": [1, 0] * 50}, min_score=0.8)
    >>> reply.passed, reply.certified
    (True, ['a'])
    """

def race(
    *,
    losses: PerExample | None = None,
    scores: PerExample | None = None,
    predictions: PerExample | None = None,
    mean_losses: Means | None = None,
    mean_scores: Means | None = None,
    loss_histograms: Mapping[Any, Fields] | None = None,
    score_histograms: Mapping[Any, Fields] | None = None,
    n: SupportsIndex | None = None,
    binary: bool = False,
    decimals: SupportsIndex | None = None,
    labels: Column | None = None,
    tasks: Column | None = None,
    example_ids: Column | None = None,
    difference_histograms: Fields | None = None,
    preparation: Fields | None = None,
    dictionary: Fields | FilePath | None = None,
    range: Fields | Sequence[SupportsFloat] = (0.0, 1.0),
    first_candidates: SupportsIndex | None = None,
    positive_label: str | SupportsFloat | bool | None = None,
    threshold: SupportsFloat | None = None,
    thresholds: Sequence[SupportsFloat] | Array | None = None,
    missing: Literal["refuse", "worst"] = "refuse",
    na_values: Sequence[SupportsFloat] | Array | None = None,
    clip: bool = False,
    metric: str | None = None,
    average: Literal["examples", "tasks"] = "examples",
    delta: SupportsFloat = 0.05,
    confidence: SupportsFloat | None = None,
    looks: SupportsIndex = 1,
    tried: SupportsIndex | None = None,
    costs: Mapping[Any, SupportsFloat] | Array | None = None,
    pool: SupportsIndex | Column | FilePath,
    race_id: str | None = None,
    seed: SupportsIndex = 0,
    tolerance: SupportsFloat = 0,
    id_column: str | None = None,
    no_id_column: bool = False,
    task_column: str | None = None,
    candidate_columns: Sequence[str] | Array | None = None,
    name_columns: Sequence[str] | Array | None = None,
    value_column: str | None = None,
    label_column: str | None = None,
    ignore_columns: Sequence[str] | Array | None = None,
    transposed: bool | None = None,
    check_direction: bool | None = None,
    files_are: Literal["tasks", "repeats"] | None = None,
    named_by: Literal["folder", "file", "path"] | None = None,
    join_by_position: bool = False,
    skip_blank_rows: bool | None = None,
    header_row: SupportsIndex | None = None,
    separator: Literal[",", ";", "\t", "|", " "] | None = None,
    decimal_mark: Literal[".", ","] | None = None,
    percent_as: Literal["fraction", "points"] | None = None,
    sheet: str | None = None,
    filter: str | None = None,
    candidate_names: Column | None = None,
) -> RaceReply:
    """Say what to evaluate next, and which candidate to pick if you stop now.

    Start with `pool` and no values. Evaluate what `next` asks for, and send all the results so
    far with `race_id`, until `done`. All the replies of a race hold together with probability
    1 − `delta`, so you may stop at any one. `run_race` drives this loop for you.

    >>> start = race(scores={"old": [], "new": []}, pool=500)
    >>> ids = start.next[0].example_ids
    >>> results = {"old": [0] * len(ids), "new": [1] * len(ids)}
    >>> reply = race(scores=results, example_ids=ids, pool=500, race_id=start.race_id)
    >>> reply.selected, reply.estimate.empirical, reply.done, reply.evaluations.used
    ('new', 1.0, True, 38)
    """

def plan(
    *,
    losses: PerExample | None = None,
    scores: PerExample | None = None,
    predictions: PerExample | None = None,
    mean_losses: Means | None = None,
    mean_scores: Means | None = None,
    loss_histograms: Mapping[Any, Fields] | None = None,
    score_histograms: Mapping[Any, Fields] | None = None,
    n: SupportsIndex | None = None,
    binary: bool = False,
    decimals: SupportsIndex | None = None,
    labels: Column | None = None,
    tasks: Column | None = None,
    example_ids: Column | None = None,
    difference_histograms: Fields | None = None,
    preparation: Fields | None = None,
    size: SupportsIndex | None = None,
    family_sizes: Mapping[Any, SupportsIndex] | None = None,
    dictionary: Fields | FilePath | None = None,
    range: Fields | Sequence[SupportsFloat] = (0.0, 1.0),
    first_candidates: SupportsIndex | None = None,
    positive_label: str | SupportsFloat | bool | None = None,
    threshold: SupportsFloat | None = None,
    thresholds: Sequence[SupportsFloat] | Array | None = None,
    missing: Literal["refuse", "worst"] = "refuse",
    na_values: Sequence[SupportsFloat] | Array | None = None,
    clip: bool = False,
    metric: str | None = None,
    average: Literal["examples", "tasks"] = "examples",
    delta: SupportsFloat = 0.05,
    confidence: SupportsFloat | None = None,
    looks: SupportsIndex = 1,
    tried: SupportsIndex | None = None,
    method: Literal["gaffke", "betting", "hoeffding", "bernstein"] | None = None,
    bernstein_constant: SupportsFloat | None = None,
    target_excess_risk: SupportsFloat | None = None,
    baseline: str | None = None,
    margin: SupportsFloat = 0,
    id_column: str | None = None,
    no_id_column: bool = False,
    task_column: str | None = None,
    candidate_columns: Sequence[str] | Array | None = None,
    name_columns: Sequence[str] | Array | None = None,
    value_column: str | None = None,
    label_column: str | None = None,
    ignore_columns: Sequence[str] | Array | None = None,
    transposed: bool | None = None,
    check_direction: bool | None = None,
    files_are: Literal["tasks", "repeats"] | None = None,
    named_by: Literal["folder", "file", "path"] | None = None,
    join_by_position: bool = False,
    skip_blank_rows: bool | None = None,
    header_row: SupportsIndex | None = None,
    separator: Literal[",", ";", "\t", "|", " "] | None = None,
    decimal_mark: Literal[".", ","] | None = None,
    percent_as: Literal["fraction", "points"] | None = None,
    sheet: str | None = None,
    filter: str | None = None,
    candidate_names: Column | None = None,
) -> PlanReply:
    """Find how many examples bring the bound on excess risk down to `target_excess_risk`.

    Give `size`, `family_sizes` or a `dictionary` for an exact number, or pilot data as for
    `select` for an estimate. With a pilot, `baseline` and a negative `margin` size a gate instead.

    >>> plan(size=100, target_excess_risk=0.1).n
    1659
    """

def bounds(
    *,
    size: SupportsIndex | None = None,
    family_sizes: Mapping[Any, SupportsIndex] | None = None,
    dictionary: Fields | FilePath | None = None,
    range: Fields | Sequence[SupportsFloat] = (0.0, 1.0),
    first_candidates: SupportsIndex | None = None,
    delta: SupportsFloat = 0.05,
    confidence: SupportsFloat | None = None,
    looks: SupportsIndex = 1,
    tried: SupportsIndex | None = None,
    method: Literal["gaffke", "betting", "hoeffding", "bernstein"] | None = None,
    bernstein_constant: SupportsFloat | None = None,
    n: SupportsIndex,
) -> BoundsReply:
    """Find what `n` examples guarantee, before any data.

    Describe the candidates by `size`, `family_sizes` or a `dictionary`.

    >>> bounds(n=1659, size=100).oracle_bound < 0.1
    True
    """

def deduplicate(
    *,
    losses: PerExample | None = None,
    scores: PerExample | None = None,
    predictions: PerExample | None = None,
    mean_losses: Means | None = None,
    mean_scores: Means | None = None,
    loss_histograms: Mapping[Any, Fields] | None = None,
    score_histograms: Mapping[Any, Fields] | None = None,
    n: SupportsIndex | None = None,
    binary: bool = False,
    decimals: SupportsIndex | None = None,
    labels: Column | None = None,
    tasks: Column | None = None,
    example_ids: Column | None = None,
    difference_histograms: Fields | None = None,
    preparation: Fields | None = None,
    dictionary: Fields | FilePath | None = None,
    range: Fields | Sequence[SupportsFloat] = (0.0, 1.0),
    first_candidates: SupportsIndex | None = None,
    positive_label: str | SupportsFloat | bool | None = None,
    threshold: SupportsFloat | None = None,
    thresholds: Sequence[SupportsFloat] | Array | None = None,
    missing: Literal["refuse", "worst"] = "refuse",
    na_values: Sequence[SupportsFloat] | Array | None = None,
    clip: bool = False,
    metric: str | None = None,
    average: Literal["examples", "tasks"] = "examples",
    id_column: str | None = None,
    no_id_column: bool = False,
    task_column: str | None = None,
    candidate_columns: Sequence[str] | Array | None = None,
    name_columns: Sequence[str] | Array | None = None,
    value_column: str | None = None,
    label_column: str | None = None,
    ignore_columns: Sequence[str] | Array | None = None,
    transposed: bool | None = None,
    check_direction: bool | None = None,
    files_are: Literal["tasks", "repeats"] | None = None,
    named_by: Literal["folder", "file", "path"] | None = None,
    join_by_position: bool = False,
    skip_blank_rows: bool | None = None,
    header_row: SupportsIndex | None = None,
    separator: Literal[",", ";", "\t", "|", " "] | None = None,
    decimal_mark: Literal[".", ","] | None = None,
    percent_as: Literal["fraction", "points"] | None = None,
    sheet: str | None = None,
    filter: str | None = None,
    candidate_names: Column | None = None,
) -> DeduplicateReply:
    """Count the different candidates in a `dictionary`.

    Data can refute a copy, but not prove one.

    >>> candidates = [{"name": "a"}, {"name": "b", "same_as": "a"}]
    >>> deduplicate(dictionary={"candidates": candidates}).effective_size
    1
    """

class Methods:
    select = _method(select)
    compare = _method(compare)
    certify = _method(certify)
    race = _method(race)
    plan = _method(plan)
    bounds = _method(bounds)
    deduplicate = _method(deduplicate)

class AsyncMethods:
    select = _coroutine(select)
    compare = _coroutine(compare)
    certify = _coroutine(certify)
    race = _coroutine(race)
    plan = _coroutine(plan)
    bounds = _coroutine(bounds)
    deduplicate = _coroutine(deduplicate)
