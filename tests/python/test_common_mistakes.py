"""Common mistakes in Python calls, each of which would otherwise give a wrong result."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import riskbound

LABELS = np.tile([0, 1], 100)
PROBABILITIES = 0.3 + 0.4 * LABELS + np.random.default_rng(0).uniform(-0.3, 0.3, 200)


def get_error_code(question, **arguments):
    with pytest.raises(riskbound.InputError) as caught:
        question(**arguments)
    return caught.value.code


@pytest.mark.parametrize("metric", ["f1", "brier"])
@pytest.mark.parametrize(
    "other", [1 - PROBABILITIES**2, PROBABILITIES], ids=["alone", "with the positive class"]
)
def test_rejects_negative_class_probabilities(metric, other):
    predictions = {"a": 1 - PROBABILITIES, "b": other, "c": 1 - PROBABILITIES**3}
    arguments = {"predictions": predictions, "labels": LABELS, "metric": metric}
    assert get_error_code(riskbound.select, **arguments) == "reversed_probabilities"


def test_accepts_a_model_worse_than_chance():
    predictions = {"bad": 1 - PROBABILITIES**2, "good": PROBABILITIES}
    assert riskbound.select(predictions=predictions, labels=LABELS, metric="f1").selected == "good"


@pytest.mark.parametrize("classes", [[0, 1, 2], [1, 2], ["cat", "dog", "eel"], ["cat", "dog"]])
@pytest.mark.parametrize("metric", ["accuracy", "f1"])
def test_rejects_threshold_for_class_predictions(classes, metric):
    table = {"label": classes * 9, "a": classes * 9}
    options = {"metric": metric, "positive_label": classes[1]}
    for frame in (pl.DataFrame(table), pl.LazyFrame(table))[: 1 + (metric == "accuracy")]:
        assert riskbound.select(predictions=frame, **options).score.empirical == 1
        code = get_error_code(riskbound.select, predictions=frame, threshold=0.9, **options)
        assert code == "conflicting_options"


def test_rejects_unknown_positive_label():
    arguments = {"predictions": {"a": LABELS}, "labels": LABELS, "metric": "accuracy"}
    assert (
        get_error_code(riskbound.select, **arguments, positive_label="spam")
        == "unclear_positive_label"
    )


@pytest.mark.parametrize(
    ("question", "option", "hint"),
    [
        (riskbound.select, {"confidence": 95}, "0.95"),
        (riskbound.select, {"delta": 0.95}, "0.05"),
        (riskbound.select, {"baseline": "a"}, "`compare`"),
        (riskbound.compare, {"margin": 0.1}, "`tolerance`"),
        (riskbound.certify, {"tolerance": 0.1}, "`margin`"),
    ],
)
def test_misnamed_option_error_has_a_hint(question, option, hint):
    with pytest.raises(riskbound.InputError, match=hint):
        question(scores={"a": LABELS}, **option)


def test_rejects_clipping_another_scale_to_the_default_range():
    losses = {"a": [120, 80, 300] * 30, "b": [20, 30, 25] * 30}
    assert get_error_code(riskbound.select, losses=losses, clip=True) == "out_of_range"
    assert riskbound.select(losses=losses, clip=True, range=(0, 100)).selected == "b"


@pytest.mark.parametrize("name", ["y_true", "Label", "ground truth"])
def test_rejects_label_column_as_candidate(name):
    assert get_error_code(riskbound.select, scores={name: LABELS, "a": LABELS}) == "unclear_column"


@pytest.mark.parametrize(
    ("name", "numbers"),
    [("id", np.arange(200)[::-1] % 101), ("seed", [0] * 200), ("Run", [1, 2] * 100)],
)
def test_rejects_id_column_as_candidate(name, numbers):
    arguments = {"losses": {name: numbers, "a": 100 * PROBABILITIES}, "range": (0, 100)}
    assert get_error_code(riskbound.select, **arguments) == "unclear_column"


def test_accepts_results_with_an_id_like_name():
    scores = {"seed": PROBABILITIES > 0.4, "id": PROBABILITIES, "ood": PROBABILITIES / 2}
    assert riskbound.select(scores=scores).nominal_size == 3


@pytest.mark.parametrize("results", [[1] * 200, [0] * 9 + [1] * 191])
def test_sorted_binary_results_are_not_ids(results):
    assert riskbound.select(scores={"image": results, "text": PROBABILITIES}).selected == "image"


def test_retry_like_repeats_are_accepted_as_means():
    with pytest.raises(riskbound.InputError, match="fixed in advance, send each example's mean"):
        riskbound.select(scores={"a": [1, 1, 1, 0, 1]}, example_ids=[1, 2, 3, 4, 4])
    assert riskbound.select(scores={"a": [1, 1, 1, 0.5]}).score.empirical == 0.875


@pytest.mark.parametrize("data_kind", ["scores", "losses"])
def test_rejects_outcome_dependent_repeats(data_kind):
    passes = np.random.default_rng(0).random((200, 4)) < 0.5
    is_tried = np.cumsum(passes, axis=1) - passes == 0
    ids, cells = np.indices(passes.shape)[0], passes if data_kind == "scores" else ~passes
    retried = {data_kind: {"a": cells[is_tried]}, "example_ids": ids[is_tried]}
    assert get_error_code(riskbound.select, **retried) == "dependent_repeats"
    assert riskbound.select(**{data_kind: {"a": cells.ravel()}}, example_ids=ids.ravel()).n == 200


@pytest.mark.parametrize("is_main_shuffled", [False, True])
def test_rejects_requirement_with_a_different_index(is_main_shuffled):
    in_order = pd.Series(LABELS)
    shuffled = in_order.sample(frac=1, random_state=0)
    main, required = (shuffled, in_order) if is_main_shuffled else (in_order, shuffled)
    requirements = [{"losses": {"a": required}, "max_risk": 0.9}]
    code = get_error_code(riskbound.certify, scores={"a": main}, requirements=requirements)
    assert code == "different_indexes"


def test_empty_race_prints_no_selection():
    printed = str(riskbound.race(scores={"a": [], "b": []}, pool=100))
    assert "selected" not in printed
    assert "Score" not in printed


@pytest.mark.parametrize("is_long", [False, True])
def test_engine_distinguishes_bad_model_from_reversed_probabilities(is_long):
    def build_arguments(**predictions):
        frame = pl.DataFrame({"id": range(200), "label": LABELS} | predictions)
        if is_long:
            frame = frame.unpivot(
                index=["id", "label"], variable_name="model", value_name="prediction"
            )
        return {"predictions": frame.lazy(), "metric": "brier"}

    # Permuted values mirror the good model's means, but not its rows.
    for bad in ((1 - PROBABILITIES**2).round(1), np.roll(1 - PROBABILITIES, 2)):
        assert riskbound.select(**build_arguments(bad=bad, good=PROBABILITIES)).selected == "good"
    pairs = build_arguments(
        a0=1 - PROBABILITIES, a1=PROBABILITIES, b0=1 - PROBABILITIES**2, b1=PROBABILITIES**2
    )
    assert get_error_code(riskbound.select, **pairs) == "reversed_probabilities"
