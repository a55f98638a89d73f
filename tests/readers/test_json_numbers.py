"""The fast paths for long lists must match the standard library's parser bit for bit."""

import json
import math
from itertools import product

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskbound.errors import InputError
from riskbound.limits import InputLimits
from riskbound.readers.json.body import decode_request
from riskbound.readers.json.numbers import choose_thread_count, decode_numbers
from riskbound.readers.json.short_numbers import decode_short_decimals
from riskbound.readers.objects.columns import NotANumberError

EDGE_CASE_ITEMS = [
    *("1e999", "1e-999", "-0.0", "2.4703282292062328e-324", "1.7976931348623159e308", "0x1"),
    *("9007199254740993", "18446744073709551615", "9" * 30, "1." + "3" * 900, "1_0", "1.5x"),
    *("null", "nul", "nulll", "true", "NaN", "Infinity", '"1"', "[1]", "1]", "{}", "1\0", "1\f"),
]
PREFIX = "0.123456, 9.5,7," * 1100


def assert_matches_stdlib(item):
    for text in (f"[{item},0.25]", f"[0.25,{item}]", f"[{PREFIX}{item},1]", f"[{PREFIX} {item}]"):
        try:
            expected = [math.nan if value is None else value + 0.0 for value in json.loads(text)]
            is_valid = "N" not in item and not np.isinf(expected).any()
        except ValueError, TypeError:
            is_valid = False
        if is_valid:
            decoded = decode_numbers(msgspec.Raw(text), in_thread=True)
            np.testing.assert_array_equal(decoded, expected, text)
        else:
            with pytest.raises(NotANumberError):
                decode_numbers(msgspec.Raw(text), in_thread=True)


def test_short_strings_and_edge_cases():
    short = (
        "".join(characters) for size in range(4) for characters in product("01.-+e ,", repeat=size)
    )
    for item in (*short, *EDGE_CASE_ITEMS):
        assert_matches_stdlib(item)


@settings(derandomize=True, deadline=None)
@given(st.integers(-(10**25), 10**25), st.integers(0, 10**25), st.integers(-350, 320))
def test_numbers_round_as_in_the_standard_library(integer, fraction, exponent):
    assert_matches_stdlib(f"{integer}.{fraction}e{exponent}")


def test_every_millionth_rounds_as_in_the_standard_library():
    expected = np.r_[np.arange(10**6), np.arange(10**6, 10**7, 97)] / 10**6
    text = json.dumps([0.5] * 4 + expected.tolist()).encode()
    assert len(decode_short_decimals(text)[1]) == 99  # Those that Python writes with an exponent.
    np.testing.assert_array_equal(decode_numbers(msgspec.Raw(text)), json.loads(text))


@pytest.mark.parametrize("offset", range(8))
def test_any_byte_in_a_short_decimal(offset):
    for code in range(256):
        assert_matches_stdlib("0.123456"[:offset] + chr(code) + "0.123456"[offset + 1 :])


def test_invalid_item_among_short_decimals_has_its_index():
    for item in (b'"0.5,0.5"', b"[0.5,0.5]"):
        with pytest.raises(NotANumberError) as caught:
            decode_numbers(msgspec.Raw(b"[%s%s,1]" % (PREFIX.encode(), item)))
        assert caught.value.index == 3300


def test_parallel_decoding_keeps_order_and_reports_the_first_error():
    values = np.random.default_rng(0).random((7, 250_000))
    columns = {f"m{index}": row for index, row in enumerate(values.tolist())}
    raw_columns = [msgspec.Raw(msgspec.json.encode(column)) for column in columns.values()]
    assert choose_thread_count(raw_columns) == 2

    def decode_body():
        return decode_request(msgspec.json.encode({"losses": columns}), InputLimits(), "The body")

    np.testing.assert_array_equal(decode_body()["losses"].table.values, values)
    columns["m3"][69_000] = columns["m4"][0] = "0.5"
    with pytest.raises(InputError) as caught:
        decode_body()
    assert (caught.value.code, caught.value.errors[0].candidate) == ("not_a_number", "m3")
    assert caught.value.errors[0].example == "69000"
