"""Parses and formats the request fields that have a custom command-line syntax."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import typer

from riskbound.schemas.fields import MAX_DIGITS, Range
from riskbound.schemas.options import DataOptions

_MIN_STEP = Decimal("0.0001")


def format_arguments(fields: Mapping[str, Any]) -> Iterator[str]:
    """Format request fields as command-line arguments."""
    for name, value in fields.items():
        flag = format_flag(name)
        if value is None:
            continue
        if isinstance(value, bool) and name != "positive_label":
            if value or name in ("transposed", "skip_blank_rows", "check_direction"):
                yield flag if value else f"--no-{flag[2:]}"
        elif name == "range":
            yield from (flag, *map(_format_value, vars(Range(**value)).values()))
        elif isinstance(value, dict):
            for key, item in value.items():
                yield from (flag, f"{key}={_format_value(item)}")
        elif name in ("thresholds", "na_values"):
            yield from (flag, ",".join(map(_format_value, value)) or "none")
        else:
            for item in value if isinstance(value, list) else [value]:
                yield from (
                    flag,
                    "tab" if (name, item) == ("separator", "\t") else _format_value(item),
                )


def format_flag(field: str) -> str:
    return f"--{field.replace('_', '-')}"


def _format_value(value: object) -> str:
    return str(value) if isinstance(value, str | Path) else json.dumps(value).removesuffix(".0")


def _parse_size(text: str) -> int:
    base, is_power, exponent = text.partition("^")
    if not base.isdecimal() or (is_power and not exponent.isdecimal()):
        raise typer.BadParameter("Write a whole number, or a power such as 2^1000.")
    if len(base) * int(exponent or 1) > 4 * MAX_DIGITS:  # Reject it before the expensive power.
        raise typer.BadParameter(f"A size may have at most {MAX_DIGITS:,} digits.")
    return int(int(base) ** int(exponent or 1))


def _parse_family_size(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    if not name:
        raise typer.BadParameter("Write a name and a size, as in trees=40.")
    return name, _parse_size(size)


def _parse_pool(text: str) -> int | Path:
    return _parse_size(text) if text.isdecimal() else Path(text)


def _parse_cost(text: str) -> tuple[str, float]:
    name, _, cost = text.rpartition("=")
    with suppress(ValueError):
        if name:
            return name, float(cost)
    raise typer.BadParameter("Write a name and a cost, as in small=0.2.")


def _parse_thresholds(text: str) -> list[float]:
    with suppress(ValueError, ArithmeticError):
        if ":" not in text:
            return [float(item) for item in text.split(",")]
        # Decimal arithmetic makes the third value of 0.1:0.9:0.1 exactly 0.3.
        first, last, step = map(Decimal, text.split(":"))
        if step >= _MIN_STEP and 0 <= first <= last <= 1:
            step_count = int((last - first) // step)
            return [float(first + step * index) for index in range(step_count + 1)]
    raise typer.BadParameter(
        "Write a list such as 0.3,0.5, or FIRST:LAST:STEP within 0 to 1, in steps of "
        f"{_MIN_STEP} or more."
    )


def _parse_na_values(text: str) -> list[float]:
    with suppress(ValueError):
        return [] if text in ("", "none", "[]") else [float(item) for item in text.split(",")]
    raise typer.BadParameter("Write numbers such as -1,-999, or none for an empty list.")


def _parse_requirement(text: str) -> object:
    with suppress(ValueError, RecursionError):
        if text.lstrip().startswith("{"):
            return json.loads(text)
        if match := re.fullmatch(r"([^<>]+)([<>])=?([^<>]+)", text):
            field = "min_score" if match[2] == ">" else "max_risk"
            return {"metric": match[1].strip(), field: float(match[3])}
    raise typer.BadParameter("Write 'precision>0.9' in quotes, or a JSON object.")


def _parse_separator(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text


@dataclass(frozen=True)
class FieldSyntax:
    """The command-line syntax of a field whose type annotation does not determine it."""

    annotation: Any
    metavar: str
    help: str = "{}"
    parser: Callable[[str], Any] | None = None


FIELD_SYNTAX = {
    "dictionary": FieldSyntax(Path, "FILE", "A JSON file. {}"),
    "metric": FieldSyntax(str, "NAME", f"{DataOptions.model_fields['metric'].description} {{}}"),
    "range": FieldSyntax(tuple[float, float], "LOW HIGH", "{} By default 0 1."),
    "size": FieldSyntax(int, "N", "{} A power such as 2^1000 will do.", _parse_size),
    "tried": FieldSyntax(int, "N", parser=_parse_size),
    "family_sizes": FieldSyntax(
        list[Any], "NAME=N", "{} Give it once for each.", _parse_family_size
    ),
    "pool": FieldSyntax(str, "N|FILE", "{} A file has one id a line.", _parse_pool),
    "race_id": FieldSyntax(str, "ID"),
    "costs": FieldSyntax(list[Any], "NAME=X", "{} Give it once for each.", _parse_cost),
    "thresholds": FieldSyntax(
        list[Any], "X,X", "{} A grid such as 0.1:0.9:0.05 will do.", _parse_thresholds
    ),
    "na_values": FieldSyntax(
        list[Any], "X,X|none", "{} Write `none` for an empty list.", _parse_na_values
    ),
    "requirements": FieldSyntax(
        list[Any],
        "RULE",
        "{} Give each as `'precision>0.9'`, or as a JSON object.",
        _parse_requirement,
    ),
    "separator": FieldSyntax(str, "CHAR", "{} Choices: `,` `;` `|` `tab`", _parse_separator),
}
