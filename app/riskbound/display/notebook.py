"""Renders a `View` as HTML. The notebook's theme styles the tables."""

from html import escape

from riskbound.display.view import NOTE, Row, TableView, View, escape_unprintable

_EMPHASIS_STYLES = {
    "alarm": "font-weight: bold; color: #c62828",
    "strong": "font-weight: bold",
    "normal": "",
    "faint": "opacity: 0.65",
}
# These classes stop MathJax from typesetting text between two dollar signs in a name.
_MATHJAX_IGNORE = "tex2jax_ignore mathjax_ignore"


def to_html(view: View) -> str:
    blocks = [
        f"<p><strong>{_escape_text(view.summary)}</strong></p>",
        *map(_render_table, view.tables),
        *(_render_remarks(label, sentences) for label, sentences in view.remarks.items()),
    ]
    return f'<div class="{_MATHJAX_IGNORE}" style="max-width: 60em">{"".join(blocks)}</div>'


def _render_table(table_view: TableView) -> str:
    headings = table_view.headings

    def render_row(tag: str, row: Row) -> str:
        cells = "".join(
            f'<{tag} style="{_get_cell_style(heading in table_view.numeric_columns)}">'
            f"{_escape_text(row.cells[heading])}</{tag}>"
            for heading in headings
        )
        return f'<tr style="{_EMPHASIS_STYLES[row.emphasis]}">{cells}</tr>'

    head = render_row("th", Row({heading: heading for heading in headings}))
    body = "".join(render_row("td", row) for row in table_view.rows)
    caption = f"<p><em>{_escape_text(table_view.caption)}</em></p>" if table_view.caption else ""
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>{caption}"


def _get_cell_style(is_number: bool) -> str:
    return f"padding: 0.2em 0.6em; text-align: {'right' if is_number else 'left'}"


def _render_remarks(label: str, sentences: list[str]) -> str:
    if label == NOTE:
        return "".join(
            f"<p><strong>{label}:</strong> {_escape_text(sentence)}</p>" for sentence in sentences
        )
    items = "".join(f"<li>{_escape_text(sentence)}</li>" for sentence in sentences)
    return f"<details><summary>{label}</summary><ul>{items}</ul></details>"


def _escape_text(text: str) -> str:
    return escape(escape_unprintable(text))
