"""A JSON object of records or of plain values, keyed by example id, or of arrays of records."""

import re
from collections.abc import Collection

from riskbound.errors import quote_all
from riskbound.readers.errors import build_file_error
from riskbound.readers.file_names import get_stem, is_partition
from riskbound.readers.formats import json_lines, split_json
from riskbound.readers.json.text import Record
from riskbound.readers.layout.vocabulary import (
    ID_ROLES,
    MODEL,
    NUMBERED_EXAMPLE,
    Role,
    infer_role,
    most_match,
)
from riskbound.readers.limit_tracker import LimitTracker
from riskbound.readers.request import ReadRequest
from riskbound.readers.tables.raw_table import RawTable

_HASH_OR_NUMBER = re.compile(r"[0-9a-f-]{16,}|[0-9]+")
_ROW_NUMBER = re.compile(r"[0-9]{1,18}")
_MIN_ID_COUNT = 3
_MAX_LEADERBOARD_SIZE = 30


def is_keyed(document: Record, file: str, request: ReadRequest) -> bool:
    """A flat object may also be a leaderboard, or the only row of a JSON Lines file."""
    types = set(map(type, document.values())) - {type(None)}
    if types == {dict}:
        return True
    name = file.lower().removesuffix(".gz")
    if request.has_means or is_partition(file) or name.endswith((".jsonl", ".ndjson")):
        return False
    is_uniform = types == {str} or (bool(types) and types <= {int, float, bool})
    if not is_uniform or not document.keys().isdisjoint(json_lines.list_named_columns(request)):
        return False
    has_id_field = any(infer_role(key) in ID_ROLES for key in document)
    return not has_id_field and (name.endswith(".json") or _are_serial_ids(document))


def read_keyed_json(
    document: Record, file: str, request: ReadRequest, tracker: LimitTracker
) -> RawTable:
    if json_lines.is_flat(document):
        column = _name_value_column(file, request)
        document = {key: {column: value} for key, value in document.items()}
    records = {key: record or {} for key, record in document.items()}
    fields = list(dict.fromkeys(field for record in records.values() for field in record))
    # By default, `to_json` writes an object for each column, keyed by row number.
    is_by_column = len(fields) >= len(records) and all(map(_ROW_NUMBER.fullmatch, fields))
    if is_by_column and request.transposed is None and not _are_serial_ids(records):
        tracker.check_table(len(fields), len(records))
        rows = [[column.get(field) for column in records.values()] for field in fields]
        frame = {"columns": list(records), "index": list(map(int, fields)), "data": rows}
        return split_json.read_split_json(frame, file, request, tracker)
    are_candidates = request.transposed or request.has_means
    if not are_candidates:
        _check_orientation(records, fields, file, request)
    if not any(_repeats_keys(field, records) for field in fields):
        name = _find_unused_name("candidate" if are_candidates else "id", fields)
        records = {key: {name: key} | record for key, record in records.items()}
    return json_lines.read_records(enumerate(records.values(), 1), file, "json", request, tracker)


def is_grouped(document: Record) -> bool:
    """Whether every value is a non-empty array of records."""
    return bool(document) and all(
        isinstance(records, list) and set(map(type, records)) == {dict}
        for records in document.values()
    )


def read_grouped_json(
    document: Record, file: str, request: ReadRequest, tracker: LimitTracker
) -> RawTable:
    """The keys may be candidates, tasks or splits, so their column has a name with no role."""
    fields = {field for records in document.values() for record in records for field in record}
    name = _find_unused_name("group", fields)
    rows = ({name: key} | record for key, records in document.items() for record in records)
    return json_lines.read_records(enumerate(rows, 1), file, "json", request, tracker)


def _find_unused_name(name: str, fields: Collection[str]) -> str:
    while name in fields:
        name = f"_{name}"
    return name


def _name_value_column(file: str, request: ReadRequest) -> str:
    if request.data_kind != "predictions":
        return "value"
    return "label" if infer_role(get_stem(file)) is Role.LABEL else "prediction"


def _repeats_keys(field: str, records: dict[str, Record]) -> bool:
    return all(str(record.get(field)) == key for key, record in records.items())


def _are_serial_ids(keys: Collection[str]) -> bool:
    """Whether most keys differ from another only in a number or a hash."""
    patterns = {_HASH_OR_NUMBER.sub("0", key) for key in keys}
    return len(keys) >= max(_MIN_ID_COUNT, 2 * len(patterns))


def _may_be_leaderboard(records: dict[str, Record]) -> bool:
    """Serial keys such as `step100` may still name candidates, if their values can be means."""
    if most_match(NUMBERED_EXAMPLE, records) or all(map(str.isdigit, records)):
        return False
    values = (value for record in records.values() for value in record.values())
    has_fractions = any(isinstance(value, float) and not value.is_integer() for value in values)
    return most_match(MODEL, records) or (has_fractions and len(records) <= _MAX_LEADERBOARD_SIZE)


def _check_orientation(
    records: dict[str, Record], fields: list[str], file: str, request: ReadRequest
) -> None:
    """Reject an object whose keys could be candidates as well as examples."""
    named_fields = {name.partition(".")[0] for name in json_lines.list_named_columns(request)}
    if request.transposed is False or not named_fields.isdisjoint(fields):
        return
    if request.data_kind == "predictions" and len(fields) == 1:
        return
    keys = list(records)
    are_serial = len(keys) > len(fields) and _are_serial_ids(keys) and not _are_serial_ids(fields)
    if are_serial and not _may_be_leaderboard(records):
        return
    message = "The keys of the JSON object may be examples or candidates"
    hint = (
        "Set `transposed` to false if they are examples, or to true if they are candidates. "
        "Send an object of each candidate's mean as `mean_scores` or `mean_losses`, with `n`"
    )
    description = f"The keys are {len(keys):,} examples, with the columns {quote_all(fields)}"
    suggestions = [request.suggest(description, transposed=False)]
    if len(fields) > 1:
        description = f"The keys are {len(keys):,} candidates, on {len(fields):,} examples"
        index = 0 if len(fields) > len(keys) else 1
        suggestions.insert(index, request.suggest(description, transposed=True))
    elif request.data_kind != "predictions" and _may_be_leaderboard(records):
        description = f"The keys are {len(keys):,} candidates, and the values their means"
        suggestions.insert(0, request.suggest(description, f"mean_{request.data_kind}", ["n"]))
    raise build_file_error(
        "unclear_id_column", message, hint, file, field="transposed", readings=suggestions
    )
