"""Selection of a log's filter and metric, and validation of the request's options."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from riskbound.errors import InputError, quote, quote_all
from riskbound.readers.errors import build_file_error
from riskbound.readers.layout.vocabulary import infer_data_kind
from riskbound.readers.logs.entries import Log
from riskbound.readers.logs.suggestions import suggest_data_kind
from riskbound.readers.request import ReadRequest
from riskbound.schemas.reading import ReadOptions

_MAX_CHOICES = 40
_DATA_KINDS = ("scores", "losses")
_NON_LOG_OPTIONS = ("n", "label_column", "positive_label", "threshold", "thresholds")


def check_options(logs: Sequence[Log], options: ReadRequest, tool_options: Collection[str]) -> None:
    """`tool_options` may contain option names, and `tasks` as a value of `files_are`."""
    if options.data_kind not in _DATA_KINDS:
        changes = dict.fromkeys([*_NON_LOG_OPTIONS, "value_column"])
        if options.metric not in list_metrics(logs):
            changes["metric"] = None
        kinds = [
            kind for kind in _DATA_KINDS if options.data_kind in ("predictions", f"mean_{kind}")
        ]
        message = f"A log contains per-example results, not `{options.data_kind}`"
        suggestions = [suggest_data_kind(options, kind, **changes) for kind in kinds]
        hint = "Send it as `scores` or `losses`"
        raise build_file_error(
            "wrong_key", message, hint, logs[0].file, field=options.data_kind, readings=suggestions
        )
    applies = {
        "metric": True,
        "check_direction": True,
        "value_column": options.metric in (None, options.value_column),
        "filter": "filter" in tool_options,
        "skip_blank_rows": "skip_blank_rows" in tool_options,
        "named_by": "named_by" in tool_options and options.files_are == "repeats",
        "files_are": options.files_are in ("repeats", *tool_options),
    }
    for name in ReadOptions.model_fields:
        if getattr(options, name) and not applies.get(name):
            message, hint = f"`{name}` does not apply to this log", "Remove the option"
            suggestion = options.suggest(f"without `{name}`", options.data_kind, (), **{name: None})
            raise build_file_error(
                "conflicting_options", message, hint, field=name, readings=[suggestion]
            )


def select_filter(logs: Sequence[Log], options: ReadRequest, noun: str) -> list[Log]:
    """Keep the entries of `options.filter`. A task with a single filter always keeps that one."""
    filters_by_task: dict[str, dict[str, None]] = {}
    for log in logs:
        task_filters = filters_by_task.setdefault(log.task, {})
        task_filters.update({entry.filter: None for entry in log.entries if entry.filter})
    all_filters = {name: None for names in filters_by_task.values() for name in names}
    if options.filter is not None and options.filter not in all_filters:
        raise _build_choice_error("filter", noun, all_filters, options.filter, options)
    filtered_logs = []
    shared = {task: set(names) for task, names in filters_by_task.items()}
    for log in logs:
        log_filters = {entry.filter for entry in log.entries}
        task_filters = filters_by_task[log.task]
        if len(task_filters) > 1:
            shared[log.task] &= log_filters
            if not shared[log.task]:
                message = f"The logs of one task share no {noun}"
                hint = f"Run every candidate with the same {noun}"
                raise build_file_error("unclear_filter", message, hint, log.file, field="filter")
            if options.filter not in log_filters:
                raise _build_choice_error(
                    "filter", noun, task_filters, options.filter, options, log.file
                )
            log_filters = {str(options.filter)}
        remarks = [f"The {noun} {quote(name)} was read." for name in log_filters - {"", "none"}]
        entries = [entry for entry in log.entries if entry.filter in log_filters]
        filtered_logs.append(replace(log, entries=entries, remarks=[*log.remarks, *remarks]))
    return filtered_logs


def list_metrics(logs: Sequence[Log]) -> dict[str, None]:
    return {name: None for log in logs for entry in log.entries for name in entry.metrics}


def _list_auxiliary_metrics(logs: Sequence[Log]) -> set[str]:
    return {name for log in logs for name, info in log.metrics.items() if info.is_auxiliary}


def choose_metric(logs: Sequence[Log], options: ReadRequest) -> str:
    """Return the metric that `options` names, or the only non-auxiliary one."""
    available, chosen = list_metrics(logs), options.metric or options.value_column
    if not available:
        if options.is_partial:
            return chosen or "score"
        hint = "Score the run, and log its samples"
        raise build_file_error("empty_table", "The log contains no scores", hint, logs[0].file)
    if chosen is not None and chosen in available:
        return chosen
    auxiliary = _list_auxiliary_metrics(logs)
    visible = [name for name in available if name not in auxiliary]
    if chosen is None and len(visible) == 1:
        return visible[0]
    unusable = {name for log in logs for name, info in log.metrics.items() if info.mean_mismatch}
    for log in logs:
        for entry in log.entries:
            unusable.update(name for name, x in entry.metrics.items() if isinstance(x, list))
    usable = [name for name in visible if name not in unusable]
    raise _build_choice_error("metric", "metric", usable or visible or available, chosen, options)


def build_metric_error(
    code: str, message: str, hint: str, log: Log, options: ReadRequest, row: int | None = None
) -> InputError:
    """Build an error that rejects the chosen metric and suggests the log's other metrics."""
    chosen = options.metric or options.value_column
    auxiliary = _list_auxiliary_metrics([log])
    others = [name for name in list_metrics([log]) if name != chosen and name not in auxiliary]
    suggestions = [
        options.suggest(f"by the metric {quote(name)}", metric=name, value_column=None)
        for name in others[:_MAX_CHOICES]
    ]
    if others:
        hint += f". The other metrics are {', '.join(map(quote, others[:_MAX_CHOICES]))}"
    return build_file_error(
        code, message, hint, log.file, row, field="metric", readings=suggestions
    )


