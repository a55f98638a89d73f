"""Admission control: a request body is read only after capacity is reserved for it."""

from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack

from fastapi import Request

from riskbound.api.metrics import Metrics
from riskbound.api.semaphore import Reservation, WeightedSemaphore
from riskbound.api.settings import Settings
from riskbound.api.shared_files import MAX_INLINE_BYTES

_SMALL_BODIES_CAPACITY = 128 * MAX_INLINE_BYTES
_MIN_RESERVED_BYTES = 2**15
# The fraction of the capacity that a chunked body first reserves when it exceeds MAX_INLINE_BYTES.
_CHUNKED_FRACTION = 1 / 4


class AdmissionController:
    """Small bodies have separate capacity, so they never queue behind large ones."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._limits = settings.input_limits
        timeout = settings.max_queue_seconds
        self._small = WeightedSemaphore(
            _SMALL_BODIES_CAPACITY, timeout, metrics.create_wait_recorder("small_bodies")
        )
        self._large = WeightedSemaphore(
            settings.max_held_bytes, timeout, metrics.create_wait_recorder("large_bodies")
        )

    async def stream_body(self, request: Request, stack: AsyncExitStack) -> AsyncGenerator[bytes]:
        """Yield the body in chunks. Its capacity stays reserved until `stack` closes."""
        is_chunked = "transfer-encoding" in request.headers
        declared_size = 0 if is_chunked else int(request.headers.get("content-length", 0))
        self._check_size(declared_size)
        is_small = declared_size <= MAX_INLINE_BYTES
        initial_size = MAX_INLINE_BYTES if is_chunked else max(declared_size, _MIN_RESERVED_BYTES)
        semaphore = self._small if is_small else self._large
        reservation = stack.enter_context(await semaphore.reserve(initial_size))
        size = 0
        async for chunk in request.stream():
            size += len(chunk)
            self._check_size(size)
            if is_small and size > MAX_INLINE_BYTES:
                is_small, reservation = False, await self._move_to_large(reservation, stack)
            await reservation.grow_to(size)
            yield chunk
        reservation.shrink_to(max(size, _MIN_RESERVED_BYTES))

    async def _move_to_large(self, reservation: Reservation, stack: AsyncExitStack) -> Reservation:
        with reservation:
            size = int(_CHUNKED_FRACTION * self._large.capacity)
            return stack.enter_context(await self._large.reserve(size))

    def _check_size(self, size: int) -> None:
        hint = "Send Parquet or a gzipped file to the /file route, or send histograms"
        self._limits.check("max_body_bytes", size, "The size of the body in bytes", hint)
