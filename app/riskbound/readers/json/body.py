"""Decodes JSON into request fields. Long lists of numbers are decoded directly into arrays."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec

from riskbound.core.arrays import Floats
from riskbound.datasets.per_example import ExampleDataset
from riskbound.datasets.table import FLOAT_TYPES, Examples
from riskbound.errors import MalformedInputError, build_field_error, quote, shorten
from riskbound.limits import InputLimits
from riskbound.readers.formats.mapping import ByteBuffer
from riskbound.readers.json.ids import decode_ids
from riskbound.readers.json.members import MAX_FIELDS, decode_members, to_unique_dict
from riskbound.readers.json.numbers import choose_thread_count, count_items, decode_numbers
from riskbound.readers.json.options import OptionDecoder, check_depth
from riskbound.readers.json.table import ExtractedTable, extract_table
from riskbound.readers.objects.columns import NotANumberError, add_tasks, build_dataset
from riskbound.readers.objects.predictions import build_predictions
from riskbound.readers.pool import normalize_pool
from riskbound.schemas.data import HISTOGRAM_KINDS, TABLE_KINDS, check_partial_data_kind

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_MAX_UNCOUNTED_BYTES = 2**20
_NULL = msgspec.Raw(b"null")


def decode_request(
    text: ByteBuffer, limits: InputLimits, subject: str, *, is_partial: bool = False
) -> dict[str, Any]:
    """`subject` names the text in errors. If `is_partial`, columns may differ in length."""
    if text[: len(_BYTE_ORDER_MARK)] == _BYTE_ORDER_MARK:
        text = text[len(_BYTE_ORDER_MARK) :]
    with _translate_decode_errors(subject, limits):
        # If the fast path fails, the full parse reports the error and its location.
        with suppress(msgspec.DecodeError, _InvalidColumnError):
            if table := extract_table(text, limits):
                return _RequestDecoder(limits, is_partial).decode(table.remainder, subject, table)
        try:
            return _RequestDecoder(limits, is_partial).decode(text, subject)
        except msgspec.DecodeError:
            _RequestDecoder(limits, is_partial).decode(_replace_non_finite(text), subject)
            raise


class _InvalidColumnError(Exception):
    """An extracted column is malformed or holds a value that is not a number."""


class _RequestDecoder:
    def __init__(self, limits: InputLimits, is_partial: bool) -> None:
        self._is_partial = is_partial
        self._limits = limits
        self._options = OptionDecoder(limits)
        self._decode_members = partial(decode_members, limits=limits)
        self._histogram_cells = 0
        self._table_cells = 0

    def decode(
        self, text: ByteBuffer, subject: str, extracted: ExtractedTable | None = None
    ) -> dict[str, Any]:
        if (members := self._decode_members(memoryview(text))) is None:
            raise MalformedInputError("invalid_json", f"{subject} must be a JSON object.")
        tables = {key: members.pop(key, _NULL) for key in TABLE_KINDS}
        columns = {key: self._split_table(raw, key) for key, raw in tables.items() if raw != _NULL}
        if extracted:
            columns[extracted.data_kind] = to_unique_dict(extracted.columns)
        auxiliary = {key: members.pop(key, _NULL) for key in ("example_ids", "tasks") if columns}
        labels = members.pop("labels", _NULL) if "predictions" in columns else _NULL
        fields = {key: self._decode_field(key, raw) for key, raw in members.items()}
        for table in columns.values():
            self._check_cells(table.values())
        ids = {}
        for key, raw in auxiliary.items():
            if raw != _NULL:
                self._limits.check_cells(count_items(raw))
                ids[key] = decode_ids(raw, key)
        convert = _decode_extracted_column if extracted else decode_numbers
        examples = ids.get("example_ids")
        for key, table in columns.items():
            if self._is_partial:
                check_partial_data_kind(key)
            if key == "predictions":
                dataset = self._decode_predictions(table, labels, examples)
            else:
                thread_count = choose_thread_count(table.values())
                decode = partial(convert, in_thread=thread_count > 1)
                dataset = build_dataset(
                    key,
                    table,
                    decode,
                    examples,
                    self._limits,
                    is_partial=self._is_partial,
                    thread_count=thread_count,
                )
            fields[key] = add_tasks(dataset, ids.get("tasks"))
        return fields

    def _decode_predictions(
        self, columns: dict[str, msgspec.Raw], labels: msgspec.Raw, examples: Examples | None
    ) -> ExampleDataset:
        """A column is a list, or an object with the list in `values` and its `dtype`."""
        self._limits.check_cells(count_items(labels))
        float_types = {}
        for name, raw in columns.items():
            if (members := self._decode_members(raw)) and members.keys() == {"dtype", "values"}:
                columns[name] = members["values"]
                float_types[name] = self._options.decode(members["dtype"], "predictions")
                if float_types[name] not in FLOAT_TYPES:
                    detail = f"The `dtype` of {quote(name)} must be float16, float32 or float64."
                    raise build_field_error("invalid_field", "predictions", detail)
        raw_labels = None if labels == _NULL else labels
        dataset = build_predictions(
            columns, raw_labels, decode_numbers, self._decode_cells, examples, self._limits
        )
        assert dataset.labels
        return replace(dataset, labels=replace(dataset.labels, float_types=float_types))

    def _decode_requirement(self, raw: msgspec.Raw) -> Any:
        if (members := self._decode_members(raw)) is None:
            return self._options.decode(raw, "requirements")
        fields = {}
        for key, value in members.items():
            if key in ("losses", "scores") and value != _NULL:
                self._check_cells((columns := self._split_table(value, key)).values())
                fields[key] = build_dataset(key, columns, decode_numbers, None, self._limits)
            else:
                fields[key] = self._options.decode(value, "requirements")
        return fields

    def _decode_cells(self, raw: msgspec.Raw) -> list[Any]:
        try:
            return msgspec.json.decode(raw, type=list[str | float | bool | None])
        except msgspec.ValidationError:
            raise NotANumberError(None) from None

    def _split_table(self, raw: msgspec.Raw, key: str) -> dict[str, msgspec.Raw]:
        if (columns := self._decode_members(raw)) is None:
            detail = f'`{key}` must map names to lists of values, as in {{"a": [0, 1]}}.'
            raise build_field_error("invalid_field", key, detail)
        return columns

    def _check_cells(self, columns: Collection[msgspec.Raw]) -> None:
        # A value and its comma take at least two bytes, so short text is within `max_cells`.
        if sum(map(len, columns)) > min(2 * self._limits.max_cells, _MAX_UNCOUNTED_BYTES):
            self._table_cells += sum(map(count_items, columns))
            self._limits.check_cells(self._table_cells)

    def _decode_field(self, key: str, raw: msgspec.Raw) -> Any:
        if key == "pool":
            return normalize_pool(self._options.decode(raw, key))
        if key in HISTOGRAM_KINDS:
            return self._decode_histograms(raw, key)
        if key == "requirements" and memoryview(raw)[0] == ord("["):
            self._limits.check_cells(count_items(raw))
            items = msgspec.json.decode(raw, type=list[msgspec.Raw])[:MAX_FIELDS]
            return list(map(self._decode_requirement, items))
        if key == "difference_histograms" and (members := self._decode_members(raw)) is not None:
            return {
                name: self._decode_histograms(member, key)
                if name == "histograms"
                else self._options.decode(member, key)
                for name, member in members.items()
            }
        return self._options.decode(raw, key)

    def _decode_histograms(self, raw: msgspec.Raw, key: str) -> Any:
        if (histograms := self._decode_members(raw)) is None:
            return self._options.decode(raw, key)
        return {name: self._decode_histogram(item, key, name) for name, item in histograms.items()}

    def _decode_histogram(self, raw: msgspec.Raw, key: str, name: str) -> Any:
        if (members := self._decode_members(raw)) is None:
            return self._options.decode(raw, key)
        self._options.count_values(2 * len(members))
        return {
            member: self._decode_histogram_list(value, f"{key}.{shorten(name)}.{member}")
            if member in ("values", "counts")
            else self._options.decode(value, key)
            for member, value in members.items()
        }

    def _decode_histogram_list(self, raw: msgspec.Raw, field: str) -> Floats:
        self._histogram_cells += count_items(raw)
        hint = "Round the values to a grid and give its `step`"
        self._limits.check("max_cells", self._histogram_cells, "The histograms' cell count", hint)
        try:
            return decode_numbers(raw, allow_booleans=False)
        except NotANumberError:
            detail = f"The field {quote(field)} must be a list of finite numbers."
            raise build_field_error("not_a_number", field, detail) from None


def _decode_extracted_column(raw: msgspec.Raw, *, in_thread: bool = False) -> Floats:
    try:
        return decode_numbers(raw, in_thread=in_thread)
    except NotANumberError:
        raise _InvalidColumnError from None


@contextmanager
def _translate_decode_errors(subject: str, limits: InputLimits) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        check_depth(limits.max_json_depth + 1, limits)
        raise
    except UnicodeDecodeError:
        raise MalformedInputError("invalid_json", f"{subject} must be UTF-8 text.") from None
    except msgspec.DecodeError as error:
        reason = str(error).removeprefix("JSON is malformed: ").lower()
        detail = f"{subject} is not valid JSON: {reason}. Write it with a JSON library."
        raise MalformedInputError("invalid_json", detail) from None


def _replace_non_finite(text: ByteBuffer) -> ByteBuffer:
    """Replace NaN and Infinity, which Python writes but JSON forbids, with an overflowing number.

    That is rejected later, by an error that names the candidate and the example.
    """
    for literal in (b"NaN", b"Infinity"):
        for delimiter in (b",", b"]", b"}", b"\n", b"\r"):
            if text.find(literal + delimiter) >= 0:
                text = text[:].replace(literal + delimiter, b"1e999" + delimiter)
    return text
