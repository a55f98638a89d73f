"""Renders a `View` for a terminal. Strings are wrapped in `Text`, so Rich parses no markup."""

import io
import shutil
from collections.abc import Iterator

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from riskbound.display.view import NOTE, TableView, View, escape_unprintable

_MAX_PROSE_WIDTH = 100
_COLUMN_SPACING = 2
_EMPHASIS_STYLES = {"alarm": "bold red", "strong": "bold green", "normal": "", "faint": "dim"}


def to_text(view: View, console: Console | None = None) -> str:
    """Render for `console`, or as plain text if it is None. Trailing spaces are stripped."""
    console = console or Console(
        file=io.StringIO(),
        width=shutil.get_terminal_size().columns,
        color_system=None,
        force_jupyter=False,
    )
    with console.capture() as capture:
        console.print(Group(*_render_blocks(view, console.width)))
    return "\n".join(line.rstrip() for line in capture.get().splitlines())


def _render_blocks(view: View, width: int) -> Iterator[RenderableType]:
    prose_width = min(width, _MAX_PROSE_WIDTH)
    summary = Table.grid()
    summary.add_column(max_width=prose_width, overflow="fold")
    summary.add_row(_escape_text(view.summary, "bold"))
    yield summary
    for table_view in view.tables:
        yield Text()
        yield _render_table(table_view, _select_headings(table_view, width))
        if table_view.caption:
            yield _escape_text(table_view.caption, "italic")
    if view.remarks:
        yield Text()
        yield _render_remarks(view.remarks, prose_width)


def _select_headings(table_view: TableView, width: int) -> list[str]:
    headings = table_view.headings
    required_width = _COLUMN_SPACING * (len(headings) - 1) + sum(
        max(len(heading), *(_escape_text(row.cells[heading]).cell_len for row in table_view.rows))
        for heading in headings
    )
    return [
        heading
        for heading in headings
        if required_width <= width or heading != table_view.optional_column
    ]


def _render_table(table_view: TableView, headings: list[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        if heading in table_view.numeric_columns:
            table.add_column(Text(heading), justify="right", no_wrap=True)
        else:
            # Long names often differ only at the end, so wrap them instead of truncating.
            table.add_column(Text(heading), overflow="fold")
    for row in table_view.rows:
        cells = (_escape_text(row.cells[heading]) for heading in headings)
        table.add_row(*cells, style=_EMPHASIS_STYLES[row.emphasis])
    return table


def _render_remarks(remarks: dict[str, list[str]], width: int) -> Table:
    grid = Table.grid(padding=(0, _COLUMN_SPACING, 0, 0))
    grid.add_column()
    grid.add_column(max_width=width - max(map(len, remarks)) - _COLUMN_SPACING, overflow="fold")
    for label, sentences in remarks.items():
        if label == NOTE:
            for note in sentences:
                grid.add_row(Text(label, "yellow"), _escape_text(note))
        else:
            grid.add_row(Text(label), _escape_text(" ".join(sentences)), style="dim")
    return grid


def _escape_text(text: str, style: str = "") -> Text:
    return Text(escape_unprintable(text), style)
