"""Checks the media type of a request body, and stores the body for a worker to parse."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from typing import IO

from fastapi import Request

from riskbound.api.shared_files import (
    MAX_INLINE_BYTES,
    Payload,
    SharedFile,
    translate_storage_errors,
)
from riskbound.errors import UnsupportedFormatError

FORM_MEDIA_TYPE = "multipart/form-data"


def get_media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def check_json_headers(request: Request) -> None:
    media_type = get_media_type(request)
    if media_type != "application/json" and not media_type.endswith("+json"):
        raise UnsupportedFormatError(
            "unsupported_media_type",
            "This route takes JSON. Set `Content-Type: application/json`, or send files to the "
            "route that ends in /file.",
        )
    _check_content_encoding(request)


def check_form_headers(request: Request) -> None:
    if get_media_type(request) != FORM_MEDIA_TYPE:
        raise UnsupportedFormatError(
            "unsupported_media_type",
            "This route takes multipart/form-data, as in `curl -F scores=@results.csv`. "
            "Send JSON to the same route without /file.",
        )
    _check_content_encoding(request)


def _check_content_encoding(request: Request) -> None:
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise UnsupportedFormatError(
            "unsupported_media_type",
            "`Content-Encoding` is not supported. Send the body uncompressed, or send a gzipped "
            "file to the route that ends in /file.",
        )


async def store_body(stream: AsyncIterator[bytes], stack: AsyncExitStack) -> Payload:
    """Return a small body as bytes. Write a large one to a file that lasts until `stack` closes."""
    batch = await _read_batch(stream)
    if sum(map(len, batch)) <= MAX_INLINE_BYTES:
        return b"".join(batch)
    loop, shared = asyncio.get_running_loop(), SharedFile()
    # Freeing the file's pages is slow, so neither the event loop nor the reply waits for it.
    stack.callback(loop.run_in_executor, None, shared.close)
    while batch:
        pending_write = loop.run_in_executor(None, _write_batch, shared.file, batch)
        try:
            batch = await _read_batch(stream)
        finally:
            await pending_write
    return shared.path


async def _read_batch(stream: AsyncIterator[bytes]) -> list[bytes]:
    """Read until the stream ends or the chunks exceed MAX_INLINE_BYTES."""
    chunks, size = [], 0
    async for chunk in stream:
        chunks.append(chunk)
        size += len(chunk)
        if size > MAX_INLINE_BYTES:
            break
    return chunks


def _write_batch(file: IO[bytes], chunks: list[bytes]) -> None:
    with translate_storage_errors():
        file.writelines(chunks)
        file.flush()
