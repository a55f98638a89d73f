"""A metric that is added as docs/architecture.md describes needs no other source change."""

import json
import os
import re
import shutil
import subprocess
import sys
from annotationlib import Format, get_annotations

import numpy as np
import pytest
from sklearn.metrics import mean_pinball_loss, precision_score

import riskbound
from riskbound.errors import InputError
from riskbound.metrics import METRIC_OPTIONS, METRICS
from riskbound.metrics.base import Metric
from riskbound.questions import QUESTIONS
from tests.conftest import ROOT

QUANTILE = 0.9
LABELS, PREDICTIONS = np.random.default_rng(0).random((2, 200))
SCRIPT = """
import json, sys

import polars as pl

import riskbound
from riskbound.page.form import render_page

columns, quantile = json.load(sys.stdin)
options = {"metric": "pinball", "quantile": quantile, "range": (0, 1)}
replies = {
    "memory": riskbound.select(
        predictions={"model": columns["model"]}, labels=columns["label"], **options
    ),
    "lazy_frame": riskbound.select(
        predictions=pl.LazyFrame(columns), label_column="label", **options
    ),
}
losses = {source: reply.risk.empirical for source, reply in replies.items()}
json.dump({"losses": losses, "html": render_page()[0]}, sys.stdout)
"""


@pytest.fixture(scope="module")
def run_python(tmp_path_factory):
    """Run Python on a copy of the package in which the documented example is registered."""
    directory = tmp_path_factory.mktemp("registration")
    package = shutil.copytree(ROOT / "app" / "riskbound", directory / "riskbound")
    document = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    [(path, source)] = re.findall(r"```python (metrics/\S+)\n(.*?)```", document, re.DOTALL)
    (package / path).write_text(source, encoding="utf-8")
    registry = package / "metrics" / "__init__.py"
    source = registry.read_text(encoding="utf-8")
    source = source.replace("metrics import ", "metrics import pinball, ")
    source = source.replace("for metric in (", "for metric in (pinball.Pinball,")
    registry.write_text(source, encoding="utf-8")

    def run_in_copy(*arguments, stdin=""):
        environment = os.environ | {"PYTHONPATH": str(directory), "TERM": "dumb"}
        command = [sys.executable, *arguments]
        return subprocess.check_output(
            command, input=stdin, cwd=directory, env=environment, encoding="utf-8", timeout=120
        )

    return run_in_copy


@pytest.fixture(scope="module")
def script_output(run_python):
    columns = {"model": PREDICTIONS.tolist(), "label": LABELS.tolist()}
    return json.loads(run_python("-c", SCRIPT, stdin=json.dumps([columns, QUANTILE])))


@pytest.mark.parametrize("source", ["memory", "lazy_frame"])
def test_example_matches_scikit_learn(script_output, source):
    expected = mean_pinball_loss(LABELS, PREDICTIONS, alpha=QUANTILE)
    assert script_output["losses"][source] == pytest.approx(expected)


def test_option_is_in_page_data(script_output):
    [text] = re.findall(r'type="application/json"[^>]*>(.*?)</script>', script_output["html"])
    data = json.loads(text)
    assert "quantile" in data["routes"]["select/file"]
    owners = [name for name, metric in data["metrics"].items() if "quantile" in metric["options"]]
    assert owners == ["pinball"]


def test_option_is_in_openapi_schema(run_python):
    schemas = json.loads(run_python("-m", "riskbound.api.schema"))["components"]["schemas"]
    assert "pinball" in schemas["SelectRequest"]["properties"]["quantile"]["description"]


def test_option_is_in_command_help(run_python):
    script = "from riskbound.cli import main; main()"
    assert "--quantile" in run_python("-c", script, "select", "--help")


def test_option_names_are_unique():
    """A second declaration, such as a metric's own `delta`, would shadow the first."""
    models = [question.request for question in QUESTIONS]
    models += [question.file_options for question in QUESTIONS if question.options]
    for classes in (models, METRICS.values()):
        bases = {base for model in classes for base in model.__mro__}
        names = [name for base in bases for name in get_annotations(base, format=Format.STRING)]
        assert [name for name in METRIC_OPTIONS if names.count(name) != 1] == []


@pytest.mark.parametrize("metric", METRICS.values())
def test_attributes_match_overridden_methods(metric):
    """Engines call neither method, and the average over tasks calls only `filter_examples`."""
    assert metric.is_example_mean == (
        metric.filter_examples is Metric.filter_examples
        and metric.build_sample is Metric.build_sample
    )
    assert metric.build_sample is Metric.build_sample or not metric.supports_task_average


def test_requirement_metric_receives_option_that_main_metric_lacks():
    labels = PREDICTIONS + LABELS > 1
    request = {"predictions": {"model": PREDICTIONS}, "labels": labels, "metric": "brier"}
    requirements = [{"metric": "precision", "min_score": 0.5}]
    reply = riskbound.certify(**request, threshold=0.7, requirements=requirements)
    expected = precision_score(labels, PREDICTIONS >= 0.7)
    assert reply.candidates[0].parts[0].mean == pytest.approx(expected)
    with pytest.raises(InputError, match="does not take `threshold`"):
        riskbound.certify(**request, threshold=0.7, max_risk=0.5)
    with pytest.raises(InputError, match="does not take `thresholds`"):
        riskbound.certify(**request, thresholds=[0.7], requirements=requirements)
