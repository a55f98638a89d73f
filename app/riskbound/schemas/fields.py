"""Field types that several requests share."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from riskbound.schemas.base import Request

# Sums, squares and ratios of numbers within these bounds neither overflow nor underflow.
MAX_MAGNITUDE = 1e100
_MIN_WIDTH = 1e-100
# In multiples of the range's width. Beyond it, float64 cannot resolve 1e-9 of the width.
_MAX_OFFSET = 1e6
# Python's int-to-str conversion is limited to 4,300 digits.
MAX_DIGITS = 4000
_SIZE_LIMIT = 10**MAX_DIGITS


def _coerce_integer(value: Any) -> Any:
    """Convert an integral float to int, since JSON does not distinguish 500.0 from 500."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _check_digit_count(size: int) -> int:
    if size >= _SIZE_LIMIT:
        raise ValueError(f"a size may have at most {MAX_DIGITS:,} digits")
    return size


CoerceInteger = BeforeValidator(_coerce_integer)
Name = Annotated[str, Field(min_length=1)]
Number = Annotated[float, Field(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE)]
Size = Annotated[int, Field(ge=1), CoerceInteger, AfterValidator(_check_digit_count)]
ExampleCount = Annotated[int, Field(ge=1, le=10**15), CoerceInteger]


class Range(Request):
    """The least and the greatest value possible. It is declared, never read off the data."""

    low: Number = 0.0
    """The least value possible."""
    high: Number = 1.0
    """The greatest value possible."""

    @model_validator(mode="after")
    def _check_width(self) -> Range:
        if not self.high - self.low >= _MIN_WIDTH:
            raise ValueError("`high` must be above `low`")
        if max(-self.low, self.high) > _MAX_OFFSET * (self.high - self.low):
            raise ValueError("it is too narrow for its distance from 0; subtract `low` from all")
        return self


def _convert_pair(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    if len(value) != 2:
        raise ValueError("a list must have two numbers, as in [0, 100]")
    return {"low": value[0], "high": value[1]}


RangeOrPair = Annotated[
    Range, BeforeValidator(_convert_pair, json_schema_input_type=Range | tuple[Number, Number])
]
