"""Renders a `View` as Markdown, for a pull request or a job summary."""

import re
from itertools import groupby

from riskbound.display.view import NOTE, TableView, View, escape_unprintable

# Backslash escapes are insufficient: GitHub detects mentions, links and emoji after unescaping.
_AUTOLINK = r"www\.|gh-\d|\b(?=\d*[a-f])[\da-f]{7,40}\b"
_PLAIN_WORD = re.compile(
    rf"""(?!.*(?:{_AUTOLINK}))(?:[^\W_]|[-−+.,;%()'"/·])*:?|`\w+`[.,;:]?""", re.IGNORECASE
)


def to_markdown(view: View) -> str:
    blocks = [_escape_text(view.summary), *map(_render_table, view.tables)]
    for label, sentences in view.remarks.items():
        items = "\n".join(f"- {_escape_text(sentence)}" for sentence in sentences)
        if label == NOTE:
            blocks.append(items)
        else:
            blocks.append(f"<details><summary>{label}</summary>\n\n{items}\n\n</details>")
    return "\n\n".join(blocks)


def _render_table(table_view: TableView) -> str:
    headings = table_view.headings
    lines = [
        headings,
        ["--:" if heading in table_view.numeric_columns else ":--" for heading in headings],
    ]
    for row in table_view.rows:
        cells = [row.cells[heading] for heading in headings]
        # The first column has names, which are always formatted as code.
        cells = [_format_code(escape_unprintable(cells[0])), *map(_format_cell, cells[1:])]
        if row.emphasis in ("alarm", "strong"):
            cells = [f"**{cell}**" if cell else "" for cell in cells]
        lines.append([cell.replace("|", "\\|") for cell in cells])
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return f"{table}\n\n{_escape_text(table_view.caption)}" if table_view.caption else table


def _format_cell(text: str) -> str:
    """Format a table cell. Backticks in a cell belong to a user's name and are not markup."""
    return _format_code(escape_unprintable(text)) if "`" in text else _escape_text(text)


def _escape_text(text: str) -> str:
    runs = groupby(
        escape_unprintable(text).split(" "), lambda word: bool(_PLAIN_WORD.fullmatch(word))
    )
    return " ".join(
        " ".join(words) if is_plain else _format_code(" ".join(words)) for is_plain, words in runs
    )


def _format_code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    # CommonMark strips one space from each end of a code span if both ends have one.
    padding = " " if "`" in text or (text.strip() and text[0] == text[-1] == " ") else ""
    return f"{fence}{padding}{text}{padding}{fence}"
