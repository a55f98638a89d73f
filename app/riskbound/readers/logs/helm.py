"""HELM's <scenario>:<arguments>/per_instance_stats.json. The directory names model and task.

Train trials are repeats, a split is chosen as a filter is, and each perturbation of a metric is
a metric of its own, such as `exact_match:typos`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from riskbound.errors import quote
from riskbound.readers.file_names import get_directories, infer_candidate_names, label_directories
from riskbound.readers.json.text import Record
from riskbound.readers.logs.choices import select_filter
from riskbound.readers.logs.entries import Entry, Log, MetricInfo
from riskbound.readers.logs.naming import rename_candidates
from riskbound.readers.request import ReadRequest

FORMAT = "helm"

# The keys that identify the companion files in a run's directory, or their records.
_COMPANIONS = (
    {"scenario_spec", "adapter_spec"},
    {"adapter_spec", "request_states"},
    {"name", "description", "tags", "definition_path"},
    {"name", "count", "sum", "sum_squared"},
    {"instance_id", "train_trial_index", "predicted_text", "stats"},
    {"instance_id", "train_trial_index", "request"},
)
_AUXILIARY_METRIC = re.compile(
    r"(?:max_|estimated_)?num_|finish_reason_|training_|inference_|batch_size|prompt_truncated"
    r"|predicted_index|max_prob|logprob"
)
# Windows allows no colon in a directory name.
_WITHOUT_COLON = re.compile(r"([^=]+)[-_]([a-z]+=.*)")
# A run's name mixes the arguments that select the data with those that configure the model.
_DATA_ARGUMENTS = {
    *("subject", "subset", "dataset", "task", "category", "language_pair", "level", "domain"),
}
_MODEL_ARGUMENTS = {
    *("method", "model_deployment", "temperature", "max_tokens", "max_train_instances"),
    *("instructions", "prompt", "stop", "num_outputs", "output_format_instructions"),
    *("use_chain_of_thought", "use_few_shot", "increase_max_tokens", "increase_temperature"),
    *("follow_format_instructions", "add_to_stop", "global_prefix", "process_output", "groups"),
    *("num_train_trials", "max_eval_instances", "data_augmentation", "eval_split"),
}


class _Run(NamedTuple):
    """The parsed name of a run's directory."""

    task: str
    model: str
    settings: str = ""
    unknown: str = ""
    """The arguments that are in neither `_DATA_ARGUMENTS` nor `_MODEL_ARGUMENTS`."""


def is_instance(record: Record) -> bool:
    has_stats = isinstance(record.get("stats"), list)
    return has_stats and {"instance_id", "train_trial_index"} <= record.keys()


def is_companion(record: Record) -> bool:
    input_ = record.get("input")
    if isinstance(input_, dict) and "text" in input_ and {"references", "id"} <= record.keys():
        return True
    return any(keys <= record.keys() for keys in _COMPANIONS)


def skip_companion(records: Iterable[tuple[int, Record]], file: str) -> Log:
    return Log(file, FORMAT, "", [], expected_files="the run's per_instance_stats.json")


def read(records: Iterable[tuple[int, Record]], file: str) -> Log:
    # Each family of metrics, and each perturbation, writes its own record of an instance.
    trials: dict[tuple[str, str, int], dict[str, list[float]]] = {}
    counts: dict[str, set[int]] = {}
    perturbed = set()
    for _, record in records:
        for stat in record["stats"]:
            label = stat["name"]
            name = str(label["name"])
            if perturbation := label.get("perturbation") or record.get("perturbation"):
                perturbed.add(name := f"{name}:{perturbation['name']}")
            key = (str(record["instance_id"]), label.get("split", ""), record["train_trial_index"])
            values = trials.setdefault(key, {})
            if stat.get("mean") is not None:
                values.setdefault(name, []).append(stat["mean"])
                counts.setdefault(name, set()).add(stat.get("count", 1))
    entries = [
        Entry(id_, {name: fmean(samples) for name, samples in values.items()}, filter=split)
        for (id_, split, _), values in trials.items()
    ]
    metric_infos = {name: _build_metric_info(name, counts[name], perturbed) for name in counts}
    return Log(file, FORMAT, "instance_id", entries, metrics=metric_infos)


