"""The OpenAPI description of routes that read their own bodies, which FastAPI cannot see."""

import json
from collections.abc import Container, Sequence
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from riskbound.example import BUILT_IN_TABLES
from riskbound.questions import QUESTIONS
from riskbound.questions.question import AnyQuestion
from riskbound.schemas.data import FILE_KINDS
from riskbound.schemas.preview import Preview, PreviewOptions
from riskbound.schemas.problem import MEDIA_TYPE, Problem

DESCRIPTION = """\
You evaluated many candidates on the same examples and must pick one. riskbound says which, how
good it really is, how far from the true best it can be, and who is still in the race.

If the examples are independent and the question was fixed before they were seen, all statements
in one reply hold together with probability at least 1 − `delta`, at every sample size.

Open a route, press **Try it out**, choose an example and press **Execute**.
"""
_REFERENCE = "#/components/schemas/{model}"
_ERRORS = {
    400: "The body cannot be parsed.",
    401: "The service has a key, and it was not sent.",
    408: "The upload stalled.",
    413: "The input is past a limit.",
    415: "The body or a file is in a format that is not read.",
    422: "The input has no valid answer.",
    503: "The service is busy. Retry after the seconds in `Retry-After`.",
}
_KEY_SCHEME = {"type": "http", "scheme": "bearer", "description": "The RISKBOUND_API_KEY."}


def describe_json_route(question: AnyQuestion) -> dict[str, Any]:
    examples = {
        name: {"summary": summary, "value": value}
        for name, (summary, value) in question.help.examples.items()
    }
    body = {
        "application/json": {"schema": _create_reference(question.request), "examples": examples}
    }
    return _describe_route(
        question.name, question.help.title, question.help.text, question.reply, body
    )


def describe_file_route(question: AnyQuestion) -> dict[str, Any]:
    help_text = question.help
    form = _describe_form(question.file_options, help_text.file_options, help_text.built_in_tables)
    return _describe_route(
        f"{question.name}_file", "The same, from files", help_text.text, question.reply, form
    )


def describe_preview_route() -> dict[str, Any]:
    text = (
        "Gives the first rows, each column's role and the candidates' names. Files whose layout is "
        "refused still get a reply, with the error under `refusal`."
    )
    form = _describe_form(PreviewOptions, {}, ["digits"])
    return _describe_route("preview", "How would these files be read?", text, Preview, form)


def _describe_form(
    options: type[BaseModel], example: dict[str, Any], built_in: Sequence[str]
) -> dict[str, Any]:
    # Swagger UI fills a part from its example, and would otherwise send the word "string". An empty
    # part counts as not sent, and one empty item makes a list show its file input at once.
    blank = {"type": "string", "examples": [""]}
    file = blank | {"format": "binary"}
    files = {"type": "array", "items": file, "examples": [[""]]}
    tables = " ".join(f"`{name}`: {BUILT_IN_TABLES[name]}." for name in built_in)
    parts = {
        **{
            key: files | {"description": f"Files of {contents}."}
            for key, contents in FILE_KINDS.items()
        },
        "example": blank
        | {
            "enum": list(built_in),
            "description": f"A built-in table of losses, used only if no file is sent. {tables}",
        },
        "dictionary": file | {"description": "A JSON file of copies, families or weights."},
        "options": _create_reference(options)
        | {"description": "The other fields, as JSON.", "examples": [example]},
    }
    form = {
        "schema": {"type": "object", "properties": parts, "additionalProperties": False},
        "encoding": {"options": {"contentType": "application/json"}},
    }
    return {"multipart/form-data": form}


def complete_schema(app: FastAPI, *, requires_key: bool) -> None:
    """Add the models of the request bodies, and the key if there is one."""
    generate = app.openapi

    def get_openapi() -> dict[str, Any]:
        is_new = app.openapi_schema is None
        schema = generate()
        if is_new:
            replies = schema["components"]["schemas"] | _generate_schemas(
                [Problem], "serialization"
            )
            schemas = replies | _generate_request_schemas(reply_names=replies)
            schema["components"]["schemas"] = dict(sorted(schemas.items()))
            if requires_key:
                _require_key(schema)
        return schema

    app.openapi = get_openapi  # type: ignore[method-assign]


def _generate_schemas(models: list[type[BaseModel]], mode: JsonSchemaMode) -> dict[str, Any]:
    _, definitions = models_json_schema(
        [(model, mode) for model in models], ref_template=_REFERENCE
    )
    return dict(definitions["$defs"])


def _generate_request_schemas(reply_names: Container[str]) -> dict[str, Any]:
    """Generators treat a field with a `default` as required, so defaults go in the description."""
    models: list[type[BaseModel]] = [PreviewOptions, *(question.request for question in QUESTIONS)]
    models += [question.file_options for question in QUESTIONS if question.options]
    schemas = _generate_schemas(models, "validation")
    for model in schemas.values():
        for field in model.get("properties", {}).values():
            if (default := field.pop("default", None)) is not None:
                description = f"{field.get('description', '')} Default: `{json.dumps(default)}`."
                field["description"] = description.strip()
    # In a reply such a model does have every field, so it keeps its own schema there.
    for name in [name for name in schemas if name in reply_names]:
        schemas[f"{name}Input"] = schemas.pop(name) | {"title": f"{name}Input"}
        old, new = (json.dumps(_REFERENCE.format(model=name + suffix)) for suffix in ("", "Input"))
        schemas = json.loads(json.dumps(schemas).replace(old, new))
    return schemas


def _require_key(schema: dict[str, Any]) -> None:
    schema["components"]["securitySchemes"] = {"key": _KEY_SCHEME}
    for methods in schema["paths"].values():
        if "post" in methods:
            methods["post"]["security"] = [{"key": []}]


def _create_reference(model: type[BaseModel]) -> dict[str, str]:
    return {"$ref": _REFERENCE.format(model=model.__name__)}


def _describe_route(
    operation_id: str, summary: str, text: str, reply: type[BaseModel], body: dict[str, Any]
) -> dict[str, Any]:
    problem = {MEDIA_TYPE: {"schema": _create_reference(Problem)}}
    return {
        "operation_id": operation_id,
        "summary": summary,
        "description": text,
        "response_model": reply,
        "response_description": "The answer.",
        "responses": {
            status: {"description": text, "content": problem} for status, text in _ERRORS.items()
        },
        "openapi_extra": {"requestBody": {"required": True, "content": body}},
    }
