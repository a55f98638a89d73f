"""Parses multipart/form-data into parts held in memory."""

from dataclasses import dataclass, field
from io import BytesIO
from typing import IO

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from riskbound.errors import MalformedInputError

_CHUNK_BYTES = 2**20


@dataclass
class Part:
    """`filename` is None for a text field."""

    name: str
    filename: str | None
    content: BytesIO = field(default_factory=BytesIO)


def parse_multipart(body: IO[bytes], content_type: str, max_parts: int) -> list[Part]:
    """Return the parts of `body`. Parsing stops early once there are more than `max_parts`."""
    if (boundary := parse_options_header(content_type)[1].get(b"boundary")) is None:
        raise _create_form_error("`Content-Type` has no boundary")
    collector = _PartCollector()
    try:
        parser = MultipartParser(
            boundary,
            {
                "on_header_field": collector.on_header_field,
                "on_header_value": collector.on_header_value,
                "on_header_end": collector.on_header_end,
                "on_headers_finished": collector.on_headers_finished,
                "on_part_data": collector.on_part_data,
                "on_end": collector.on_end,
            },
        )
        while chunk := body.read(_CHUNK_BYTES):
            parser.write(chunk)
            if len(collector.parts) > max_parts:
                return collector.parts
    except FormParserError:
        raise _create_form_error("it is not valid multipart data") from None
    if not collector.is_complete:
        raise _create_form_error("it ends before its closing boundary")
    return collector.parts


def decode_text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


def _create_form_error(reason: str) -> MalformedInputError:
    detail = f"The form cannot be parsed: {reason}. Send it as `curl -F` does."
    return MalformedInputError("invalid_form", detail)


class _PartCollector:
    """The callbacks of `MultipartParser`."""

    def __init__(self) -> None:
        self.parts: list[Part] = []
        self.is_complete = False
        self._header_name = self._header_value = self._disposition = b""

    def on_header_field(self, data: bytes, start: int, end: int) -> None:
        self._header_name += data[start:end]

    def on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._header_value += data[start:end]

    def on_header_end(self) -> None:
        if self._header_name.lower() == b"content-disposition":
            self._disposition = self._header_value
        self._header_name = self._header_value = b""

    def on_headers_finished(self) -> None:
        _, parameters = parse_options_header(self._disposition)
        self._disposition = b""
        if b"name" not in parameters:
            raise _create_form_error("the `Content-Disposition` of a part has no `name`")
        filename = decode_text(parameters[b"filename"]) if b"filename" in parameters else None
        self.parts.append(Part(decode_text(parameters[b"name"]), filename))

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        self.parts[-1].content.write(memoryview(data)[start:end])

    def on_end(self) -> None:
        self.is_complete = True
