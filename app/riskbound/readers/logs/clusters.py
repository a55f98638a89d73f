"""Merging of dependent entries into one example, and splitting of tasks into groups."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.table import Examples, Tasks
from riskbound.errors import quote, shorten
from riskbound.readers.errors import build_file_error
from riskbound.readers.logs.entries import Log
from riskbound.readers.request import ReadRequest

_ExampleKey = tuple[str, str]
"""A task, and an id within it."""


def pool_shared_tasks(logs: Sequence[Log], options: ReadRequest) -> list[Log]:
    """Merge tasks that share inputs into one task, in which each input is one example.

    The fingerprints of `logs` must identify examples across tasks, not only within one.
    """
    first_tasks: dict[str, str] = {}
    pools = {log.task: {log.task} for log in logs}
    for log in logs:
        fingerprints = filter(None, (entry.fingerprint for entry in log.entries))
        for other in sorted({first_tasks.setdefault(value, log.task) for value in fingerprints}):
            if other in pools[log.task]:
                continue
            if log.has_partial_fingerprints:
                message = (
                    f"The tasks {quote(other)} and {quote(log.task)} have samples with the same id "
                    "and text, and their media are not compared, so they may share examples"
                )
                hint = "Send only one of them, or give different samples different ids"
                raise build_file_error("shared_examples", message, hint, log.file)
            if _requires_independent_tasks(options) or options.is_partial:
                message = f"The tasks {quote(other)} and {quote(log.task)} share examples"
                raise build_file_error(
                    "shared_examples", message, "Send only one of them", log.file
                )
            pool = pools[other] | pools[log.task]
            pools.update(dict.fromkeys(pool, pool))
    declared = {e.fingerprint: e.cluster for log in logs for e in log.entries if e.cluster}
    return [
        _assign_pool(log, pools[log.task], declared) if len(pools[log.task]) > 1 else log
        for log in logs
    ]


def _requires_independent_tasks(options: ReadRequest) -> bool:
    return options.average == "tasks" or options.separates_tasks


def _assign_pool(log: Log, tasks: set[str], declared: dict[str | None, str]) -> Log:
    pool = shorten(" + ".join(sorted(tasks)))
    entries = [
        replace(e, cluster=declared.get(e.fingerprint) or e.fingerprint, group=pool)
        for e in log.entries
    ]
    remark = f"Tasks that share examples were read as one: {quote(pool)}."
    return replace(log, entries=entries, remarks=[*log.remarks, remark], pool=pool)


def apply_clusters_and_groups(
    dataset: ExampleDataset, logs: Sequence[Log], options: ReadRequest
) -> tuple[ExampleDataset, list[str]]:
    """Apply the entries' clusters and groups to the table that was joined from them."""
    clusters, groups = _collect_labels(logs, "cluster"), _collect_labels(logs, "group")
    joined = dataset.table.examples
    if joined is None or not (clusters or groups):
        return dataset, []
    pools = {log.task: log.pool or log.task for log in logs}
    is_prefixed = dataset.tasks is not None and len(dataset.tasks.names) > 1
    members = _list_examples(dataset, joined)
    _check_labelled(members, logs, clusters, "cluster")
    _check_labelled(members, logs, groups, "group")

    units = [(pools[task], clusters.get((task, id_), id_)) for task, id_ in members]
    tasks = [groups.get(member, member[0]) for member in members]
    remarks = []
    if len(set(zip(units, tasks, strict=True))) > len(set(units)):
        if _requires_independent_tasks(options):
            message = "A cluster spans several groups, so the groups are not independent"
            hint = "Set `average` to `examples`, and remove `each_task`"
            raise build_file_error("shared_examples", message, hint, field="average")
        tasks = [pool for pool, _ in units]
        remarks.append("The log's groups are not read as tasks, since its clusters span them.")

    if options.average != "examples" and not options.is_partial:
        _check_cluster_sizes(members, units)
    sizes = Counter(units)
    distinct = list(sizes)
    unit_indices = {unit: index for index, unit in enumerate(distinct)}
    examples = Examples(
        np.array([unit_indices[unit] for unit in units], np.intp)[joined.index_by_row],
        len(distinct),
        lambda index: "/".join(distinct[index]) if is_prefixed else distinct[index][1],
    )
    if len(distinct) < len(units):
        remarks.append(
            f"{len(units):,} samples form {len(distinct):,} clusters, and each is one example."
        )
    if len(set(sizes.values())) > 1:
        remarks.append(
            "The clusters differ in size. Each counts the same here, so the mean can differ from "
            "the tool's, in which each sample does."
        )
    task_indices = {name: index for index, name in enumerate(dict.fromkeys(tasks))}
    row_tasks = np.array([task_indices[task] for task in tasks], np.intp)[joined.index_by_row]
    return replace(
        dataset,
        table=replace(dataset.table, examples=examples),
        tasks=Tasks(tuple(task_indices), row_tasks) if any(task_indices) else None,
        measures={name: replace(t, examples=examples) for name, t in dataset.measures.items()},
    ), remarks


def _check_cluster_sizes(members: Sequence[_ExampleKey], units: Sequence[_ExampleKey]) -> None:
    """Reject a task whose mean over clusters is not the tool's mean over samples."""
    sizes = Counter((task, unit) for (task, _), unit in zip(members, units, strict=True))
    first_sizes: dict[str, int] = {}
    for (task, _), size in sizes.items():
        if first_sizes.setdefault(task, size) != size:
            message = (
                f"The clusters differ in size ({first_sizes[task]:,} and {size:,} samples), so the "
                "mean over clusters, which can be bounded, is not the tool's mean over samples"
            )
            hint = (
                "Evaluate equally many samples of each cluster, or set `average` to `examples` "
                "to count each cluster the same"
            )
            raise build_file_error("unclear_average", message, hint, field="average")


def _list_examples(dataset: ExampleDataset, joined: Examples) -> list[_ExampleKey]:
    """Return the task and id of each example of the joined table."""
    names = dataset.tasks.names if dataset.tasks else ("",)
    task_indices = np.zeros(joined.count, np.intp)
    if dataset.tasks:
        task_indices[joined.index_by_row] = dataset.tasks.index_by_row
    prefixes = [f"{name}/" if len(names) > 1 else "" for name in names]
    return [
        (names[task], joined.get_id(example).removeprefix(prefixes[task]))
        for example, task in enumerate(task_indices.tolist())
    ]


def _collect_labels(logs: Sequence[Log], kind: str) -> dict[_ExampleKey, str]:
    labels: dict[_ExampleKey, str] = {}
    for log in logs:
        for entry in log.entries:
            label = getattr(entry, kind)
            if label is not None and labels.setdefault((log.task, entry.example), label) != label:
                message = f"The logs assign example {quote(entry.example)} to different {kind}s"
                hint = "Run every candidate on the same version of the task"
                raise build_file_error("different_examples", message, hint, log.file, entry.row)
    return labels


def _check_labelled(
    members: Sequence[_ExampleKey], logs: Sequence[Log], labels: dict[_ExampleKey, str], kind: str
) -> None:
    labelled_tasks = {task for task, _ in labels}
    for task, id_ in members:
        if task in labelled_tasks and (task, id_) not in labels:
            message = f"The logs have no {kind} label for example {quote(id_)}"
            hint = "Let the run finish, with the same metadata on every sample"
            file = next(log.file for log in logs if log.task == task)
            raise build_file_error("missing_label", message, hint, file)