def check_metric(log: Log, metric: str, options: ReadRequest) -> None:
    """Reject a metric that the log lacks, or whose unweighted mean is not the tool's aggregate."""
    available, mean_mismatch = list_metrics([log]), log.get_metric_info(metric).mean_mismatch
    if available and metric not in available:
        message = f"This log has no metric {quote(metric)}, but {quote_all(sorted(available))}"
        hint = "Send logs that share the metric"
        raise build_metric_error("unknown_metric", message, hint, log, options)
    if mean_mismatch and options.average != "examples":
        hint = "Choose another `metric`, or set `average` to `examples` to bound the plain mean"
        raise build_metric_error("not_a_mean", mean_mismatch, hint, log, options)


def check_direction(log: Log, metric: str, options: ReadRequest) -> None:
    info = log.get_metric_info(metric)
    data_kind = info.data_kind or infer_data_kind(metric)
    is_confirmed = options.check_direction is False and not info.is_direction_fixed
    if data_kind is None or data_kind == options.data_kind or is_confirmed:
        return
    better = "Higher" if data_kind == "scores" else "Lower"
    message = f"{better} is better for the logged values of {quote(metric)}"
    hint = f"Send the log as `{data_kind}`"
    if not info.is_direction_fixed:
        hint += ", or set `check_direction` to false to override the direction"
    suggestions = [suggest_data_kind(options, data_kind)]
    raise build_file_error(
        "wrong_direction", message, hint, log.file, field=options.data_kind, readings=suggestions
    )


def check_requirements(log: Log, options: ReadRequest) -> None:
    """A requirement's direction is explicit, so only the log's metadata can contradict it."""
    for metric, expected_kind in options.measure_keys:
        is_score = expected_kind == "scores"
        if log.get_metric_info(metric).data_kind == ("losses" if is_score else "scores"):
            better, field = ("Lower", "max_risk") if is_score else ("Higher", "min_score")
            message = f"{better} is better for the logged values of {quote(metric)}"
            hint = f"Give its requirement a `{field}`"
            raise build_file_error("wrong_direction", message, hint, log.file, field="requirements")


def check_average(log: Log, metric: str, options: ReadRequest) -> None:
    if log.get_metric_info(metric).is_mean_of_groups and options.average is None:
        message = f"The log's aggregate for {quote(metric)} is a mean of task or group means"
        hint = "Set `average` to `tasks` to do the same, or to `examples` to pool the groups"
        suggestions = [
            options.suggest(
                "with each group counting the same, as its own figure", average="tasks"
            ),
        ]
        raise build_file_error(
            "unclear_average", message, hint, log.file, field="average", readings=suggestions
        )


def _build_choice_error(
    option: str,
    noun: str,
    available: Collection[str],
    chosen: str | None,
    options: ReadRequest,
    file: str = "",
) -> InputError:
    code = f"unclear_{option}" if chosen is None else f"unknown_{option}"
    message = f"There are several {noun}s" if chosen is None else f"There is no such {noun}"
    names = [name for name in available if name != chosen][:_MAX_CHOICES]
    cleared = {"value_column": None} if option == "metric" else {}
    suggestions = [
        options.suggest(
            f"by the {noun} {quote(name)}", options.data_kind, (), **{option: name}, **cleared
        )
        for name in names
    ]
    hint = f"Set `{option}` to one of {', '.join(quote(name) for name in sorted(names))}"
    if not names:
        message, hint = f"The log has no {noun} to choose", f"Send a log with a {noun}"
    return build_file_error(code, message, hint, file, field=option, readings=suggestions)
