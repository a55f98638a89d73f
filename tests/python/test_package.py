import ast
import doctest
import inspect
import pickle
import pydoc
import subprocess
import sys

import pytest

import riskbound
from riskbound import functions
from riskbound.questions import QUESTIONS
from tests.conftest import ROOT
from tools.write_stub import build_stub

parametrize_questions = pytest.mark.parametrize(
    "question", QUESTIONS, ids=lambda question: question.name
)


def get_imported_modules(code):
    script = f"import sys, riskbound\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_public_exports():
    assert set(dir(riskbound)) == {
        *("select", "compare", "certify", "plan", "bounds", "deduplicate", "Client", "AsyncClient"),
        *(
            "SelectReply",
            "CompareReply",
            "CertifyReply",
            "PlanReply",
            "BoundsReply",
            "DeduplicateReply",
        ),
        *("race", "run_race", "RaceReply"),
        *("DeclaredDictionary", "DeclaredCandidate", "__version__"),
        *("RiskboundError", "InputError", "MalformedInputError", "UnsupportedFormatError"),
        *("LimitError", "BusyError", "UnauthorizedError", "StalledUploadError", "ServiceError"),
    }
    assert all(getattr(riskbound, name) for name in riskbound.__all__)
    assert not hasattr(riskbound, "prepare")


def test_select_imports_no_heavy_dependency():
    loaded = get_imported_modules(
        "import numpy\n"
        "str(riskbound.select(losses={'a': [0, 1]}))\n"
        "riskbound.select(losses=numpy.eye(3))"
    )
    assert not loaded & {"fastapi", "polars", "pandas", "httpx", "typer"}


def test_client_imports_no_server_or_frame_library():
    assert not get_imported_modules("riskbound.Client") & {"fastapi", "polars", "pandas"}


def test_docstring_examples():
    result = doctest.testmod(functions)
    assert result.attempted >= len(QUESTIONS)
    assert not result.failed


@parametrize_questions
def test_function_parameters_match_request_fields(question):
    fields = set(question.request.model_fields)
    if question.options:
        fields |= {*question.file_options.model_fields, "candidate_names"}
    function = getattr(riskbound, question.name)
    assert set(inspect.signature(function).parameters) == fields
    assert all(f"{field}: " in pydoc.render_doc(function) for field in fields)
    assert pickle.loads(pickle.dumps(function)) is function
    assert getattr(riskbound, question.reply.__name__) is question.reply


@parametrize_questions
def test_client_signatures_match_the_function(question):
    clients = riskbound.Client("http://a.test"), riskbound.AsyncClient("http://a.test")
    function, method, coroutine = (getattr(owner, question.name) for owner in (riskbound, *clients))
    assert inspect.signature(function) == inspect.signature(method) == inspect.signature(coroutine)
    assert inspect.iscoroutinefunction(coroutine)


def test_type_stub_is_up_to_date():
    committed = (ROOT / "app/riskbound/functions.pyi").read_text()
    expected = ast.dump(ast.parse(build_stub()))
    assert ast.dump(ast.parse(committed)) == expected, "run `make generated`"
