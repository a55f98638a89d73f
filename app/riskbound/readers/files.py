"""Detects each file's format from its content, and dispatches to the format's reader."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

from riskbound.errors import InputError, quote_all
from riskbound.limits import InputLimits
from riskbound.readers import json_files, logs
from riskbound.readers.errors import (
    STRUCTURE_ERRORS,
    build_empty_table_error,
    build_encoding_error,
    build_file_error,
    build_unsupported_format_error,
    translate_parser_errors,
)
from riskbound.readers.file_names import (
    count_common_directories,
    get_directories,
    has_json_extension,
    is_ignored_file,
    is_partition,
    match_totals,
)
from riskbound.readers.formats import (
    archives,
    arrow,
    delimited,
    npy,
    number_lines,
    parquet,
)
from riskbound.readers.formats.parts import join_parts
from riskbound.readers.limit_tracker import LimitTracker
from riskbound.readers.logs import Log
from riskbound.readers.request import ReadRequest, ReadResult
from riskbound.readers.source import Source
from riskbound.readers.tables.label_file import join_label_file
from riskbound.readers.tables.loading import load_tables
from riskbound.readers.tables.raw_table import RawTable
lazy from riskbound.readers.formats import workbook

_Reader = Callable[[Source, ReadRequest, LimitTracker], RawTable | Log]

_HEAD_BYTES = 4096
_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = b"PK\x03\x04"
_UNSUPPORTED_MAGICS = {
    b"\xd0\xcf\x11\xe0": "an .xls or a password-protected workbook",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh91AY": "compressed with bzip2",
    b"FEA1\0": "Feather version 1",
    b"%PDF-": "a PDF",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
    _GZIP_MAGIC: "compressed twice",
}
_JSON_START = re.compile(rb'\s*(?:\{\s*["}]|\[\s*[\[\]{])')


@dataclass(frozen=True)
class ParsedFiles:
    """The contents of each file, before they are joined."""

    contents: list[RawTable | Log]
    file_count: int
    skipped: list[str]


def read_files(sources: Sequence[Source], request: ReadRequest, limits: InputLimits) -> ReadResult:
    return join_files(parse_files(sources, request, limits), request, limits)


def parse_files(
    sources: Sequence[Source], request: ReadRequest, limits: InputLimits
) -> ParsedFiles:
    limits.check_files(len(sources))
    if not sources:
        raise build_file_error("no_files", "No file was sent", "Send at least one")
    limits.check_names([source.name for source in sources])
    included, skipped = _filter_sources(sources)
    tracker = LimitTracker(limits)
    names = [source.name for source in included]
    totals, contents = set(match_totals(names, names).values()), []
    for source in included:
        with _add_totals_hint() if source.name in totals else nullcontext():
            if content := _read_or_skip(source, request, tracker):
                contents.append(content)
    if not contents:
        raise build_empty_table_error(included[0].name)
    return ParsedFiles(contents, len(included), skipped)


def join_files(parsed: ParsedFiles, request: ReadRequest, limits: InputLimits) -> ReadResult:
    dataset, reading = _join_contents(parsed.contents, request, limits)
    skipped = parsed.skipped
    remarks = [f"These hold no results and were skipped: {quote_all(skipped)}."] if skipped else []
    update = {"files": parsed.file_count, "remarks": [*reading.remarks, *remarks]}
    return dataset, reading.model_copy(update=update)


def _filter_sources(sources: Sequence[Source]) -> tuple[Sequence[Source], list[str]]:
    """Return the sources to read and the names to skip. The common root may be hidden."""
    depth = count_common_directories([get_directories(source.name) for source in sources])
    names = {source.name for source in sources if not is_ignored_file(source.name, depth)}
    names.update(match_totals(names, [source.name for source in sources]).values())
    included = [source for source in sources if source.name in names]
    skipped = [source.name for source in sources if source.name not in names]
    return (included, skipped) if included else (sources, [])


@contextmanager
def _add_totals_hint() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        hint = "It only serves to check the samples beside it, so you can also remove it."
        raise type(error)(error.code, f"{error.detail} {hint}", error.errors) from None


@contextmanager
def _add_nested_hint(table: RawTable) -> Iterator[None]:
    names = [name for name in table.nested_names if name not in table.columns]
    try:
        yield
    except InputError as error:
        if not names or not error.code.endswith(("_column", "_columns", "_candidates")):
            raise
        hint = (
            "An option can name a nested value, such as `value_column` for one metric or "
            f"`candidate_columns` for one value per candidate: {quote_all(names)}."
        )
        detail = f"{error.detail} {hint}"
        raise type(error)(error.code, detail, error.errors, error.readings) from None


def _read_or_skip(
    source: Source, request: ReadRequest, tracker: LimitTracker
) -> RawTable | Log | None:
    """Return None for an empty partition of a partitioned table."""
    try:
        with translate_parser_errors(source.name):
            content = _read_file(source, request, tracker)
    except UnicodeDecodeError as error:
        raise build_encoding_error(source.name) from error
    except InputError as error:
        if error.code == "empty_table" and is_partition(source.name):
            return None
        raise
    is_empty = isinstance(content, RawTable) and not content.row_count
    return None if is_empty and is_partition(source.name) and not request.is_partial else content


def _join_contents(
    contents: list[RawTable | Log], request: ReadRequest, limits: InputLimits
) -> ReadResult:
    log_files = [content for content in contents if isinstance(content, Log)]
    if not log_files:
        tables = [content for content in contents if isinstance(content, RawTable)]
        number_lines.check_first_lines(tables, request)
        with _add_nested_hint(tables[0]):
            joined = join_label_file(tables if request.files_are else join_parts(tables), request)
            return load_tables(joined, request, limits)
    for content in contents:
        if content.format != log_files[0].format:
            message = f"A {content.format} file cannot be joined with {log_files[0].format} logs"
            raise build_file_error(
                "mixed_formats", message, "Send only the logs of one tool", content.file
            )
    with translate_parser_errors(log_files[0].file if len(log_files) == 1 else ""):
        return logs.join(log_files, request, limits)


def _read_file(source: Source, request: ReadRequest, tracker: LimitTracker) -> RawTable | Log:
    if (head := _read_head(source)).startswith(_GZIP_MAGIC):
        with translate_parser_errors(source.name, archives.GZIP_ERRORS):
            reader, source = _decompress(source, tracker)
    else:
        reader = _detect_reader(head, source.name)
    content = reader(source, request, tracker)
    if isinstance(content, RawTable):
        tracker.limits.check_names(content.columns)
        "".join(content.columns).encode()  # Raises on lone surrogates, which JSON allows.
    return content


def _decompress(source: Source, tracker: LimitTracker) -> tuple[_Reader, Source]:
    reader = _detect_reader(archives.read_gzip_head(source.file, _HEAD_BYTES), source.name)
    # JSON is often written on one line.
    separators: dict[_Reader, bytes] = {
        delimited.read_delimited: b"\n\r",
        json_files.read_json: b"\n\r,",
    }
    decompressed = archives.decompress_gzip(source, tracker, separators.get(reader, b""))
    decompressed.seek(0)
    return reader, Source(source.name, decompressed)


def _read_head(source: Source) -> bytes:
    source.file.seek(0)
    head = source.file.read(_HEAD_BYTES)
    source.file.seek(0)
    return head


def _detect_reader(head: bytes, file: str) -> _Reader:
    if head.startswith(parquet.MAGIC) and b"\0" in head:
        return parquet.read_parquet
    if head.startswith((arrow.FILE_MAGIC + b"\0", arrow.STREAM_MAGIC)):
        return arrow.read_arrow
    if head.startswith(npy.MAGIC):
        return npy.read_npy
    if head.startswith(_ZIP_MAGIC):
        return _read_zip
    for magic, description in _UNSUPPORTED_MAGICS.items():
        if head.startswith(magic):
            raise build_unsupported_format_error(f"The file is {description}", file)
    if b"\0" in head:
        raise build_encoding_error(file)
    if _JSON_START.match(head.removeprefix(codecs.BOM_UTF8)) or has_json_extension(file):
        return json_files.read_json
    return logs.detect_reader(head) or delimited.read_delimited


def _read_zip(source: Source, request: ReadRequest, tracker: LimitTracker) -> RawTable | Log:
    with (
        archives.open_zip(source) as archive,
        translate_parser_errors(source.name, archives.ZIP_ERRORS),
    ):
        with translate_parser_errors(source.name, STRUCTURE_ERRORS):
            if log := logs.try_read_archive(archive, source.name, tracker):
                return log
        if "xl/workbook.xml" in archive.namelist():
            return workbook.read_workbook(source, archive, request, tracker)
    raise build_unsupported_format_error(
        "The ZIP file is neither an xlsx workbook nor an Inspect log", source.name
    )
