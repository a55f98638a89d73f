"""The printable content of a reply, independent of the output format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

DEFAULT_ROWS = 20
NOTE = "Note"

Emphasis = Literal["alarm", "strong", "normal", "faint"]


@dataclass(frozen=True)
class Row:
    """`cells` maps headings to text. A column is left out if all its cells are empty."""

    cells: dict[str, str]
    emphasis: Emphasis = "normal"


@dataclass(frozen=True)
class TableView:
    rows: list[Row]
    numeric_columns: tuple[str, ...]
    """The headings of the columns that are aligned to the right."""
    caption: str = ""
    optional_column: str | None = None
    """The heading of a column that is omitted if the table is wider than the terminal."""

    @property
    def headings(self) -> list[str]:
        first_cells = self.rows[0].cells
        return [heading for heading in first_cells if any(row.cells[heading] for row in self.rows)]


@dataclass(frozen=True)
class View:
    summary: str
    tables: list[TableView]
    remarks: dict[str, list[str]] = field(default_factory=dict)
    """Sentences by label. Those under `NOTE` are highlighted, and the others dimmed or collapsed.
    """


def escape_unprintable(text: str) -> str:
    """Escape control and bidirectional characters, which could control a terminal or hide text."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def build_table_view[Item](
    items: Sequence[Item],
    top: int | None,
    to_row: Callable[[Item], Row],
    numeric_columns: tuple[str, ...],
    flagged: tuple[str, Callable[[Item], bool]] | None = None,
    priority: Callable[[Item], int] = lambda _: 0,
) -> TableView:
    """Build a table of the `top` items with the highest `priority`, in their original order.

    `flagged` is a label and a predicate. The caption counts the omitted items that match it.
    """
    indices = sorted(range(len(items)), key=lambda index: -priority(items[index]))
    shown = [items[index] for index in sorted(indices[:top])]
    caption = ""
    if hidden := [items[index] for index in indices[len(shown) :]]:
        suffix = (
            f", {sum(map(flagged[1], hidden)) or 'none'} of them {flagged[0]}" if flagged else ""
        )
        caption = f"and {len(hidden):,} more{suffix}"
    return TableView(list(map(to_row, shown)), numeric_columns, caption)
