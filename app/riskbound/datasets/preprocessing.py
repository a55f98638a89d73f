"""Converts a table in the caller's units to a loss in [0, 1] per candidate and example."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from riskbound.core.arrays import Floats, Mask
from riskbound.datasets.missing_values import diagnose_missing
from riskbound.datasets.scale import Scale
from riskbound.datasets.sentinels import (
    POSITIVE_SENTINELS,
    build_value_sentinel_error,
    has_value_sentinel,
    is_possible_sentinel,
)
from riskbound.datasets.table import Table, describe_candidate
from riskbound.errors import MAX_ERROR_DETAILS, ErrorDetail, InputError, build_field_error

# Errors suggest filling or clipping only up to this fraction of the cells.
_MAX_REPAIR_FRACTION = 0.1
_ROUND_DIGITS = 3


@dataclass(frozen=True)
class PreprocessingSummary:
    """The row count before averaging, the filled and clipped cell counts, and the task names."""

    rows: int | None = None
    filled: Mapping[str, int] = field(default_factory=dict)
    clipped: Mapping[str, int] = field(default_factory=dict)
    tasks: Sequence[str] = ()
    unlabeled: int = 0
    """The number of rows left out because their label is in `na_values`."""


@dataclass(frozen=True)
class InvalidCells:
    """Each candidate's number of invalid cells, and a builder of details for the first few."""

    counts: Sequence[int]
    build_details: Callable[[str], list[ErrorDetail]]
    mask: Mask | None = None
    """Candidates × rows, if the table is in memory."""

    def to_dict(self, names: Sequence[str]) -> dict[str, int]:
        return {name: count for name, count in zip(names, self.counts, strict=True) if count}

    def are_few(self, row_count: int) -> bool:
        max_total = max(2, _MAX_REPAIR_FRACTION * row_count * len(self.counts))
        return sum(self.counts) <= max_total and 2 * max(self.counts) <= row_count


@dataclass(frozen=True)
class PreprocessingOptions:
    """The per-cell processing before repeats are averaged, both in memory and in an engine."""

    scale: Scale
    fill: bool
    clip: bool
    is_range_explicit: bool = True
    averages_tasks: bool = False
    na_values: tuple[float, ...] | None = None

    @property
    def detects_sentinels(self) -> bool:
        """An empty `na_values` confirms that every value is real."""
        return self.na_values != ()

    def check_sentinel(
        self,
        minimum: float,
        get_values: Callable[[], Floats],
        find_cells: Callable[[], InvalidCells],
    ) -> None:
        """Reject an isolated `minimum`. `find_cells` finds the cells that equal it."""
        is_possible = self.detects_sentinels and is_possible_sentinel(minimum)
        if is_possible and has_value_sentinel(get_values(), self.scale, clip=self.clip):
            details = find_cells().build_details("has an isolated negative value")
            raise build_value_sentinel_error(details)

    def check_missing(self, missing: InvalidCells, row_count: int) -> None:
        if any(missing.counts) and not self.fill:
            are_few = missing.are_few(row_count)
            hint = diagnose_missing(missing.counts, row_count, missing.mask, are_few=are_few)
            details = missing.build_details("has no value")
            message = _format_first_detail(details, sum(missing.counts))
            raise InputError("missing_value", f"{message} {hint}", details)

    def check_out_of_range(
        self, cells: InvalidCells, value_counts: Mapping[str, int], minimum: float, maximum: float
    ) -> None:
        """`value_counts` has each candidate's number of values, in the order of `cells`."""
        scale, count = self.scale, sum(cells.counts)
        if self.clip:
            self._check_clipped_counts(cells.to_dict(list(value_counts)), value_counts)
        elif count:
            article = "an" if scale.value_name[0] in "aeiou" else "a"
            details = cells.build_details(
                f"has {article} {scale.value_name} outside the range {scale}"
            )
            are_few = cells.are_few(max(value_counts.values()))
            is_negative = minimum < scale.low and is_possible_sentinel(minimum)
            is_high = maximum in POSITIVE_SENTINELS and maximum > scale.high > 1
            may_be_sentinel = self.detects_sentinels and (is_negative or is_high or are_few)
            raise build_range_error(
                details,
                count,
                scale,
                minimum,
                maximum,
                suggest_clip=are_few and not (may_be_sentinel and is_negative),
                suggest_na_values=may_be_sentinel,
            )

    def _check_clipped_counts(self, clipped: Mapping[str, int], totals: Mapping[str, int]) -> None:
        """The mean of mostly clipped values measures the range instead of the candidate."""
        names = [name for name, count in clipped.items() if 2 * count > max(totals[name], 4)]
        # An explicit cap on plain values, such as a timeout, may bind for all but one candidate.
        is_cap = self.is_range_explicit and not self.scale.metric_name
        if len(names) >= (len(totals) if is_cap else 1):
            scale, details = self.scale, []
            for name in names[:MAX_ERROR_DETAILS]:
                counts = f"{clipped[name]:,} of {totals[name]:,} {scale.plural_name}"
                message = f"has {counts} outside the range {scale}"
                details.append(describe_candidate(name, message, "range"))
            message = (
                f"{details[0].message}. With over half clipped, its {scale.mean_name} would "
                "reflect the range instead of the data. Set `range` to hold most "
                f"{scale.plural_name}."
            )
            raise InputError("out_of_range", message, details)


