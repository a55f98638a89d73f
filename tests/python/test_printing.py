import re
from html.parser import HTMLParser

import numpy as np
import pytest

import riskbound
from riskbound import example

NAMES = [
    "[bold red]a[/]",
    "[/x]",
    ":smile:",
    "<img src=x>",
    "&amp;",
    "\x1b[2J",
    "\x9b1m",
    "\u202eb",
]
SPECIAL_NAME_ARGUMENTS = {
    "losses": dict.fromkeys(NAMES, (0, 1)),
    "dictionary": {"candidates": [{"name": name, "families": [name]} for name in NAMES]},
}


@pytest.fixture(autouse=True)
def _set_terminal_width(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("FORCE_COLOR", "1")


class ParsedHtml(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


def parse_table_rows(reply):
    lines = str(reply).split("\n\n")[1].splitlines()
    return [re.split(r"\s{2,}", line) for line in lines[2:]]


@pytest.mark.parametrize(
    "reply",
    [
        riskbound.select(**SPECIAL_NAME_ARGUMENTS),
        riskbound.certify(**SPECIAL_NAME_ARGUMENTS, max_risk=0.5),
        riskbound.deduplicate(**SPECIAL_NAME_ARGUMENTS),
        riskbound.bounds(n=10, dictionary=SPECIAL_NAME_ARGUMENTS["dictionary"]),
    ],
    ids=lambda reply: type(reply).__name__,
)
def test_names_are_escaped(reply):
    escaped_names = [repr(name)[1:-1] for name in NAMES]
    text, page = str(reply), ParsedHtml(reply._repr_html_())
    assert all(line.isprintable() for line in text.split("\n"))
    assert all(f"\n{name} " in text for name in escaped_names)
    assert set(escaped_names) <= set(page.texts)
    assert "img" not in page.tags


@pytest.mark.parametrize(
    "reply",
    [
        riskbound.select(losses=example.LOSSES, dictionary=example.DICTIONARY),
        riskbound.select(scores={"a": [1e99]}, range=(0, 1e100)),
        riskbound.select(losses={"a": [0]}, range=(0, 1e-100)),
        riskbound.certify(scores=example.LOSSES, min_score=0.1),
        riskbound.plan(size=10, target_excess_risk=0.1),
        riskbound.bounds(n=10, family_sizes={"few": 1, "many": 10**3000}),
        riskbound.deduplicate(dictionary=example.DICTIONARY),
    ],
    ids=lambda reply: type(reply).__name__,
)
def test_summary_notes_and_assumptions_fit_the_width(reply):
    trusted = [item for item in getattr(reply, "assumptions", []) if item.status == "trusted"]
    sentences = [reply.summary, *(note.message for note in reply.notes)]
    sentences += [item.statement for item in trusted]
    for text in (str(reply), " ".join(ParsedHtml(reply._repr_html_()).texts)):
        assert all("".join(item.split()) in "".join(text.split()) for item in sentences)
    assert max(map(len, str(reply).splitlines())) <= 80
    assert repr(reply) == str(reply)


@pytest.mark.parametrize("data_kind", ["losses", "scores"])
def test_printed_bounds_are_rounded_outward(data_kind):
    values = np.random.default_rng(0).uniform(-5, 5, (300, 20))
    reply = riskbound.select(**{data_kind: values}, range=(-5, 5))
    for row, candidate in zip(parse_table_rows(reply), reply.candidates, strict=True):
        interval = candidate.estimate
        assert row[0] == candidate.name
        assert float(row[1]) == pytest.approx(values[:, int(row[0])].mean(), abs=0.005)
        assert 0 <= interval.lower - float(row[2]) < 0.01
        assert 0 <= float(row[3]) - interval.upper < 0.01


def test_printed_p_values_are_rounded_up():
    reply = riskbound.certify(losses=example.LOSSES, max_risk=0.05)
    for row, candidate in zip(parse_table_rows(reply)[:20], reply.candidates, strict=False):
        assert 1 <= float(row[3]) / candidate.adjusted_p_value < 1.1
        assert row[4] == ("certified" if candidate.certified else "unproved")


def test_truncated_ranking_reports_omitted_counts():
    pairs = np.repeat(np.eye(15), 2, axis=1)
    text = str(riskbound.select(losses=pairs, transposed=False))
    assert "and 10 more, 10 of them in the best set" in text
    assert "12 more notes of that kind" in text


def test_long_name_is_wrapped():
    reply = riskbound.select(losses={"z" * 150 + "-v2": [0]})
    lines = parse_table_rows(reply)
    assert "".join(line[0] for line in lines) == reply.selected
    assert lines[0][1:] == ["0.000", "0.000", "0.975", "selected"]


@pytest.mark.parametrize(("length", "has_penalty"), [(37, True), (38, False)])
def test_penalty_column_is_dropped_before_names_wrap(length, has_penalty):
    reply = riskbound.select(losses={"z" * length: [0]})
    assert len(parse_table_rows(reply)) == 1
    assert ("Penalty" in str(reply)) == has_penalty


def test_nested_models_use_the_default_repr():
    risk = riskbound.select(losses={"a": [0]}).risk
    assert repr(risk).startswith("Interval(empirical=0.0, lower=0.0")
    assert not hasattr(risk, "_repr_html_")