def _build_metric_info(name: str, counts: set[int], perturbed: set[str]) -> MetricInfo:
    mean_mismatch = f"HELM's figure for {quote(name)} gives some instances more weight than others"
    return MetricInfo(
        mean_mismatch=mean_mismatch if len(counts) > 1 else "",
        is_auxiliary=_AUXILIARY_METRIC.match(name) is not None,
        applies_to_subset=name in perturbed,
    )


def prepare(logs: Sequence[Log], options: ReadRequest) -> list[Log]:
    logs = _drop_latest_copies(logs)
    file_names = infer_candidate_names([log.file for log in logs])
    runs = [
        _parse_run(log.file) or _Run("", name) for log, name in zip(logs, file_names, strict=True)
    ]
    # Settings are part of a candidate's name only if one model ran one task with several.
    needs_settings = len({run[:2] for run in runs}) < len({run[:3] for run in runs})
    # Runs that differ only in an unknown argument overlap, so the error requests `files_are`.
    has_overlap = len({run[:3] for run in runs}) < len(set(runs))
    is_unambiguous = options.files_are == "tasks" or not has_overlap
    names = [_join_nonempty([run.model, run.settings if needs_settings else ""]) for run in runs]
    if options.files_are != "repeats":
        names = _prefix_suites(names, runs, [log.file for log in logs])
    named = []
    for log, run, name in zip(logs, runs, names, strict=True):
        task = _join_nonempty([run.task, run.unknown if is_unambiguous else ""])
        named.append(replace(rename_candidates(log, name), task=task))
    return select_filter(named, options, "split")


def _drop_latest_copies(logs: Sequence[Log]) -> list[Log]:
    """`helm-summarize` links `latest` to a suite, whose runs are then found twice."""
    originals: dict[tuple[str, ...], list[list[Entry]]] = {}
    for log in logs:
        if (path := get_directories(log.file))[-2:-1] != ("latest",):
            originals.setdefault((*path[:-2], "latest", *path[-1:]), []).append(log.entries)
    return [log for log in logs if log.entries not in originals.get(get_directories(log.file), ())]


def _prefix_suites(names: Sequence[str], runs: Sequence[_Run], files: Sequence[str]) -> list[str]:
    """A candidate with the same run in several suites becomes one `suite/name` for each suite."""
    suites = label_directories(
        ["/".join(get_directories(file)) for file in files], list(map(str, runs))
    )
    suite_counts = Counter(run for run, _ in set(zip(runs, suites, strict=True)))
    ambiguous = {name for name, run in zip(names, runs, strict=True) if suite_counts[run] > 1}
    return [
        f"{suite}/{name}" if suite and name in ambiguous else name
        for name, suite in zip(names, suites, strict=True)
    ]


def _parse_run(file: str) -> _Run | None:
    directory = "".join(get_directories(file)[-1:])
    scenario, colon, argument_list = directory.partition(":")
    if not colon and (match := _WITHOUT_COLON.fullmatch(directory)):
        scenario, argument_list = match.groups()
    arguments = {argument.partition("=")[0]: argument for argument in argument_list.split(",")}
    if not (model := arguments.pop("model", "").removeprefix("model=")):
        return None
    unknown_names = arguments.keys() - _DATA_ARGUMENTS - _MODEL_ARGUMENTS
    data, settings, unknown = (
        _join_nonempty(arguments[name] for name in sorted(arguments.keys() & names))
        for names in (_DATA_ARGUMENTS, _MODEL_ARGUMENTS, unknown_names)
    )
    return _Run(f"{scenario}:{data}" if data else scenario, model, settings, unknown)


def _join_nonempty(parts: Iterable[str]) -> str:
    return ",".join(filter(None, parts))
