import json

import pytest

from tests.readers.helpers import (
    expect_error,
    get_columns,
    get_ids,
    read_table,
    read_values,
    to_json_lines,
)
from tests.readers.logs.helpers import build_suggestions, get_suggestions


def build_result(test, column, question, score, prompt="ask", **overrides):
    return {
        "testIdx": test,
        "promptIdx": column,
        "provider": {"id": "echo", "label": ""},
        "prompt": {"label": prompt},
        "testCase": {"vars": {"q": question}},
        "success": score == 1,
        "score": score,
    } | overrides


def build_json_log(*results):
    return json.dumps({"results": {"version": 3, "results": results}})


@pytest.mark.parametrize("build_log", [build_json_log, to_json_lines])
class TestPromptfoo:
    def test_repeats_are_one_example_and_errors_are_missing(self, build_log):
        rows = (
            build_result(0, 0, "x", 1),
            build_result(1, 0, "x", 0, failureReason=2),
            build_result(2, 0, "y", 0),
        )
        table, _ = read_table(build_log(*rows))
        assert (get_columns(table), table.n) == ({"echo | ask": [1, None, 0]}, 2)

    def test_suggests_metrics_if_they_differ(self, build_log):
        data = build_log(build_result(0, 0, "x", 0.5, namedScores={"Tone": 1}))
        assert (
            "'namedScores/Tone', 'score', 'success'" in expect_error(data, "unclear_metric").detail
        )
        assert read_values(data, metric="score") == {"echo | ask": [0.5]}

    def test_similar_columns_stay_distinct(self, build_log):
        long = "Please " * 500
        prompts = ["ask", "ask", long + "a", long + "b"]
        rows = [build_result(0, column, "x", 1, prompt) for column, prompt in enumerate(prompts)]
        assert read_table(build_log(*rows))[0].values.shape == (4, 1)

    def test_files_are_joined_by_test_and_not_by_index(self, build_log):
        first = build_log(build_result(0, 0, "x", 1), build_result(1, 0, "y", 0))
        second = build_log(build_result(0, 0, "y", 1, "beg"), build_result(1, 0, "x", 0, "beg"))
        assert read_values({"1": first, "2": second}) == {
            "echo | ask": [1, 0],
            "echo | beg": [0, 1],
        }

    def test_grader_error_is_missing(self, build_log):
        failed = {"componentResults": [{"componentResults": [{"metadata": {"graderError": True}}]}]}
        rows = (
            build_result(0, 0, "x", 0, failureReason=1, gradingResult=failed),
            build_result(1, 0, "y", 0, failureReason=1, gradingResult={"componentResults": [{}]}),
            build_result(2, 0, "z", 0, error="Timed out"),
        )
        assert read_values(build_log(*rows)) == {"echo | ask": [None, 0, None]}

    def test_a_named_score_is_read_on_the_tests_that_have_it(self, build_log):
        rows = (
            build_tone_result(0, 1, 2),
            build_result(1, 0, "y", 1),
            build_result(2, 0, "z", 0, failureReason=2),
        )
        assert read_values(build_log(*rows), metric=TONE) == {"echo | ask": [1, None]}

    def test_rejects_unequally_weighted_named_score(self, build_log):
        assert read_values(
            build_log(build_tone_result(0, 1, 3), build_tone_result(1, 0, 3)), metric=TONE
        ) == {"echo | ask": [1, 0]}
        data = build_log(build_tone_result(0, 1, 3), build_tone_result(1, 0, 1))
        assert get_suggestions(data, "not_a_mean", metric=TONE) == build_suggestions(
            "metric", "success"
        )

    def test_a_named_score_without_stored_weights_is_a_sum(self, build_log):
        case = {"vars": {"q": "x"}, "assert": [{"metric": "Tone"}] * 2}
        row = build_tone_result(0, 1.5, 2) | {"gradingResult": {}, "testCase": case}
        assert read_values(build_log(row), metric=TONE) == {"echo | ask": [0.75]}

    def test_equal_variables_are_one_example(self, build_log):
        cases = [{"vars": {"q": "x"}, "assert": [{"value": word}]} for word in ("a", "b")]
        rows = [build_result(test, 0, "x", test, testCase=case) for test, case in enumerate(cases)]
        assert read_table(build_log(*rows))[0].n == 1

    def test_rejects_stripped_variables(self, build_log):
        data = build_log(build_result(0, 0, "x", 1, testCase={"assert": []}, vars={}))
        assert "PROMPTFOO_STRIP_TEST_VARS" in expect_error(data, "unsupported_log").detail

    def test_race_identifies_tests_by_description(self, build_log):
        row = build_result(0, 0, "x", 1, testCase={"vars": {"q": "x"}, "description": "refund"})
        assert get_ids(read_table(build_log(row), is_partial=True)[0]) == ["refund"]

    @pytest.mark.parametrize("descriptions", [(None, None), ("a", None), ("a", "a")])
    def test_race_rejects_missing_or_duplicate_descriptions(self, build_log, descriptions):
        cases = [
            {"vars": {"q": index}, "description": description}
            for index, description in enumerate(descriptions)
        ]
        rows = [build_result(index, 0, index, 1, testCase=case) for index, case in enumerate(cases)]
        assert (
            "`description`"
            in expect_error(build_log(*rows), "missing_label", is_partial=True).detail
        )

    def test_rejects_stripped_grades_of_model_graders(self, build_log):
        def build_stripped_log(kind):
            case = {"vars": {"q": "x"}, "assert": [{"assert": [{"type": kind}]}]}
            failed = build_result(0, 0, "x", 0, testCase=case, failureReason=1, gradingResult=None)
            return build_log(failed, build_result(1, 0, "y", 1))

        assert get_suggestions(
            build_stripped_log("llm-rubric"), "missing_value"
        ) == build_suggestions("missing", "worst")
        assert read_values(build_stripped_log("contains")) == {"echo | ask": [0, 1]}


