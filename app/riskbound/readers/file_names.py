"""Infers candidates and tasks from file names, without accessing the file system."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from riskbound.errors import LayoutSuggestion, quote, quote_all
from riskbound.readers.errors import build_file_error
from riskbound.readers.layout.roles import Layout
from riskbound.readers.layout.vocabulary import (
    ENDS_IN_REPEAT,
    MODEL,
    NOT_A_METRIC,
    NUMBERED_REPEAT,
    TASK,
    infer_data_kind,
    matches_pattern,
    most_match,
)
from riskbound.readers.request import ReadRequest

_DATE = r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?"
LM_EVAL_SAMPLES = re.compile(rf"samples_(?P<task>.+)_(?P<date>{_DATE})\.jsonl(?:\.gz)?")
# The prefix is `results`, or the stem of an `--output_path` that ends in `.json`.
LM_EVAL_TOTALS = re.compile(rf"(?P<prefix>.+)_(?P<date>{_DATE})\.json(?:\.gz)?")
SWEBENCH_TOTALS = ("resolved_by_repo.json", "resolved_by_time.json")
_NUMBER = re.compile("([0-9]+)")
_IGNORED_NAME = re.compile(
    rf"\..*|~\$.*|__MACOSX|results_{_DATE}\.json|(?:logs|listing|eval-set)\.json"
    r"|(?:patch_stats|file_f1)\.json"
    r"|_(?:SUCCESS|temporary|(?:common_)?metadata|(?:started|committed)_\d+)"
    r"|(?i:(?:readme|licen[cs]e)(?:\.txt|\.md)?|(?:notes|requirements)\.txt)",
    re.DOTALL,
)
_PARTITION_NAME = re.compile(r"part[-.](?:[mr]-)?[0-9]+(?:[-.].*)?|[0-9]+\.part")
_EXTENSIONS = "csv|tsv|tab|parquet|pq|arrow|arrows|feather|ipc|jsonl|ndjson|json|xlsx|xlsm|npy|eval"
RESULT_EXTENSION = re.compile(rf"\.(?:{_EXTENSIONS})(?:\.gz)?$", re.IGNORECASE)
_TEXT_EXTENSION = re.compile(r"\.txt(?:\.gz)?$", re.IGNORECASE)
_LAYOUT_DESCRIPTIONS = {
    "folder": "Folders are candidates, and files tasks",
    "file": "Folders are tasks, and files candidates",
}


def is_ignored_file(name: str, skip_depth: int = 0) -> bool:
    """Whether the file or a parent directory is hidden, or is a tool's auxiliary output.

    The first `skip_depth` directories are not checked.
    """
    levels = [
        *(directory for directory in get_directories(name)[skip_depth:] if directory != ".."),
        get_base_name(name),
    ]
    return any(_IGNORED_NAME.fullmatch(level) for level in levels)


def match_totals(samples: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """Map each lm-eval samples file to the results file in `names` with its directory and date."""
    totals = {
        (get_directories(name), match["date"]): name
        for name in names
        if (match := LM_EVAL_TOTALS.fullmatch(get_base_name(name)))
    }
    return {
        name: totals[key]
        for name in samples
        if (match := LM_EVAL_SAMPLES.fullmatch(get_base_name(name)))
        and (key := (get_directories(name), match["date"])) in totals
    }


def is_partition(name: str) -> bool:
    """Whether `name` is one of the numbered partitions that Spark or Dask writes."""
    return _PARTITION_NAME.fullmatch(get_base_name(name)) is not None


def has_result_extension(name: str) -> bool:
    return (
        RESULT_EXTENSION.search(name) is not None or has_text_extension(name) or is_partition(name)
    )


def has_text_extension(name: str) -> bool:
    return _TEXT_EXTENSION.search(name) is not None


def has_json_extension(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith((".json", ".jsonl", ".ndjson"))


def get_base_name(name: str) -> str:
    return re.split(r"[/\\]", name)[-1]


def get_stem(name: str) -> str:
    return (_TEXT_EXTENSION if has_text_extension(name) else RESULT_EXTENSION).sub(
        "", get_base_name(name)
    )


def get_directories(name: str) -> tuple[str, ...]:
    return tuple(part for part in re.split(r"[/\\]", name)[:-1] if part not in ("", "."))


def count_common_directories(paths: Sequence[tuple[str, ...]]) -> int:
    """Count the leading directories that all `paths` have in common."""
    return len(list(takewhile(lambda level: len(set(level)) == 1, zip(*paths, strict=False))))


def label_directories(files: Sequence[str], tasks: Sequence[str]) -> list[str]:
    """Label each file by its parent directory, or by a longer path if that collides in a task."""
    paths = [get_directories(file) for file in files]
    parents = ["".join(path[-1:]) for path in paths]
    if len(set(zip(parents, tasks, strict=True))) == len(set(zip(paths, tasks, strict=True))):
        return parents
    depth = count_common_directories(paths)
    return ["/".join(path[depth:] or path[-1:]) for path in paths]


def infer_candidate_names(files: Sequence[str]) -> list[str]:
    """Name each file's candidate by its directory if the directories differ, else by its stem."""
    stems = [get_stem(file) for file in files]
    if len({get_directories(file) for file in files}) == 1:
        return stems
    return [
        label or name for label, name in zip(label_directories(files, stems), stems, strict=True)
    ]


