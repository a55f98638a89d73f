"""A weighted semaphore with a queue timeout, for bytes of request bodies and for workers."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from typing import Self

from riskbound.errors import BusyError


def _create_busy_error() -> BusyError:
    return BusyError(
        "busy", "The service is busy with other requests. Retry after the seconds in `Retry-After`."
    )


class WeightedSemaphore:
    """FIFO, so that small reservations cannot starve a large one. Not thread-safe."""

    def __init__(self, capacity: int, timeout: float, record_wait: Callable[[float], None]) -> None:
        self.capacity = capacity
        self.available = capacity
        self._timeout = timeout
        self._record_wait = record_wait
        self._waiters: deque[asyncio.Event] = deque()
        self._has_priority_waiter = False

    async def reserve(self, size: int) -> Reservation:
        """Wait for `size` units. A `size` above the capacity reserves the whole capacity."""
        size = min(size, self.capacity)
        if self._waiters or size > self.available:
            await self._wait_for_capacity(size, queue_index=len(self._waiters))
        self.available -= size
        return Reservation(self, size)

    async def acquire_with_priority(self, size: int) -> None:
        """Extend a reservation. Only one such caller may wait, since two could deadlock."""
        if size > self.available:
            if self._has_priority_waiter:
                raise _create_busy_error()
            self._has_priority_waiter = True
            try:
                await self._wait_for_capacity(size, queue_index=0)
            finally:
                self._has_priority_waiter = False
        self.available -= size

    def release(self, size: int) -> None:
        self.available += size
        self._notify_first_waiter()

    async def _wait_for_capacity(self, size: int, queue_index: int) -> None:
        start, waiter = time.monotonic(), asyncio.Event()
        self._waiters.insert(queue_index, waiter)
        try:
            async with asyncio.timeout(self._timeout):
                while self._waiters[0] is not waiter or size > self.available:
                    await waiter.wait()
                    waiter.clear()
        except TimeoutError:
            raise _create_busy_error() from None
        finally:
            self._waiters.remove(waiter)
            self._notify_first_waiter()
            self._record_wait(time.monotonic() - start)

    def _notify_first_waiter(self) -> None:
        if self._waiters:
            self._waiters[0].set()


class Reservation:
    """Units acquired from a `WeightedSemaphore`, released when the context exits."""

    def __init__(self, semaphore: WeightedSemaphore, size: int) -> None:
        self._semaphore = semaphore
        self._size = size

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.shrink_to(0)

    async def grow_to(self, size: int) -> None:
        if (increase := min(size, self._semaphore.capacity) - self._size) > 0:
            await self._semaphore.acquire_with_priority(increase)
            self._size += increase

    def shrink_to(self, size: int) -> None:
        if size < self._size:
            self._semaphore.release(self._size - size)
            self._size = size
