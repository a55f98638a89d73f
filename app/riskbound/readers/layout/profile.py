"""The statistics of a table that the layout decision uses, each computed on demand."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from riskbound.core.arrays import Floats, Indices
from riskbound.readers.layout.vocabulary import Measure, Name, Role, normalize_names, parse_names
from riskbound.readers.literals import is_missing

Kind = Literal["number", "text", "nested"]

SAMPLE_ROWS = 1000
SAMPLE_CELLS = 2**19
# Fewer rows can be consecutive, or equal a mean, by chance.
MIN_INFORMATIVE_ROWS = 6
_TIMESTAMP = re.compile(r"\d{4}[-/]\d\d[-/]\d\d|\d\d?[./]\d\d?[./]\d{4}|\d\d:\d\d|1\d{9}\b")
# The largest error of rounding to two decimals.
ROUNDING_ERROR = 0.00501


@dataclass(frozen=True, slots=True)
class Column:
    """`number` includes booleans, and text with a number in it. `is_index` marks a pandas index."""

    kind: Kind = "number"
    is_index: bool = False
    role: Role | None = None
    measure: Measure | None = None
    is_prediction: bool = False
    is_summary: bool = False
    is_label: bool = False


PLAIN = Column()
"""A numeric column with an unrecognised name."""


def describe_columns(
    names: Collection[str], kinds: Mapping[str, Kind], indexes: Collection[str]
) -> dict[str, Column]:
    """`kinds` may leave out the columns of numbers."""
    parsed, columns = parse_names(names), dict.fromkeys(names, PLAIN)
    for name in columns.keys() & {*parsed, *kinds, *indexes}:
        traits = parsed.get(name, Name())
        role = traits.role or (Role.INDEX if name in indexes else None)
        columns[name] = Column(kinds.get(name, "number"), name in indexes, role, *traits[1:])
    return columns


def filter_matching(pattern: re.Pattern[str], names: Collection[str]) -> list[str]:
    return list(compress(names, map(pattern.fullmatch, normalize_names(names))))


class Repeats(NamedTuple):
    """All the rows of some examples. A group is one candidate's rows of one example."""

    group_codes: Indices
    candidate_codes: Indices
    values: Floats


