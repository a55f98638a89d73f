"""Cancels a request's computation when its client disconnects."""

import asyncio
from collections.abc import Awaitable

import anyio
from starlette.requests import ClientDisconnect, Request

# Most requests finish within this delay, and so need no task to watch the connection.
_WATCH_DELAY_SECONDS = 0.05


async def cancel_on_disconnect[T](request: Request, work: Awaitable[T]) -> T:
    """Await `work`, or cancel it and raise ClientDisconnect. The body must have been read."""
    watchers = []

    async def watch_connection() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        scope.cancel()

    timer = asyncio.get_running_loop().call_later(
        _WATCH_DELAY_SECONDS, lambda: watchers.append(asyncio.create_task(watch_connection()))
    )
    try:
        with anyio.CancelScope() as scope:
            return await work
    finally:
        timer.cancel()
        for watcher in watchers:
            watcher.cancel()
    raise ClientDisconnect
