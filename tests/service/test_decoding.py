"""Bodies decode as a plain parser would have them, or are rejected. FUZZ=100 runs 100× longer."""

import json
import os

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from riskbound.errors import InputError
from riskbound.limits import InputLimits
from riskbound.readers.json import body as json_body
from riskbound.readers.json import ids as json_ids
from riskbound.readers.json import numbers as json_numbers
from riskbound.readers.json.body import decode_request
from tests.conftest import assert_problem
from tests.service.wire import FORM, build_form

fuzzed = settings(
    max_examples=150 * int(os.environ.get("FUZZ", "1")),
    derandomize="FUZZ" not in os.environ,
    deadline=None,
)
special_text = st.text('a7é😀"\\,:[]{} ', min_size=1, max_size=6) | st.just('"losses":{"a":[1]}')
numbers = (
    st.sampled_from([0, 1, 0.0, 1.0, None, True, False])
    | st.floats(-1e9, 1e9)
    | st.integers(-99, 99)
)
FRAGMENTS = [
    *(bytes([code]) for code in b'[]{}",:\\ \n\r01-.e\x00\xff'),
    *(b"", b"NaN", b"null", b"true", b"1e999", b"\\ud800", b'"losses":{', b"\r\n--cut", b"--"),
]
UPLOAD = build_form(
    ("options", None, b'{"delta": 0.1}'),
    ("losses", "a.csv", b"id,a\nq1,0\nq2,1\n"),
    ("losses", "b.csv", b"id,b\nq1,1\nq2,1\n"),
    ("dictionary", "d.json", b'{"candidates": [{"name": "c", "same_as": "a"}]}'),
)


@pytest.fixture(autouse=True, scope="module", params=[1, 2], ids=["one thread", "two threads"])
def small_chunks(request):
    """Every list is then split into many chunks, and read by either parser."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_ids, "_CHUNK_BYTES", 5)
        patch.setattr(json_numbers, "_CHUNK_BYTES", 5)
        patch.setattr(json_numbers, "_MIN_SINGLE_DIGIT_BYTES", 0)
        patch.setattr(json_numbers, "_PARALLEL_CHUNK_BYTES", 20)
        patch.setattr(json_body, "choose_thread_count", lambda _: request.param)
        yield


@st.composite
def bodies(draw):
    rows = draw(st.integers(1, 6))

    def lists(items):
        return st.lists(items, min_size=rows, max_size=rows)

    table = st.dictionaries(special_text, lists(numbers), min_size=1, max_size=3)
    optional = {
        "example_ids": lists(special_text.filter(str.strip) | st.integers(0, 9)),
        "dictionary": st.fixed_dictionaries({"losses": table}),
        "baseline": special_text,
    }
    fields = draw(st.fixed_dictionaries({"losses": table}, optional=optional))
    layout = draw(st.sampled_from([{}, {"indent": 1}, {"separators": (",", ":")}]))
    shuffled = dict(draw(st.permutations(list(fields.items()))))
    return json.dumps(shuffled, ensure_ascii=draw(st.booleans()), **layout).encode()


@st.composite
def corrupted(draw, texts):
    text = draw(texts)
    for _ in range(draw(st.integers(1, 3))):
        offset, length = draw(st.integers(0, len(text))), draw(st.integers(0, 3))
        text = text[:offset] + draw(st.sampled_from(FRAGMENTS)) + text[offset + length :]
    return text


def assert_decoded_as_json_does(text, fields):
    def reject_constant(word):
        raise AssertionError(f"{word} was accepted")

    expected = json.loads(text.decode(), parse_constant=reject_constant)
    if columns := expected.pop("losses", None):
        table = fields.pop("losses").table
        assert table.names == tuple(columns)
        np.testing.assert_array_equal(table.values, np.array(list(columns.values()), float))
        if ids := expected.pop("example_ids", None):
            formatted_ids = [str(id_).strip().removesuffix(".0") for id_ in ids]
            assert [table.get_example_id(row) for row in range(table.row_count)] == formatted_ids
            assert table.n == len(set(formatted_ids))
    assert fields == expected


@fuzzed
@given(bodies())
def test_json_is_decoded_as_the_standard_library_does(text):
    assert_decoded_as_json_does(text, decode_request(text, InputLimits(), "The body"))


@fuzzed
@given(corrupted(bodies()))
@example(b'{"losses": {"a": [0.1234,]}}')
@example(b'{"losses": {"a": [       ,1]}}')
@example(b'{"losses": {"a": [0],}}')
@example(b'{"a\\"losses": {"a": [0]}}')
@example(b'{"losses": {"a": [0]}, "delta": 0.' + b"0" * 999 + b"NaN}")
def test_corrupt_json_is_rejected_or_still_valid(text):
    try:
        fields = decode_request(text, InputLimits(), "The body")
    except InputError as error:
        error.detail.encode()
    else:
        assert_decoded_as_json_does(text, fields)


@pytest.mark.parametrize("text", [b"[1,,2]", b"[1 2]", b"[01]", b"[1,]", b"[1", b"[+1]"])
def test_a_malformed_column_is_malformed_json(api, text):
    response = api.post("select", b'{"losses": {"a": ' + text + b"}}")
    assert assert_problem(response, 400)["code"] == "invalid_json"


def test_true_and_false_are_values_but_not_counts(api):
    assert api.answer("select", scores={"a": [True, False, 0.5]}) == api.answer(
        "select", scores={"a": [1, 0, 0.5]}
    )
    body = b'{"loss_histograms": {"a": {"values": [0], "counts": [true]}}}'
    assert assert_problem(api.post("select", body), 422)["code"] == "not_a_number"


@fuzzed
@given(body=corrupted(st.just(UPLOAD)), size=st.integers(1, len(UPLOAD)))
def test_a_corrupt_form_gets_the_same_reply_for_any_chunk_size(api, body, size):
    async def stream_chunks():
        for offset in range(0, len(body), size):
            yield body[offset : offset + size]

    whole, chunked = (
        api.request("POST", "/v1/select/file", content=content, headers=FORM)
        for content in (body, stream_chunks())
    )
    assert whole.status_code in (200, 400, 415, 422)
    assert whole.json() == chunked.json()


def test_a_truncated_form_is_rejected(api):
    for length in range(len(UPLOAD) - len(b"-\r\n") + 1):
        response = api.request("POST", "/v1/select/file", content=UPLOAD[:length], headers=FORM)
        assert assert_problem(response, 400)["code"] == "invalid_form"
