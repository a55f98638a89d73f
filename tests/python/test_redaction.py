"""A client redacts a promptfoo log's prompts and variables without changing the reply."""

import asyncio

import httpx
import pytest

import riskbound
from tests.readers.helpers import to_json_lines
from tests.readers.logs.test_promptfoo import build_result

PROMPTS = ["SECRET {{q}}", 'it\'s "SECRET" \\ {{q}}', "p.txt: SECRET\n" + "é" * 200, "A SECRET"]
TESTS = [f"test {index}" for index in range(40)]


class RecordingTransport(httpx.HTTPTransport):
    bodies = b""

    def handle_request(self, request):
        self.bodies += request.read()
        return super().handle_request(request)


@pytest.fixture
def client(server):
    with riskbound.Client(server, transport=(recorder := RecordingTransport())) as client:
        yield client
    assert recorder.bodies
    assert b"SECRET" not in recorder.bodies


@pytest.fixture
def log(tmp_path):
    rows = [
        build_result(
            index, column, index, int(index % 10 < pass_count), prompt, namedScores={"Tone": 1}
        )
        | {"testCase": {"vars": {"q": f"SECRET {index}"}, "description": test}}
        for index, test in enumerate(TESTS)
        for column, (prompt, pass_count) in enumerate(zip(PROMPTS, (9, 9, 1, 9), strict=True))
    ]
    (path := tmp_path / "results.jsonl").write_text(to_json_lines(*rows))
    return {"scores": path, "metric": "success"}


@pytest.fixture
def names(log):
    return [candidate.name for candidate in riskbound.select(**log).candidates]


def test_client_replies_match_local_replies(client, log, names):
    duplicates = [{"name": names[0]}, {"name": names[1], "same_as": names[0]}]
    costs = {name: index for index, name in enumerate(names)}
    tone = [{"metric": "namedScores/Tone", "min_score": 0.5}]
    for question, options in [
        ("select", {"tolerance": 0.5, "costs": costs}),
        ("select", {"dictionary": {"candidates": duplicates}, "first_candidates": 2}),
        ("compare", {}),
        ("compare", {"baseline": names[0]}),
        ("certify", {"baseline": names[-1], "requirements": tone}),
        ("plan", {"baseline": names[0], "margin": -0.1}),
        ("deduplicate", {}),
    ]:
        expected = getattr(riskbound, question)(**log, **options)
        assert getattr(client, question)(**log, **options) == expected
    assert "SECRET {{q}}" in client.select(**log).model_dump_json()


def test_error_restores_candidate_names(client, log):
    errors = []
    for interface in (riskbound, client):
        with pytest.raises(riskbound.InputError) as caught:
            interface.compare(**log, baseline="echo | SECRET typo")
        errors.append(caught.value.args)
    assert errors[0] == errors[1]


def test_race_id_matches_the_local_race(client, log, names):
    start = {"scores": dict.fromkeys(names, ()), "pool": TESTS}
    first = client.race(**start)
    assert first == riskbound.race(**start)
    later = log | {"pool": TESTS, "race_id": first.race_id}
    assert client.race(**later) == riskbound.race(**later)
    with pytest.raises(riskbound.InputError, match="`seed`"):
        client.race(**later, seed=1)


def test_async_client_redacts_names(server, log):
    bodies = []

    class AsyncRecordingTransport(httpx.AsyncHTTPTransport):
        async def handle_async_request(self, request):
            bodies.append(await request.aread())
            return await super().handle_async_request(request)

    async def call_select():
        async with riskbound.AsyncClient(server, transport=AsyncRecordingTransport()) as client:
            return await client.select(**log)

    assert asyncio.run(call_select()) == riskbound.select(**log)
    assert b"SECRET" not in bodies[0]
