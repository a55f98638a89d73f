"""Renders the page, with a form field for every option of the request models."""

from typing import Any

from pydantic import BaseModel

from riskbound import example
from riskbound.page.document import build_document
from riskbound.questions import QUESTIONS
from riskbound.readers.file_names import RESULT_EXTENSION
from riskbound.schemas.data import DataFields
from riskbound.schemas.reading import ReadOptions

_EXTRA_PREVIEW_OPTIONS = ("range", "missing", "average", "n", "each_task")


def render_page() -> tuple[str, str]:
    """Return the HTML and its Content-Security-Policy."""
    models: dict[str, type[BaseModel]] = {}
    for question in QUESTIONS:
        models[question.name] = question.request
        if question.options:
            models[f"{question.name}/file"] = question.file_options
    routes = {route: _build_option_schemas(model) for route, model in models.items()}
    page_data = {
        "options": {
            name: schema for options in routes.values() for name, schema in options.items()
        },
        # An option's description may differ between routes.
        "routes": {
            route: {name: schema["description"] for name, schema in options.items()}
            for route, options in routes.items()
        },
        "previewOptions": [*ReadOptions.model_fields, *_EXTRA_PREVIEW_OPTIONS],
        "resultExtension": RESULT_EXTENSION.pattern,
        "example": {name: path.name for name, path in example.FILES.items()},
    }
    styles = ("base", "form", "preview", "result", "plot")
    return build_document("page", styles, page_data, ["connect-src 'self'"])


def _build_option_schemas(model: type[BaseModel]) -> dict[str, dict[str, Any]]:
    """Return the JSON schema of each field of `model`, except those uploaded as files."""
    schema = model.model_json_schema()
    data_fields = DataFields.model_fields if issubclass(model, DataFields) else {}
    return {
        name: field.get("anyOf", [{}])[0]
        | field
        | {"isReadOption": name in ReadOptions.model_fields}
        for name, field in schema["properties"].items()
        # The page paginates in the browser, and its views need every candidate.
        # Its field for `delta` takes a confidence level.
        if name not in (*data_fields, "dictionary", "first_candidates", "confidence")
    }
