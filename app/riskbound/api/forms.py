"""Extracts the data files and the options from a multipart form."""

from io import BytesIO
from typing import IO, Any

from riskbound import example
from riskbound.api.multipart import Part, decode_text, parse_multipart
from riskbound.errors import build_field_error, quote, quote_all
from riskbound.example import BUILT_IN_TABLES
from riskbound.limits import InputLimits
from riskbound.readers import Source
from riskbound.readers.json.body import decode_request
from riskbound.schemas.data import FILE_KINDS

_PART_NAMES = (*FILE_KINDS, "options", "dictionary", "example")
# Besides its data files, a form can have one part, possibly blank, for every other name.
_MAX_OTHER_PARTS = len(_PART_NAMES) - 1


def parse_form(
    body: IO[bytes], content_type: str, limits: InputLimits
) -> tuple[str, list[Source], dict[str, Any]]:
    """Return the data kind (the part name of the files), the files, and the options."""
    parts = parse_multipart(body, content_type, limits.max_files + _MAX_OTHER_PARTS)
    limits.check_files(len(parts) - _MAX_OTHER_PARTS)
    form = _group_parts(parts, limits)
    if form["example"] and not any(form[name] for name in FILE_KINDS):
        _add_example_files(form)
    data_kinds = [name for name in FILE_KINDS if form[name]]
    if len(data_kinds) != 1:
        detail = (
            "Send the files under one key: `losses` (lower is better), `scores` (higher is "
            f"better), or one of {quote_all(list(FILE_KINDS)[2:])}."
        )
        if not data_kinds:
            detail = f"No file came. {detail} Or name a built-in table in `example`."
        raise build_field_error(
            "conflicting_options" if data_kinds else "no_data", "scores", detail
        )
    sources = [_create_source(part) for part in form[data_kinds[0]]]

    options = _decode_json_part(form["options"], limits) or {}
    if (dictionary := _decode_json_part(form["dictionary"], limits)) is not None:
        if options.get("dictionary") is not None:
            detail = "There is a `dictionary` part and another in `options`. Send one."
            raise build_field_error("conflicting_options", "dictionary", detail)
        options["dictionary"] = dictionary
    return data_kinds[0], sources, options


def _group_parts(parts: list[Part], limits: InputLimits) -> dict[str, list[Part]]:
    """Group by name. Blank parts are dropped: browsers send them, and Swagger UI sends commas."""
    form: dict[str, list[Part]] = {name: [] for name in _PART_NAMES}
    for part in parts:
        if part.name not in form:
            detail = (
                f"The part {quote(part.name)} is unknown. Send files as `losses` or `scores`, and "
                """other fields as JSON in `options`, as in -F 'options={"delta": 0.01}'."""
            )
            raise build_field_error("unknown_field", "options", detail)
        content = part.content.getvalue()
        if part.filename is None:
            limits.check_options_bytes(len(content))
            content = content.strip(b",")
        if part.filename or content:
            form[part.name].append(part)
    return form


def _add_example_files(form: dict[str, list[Part]]) -> None:
    example_name = decode_text(form["example"][-1].content.getvalue())
    if example_name not in BUILT_IN_TABLES:
        detail = f"The built-in examples are {quote_all(list(BUILT_IN_TABLES))}. Name one of them."
        raise build_field_error("unknown_reference", "example", detail)
    paths = {"losses": example.LOSSES}
    if example_name == "digits_with_dictionary":
        paths["dictionary"] = example.DICTIONARY
    for name, path in paths.items():
        form[name].append(Part(name, path.name, BytesIO(path.read_bytes())))


def _create_source(part: Part) -> Source:
    if part.filename is None:
        detail = (
            f"The part `{part.name}` is text, not a file. With curl, put @ before the file's name."
        )
        raise build_field_error("no_data", part.name, detail)
    part.content.seek(0)
    return Source(part.filename or part.name, part.content)


def _decode_json_part(parts: list[Part], limits: InputLimits) -> dict[str, Any] | None:
    if not parts:
        return None
    name, content = parts[0].name, parts[0].content.getvalue()
    if len(parts) > 1:
        raise build_field_error(
            "repeated_name", name, f"The part `{name}` appears twice. Send it once."
        )
    limits.check_options_bytes(len(content))
    if parts[0].filename is None:
        content = decode_text(content).encode()
    return decode_request(content, limits, f"The part `{name}`")