def preprocess_table(
    table: Table, preprocessing: PreprocessingOptions
) -> tuple[Floats, PreprocessingSummary]:
    """Fill and clip each cell, then average the rows of each example."""
    values, scale = table.values, preprocessing.scale
    filled: dict[str, int] = {}
    clipped: dict[str, int] = {}
    minimum, maximum = values.min(), values.max()
    least = np.fmin.reduce(values, axis=None) if np.isnan(minimum) else minimum
    preprocessing.check_sentinel(
        least,
        lambda: table.values[~np.isnan(table.values)],
        lambda: count_invalid_cells(table, table.values == least),
    )
    if np.isnan(minimum):
        filled = count_missing(table, preprocessing)
        values = np.where(np.isnan(values), scale.worst, values)
        minimum, maximum = values.min(), values.max()
    check_range_is_a_priori(
        scale, minimum, maximum, lambda bound: int((table.values == bound).sum(1).max())
    )
    if minimum < scale.low or maximum > scale.high:
        out_of_range = count_invalid_cells(table, (values < scale.low) | (values > scale.high))
        value_counts = dict.fromkeys(table.names, table.row_count)
        if table.unused is not None:
            value_counts = dict(zip(table.names, (~table.unused).sum(1).tolist(), strict=True))
        preprocessing.check_out_of_range(out_of_range, value_counts, minimum, maximum)
        clipped, values = out_of_range.to_dict(table.names), np.clip(values, scale.low, scale.high)
    if scale != Scale():
        values = scale.to_loss(values)
    return average_repeats(table, values), PreprocessingSummary(table.row_count, filled, clipped)


def count_missing(table: Table, preprocessing: PreprocessingOptions) -> dict[str, int]:
    """Count each candidate's missing values. Raise if there are any and `fill` is false."""
    is_missing = np.isnan(table.values)
    missing = count_invalid_cells(
        table, is_missing if table.unused is None else is_missing & ~table.unused
    )
    preprocessing.check_missing(missing, table.row_count)
    return missing.to_dict(table.names)


def check_range_is_a_priori(
    scale: Scale, minimum: float, maximum: float, get_max_count: Callable[[float], int]
) -> None:
    """Reject a range derived from the data, since it would not cover unseen values.

    `get_max_count(value)` is the maximum number of occurrences of `value` in one candidate.
    """
    for bound, extreme in ((scale.low, minimum), (scale.high, maximum)):
        # The caller may have computed the extreme in single precision.
        is_extreme = abs(bound - extreme) <= 1e-6 * scale.width
        is_plausible = _has_one_digit(bound) if scale.metric_name else is_round(bound)
        if is_extreme and not is_plausible and get_max_count(extreme) == 1:
            message = (
                f"The range {scale} ends on a {scale.value_name} that occurs once, so it appears "
                "to be derived from the data, and a new example may lie outside. Set `range` to "
                f"round numbers that no {scale.value_name} can ever exceed. With `clip`, any round "
                "numbers chosen in advance are valid."
            )
            raise build_field_error("range_from_data", "range", message)


def _has_one_digit(bound: float) -> bool:
    """Errors of rounded forecasts are all round, so require one digit or the square of one."""
    return any(np.isclose(float(f"{value:.1g}"), value, 1e-9, 0) for value in (bound, bound**0.5))


def is_round(bound: float) -> bool:
    rounded = float(f"{bound:.{_ROUND_DIGITS}g}")
    return (8 * bound) % 1 == 0 or bool(np.isclose(rounded, bound, 1e-9, 0))


def build_range_error(
    details: list[ErrorDetail],
    count: int,
    scale: Scale,
    minimum: float,
    maximum: float,
    *,
    suggest_clip: bool = False,
    suggest_na_values: bool = False,
) -> InputError:
    hint = "Set `range` to the minimum and maximum possible values"
    if scale.metric_name:
        hint = f"Set `range` to hold the greatest {scale.value_name} that one example can have"
    elif (scale.low, scale.high) == (0, 1) and minimum >= 0 and maximum <= 100:
        hint += " (for percentages, [0, 100])"
    if suggest_clip:
        hint += ", or set `clip` to clip per-example values to it"
    if suggest_na_values and not scale.metric_name:
        hint = (
            "If it marks a failed run, list it in `na_values` and keep `range`. "
            f"Only if it is a real result: {hint}"
        )
    return InputError("out_of_range", f"{_format_first_detail(details, count)} {hint}.", details)


def count_invalid_cells(table: Table, is_invalid: Mask) -> InvalidCells:
    def iter_details(message: str) -> Iterator[ErrorDetail]:
        for candidate in np.flatnonzero(is_invalid.any(axis=1)).tolist():
            for row in np.flatnonzero(is_invalid[candidate])[:MAX_ERROR_DETAILS].tolist():
                yield table.describe_cell(candidate, row, message)

    return InvalidCells(
        is_invalid.sum(axis=1).tolist(),
        lambda message: list(islice(iter_details(message), MAX_ERROR_DETAILS)),
        is_invalid,
    )


def _format_first_detail(details: list[ErrorDetail], count: int) -> str:
    return details[0].message + (f", one of {count:,} such values." if count > 1 else ".")


def average_repeats(table: Table, losses: Floats) -> Floats:
    if table.examples is None or table.n == table.row_count:
        return losses
    indices = table.examples.index_by_row
    averages = np.empty((len(losses), table.n))
    repeats = np.bincount(indices)
    for candidate, values in enumerate(losses):
        if table.unused is None:
            averages[candidate] = np.bincount(indices, values) / repeats
        else:
            used = ~table.unused[candidate]
            averages[candidate] = np.bincount(indices, values * used) / np.bincount(indices, used)
    return averages
