"""Parses numbers in text: with either decimal mark, with a percent sign, or as booleans."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from riskbound.datasets.table import iter_slices
from riskbound.errors import MAX_ERROR_DETAILS, ErrorDetail, InputError
from riskbound.readers.literals import (
    ASCII_REPLACEMENTS,
    BOOLEAN_LITERALS,
    MISSING_LITERALS,
)
from riskbound.readers.request import ReadRequest
from riskbound.readers.tables.raw_table import RawTable

INVALID_CELL_HINT = (
    "Write a finite number, TRUE or FALSE, or leave the cell empty if the value is missing. "
    "If the column holds no results, name it in `id_column` or `ignore_columns`"
)
_RACE_HINT = INVALID_CELL_HINT.replace(
    "if the value is missing", "if it is not evaluated yet. For a failed run, write the worst value"
)
_THOUSANDS_PATTERN = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"


def get_percent_scale(request: ReadRequest) -> str | None:
    """Return `percent_as`, or infer it if `range` ends at 100 or at no more than 1."""
    high = request.range.high
    return request.percent_as or ("fraction" if high <= 1 else "points" if high == 100 else None)


def _parse_cells(cells: pl.Series) -> pl.DataFrame:
    """Return each cell's number, its value if % means hundredths, and the marks it contains."""
    cell, digits, number = pl.col("cell"), pl.col("digits"), pl.col("number")
    normalized = cell.str.strip_chars().str.to_lowercase().str.replace_many(ASCII_REPLACEMENTS)
    literals = dict.fromkeys(MISSING_LITERALS) | BOOLEAN_LITERALS
    unitless = cell.str.strip_suffix("%").str.strip_chars_end()
    # An exponent parses 85.1% to exactly the same float as 0.851; division may not.
    scaled = (digits + "e-2").cast(pl.Float64, strict=False).fill_null(number / 100)
    return (
        pl.LazyFrame({"cell": cells})
        .select(normalized.replace(literals))
        .with_columns(digits=unitless.str.replace(",", ".", literal=True))
        .with_columns(number=digits.cast(pl.Float64, strict=False))
        .select(
            number,
            *(cell.str.contains(mark, literal=True).alias(mark) for mark in ".,%"),
            fraction=pl.when(cell.str.ends_with("%")).then(scaled).otherwise(number),
            is_invalid=cell.is_not_null() & ~number.is_finite().fill_null(False),
            is_like_thousands=unitless.str.contains(_THOUSANDS_PATTERN),
        )
        .collect(engine="streaming")
    )


@dataclass(frozen=True)
class NumberParser:
    """Parses the concatenated text of the columns `names` of `table`."""

    table: RawTable
    names: list[str]
    request: ReadRequest

    def parse(self, cells: pl.Series) -> pl.Series:
        if (self.request.decimal_mark or self.table.default_decimal_mark) == ".":
            numbers = cells.cast(pl.Float64, strict=False)
            if numbers.null_count() == cells.null_count():
                return numbers.rechunk()

        parsed = pl.concat(_parse_cells(cells[chunk]) for chunk in iter_slices(len(cells) or 1))
        if parsed["is_invalid"].any():
            column, row = divmod(parsed["is_invalid"].arg_true()[0], self.table.row_count)
            if cells[column * self.table.row_count + row].strip() == self.names[column]:
                message, hint = "A data row repeats the header", "Remove it, or save two files"
                raise self.table.build_error("invalid_cell", message, hint, row, self.names[column])
        hint = _RACE_HINT if self.request.is_partial else INVALID_CELL_HINT
        self._reject_cells(parsed["is_invalid"], "invalid_cell", "A cell is not a number", hint)
        self._check_decimal_mark(parsed)
        is_fraction = parsed["%"].any() and self._is_percent_fraction(parsed["%"], parsed["number"])
        return parsed["fraction" if is_fraction else "number"].rechunk()

    def _check_decimal_mark(self, parsed: pl.DataFrame) -> None:
        has_mark = {mark: parsed[mark] for mark in ".,"}
        marks = [mark for mark in has_mark if has_mark[mark].any()]
        if explicit_mark := self.request.decimal_mark:
            message = "A number has a mark other than `decimal_mark`"
            hint = "Write numbers without thousands separators"
            self._reject_cells(
                has_mark["," if explicit_mark == "." else "."], "unclear_number", message, hint
            )
        elif len(marks) == 2:
            rarer = min(has_mark.values(), key=lambda cells_with_mark: cells_with_mark.sum())
            message = "Some numbers have a point and others a comma"
            hint = "Use one decimal mark, and no thousands separators"
            self._reject_cells(rarer, "unclear_number", message, hint)
        elif marks and marks != [self.table.default_decimal_mark]:
            marked = has_mark[marks[0]]
            is_ambiguous = parsed["is_like_thousands"].filter(marked).all()
            message = "The mark in a number could stand for decimals or for thousands"
            hint = "Set `decimal_mark`, or write numbers without thousands separators"
            self._reject_cells(marked & is_ambiguous, "unclear_number", message, hint)

    def _is_percent_fraction(self, is_percent: pl.Series, numbers: pl.Series) -> bool:
        scale = get_percent_scale(self.request)
        if scale is None:
            message = "A cell has a percent sign, and `range` does not say what it means"
            hint = "Set `percent_as` to `fraction` (85% is 0.85) or to `points` (85% is 85)"
            self._reject_cells(is_percent, "unclear_percent", message, hint)

        # Among percentages, a bare 1 may be 1% or 100%. Only 0 is the same on both scales.
        by_column = is_percent.fill_null(False).to_numpy().reshape(len(self.names), -1)
        has_percent = pl.Series(np.repeat(by_column.any(axis=1), self.table.row_count))
        lacks_percent = ~is_percent & (numbers != 0) & (has_percent | (scale == "points"))
        message = "A number has no percent sign, while others have one"
        self._reject_cells(
            lacks_percent, "unclear_percent", message, "Write all of them the same way"
        )
        return scale == "fraction"

    def _reject_cells(self, is_invalid: pl.Series, code: str, message: str, hint: str) -> None:
        if not is_invalid.any():
            return
        table, cells = self.table, is_invalid.arg_true().head(MAX_ERROR_DETAILS)
        details = [
            table.add_location(ErrorDetail(message), row, self.names[column])
            for column, row in (divmod(cell, table.row_count) for cell in cells)
        ]
        raise InputError(code, f"{details[0].message}. {hint}.", details)