class Profile(ABC):
    """In a sample, which is columns × rows, NaN is a missing cell and infinity is text."""

    file: str
    columns: Mapping[str, Column]

    @property
    @abstractmethod
    def row_count(self) -> int: ...

    @abstractmethod
    def count_distinct(self, *names: str, by_file: bool = False) -> int:
        """Count the combinations of labels; `by_file` counts those of each file apart."""

    @abstractmethod
    def sample(self, names: Sequence[str]) -> Floats:
        """Some rows as numbers, in their order."""

    @abstractmethod
    def sample_labels(self, names: Sequence[str]) -> list[set[str]]:
        """The labels of each column in some rows."""

    @abstractmethod
    def sample_codes(self, name: str) -> Indices:
        """A code for the label of each row of the sample."""

    @abstractmethod
    def get_labels(self, name: str) -> set[str]:
        """All the labels of a column that has few, or else some of them."""

    @abstractmethod
    def sample_repeats(
        self, ids: Sequence[str], names: Sequence[str], values: Sequence[str]
    ) -> Repeats:
        """Sample by example, where `ids` identify it and `names` name the candidate."""

    @abstractmethod
    def find_summary_rows(self, name: str) -> Sequence[int | None]:
        """The rows labelled like a total or a mean: their numbers, or None without an order."""

    def find_mean_row(self, values: Sequence[str]) -> int | None:
        """The number of the last row, if there is one and it holds the means of the others."""
        return None

    def get_ranges(self, names: Sequence[str]) -> tuple[Floats, Floats]:
        """The least and the greatest number seen in each column, or NaN."""
        if (key := tuple(names)) not in self._sampled_ranges:
            cells = self.sample(names)
            if np.isinf(cells).any():
                cells = np.nan_to_num(cells, nan=np.nan, posinf=np.nan)
            lows, highs = (end.reduce(cells, 1, initial=np.nan) for end in (np.fmin, np.fmax))
            self._sampled_ranges[key] = lows, highs
        return self._sampled_ranges[key]

    @cached_property
    def _sampled_ranges(self) -> dict[tuple[str, ...], tuple[Floats, Floats]]:
        return {}

    def find_varying(self, keys: Sequence[str], names: Sequence[str]) -> Iterator[str]:
        """The columns that differ between rows with the same keys."""
        for name in names:
            if self.count_distinct(*keys, name, by_file=True) > self.count_distinct(
                *keys, by_file=True
            ):
                yield name

    def sample_numbers(self, name: str) -> Floats:
        """The cells of one column's sample that are not missing."""
        cells: Floats = self.sample([name])[0]
        return cells[~np.isnan(cells)]

    @cached_property
    def notable(self) -> dict[str, Column]:
        """The columns that are not `PLAIN`. In a very wide table these are few."""
        return {name: column for name, column in self.columns.items() if column is not PLAIN}

    def filter_notable(self, names: Iterable[str]) -> Iterator[str]:
        return filter(self.notable.__contains__, names)

    def filter_measures(self, names: Iterable[str]) -> list[str]:
        return [name for name in self.filter_notable(names) if self.columns[name].measure]

    def filter_predictions(self, names: Iterable[str]) -> list[str]:
        return [name for name in self.filter_notable(names) if self.columns[name].is_prediction]

    def is_unique(self, name: str) -> bool:
        return self.count_distinct(name, by_file=True) == self.row_count

    def is_grouped(self, name: str) -> bool:
        """Whether equal labels are in consecutive rows."""
        codes = self.sample_codes(name)
        return int(np.count_nonzero(np.diff(codes))) + 1 == len(np.unique(codes))

    def has_free_text(self, name: str) -> bool:
        (labels,) = self.sample_labels([name])
        return 2 * sum(
            label.count(" ") > 2 or label.endswith(("?", "？")) for label in labels
        ) > len(labels)

    def has_timestamps(self, name: str) -> bool:
        (labels,) = self.sample_labels([name])
        return bool(labels) and all(map(_TIMESTAMP.match, labels))

    def is_often_blank(self, name: str) -> bool:
        is_blank = np.isnan(self.sample([name]))
        # Among labels, `none` is one like any other.
        return 10 * int(is_blank.sum()) > is_blank.size and not any(
            map(is_missing, self.sample_labels([name])[0])
        )

    def has_fractions(self, names: Sequence[str]) -> bool:
        cells = self.sample(names)
        return bool((cells[np.isfinite(cells)] % 1).any())

    def is_within(self, name: str, low: float, high: float) -> bool:
        """Whether a column's cells are in the range, and are more than two or hold a fraction."""
        cells = self.sample_numbers(name) if self.columns[name].kind == "number" else np.empty(0)
        is_inside = ((cells >= low) & (cells <= high)).all()
        return bool(is_inside and (len(cells) > 2 or (cells % 1).any()))

    def is_row_counter(self, name: str) -> bool:
        """Whether a column holds whole numbers that differ, and leave no gaps between them."""
        cells = self.sample_numbers(name)
        if not len(cells) or not np.isfinite(cells).all() or (cells % 1).any():
            return False
        return bool(np.ptp(cells) < self.row_count == self.count_distinct(name, by_file=True))

    @property
    def sample_row_count(self) -> int:
        return min(max(SAMPLE_CELLS // len(self.columns), 50), SAMPLE_ROWS)

    def count_sample_examples(self, ids: Sequence[str], values: Sequence[str]) -> int:
        cells_per_example = len(values) * self.row_count / self.count_distinct(ids[-1])
        return int(np.clip(SAMPLE_CELLS / cells_per_example, 2, SAMPLE_ROWS))