TONE = "namedScores/Tone"


def build_tone_result(test, score, weight):
    grading = {"namedScoreWeights": {"Tone": weight}}
    return build_result(test, 0, test, 1, namedScores={"Tone": score}, gradingResult=grading)


@pytest.mark.parametrize(
    "text",
    [
        "q,[echo] ask,Status,Score,Named Scores,Grader Reason,Comment\nx,y,PASS,1.00,,,\n",
        'q,[echo] ask\nx,"[PASS] (1.00) y"\n',
        json.dumps({"results": {"results": [{"prompt": {}, "vars": {}, "success": True}]}}),
    ],
)
def test_unsupported_export_error_names_export_command(text):
    assert "promptfoo eval --output" in expect_error(text, "unsupported_format").detail


def test_table_with_bracketed_names_is_not_promptfoo():
    assert read_values("id,[v1] a\nx,1\n") == {"[v1] a": [1]}


def build_redacted_result(test, word, score=1, column=0, variable="[REDACTED]", **overrides):
    prompt = {"label": f"p{column}", "raw": f"p{column}: {word}"}
    return build_result(test, column, variable, score, **overrides) | {"prompt": prompt}


@pytest.mark.parametrize("variable", ["[REDACTED]", "sig=%5BREDACTED%5D", "https://***:***@a.test"])
@pytest.mark.parametrize("repeat_count", [1, 3])
def test_redacted_tests_are_distinguished_by_their_rendered_prompts(variable, repeat_count):
    rows = [
        build_redacted_result(test, test // repeat_count, column=column, variable=variable)
        for test in range(12 * repeat_count)
        for column in (0, 1)
    ]
    assert read_table(build_json_log(*rows))[0].n == 12


def test_repeats_of_a_redacted_test_are_one_example():
    rows = [build_redacted_result(test, test, repeatGroupId="test-0-vars-0") for test in range(3)]
    assert read_table(to_json_lines(*rows))[0].n == 1


def test_redacted_tests_are_paired_by_prompt_across_files():
    first = to_json_lines(build_redacted_result(0, "x", 1), build_redacted_result(1, "y", 0))
    other = {"provider": {"id": "other"}}
    second = to_json_lines(
        build_redacted_result(0, "y", 1, **other), build_redacted_result(1, "x", 0, **other)
    )
    assert read_values({"1": first, "2": second}) == {"echo | p0": [1, 0], "other | p0": [0, 1]}
    other_prompt = to_json_lines(
        *(build_redacted_result(test, test, column=1) for test in range(2))
    )
    expect_error({"1": first, "2": other_prompt}, "unsupported_log")


@pytest.mark.parametrize(
    ("words", "error"),
    [("xx", None), (["x", "[REDACTED]"], None), (["x", "{{q}}"], "Evaluation timed out after 5ms")],
)
def test_redacted_tests_that_no_prompt_distinguishes_are_rejected(words, error):
    rows = build_redacted_result(0, words[0]), build_redacted_result(1, words[1], error=error)
    assert "redaction" in expect_error(to_json_lines(*rows), "unsupported_log").detail


def test_a_secret_that_all_tests_share_changes_nothing():
    cases = [{"vars": {"q": question, "token": "[REDACTED]"}} for question in "xy"]
    rows = [build_result(test, 0, "", test, testCase=case) for test, case in enumerate(cases)]
    assert get_ids(read_table(to_json_lines(*rows))[0])[0].startswith('{"q": "x"')
    assert read_values(to_json_lines(*rows)) == {"echo | ask": [0, 1]}


def test_a_race_identifies_redacted_tests_by_their_descriptions():
    cases = [{"vars": {"token": "[REDACTED]"}, "description": word} for word in "xy"]
    rows = [build_redacted_result(test, test, testCase=case) for test, case in enumerate(cases)]
    assert get_ids(read_table(to_json_lines(*rows), is_partial=True)[0]) == ["x", "y"]


def test_rejects_csv_with_prompt_objects_as_column_names():
    text = '"{""raw"":""Name a tree"",""provider"":""oak""}",topic\n"[PASS] (1.00) Elm",trees\n'
    assert "--output results.json" in expect_error(text, "unsupported_format").detail
