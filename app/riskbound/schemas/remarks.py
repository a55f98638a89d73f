"""Formats the text below a reply's tables: its notes and its `reading`."""

from collections.abc import Iterator
from itertools import groupby

from riskbound.display.numbers import format_count
from riskbound.errors import quote, quote_all
from riskbound.schemas.parts import Note
from riskbound.schemas.reading import Reading

_MAX_NOTES_PER_CODE = 3
_SHAPE_DESCRIPTIONS = {
    "wide": "a column per candidate",
    "long": "a row per candidate and example",
    "transposed": "a row per candidate",
    "single": "a file per candidate",
    "log": "evaluation logs",
    "leaderboard": "a leaderboard",
}


def format_notes(notes: list[Note], *, shows_all: bool) -> Iterator[str]:
    limit = None if shows_all else _MAX_NOTES_PER_CODE
    for code, group in groupby(notes, lambda note: note.code):
        messages = [note.message for note in group]
        yield from (shown := messages[:limit])
        if omitted_count := len(messages) - len(shown):
            omitted = format_count(omitted_count, "more note")
            yield f"The reply has {omitted} of that kind, `{code}`."


def format_reading(reading: Reading) -> str:
    source = format_count(reading.files, f"{reading.format} file") if reading.files else "a frame"
    columns = [
        f"ids from {quote(reading.id_column)}" if reading.id_column else "each row an example",
        f"names from {quote_all(reading.name_columns)}" if reading.name_columns else "",
        f"values from {quote(reading.value_column)}" if reading.value_column else "",
    ]
    if reading.shape == "transposed":
        columns[0] = "each column an example"
    if reading.shape == "leaderboard":
        columns[0] = "a mean for each candidate"
    return (
        f"{format_count(reading.rows, 'row')} of {source}, as "
        f"{_SHAPE_DESCRIPTIONS[reading.shape]}; {', '.join(filter(None, columns))}."
    )
