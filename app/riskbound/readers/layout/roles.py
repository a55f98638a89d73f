"""Assigns each column a provisional role, by the options and then by its name and kind."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse

import numpy as np

from riskbound.readers.layout import vocabulary
from riskbound.readers.layout.explicit import EXPLICIT_ROLES, resolve_explicit_columns
from riskbound.readers.layout.profile import PLAIN, SAMPLE_ROWS, Kind, Profile
from riskbound.readers.layout.vocabulary import ID_ROLES, Role, matches_pattern, normalize_name
from riskbound.readers.request import ReadRequest
from riskbound.schemas.reading import ColumnRole, Shape

# A column of numbers is a candidate unless its name gives it another role.
_VALUE_ROLES = (None, Role.CANDIDATE, Role.PROMPT, Role.VALUE)
_NAMED = "its name says so"


@dataclass(frozen=True)
class Layout:
    """`ids` and `labels` list every column that could be the one."""

    shape: Shape
    values: tuple[str, ...]
    names: tuple[str, ...]
    ids: tuple[str, ...]
    labels: tuple[str, ...]
    task: str | None
    measures: tuple[str, ...]
    unused: tuple[str, ...]
    """The columns that are ignored without an option."""
    reasons: dict[str, tuple[ColumnRole, str]]

    @property
    def id(self) -> str | None:
        return self.ids[0] if self.ids else None

    @property
    def label(self) -> str | None:
        return self.labels[0] if self.labels else None

    @property
    def example(self) -> tuple[str, ...]:
        """The columns that together identify the example."""
        return (*([self.task] if self.task else []), self.ids[0]) if self.ids else ()

    @property
    def is_named_by_file(self) -> bool:
        return not self.names and self.reasons[self.values[0]][0] == "value"

    def to_single_candidate(self) -> Layout:
        """Treat the only value column as a metric, so that the file names the candidate."""
        if self.is_named_by_file:
            return self
        reasons = dict(self.reasons)
        reasons[self.values[0]] = "value", "every file has it, and no other"
        return replace(
            self, shape="single" if self.shape == "wide" else self.shape, reasons=reasons
        )

    @property
    def ignored(self) -> list[str]:
        return [name for name, (role, _) in self.reasons.items() if role in ("ignored", "repeat")]


def find_repeat_counter(
    profile: Profile, ids: Sequence[str], names: Sequence[str], columns: Sequence[str]
) -> str:
    """Find a column that gives the rows of every example the same few different numbers."""
    if not columns or profile.count_distinct(*ids, *names, by_file=True) == profile.row_count:
        return ""
    group_codes, _, values = profile.sample_repeats(ids, names, columns)
    sizes = np.bincount(group_codes)
    ordered = values[:, np.argsort(group_codes, kind="stable")]
    is_same_group = np.diff(np.sort(group_codes)) == 0
    for index in np.flatnonzero((ordered[:, 1:] != ordered[:, :-1])[:, is_same_group].all(axis=1)):
        distinct, codes = np.unique(values[index], return_inverse=True)
        # Results of 0 and 1 differ by chance in every other pair of rows.
        is_significant = is_same_group.sum() >= (12 if set(distinct) <= {0, 1} else 3)
        is_alike = len(sizes) > 1 and len(distinct) == sizes.max() and np.isfinite(distinct).all()
        pairs = np.unique(group_codes * len(distinct) + codes)
        if is_significant and is_alike and len(pairs) == len(group_codes):
            return columns[int(index)]
    return ""


def assign_roles(profile: Profile, request: ReadRequest, *, is_alone: bool = True) -> Layout:
    return _RoleAssigner(profile, request, is_alone).assign()


class _RoleAssigner:
    def __init__(self, profile: Profile, request: ReadRequest, is_alone: bool) -> None:
        self.profile, self.request, self.is_alone = profile, request, is_alone
        self.explicit = resolve_explicit_columns(
            profile.columns, request, profile.file, is_alone=is_alone
        )
        self.free = dict(profile.columns)
        self.with_role = {name: column for name, column in profile.notable.items() if column.role}
        self.reasons: dict[str, tuple[ColumnRole, str]] = dict.fromkeys(self.free, ("ignored", ""))
        self.predicting: set[str] = set()
        for field, names in self.explicit.items():
            self._assign(names, EXPLICIT_ROLES[field], f"`{field}` names it")

    def assign(self) -> Layout:
        explicit, request = self.explicit, self.request
        labels, ids, names = (
            explicit["label_column"],
            explicit["id_column"],
            explicit["name_columns"],
        )
        if request.data_kind == "predictions":
            labels = labels or self._assign(self._find_free(Role.LABEL), "label", _NAMED)
            self._find_predictions(labels)
        if request.transposed or request.has_means:
            texts = (
                () if explicit["candidate_columns"] else self._find_free(*Role, None, kind="text")
            )
            names = names or self._assign(
                self._find_free(Role.CANDIDATE, kind="text"), "name", _NAMED
            )
            texts = texts or self._find_free(Role.CANDIDATE) if request.transposed else texts
            names = names or self._assign(texts[:1], "name", "it is the first column of text")
            shape, values = self._assign_candidate_rows(names)
        else:
            if not names and not explicit["candidate_columns"]:
                names = self._assign(self._find_name_columns(), "name", _NAMED)
            if not ids and not request.no_id_column:
                ids = self._assign_ids(is_long=bool(names))
            if ids and not names and not explicit["candidate_columns"]:
                names = self._assign(
                    self._infer_name_columns(ids[0]), "name", "it varies within an id"
                )
            shape, values = self._assign_example_rows(names)
        unused = tuple(name for name, column in self.free.items() if column.kind != "nested")
        self._assign(self._find_free(Role.REPEAT), "repeat", _NAMED)
        for name, column in self.free.items():
            reason = (
                "it holds no numbers" if column.kind != "number" else "its name is no candidate's"
            )
            self.reasons[name] = "ignored", reason if shape == "wide" else "it is not needed"
        task = next(iter(explicit["task_column"]), None)
        return Layout(
            shape, values, names, ids, labels, task, explicit["measures"], unused, self.reasons
        )

    def _find_free(self, *roles: Role | None, kind: Kind | None = None) -> tuple[str, ...]:
        kinds = (kind,) if kind else ("number", "text")
        among = self.with_role
        if None in roles:
            among = self.profile.notable if kind == "text" else self.free
        found = [
            name for name, column in among.items() if column.kind in kinds and column.role in roles
        ]
        return tuple(name for name in found if name in self.free and name not in self.predicting)

    def _assign(self, names: Iterable[str], role: ColumnRole, reason: str) -> tuple[str, ...]:
        taken, entry = tuple(names), (role, reason)
        for name in taken:
            if self.free.pop(name, None):
                self.reasons[name] = entry
        return taken

    def _could_hold_values(self, name: str) -> bool:
        if (column := self.free[name]) is PLAIN:
            return True
        is_id = column.is_index or (column.role is not None and normalize_name(name).endswith("id"))
        is_plain = column.kind == "number" and column.role in _VALUE_ROLES and not is_id
        return is_plain or name in self.predicting

    def _find_named_values(self) -> tuple[str, ...]:
        if self.request.data_kind != "predictions":
            return self.explicit["value_column"] or self._find_free(Role.VALUE)
        roles = (Role.PREDICTION, Role.ANNOTATION)
        named = (name for name in self.free if self.free[name].role in roles)
        return self.explicit["value_column"] or tuple(filter(self._could_hold_values, named))

    def _find_predictions(self, labels: Sequence[str]) -> None:
        self.predicting.update(self._find_free(Role.PREDICTION))
        texts = self._find_free(None, Role.ANNOTATION, kind="text")
        if not labels or not texts:
            return
        truth, *words = (
            set(map(normalize_name, column))
            for column in self.profile.sample_labels([labels[0], *texts])
        )
        for name, predicted in zip(texts, words, strict=True):
            # As many words as there are classes may be the classes by other names.
            is_alike = (
                1 < len(predicted) == len(truth) < min(self.profile.row_count, SAMPLE_ROWS) / 4
            )
            is_alike = is_alike and self.free[name].role is None
            if predicted & truth or is_alike or self.free[name].is_prediction:
                self.predicting.add(name)

    def _find_name_columns(self) -> Iterable[str]:
        # Beside `baseline`, a column of numbers called `model` is a candidate like any other.
        is_long = self._find_named_values() or self.explicit["measures"]
        names = [
            n for n in self._find_free(Role.CANDIDATE) if is_long or not self._could_hold_values(n)
        ]
        # An often blank `provider` beside `model` is left to the check of unused columns.
        filled = filterfalse(self.profile.is_often_blank, names if len(names) > 1 else ())
        return list(filled) or names

    def _infer_name_columns(self, id_: str) -> Iterable[str]:
        profile = self.profile
        for prompt in self._find_free(Role.PROMPT)[:1] if self._find_named_values() else ():
            # A prompt that changes with the id, and only with it, is the example's own text.
            is_own_text = profile.count_distinct(id_, prompt) == profile.count_distinct(id_)
            return [] if is_own_text and profile.count_distinct(prompt) > 1 else [prompt]
        return filter(
            None, [find_repeat_counter(profile, [id_], [], self._find_free(Role.CANDIDATE))]
        )

    def _assign_ids(self, *, is_long: bool) -> tuple[str, ...]:
        indexes = self._find_free(Role.INDEX)
        unused = {name: column.role for name, column in self.with_role.items() if name in self.free}
        by_preference = [
            *([name for name in unused if unused[name] is role] for role in ID_ROLES),
            self._find_free(Role.OTHER_ID),
            [name for name in self._find_free(Role.PROMPT) if not self._could_hold_values(name)],
            self._find_free(Role.INDEX, kind="text"),
            [
                name
                for name in indexes
                if not normalize_name(name).startswith(("unnamed", "indexlevel"))
            ],
            () if is_long else indexes,
        ]
        for rank, found in enumerate(by_preference):
            # A list under `question` is no id, but one under `id` must not be dropped.
            if found := [name for name in found if rank < 2 or self.free[name].kind != "nested"]:
                reason = _NAMED if rank < len(ID_ROLES) else "no other column could identify a row"
                return self._assign(found, "id", reason)
        return ()

    def _assign_candidate_rows(self, names: Sequence[str]) -> tuple[Shape, tuple[str, ...]]:
        if self.request.transposed:
            # The columns are examples here, and an example's name may end in "id".
            numbers = self._find_free(None, Role.OTHER_ID, Role.VALUE, kind="number")
            values = (name for name in numbers if not matches_pattern(vocabulary.SUMMARY, name))
            return "transposed", self._assign(values, "example", "`transposed` says so")
        numbers = self._find_free(*_VALUE_ROLES, kind="number")
        values = (name for name in numbers if not matches_pattern(vocabulary.NOT_A_METRIC, name))
        chosen = self.explicit["value_column"] or self.explicit["candidate_columns"] or values
        role: ColumnRole = "value" if names else "candidate"
        return "leaderboard", self._assign(chosen, role, "it has numbers")

    def _assign_example_rows(self, names: Sequence[str]) -> tuple[Shape, tuple[str, ...]]:
        explicit, named = self.explicit, self._find_named_values()
        if explicit["candidate_columns"]:
            return "wide", explicit["candidate_columns"]
        numbers = tuple(filter(self._could_hold_values, self.free))
        if self.request.data_kind == "predictions":
            # A column such as `correct` is derived from the predictions.
            measures = {n: self.free[n].measure for n in numbers}
            numbers = tuple(n for n, m in measures.items() if not (m and m.is_bare)) or numbers
        if (
            names
            or explicit["value_column"]
            or explicit["measures"]
            or (named and not self.is_alone)
        ):
            text_metrics = tuple(self.profile.filter_measures(self._find_free(None, kind="text")))
            # Without a column of its own, the main question is about one of the requirements.
            required = explicit["measures"]
            usual = tuple(n for n in required if self.profile.columns[n].role is Role.VALUE)
            found = named or usual[:1] or (numbers + text_metrics if numbers else required[:1])
            reason = _NAMED if named else "no other column could hold the values"
            return "long" if names else "single", self._assign(found, "value", reason)
        return "wide", self._assign(
            numbers, "candidate", "it could hold results, under no usual name"
        )
