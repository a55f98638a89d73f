"""Text input is parsed unambiguously or rejected with a message."""

import json

import pytest


def capture_request(form, **options):
    """Enter `options`, submit the form, and return the request body."""
    form.set_options(**options)
    with form.page.expect_request("**/v1/**") as request:
        form.submit()
    return json.loads(request.value.post_data)


def test_parses_unambiguous_numbers(form):
    form.select_question("bounds")
    for text in ["2000", " 2,000 ", "2 000", "2\u202f000", "2'000", "2e3", "2.000,0", "+2000"]:
        assert capture_request(form, n=text)["n"] == 2000, text
    assert capture_request(form, n="2.000.000")["n"] == 2_000_000
    expected = {"−0.05": -0.05, "–.05": -0.05, "0,05": 0.05, "0.050": 0.05, "1,234.5": 1234.5}
    for text, number in (expected | {"1e−3": 0.001, "1.2340": 1.234}).items():
        assert capture_request(form, range=text)["range"] == {"low": number}, text


def test_rejects_ambiguous_and_invalid_numbers(form):
    form.select_question("bounds")
    form.set_options(size="5", n="2.000")
    assert "Write 2000 or 2." in form.submit_for_error()
    for text in ["1e999", "1%", "0x10", "2,00,0", "20 00", "10²"]:
        form.set_options(n=text)
        assert f"'{text}' is not a number" in form.submit_for_error()
    form.set_options(n="50")
    for text, hint in {"2,000": "2000 or 2.", "−1.125": "-1125 or -1.1250."}.items():
        form.set_options(range=text)
        assert f"Write {hint}" in form.submit_for_error()


def test_parses_confidence_as_percentage(form):
    form.select_question("bounds")
    for text, delta in {"90": 0.1, "99.9 %": 0.001, "97,5": 0.025, "99.999": 1e-5}.items():
        assert capture_request(form, delta=text)["delta"] == delta
    form.set_options(n="500", size="5", delta="99.9")
    form.submit_for_reply()
    assert "99.9% confidence: if" in form.get_card("Answer").inner_text()
    for text in ["0.95", "0.05", "100"]:
        form.set_options(delta=text)
        assert "Give a percentage from 50" in form.submit_for_error()


@pytest.mark.parametrize("delimiter", [", ", ",", "; ", "\n", ",\n\n"])
def test_parses_family_sizes_with_any_delimiter(form, delimiter):
    form.select_question("bounds")
    form.set_options(n="2000", method="bernstein", bernstein_constant="0.5")
    form.set_options(family_sizes=f"large: 128{delimiter}small = 2")
    assert form.submit_for_reply()["effective_size"] == 130
    assert form.get_headline() == "Behind by at most 0.0103"


def test_rejects_malformed_family_sizes(form):
    form.select_question("bounds")
    form.set_options(n="2000")
    for text in ["large: 128 small: 2", "large 128, small: 2", "a:128,7b:2", "a\nb: 2", "a: 1, b"]:
        form.set_options(family_sizes=text)
        assert "is not one name, a colon and a number" in form.submit_for_error(), text
    form.set_options(family_sizes="a: 1, a: 2")
    assert "'a'" in form.submit_for_error()
    assert capture_request(form, family_sizes="a: 1,280, b: 2")["family_sizes"] == {
        "a": 1280,
        "b": 2,
    }


@pytest.mark.parametrize(
    ("direction", "threshold", "new_direction"),
    [("Higher", "min_score", "Lower"), ("Lower", "max_risk", "Higher")],
)
def test_threshold_for_other_direction_is_not_dropped(form, direction, threshold, new_direction):
    form.select_question("certify")
    form.upload_table(direction=direction)
    form.set_options(**{threshold: "0.6"}, baseline="dog")
    form.set_direction(new_direction)
    assert "no longer applies" in form.page.locator(f"[data-option={threshold}]").inner_text()
    assert "no longer applies" in form.submit_for_error()
    form.click_button("Clear it")
    assert form.submit_for_reply()[threshold] is None


def test_parses_na_values(form):
    form.upload_table()
    for text, expected in {"-1,-999": "[-1,-999]", "−1; 99": "[-1,99]", "none": "[]"}.items():
        form.set_options(na_values=text)
        form.submit_for_reply()
        assert f'"na_values":{expected}' in form.get_curl_command().replace(" ", "")
