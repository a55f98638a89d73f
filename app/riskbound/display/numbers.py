"""Formats numbers. Confidence bounds are rounded outward, so that they remain valid."""

from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal, localcontext


def format_count(number: int, noun: str) -> str:
    if number >= 10**16:
        return f"about {Decimal(number):.2e} {noun}s"
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def format_number(value: float) -> str:
    return f"{value:.15g}"


def format_upper_bound(value: float) -> str:
    return _format_rounded(value, get_decimal_places(value), ROUND_CEILING)


def format_significant(mean: float, width: float) -> str:
    """Round `mean` to about 1/10,000 of the range's `width`."""
    return _format_rounded(mean, get_decimal_places(width) + 2, ROUND_HALF_EVEN)


def format_interval(empirical: float, lower: float, upper: float) -> tuple[str, str, str]:
    decimals = get_decimal_places(upper - lower) if upper > lower else 15
    return (
        _format_rounded(empirical, decimals, ROUND_HALF_EVEN),
        _format_rounded(lower, decimals, ROUND_FLOOR),
        _format_rounded(upper, decimals, ROUND_CEILING),
    )


def get_decimal_places(magnitude: float) -> int:
    """Return the number of decimal places that gives `magnitude` three significant digits."""
    return max(0, 2 - Decimal(magnitude).adjusted())


def format_fixed(value: float, decimals: int, rounding: str = ROUND_HALF_EVEN) -> str:
    with localcontext(rounding=rounding):
        return f"{Decimal(repr(float(value))):z.{decimals}f}"


def _format_rounded(value: float, decimals: int, rounding: str) -> str:
    """Round `value` and strip trailing zeros, for prose rather than aligned columns."""
    text = format_fixed(value, decimals, rounding)
    return text.rstrip("0").rstrip(".") if decimals else text


def format_bound_cell(value: float | None) -> str:
    if value is None:
        return ""
    if 0 < value < 1e-4:
        with localcontext(rounding=ROUND_CEILING):
            return f"{Decimal(repr(value)):.1e}"
    return format_fixed(value, get_decimal_places(value), ROUND_CEILING)
