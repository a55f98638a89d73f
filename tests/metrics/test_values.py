"""Each metric value equals scikit-learn's in any order, and the reply names the metric."""

from functools import partial

import numpy as np
import pytest
from sklearn import metrics

import riskbound
from riskbound.metrics import METRICS
from tests.metrics.cases import (
    ANIMALS,
    CASES,
    FAR,
    GOOD,
    GOOD_CLASSES,
    GOOD_MULTI,
    MULTICLASS,
    NEAR,
    POOR,
    POOR_MULTI,
    TARGETS,
    TRUTH,
    N,
)
from tests.readers.logs.test_inspect import UNEVEN_SAMPLES, build_grouped_aggregate, build_json_log

_CLASS_METRICS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "precision": partial(metrics.precision_score, zero_division=0),
    "recall": metrics.recall_score,
    "specificity": partial(metrics.recall_score, pos_label=0),
    "f1": metrics.f1_score,
}
SKLEARN_METRICS = {
    name: lambda labels, predictions, score=score: score(labels, predictions >= 0.5)
    for name, score in _CLASS_METRICS.items()
} | {
    "brier": metrics.brier_score_loss,
    "log_loss": metrics.log_loss,
    "mae": metrics.mean_absolute_error,
    "mse": metrics.mean_squared_error,
}
TASKS = np.repeat(["maths", "code", "law"], [20, 60, N - 80])


def build_inputs(name):
    options = {"metric": name} | ({"range": (0, 40)} if METRICS[name].requires_range else {})
    if METRICS[name]().get_input_columns().prediction_type == "number":
        return {"oak": NEAR, "elm": FAR}, TARGETS, options
    return (
        {"oak": GOOD, "elm": POOR, "yew": 1.0 * GOOD_CLASSES[::-1], "ash": 0 * GOOD},
        TRUTH,
        options,
    )


def get_metric_values(reply):
    return {x.name: x.score.empirical if x.score else x.empirical_risk for x in reply.candidates}


@pytest.mark.parametrize("name", METRICS)
def test_value_matches_sklearn(name):
    columns, labels, options = build_inputs(name)
    reply = riskbound.select(predictions=columns, labels=labels, **options)
    expected = {
        model: SKLEARN_METRICS[name](labels, predictions) for model, predictions in columns.items()
    }
    assert get_metric_values(reply) == pytest.approx(expected, abs=1e-12)
    assert reply.n == {"recall": TRUTH.sum(), "specificity": N - TRUTH.sum()}.get(name, N)
    assert (reply.metric, f"its true {METRICS[name].display_name} " in reply.summary) == (
        name,
        True,
    )


@pytest.mark.parametrize("name", [name for name in METRICS if METRICS[name].supports_task_average])
def test_task_average_matches_sklearn(name):
    columns, labels, options = build_inputs(name)
    reply = riskbound.select(
        predictions=columns, labels=labels, tasks=TASKS, average="tasks", **options
    )
    for candidate in reply.candidates:
        predictions = columns[candidate.name]
        by_task = {
            x: SKLEARN_METRICS[name](labels[x == TASKS], predictions[x == TASKS])
            for x in set(TASKS)
        }
        assert candidate.task_means == pytest.approx(by_task)
        assert get_metric_values(reply)[candidate.name] == pytest.approx(
            np.mean(list(by_task.values()))
        )
    assert "3 equally weighted tasks" in reply.summary
    assert "averaged over the tasks sent" in reply.summary


def test_task_averaged_log_suggestions_are_valid(tmp_path):
    (path := tmp_path / "log.json").write_text(
        build_json_log(UNEVEN_SAMPLES, figures=[build_grouped_aggregate(0.5, all="groups")])
    )
    with pytest.raises(riskbound.InputError) as caught:
        riskbound.select(scores=path)
    replies = [riskbound.select(**{x.key: path}, **x.options) for x in caught.value.readings]
    assert [(x.method, x.score.empirical) for x in replies] == [("betting", 0.5)]
    pooled = riskbound.select(scores=path, average="examples")
    assert (pooled.method, pooled.score.empirical) == ("gaffke", 0.75)


@pytest.mark.parametrize(("method", "is_assumed"), [("gaffke", True), ("betting", False)])
def test_only_betting_omits_pooled_tasks_assumption(method, is_assumed):
    reply = riskbound.select(losses={"a": GOOD}, tasks=TASKS, method=method)
    assert ("pooled_tasks" in {assumption.code for assumption in reply.assumptions}) == is_assumed


def test_multiclass_metrics():
    data = {"predictions": {"oak": ANIMALS[GOOD_MULTI]}, "labels": ANIMALS[MULTICLASS]}
    balanced = riskbound.select(**data, metric="balanced_accuracy")
    assert balanced.score.empirical == pytest.approx(
        metrics.balanced_accuracy_score(MULTICLASS, GOOD_MULTI)
    )
    assert "of 6 classes" in balanced.summary
    assert "over the classes seen" in balanced.summary
    cat_reply = riskbound.select(**data, metric="f1", positive_label="cat")
    assert cat_reply.score.empirical == pytest.approx(
        metrics.f1_score(MULTICLASS, GOOD_MULTI, average=None)[2]
    )
    assert "true F1 for 'cat'" in cat_reply.summary


def test_probability_at_threshold_is_positive():
    reply = riskbound.select(
        predictions={"a": GOOD}, labels=TRUTH, metric="f1", thresholds=[0, 0.45]
    )
    assert 0.45 in GOOD
    expected = {f"a@{t}": metrics.f1_score(TRUTH, t <= GOOD) for t in (0.0, 0.45)}
    assert get_metric_values(reply) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["precision", "f1", "recall", "specificity"])
