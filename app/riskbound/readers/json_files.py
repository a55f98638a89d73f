"""Detects whether a JSON file is a log or a table in one of several layouts, and reads it."""

import codecs
import io
import re
from itertools import chain

from riskbound.readers import logs
from riskbound.readers.errors import (
    STRUCTURE_ERRORS,
    build_empty_table_error,
    build_unsupported_format_error,
    translate_parser_errors,
)
from riskbound.readers.formats import json_lines, keyed_json, split_json
from riskbound.readers.formats.mapping import map_file
from riskbound.readers.json import text as json_text
from riskbound.readers.limit_tracker import LimitTracker
from riskbound.readers.logs import Log
from riskbound.readers.request import ReadRequest
from riskbound.readers.source import Source
from riskbound.readers.tables.raw_table import RawTable

_SECOND_OBJECT = re.compile(rb"\s*\{[^\n]*\}[ \t\r]*\n\s*\S")
_NON_WHITESPACE = re.compile(rb"\S")
_UNKNOWN_JSON_MESSAGE = (
    'The JSON is neither a table, as from `to_json` with `orient` "records" or "split", '
    "nor an object keyed by example id, nor a known log"
)


def read_json(source: Source, request: ReadRequest, tracker: LimitTracker) -> RawTable | Log:
    file, data = source.name, map_file(source.file)
    if data[:3] == codecs.BOM_UTF8 or data.find(b"\r") >= 0:
        data = data[:].removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        source = Source(file, io.BytesIO(data))
    if not _NON_WHITESPACE.search(data):
        raise build_empty_table_error(file)
    json_text.check_structure(data, file, tracker)
    if _SECOND_OBJECT.match(data):
        format_, records = "jsonl", json_text.parse_lines(data, file, tracker)
    elif isinstance(document := json_text.parse_document(data, file, tracker), list):
        format_ = "json"
        records = (
            (row, json_text.require_record(item, file, row)) for row, item in enumerate(document, 1)
        )
    elif not isinstance(document, dict):
        raise build_unsupported_format_error(_UNKNOWN_JSON_MESSAGE, file)
    elif log := _parse_log(document, file, tracker):
        return log
    elif split_json.is_split(document):
        return split_json.read_split_json(document, file, request, tracker)
    elif keyed_json.is_keyed(document, file, request):
        return keyed_json.read_keyed_json(document, file, request, tracker)
    elif keyed_json.is_grouped(document):
        return keyed_json.read_grouped_json(document, file, request, tracker)
    elif json_lines.is_flat(document):
        format_, records = "jsonl", iter([(1, document)])
    else:
        raise build_unsupported_format_error(_UNKNOWN_JSON_MESSAGE, file)

    first = next(records, None)
    if first is None:
        raise build_empty_table_error(file)
    records = chain([first], records)
    if logs.is_record(first[1]):
        with translate_parser_errors(file, STRUCTURE_ERRORS):
            return logs.read_records(first[1], records, file)
    if format_ == "jsonl":
        if table := json_lines.read_regular_lines(source, data, request, tracker):
            return table
        json_lines.check_size(data, first[1], tracker)
    return json_lines.read_records(records, file, format_, request, tracker)


def _parse_log(document: json_text.Record, file: str, tracker: LimitTracker) -> Log | None:
    with translate_parser_errors(file, STRUCTURE_ERRORS):
        return logs.try_read_document(document, file, tracker)
