"""The questions as functions, and as the clients' methods. Editors read functions.pyi instead."""

from riskbound.library.signatures import build_async_method, build_function, build_method
from riskbound.questions import QUESTIONS

globals().update({question.name: build_function(question) for question in QUESTIONS})
globals().update({question.reply.__name__: question.reply for question in QUESTIONS})
Methods = type("Methods", (), {question.name: build_method(question) for question in QUESTIONS})
AsyncMethods = type(
    "AsyncMethods", (), {question.name: build_async_method(question) for question in QUESTIONS}
)