def infer_candidates_and_tasks(
    files: Sequence[str], request: ReadRequest
) -> tuple[list[str], list[str]]:
    """Return each file's candidate name, and its task name in case the files are tasks."""
    stems, labels = list(map(get_stem, files)), infer_candidate_names(files)
    tasks = stems if len(set(stems)) > 1 else list(files)
    if request.files_are == "repeats" and request.named_by != "path":
        return infer_repeated_candidates(files, request), tasks
    if labels == stems:
        return stems, tasks
    if request.named_by == "path":
        return [f"{label}/{name}" for label, name in zip(labels, stems, strict=True)], tasks
    is_inferred = request.named_by is None and request.files_are == "tasks"
    if request.named_by == "file" or (is_inferred and _are_directories_tasks(files) is True):
        return stems, labels
    return labels, tasks


def infer_repeated_candidates(files: Sequence[str], request: ReadRequest) -> list[str]:
    """Name each file's candidate by the levels of its path that do not number the repeats."""
    stems = list(map(get_stem, files))
    directories = label_directories(files, stems)
    levels = {"file": stems, "folder": [label or stems[0] for label in directories]}
    if request.named_by in levels or len(files) == 1:
        return levels[request.named_by or "file"]
    paths = [(*get_directories(file), stem) for file, stem in zip(files, stems, strict=True)]
    columns = list(zip(*paths, strict=True)) if len(set(map(len, paths))) == 1 else []
    numbered = list(filter(_is_numbered, columns))
    others = [column for column in columns if column not in numbered]
    varying = [column for column in others if len(set(column)) > 1]
    # Where another level varies too, the numbered one may be the candidates, as in k1/a and k2/b.
    if len(numbered) == 1 and (not varying or most_match(NUMBERED_REPEAT, set(numbered[0]))):
        names = ["/".join(parts) for parts in zip(*(varying or others[-1:]), strict=True)]
        return names or [_NUMBER.sub("", stems[0]).strip("-_. ") or stems[0]] * len(files)
    has_directories = len(set(directories)) > 1
    # If no stem occurs twice, only a directory can hold a candidate's repeats.
    if has_directories and not numbered and len(set(directories)) < len(set(stems)) == len(files):
        return levels["folder"]
    message = "The paths do not show which files are repeats of the same candidate"
    hint = "Give each candidate a directory or a stem, and set `named_by` to `folder` or `file`"
    suggestions = [
        request.suggest(f"The candidates are {quote_all(sorted(set(names)))}", named_by=level)
        for level, names in levels.items()
        if has_directories
    ]
    raise build_file_error(
        "overlapping_files", message, hint, field="named_by", readings=suggestions
    )


def _is_numbered(names: Sequence[str]) -> bool:
    """Whether the names differ in one number and nothing else, and are not those of models."""
    parts = [_NUMBER.split(name) for name in set(names)]
    if len(set(map(len, parts))) > 1 or most_match(MODEL, set(names)):
        return False
    varying = [
        index for index, column in enumerate(zip(*parts, strict=True)) if len(set(column)) > 1
    ]
    return len(varying) == 1 and varying[0] % 2 == 1


def _are_directories_tasks(files: Sequence[str]) -> bool | None:
    """Distinguish task/candidate.csv from candidate/task.csv. Return None if ambiguous."""
    paths, stems = list(map(get_directories, files)), set(map(get_stem, files))
    parents, grandparents = (
        {"".join(path[index - 1 :][:1]) for path in paths} for index in (0, -1)
    )
    votes_for = (
        most_match(TASK, parents) + most_match(TASK, grandparents) + most_match(MODEL, stems)
    )
    votes_against = (
        most_match(MODEL, parents) + most_match(MODEL, grandparents) + most_match(TASK, stems)
    )
    return None if votes_for == votes_against or len(stems) == 1 else votes_for > votes_against


def suggest_overlap_layouts(
    files: Sequence[str], request: ReadRequest, layout: Layout
) -> list[LayoutSuggestion]:
    """Suggest layouts for files that repeat the same ids for one candidate."""
    stems, has_one_candidate = set(map(get_stem, files)), layout.is_named_by_file
    if request.files_are:
        return []
    if all(matches_pattern(ENDS_IN_REPEAT, name) for name in stems):
        description = "The files are repeats of the same examples"
        named_by = request.named_by or ("folder" if has_one_candidate else None)
        return [request.suggest(description, files_are="repeats", named_by=named_by)]
    if has_one_candidate and len(stems) > 1 and not request.named_by:
        by_directory, by_file = (
            request.suggest(description, files_are="tasks", named_by=level)
            for level, description in _LAYOUT_DESCRIPTIONS.items()
        )
        are_tasks = _are_directories_tasks(files)
        by_path = request.suggest("Each file is a candidate of its own", named_by="path")
        if are_tasks is None and _is_numbered(infer_candidate_names(files)):
            description = "Folders are repeats, and files candidates"
            as_repeats = request.suggest(description, files_are="repeats", named_by="file")
            return [as_repeats, by_directory, by_file]
        if are_tasks is None:
            return [by_directory, by_file, by_path]
        return [by_file if are_tasks else by_directory, by_path]
    as_tasks = request.suggest("Each file is a task, with examples of its own", files_are="tasks")
    if layout.shape != "wide" or request.candidate_columns or request.data_kind == "predictions":
        return [as_tasks]
    as_candidates = [
        request.suggest(
            f"Each file is a candidate, and {quote(name)} is the metric",
            infer_data_kind(name),
            value_column=name,
            ignore_columns=[
                *(request.ignore_columns or ()),
                *(x for x in layout.values if x != name),
            ],
        )
        for name in layout.values[:2]
        if not matches_pattern(NOT_A_METRIC, name)
    ]
    return [as_tasks, *as_candidates]
