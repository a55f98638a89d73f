"""Each limit is published, is a setting, and is enforced with 413."""

import gzip
import json
import tempfile
import tracemalloc
from dataclasses import asdict

import pytest

from riskbound.api import Settings
from riskbound.errors import LimitError
from riskbound.limits import InputLimits
from riskbound.readers.json.body import decode_request
from tests.conftest import assert_problem, run_in_process
from tests.service.wire import BODY, FORM, JSON, MIB, build_form

TABLE = ("losses", "t.csv", b"a,b\n0,1\n")


def build_json_request(**fields):
    return "/v1/deduplicate", json.dumps(fields).encode(), JSON


def build_form_request(*parts):
    return "/v1/deduplicate/file", build_form(*parts), FORM


def create_names(count):
    return [f"m{index}" for index in range(count)]


def create_dictionary(count, **fields):
    return {"candidates": [{"name": name, **fields} for name in create_names(count)]}


def create_nested_list(depth):
    return [create_nested_list(depth - 1)] if depth else 1


def create_file_parts(count):
    return [
        ("losses", f"{name}.csv", f"id,{name}\nq1,0\nq2,1\n".encode())
        for name in create_names(count)
    ]


def pad_options(size):
    return b'{"clip": true}'.ljust(size)


# A limit, its value, and a request whose size is the argument.
LIMIT_CASES = [
    ("max_body_bytes", 100, lambda size: ("/v1/select", BODY.ljust(size), JSON)),
    ("max_cells", 9, lambda size: build_json_request(losses={"a": [0] * size})),
    ("max_cells", 9, lambda size: build_form_request(("losses", "t", b"a\n" + b"0\n" * size))),
    (
        "max_candidates",
        3,
        lambda size: build_json_request(losses=dict.fromkeys(create_names(size), (0,))),
    ),
    (
        "max_candidates",
        3,
        lambda size: build_json_request(mean_losses=dict.fromkeys(create_names(size), 0), n=1),
    ),
    ("max_candidates", 3, lambda size: build_json_request(dictionary=create_dictionary(size))),
    (
        "max_files",
        3,
        lambda size: build_form_request(*create_file_parts(size), ("options", None, b"{}")),
    ),
    (
        "max_json_depth",
        64,
        lambda size: build_json_request(
            dictionary=create_dictionary(1, spec=create_nested_list(size - 4))
        ),
    ),
    ("max_name_length", 9, lambda size: build_json_request(losses={"a" * size: [0]})),
    (
        "max_option_values",
        30,
        lambda size: build_json_request(dictionary=create_dictionary(1, spec=[0] * (size - 7))),
    ),
    (
        "max_options_bytes",
        99,
        lambda size: build_form_request(TABLE, ("options", None, pad_options(size))),
    ),
    (
        "max_options_bytes",
        99,
        lambda size: build_form_request(TABLE, ("options", "o.json", pad_options(size))),
    ),
    (
        "max_expanded_bytes",
        999,
        lambda size: build_form_request(
            ("losses", "t.gz", gzip.compress(b"a\n0".ljust(size, b"0")))
        ),
    ),
]


def send_request(api, path, content, headers):
    return api.request("POST", path, content=content, headers=headers)


@pytest.mark.parametrize(("limit", "value", "build_request"), LIMIT_CASES)
def test_a_limit_is_a_setting_that_is_enforced_exactly(monkeypatch, limit, value, build_request):
    variable = f"RISKBOUND_{limit.upper()}"
    monkeypatch.setenv(variable, str(value))
    with run_in_process(Settings()) as api:
        assert api.request("GET", "/v1/info").json()["limits"][limit] == value
        at_limit = send_request(api, *build_request(value))
        assert at_limit.status_code == 200, at_limit.text
        for size in (value + 1, 10 * value):
            problem = assert_problem(send_request(api, *build_request(size)), 413)
            assert problem["code"] == f"{limit}_exceeded"
            assert variable in problem["detail"]


def test_the_defaults_are_published(api):
    limits = api.request("GET", "/v1/info").json()["limits"]
    assert asdict(InputLimits()).items() <= limits.items()
    assert set(asdict(InputLimits())) == {limit for limit, _, _ in LIMIT_CASES}
    assert limits["max_body_bytes"] >= 256e6
    assert limits["max_cells"] >= 50e6
    assert limits["max_candidates"] >= 20_000
    assert limits["max_json_depth"] >= 64


@pytest.mark.parametrize(
    ("limit", "fields"),
    [
        ("max_cells", lambda: {"losses": {"a": [0.5] * 10**6}}),
        ("max_cells", lambda: {"losses": {"a": [0]}, "example_ids": list(range(10**5))}),
        ("max_candidates", lambda: {"mean_losses": dict.fromkeys(create_names(40_000), 0.5)}),
        ("max_candidates", lambda: {"dictionary": create_dictionary(20_000, spec={"seed": 1})}),
        ("max_candidates", lambda: create_dictionary(20_000, spec={"seed": 1})),
        ("max_option_values", lambda: {"dictionary": create_dictionary(1, spec=[[]] * 10**5)}),
        (
            "max_option_values",
            lambda: {
                "loss_histograms": {
                    n: dict.fromkeys(create_names(300), 0) for n in create_names(300)
                }
            },
        ),
    ],
)
def test_json_over_a_limit_is_not_materialized(limit, fields):
    text, limits = json.dumps(fields()).encode(), InputLimits(**{limit: 100})
    tracemalloc.start()
    try:
        with pytest.raises(LimitError):
            decode_request(text, limits, "The body")
        assert tracemalloc.get_traced_memory()[1] < 4 * len(text)
    finally:
        tracemalloc.stop()


def test_an_unwritable_temporary_directory_gets_503(api, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    response = send_request(api, *build_form_request(("losses", "t.csv", b"a\n" + b"0\n" * MIB)))
    assert "TMPDIR" in assert_problem(response, 503)["detail"]
