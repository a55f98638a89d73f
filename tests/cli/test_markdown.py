"""Markdown output shows every candidate name literally, with no GitHub autolinks."""

import json
import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from riskbound.display.markdown import to_markdown
from riskbound.display.view import escape_unprintable
from riskbound.library.arguments import load_arguments
from riskbound.questions import QUESTIONS

NAMES = [
    *("a|b", "a\\|b", "a\\", "`a`", "``a` b", "a `b` c", " a ", "a  b", "line\nbreak", "\n# title"),
    *("<b>a</b>", "<!--", "</details>", "&lt;", "[a](b)", "![a](b)", "*a* _b_ ~c~", "$a$", "[^1]"),
    *("@someone", "a@b.example", "www.a.example", "https://a.example", "#1", "GH-1", "a1b2c3d"),
    *(":smile:", "- [ ] a", "1. a", "> a", "a\u202eb"),
]
# Patterns that GitHub links or renders in plain text, after parsing the Markdown.
GITHUB_MARKUP = re.compile(r"[@$]|#\d|GH-\d|www\.|://|:\w+:|a1b2c3d|\[\^")
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
ALLOWED_HTML = re.compile(r"(<details><summary>\w+</summary>|</details>)\n?")
ALLOWED_BLOCKS = {
    "paragraph",
    "bullet_list",
    "list_item",
    "table",
    "thead",
    "tbody",
    "tr",
    "th",
    "td",
}


def generate_requests(name):
    losses = {"losses": {name: [0] * 60, "plain": [1] * 50 + [0] * 10}}
    yield "select", losses | {"tolerance": 0.1, "costs": {name: 1, "plain": 2}}
    yield "compare", losses
    yield "compare", losses | {"baseline": name}
    yield "certify", losses | {"max_risk": 0.5, "each_task": True, "tasks": [name, "other"] * 30}
    yield "certify", losses | {"max_risk": 0.9, "baseline": name}
    yield "plan", losses | {"baseline": name, "margin": -0.1}
    yield "bounds", {"n": 100, "family_sizes": {name: 2, "plain": 9}}
    yield (
        "deduplicate",
        {"dictionary": {"candidates": [{"name": name}, {"name": "copy", "same_as": name}]}},
    )
    yield "race", {"losses": {name: [], "plain": []}, "pool": 50}


def test_requests_cover_all_questions():
    assert dict(generate_requests("a")).keys() == {question.name for question in QUESTIONS}


@pytest.mark.parametrize("name", NAMES)
def test_name_is_rendered_literally(name):

    for question_name, request in generate_requests(name):
        question = next(question for question in QUESTIONS if question.name == question_name)
        view = load_arguments(question, request).answer().to_view()
        texts = []
        for block in PARSER.parse(to_markdown(view)):
            if block.type == "html_block":
                assert ALLOWED_HTML.fullmatch(block.content)
            elif block.type != "inline":
                assert block.type.rpartition("_")[0] in ALLOWED_BLOCKS
            else:
                for token in block.children:
                    assert token.type in ("text", "code_inline", "strong_open", "strong_close")
                    assert token.type != "text" or not GITHUB_MARKUP.search(token.content)
                texts.append("".join(token.content for token in block.children))
        cells = [
            escape_unprintable(row.cells[heading])
            for table in view.tables
            for row in table.rows
            for heading in table.headings
        ]
        assert set(cells) <= set(texts)
        assert texts[0].replace("`", "") == escape_unprintable(view.summary).replace("`", "")


@pytest.mark.parametrize(("question", "fields"), list(generate_requests("a|b")))
def test_command_prints_markdown(riskbound_command, question, fields):
    Path("request.json").write_text(json.dumps(fields))
    result = riskbound_command(f"{question} --request request.json --markdown")
    assert result.status < 2
    assert ("| :-- |" in result.out) == (question != "plan")