def test_missing_prediction_is_error_for_both_labels(name):
    is_missing = np.arange(N) < 12
    replies = [
        riskbound.select(predictions={"a": predictions}, labels=TRUTH, metric=name, missing="worst")
        for predictions in (
            np.where(is_missing, np.nan, GOOD),
            np.where(is_missing, 1 - TRUTH, GOOD),
        )
    ]
    assert replies[0].score == replies[1].score
    assert replies[0].candidates[0].filled == 12


@pytest.mark.parametrize(
    ("name", "expected"),
    [("specificity", 0.6), ("recall", 0.6), ("precision", 3 / 7), ("f1", 0.5), ("accuracy", 0.6)],
)
@pytest.mark.parametrize(
    ("classes", "invalid"),
    [(["spam", "ham", "ham"], "ERROR"), (["cat", "dog", "eel"], "ERROR"), ([1, 0, 0], -1)],
)
def test_unknown_class_counts_as_error(name, expected, classes, invalid):
    labels = classes * 100
    reply = riskbound.select(
        predictions={"a": [invalid] * 120 + labels[120:]},
        labels=labels,
        metric=name,
        positive_label=classes[0],
    )
    assert reply.score.empirical == pytest.approx(expected)


@pytest.mark.parametrize(
    "claim",
    [
        {"metric": "balanced_accuracy"},
        {"metric": "accuracy", "requirements": [{"metric": "balanced_accuracy", "min_score": 0.9}]},
    ],
)
def test_balanced_accuracy_needs_two_classes_in_each_task(claim):
    labels = np.where(TASKS == "code", 0, TRUTH)
    data = {"predictions": {"a": labels}, "labels": labels, "tasks": TASKS}
    with pytest.raises(riskbound.InputError, match="60 labels of the task 'code' are of one class"):
        riskbound.certify(**data, **claim, min_score=0.5, each_task=True)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [(np.where(TASKS == "code", 0, TRUTH), {"law": 1, "maths": 1}), (TASKS == "code", None)],
)
def test_single_class_task_has_no_balanced_accuracy(labels, expected):
    reply = riskbound.select(
        predictions={"a": labels}, labels=labels, tasks=TASKS, metric="balanced_accuracy"
    )
    assert reply.candidates[0].task_means == expected


@pytest.mark.parametrize("name", METRICS)
def test_invariant_to_order_and_copies(name):
    columns, labels, options = build_inputs(name)
    options["average"] = "tasks" if METRICS[name].supports_task_average else "examples"
    rows = np.random.default_rng(0).permutation(N)
    shuffled = {model: columns[model][rows] for model in reversed(columns)}
    build_dictionary = [*({"name": model} for model in columns), {"name": "twin", "same_as": "oak"}]
    expected = riskbound.select(predictions=columns, labels=labels, tasks=TASKS, **options)
    actual = riskbound.select(
        predictions={"twin": shuffled["oak"]} | shuffled,
        labels=labels[rows],
        tasks=TASKS[rows],
        dictionary={"candidates": build_dictionary},
        **options,
    )
    assert actual.best_set == expected.best_set
    for field in ("lower", "upper", "excess_if_best"):
        bounds = ([getattr(x, field) for x in reply.candidates] for reply in (actual, expected))
        assert next(bounds) == pytest.approx(next(bounds), abs=1e-9)


def test_mse_summary_includes_rmse():
    reply = riskbound.select(
        predictions={"a": [1, -1] * 50}, labels=[0] * 100, metric="mse", range=(0, 4)
    )
    assert (
        f"Its RMSE is 1, and truly between {np.floor(reply.risk.lower**0.5 * 100) / 100}"
        in reply.summary
    )


@pytest.mark.parametrize(
    ("options", "code", "hint"),
    [
        ({}, "unclear_metric", "`f1`"),
        ({"metric": "roc_auc"}, "unsupported_metric", "`brier`"),
        ({"metric": "f1_macro"}, "unsupported_metric", "`balanced_accuracy`"),
        ({"metric": "micro-F1"}, "unsupported_metric", "`accuracy`"),
        ({"metric": "RMSE"}, "unsupported_metric", "`mse`"),
        ({"metric": "acuracy"}, "unknown_metric", "mean `accuracy`"),
        ({"metric": "neg_mean_absolute_error"}, "unknown_metric", "mean `mae`"),
        ({"metric": "mse"}, "missing_range", "squared error that one example"),
        ({"metric": "mae", "range": (1, 6)}, "conflicting_options", "not its label"),
        ({"metric": "mae", "range": (0, 1)}, "out_of_range", "absolute error that one example"),
        ({"metric": "accuracy", "average": "tasks"}, "no_tasks", "`tasks`"),
        ({"metric": "f1", "average": "tasks"}, "conflicting_options", "`each_task`"),
        ({"metric": "balanced_accuracy", "method": "gaffke"}, "conflicting_options", "`method`"),
    ],
)
def test_error_includes_hint(options, code, hint):
    with pytest.raises(riskbound.InputError, match=hint) as caught:
        riskbound.select(predictions={"oak": POOR_MULTI}, labels=MULTICLASS, **options)
    assert caught.value.code == code


def test_plan_error_names_unsupported_metric():
    case = CASES["classes"]
    data = {"predictions": case.predictions, "labels": case.labels, "target_excess_risk": 0.01}
    assert riskbound.plan(**data, metric="accuracy").pilot_n == N
    with pytest.raises(riskbound.InputError, match="does not support `f1`"):
        riskbound.plan(**data, metric="f1")
