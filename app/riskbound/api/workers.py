"""Runs tasks in worker processes, each under a memory limit and a timeout.

A body's size does not predict its cost, so nothing is estimated. A small body is first tried in
the small pool, under low limits. If it exceeds them, it runs again in the large pool.
"""

import asyncio
import logging
import mmap
import multiprocessing
import os
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from multiprocessing.process import BaseProcess
from pathlib import Path

from pebble import ProcessExpired, ProcessPool

from riskbound.api.logs import RedactedError
from riskbound.api.metrics import Metrics
from riskbound.api.semaphore import WeightedSemaphore
from riskbound.api.settings import Settings
from riskbound.api.shared_files import Payload, SharedFile
from riskbound.api.worker_runtime import (
    ALLOCATION_FAILURE,
    TaskResult,
    execute_task,
    get_mapped_bytes,
    initialize_worker,
    run_with_cpu_limit,
)
from riskbound.errors import LimitError, RiskboundError
lazy from riskbound.api.forkserver import PrivateForkServerContext, start_fork_server

_LOG = logging.getLogger("riskbound.workers")
_SMALL_WORKER_COUNT = 2
_SMALL_MEMORY_BYTES = 192 * 2**20
# CPU time, so that an overloaded host does not send trivial requests to the large pool's queue.
_SMALL_CPU_SECONDS = 1.0
_SMALL_TIMEOUT_SECONDS = 5.0
_START_TIMEOUT_SECONDS = 120
# A worker that keeps more mapped after a task is replaced, or later tasks would get less memory.
_MAX_RETAINED_BYTES = 256 * 2**20
# Freed memory counts toward the limit until it is purged, but a delay of 0 halves polars' speed.
_PURGE_DELAY_MS = 50
_STDERR_TAIL_BYTES = 2**16


class _WorkerCrashError(Exception):
    """A worker exited during a task. The argument is its exit code, if known."""


class Executor:
    """The small and the large pool. Workers start on first use, or with `start`."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._settings = settings
        self._small_pool = _WorkerPool(
            worker_count=_SMALL_WORKER_COUNT,
            memory_limit=min(_SMALL_MEMORY_BYTES, settings.max_memory_bytes),
            timeout=min(_SMALL_TIMEOUT_SECONDS, settings.max_compute_seconds),
            queue_timeout=settings.max_queue_seconds,
            record_wait=metrics.create_wait_recorder("small_work"),
            retries_memory_errors=False,
        )
        # One worker, because `max_memory_bytes` is most of the service's memory.
        self._large_pool = _WorkerPool(
            worker_count=1,
            memory_limit=settings.max_memory_bytes,
            timeout=settings.max_compute_seconds,
            queue_timeout=settings.max_queue_seconds,
            record_wait=metrics.create_wait_recorder("large_work"),
            retries_memory_errors=True,
        )
        self._workers = [*self._small_pool.idle_workers, *self._large_pool.idle_workers]

    async def start(self) -> None:
        await asyncio.gather(*(worker.wait_until_ready() for worker in self._workers))

    async def stop(self) -> None:
        await asyncio.gather(*(asyncio.to_thread(worker.stop) for worker in self._workers))

    async def run(self, function: Callable[[Payload], bytes], body: Payload) -> bytes | mmap.mmap:
        """Return `function(body)`, computed in a worker. Cancellation kills that worker."""
        task = partial(function, body)
        if isinstance(body, bytes):
            limited_task = partial(run_with_cpu_limit, task, _SMALL_CPU_SECONDS)
            # A crash or an unexpected error can also be the effect of the low limits.
            with suppress(MemoryError, TimeoutError, _WorkerCrashError, RedactedError):
                return await self._small_pool.run(limited_task, None) or b""
        try:
            with closing(SharedFile()) as reply_file:
                if (reply := await self._large_pool.run(task, reply_file.path)) is not None:
                    return reply
                return mmap.mmap(reply_file.file.fileno(), 0, access=mmap.ACCESS_READ)
        except MemoryError:
            raise LimitError(
                "max_memory_bytes_exceeded",
                "`max_memory_bytes` exceeded: the request needs more than "
                f"{self._settings.max_memory_bytes:,} bytes of memory. Send less data, such as a "
                "wide Parquet table of only the ids and the values, or histograms; or raise "
                "RISKBOUND_MAX_MEMORY_BYTES on the service.",
            ) from None
        except TimeoutError:
            raise LimitError(
                "max_compute_seconds_exceeded",
                "`max_compute_seconds` exceeded: the computation was stopped after "
                f"{self._settings.max_compute_seconds:g} s. Send fewer candidates, thresholds or "
                "rows, or raise RISKBOUND_MAX_COMPUTE_SECONDS on the service.",
            ) from None
        except _WorkerCrashError as error:
            _LOG.error("A worker crashed", extra={"fields": {"exit_code": error.args[0]}})
            raise RiskboundError(
                "worker_crashed",
                "The worker process exited during this request, without reporting an allocation "
                "failure. The service's log has its exit code; -9 can mean that the host has too "
                "little memory for RISKBOUND_MAX_MEMORY_BYTES.",
            ) from None


class _WorkerPool:
    """Workers with the same limits, and the queue of tasks that wait for one."""

    def __init__(
        self,
        worker_count: int,
        memory_limit: int,
        timeout: float,
        queue_timeout: float,
        record_wait: Callable[[float], None],
        retries_memory_errors: bool,
    ) -> None:
        self._retries_memory_errors = retries_memory_errors
        self.idle_workers = deque(_Worker(memory_limit, timeout) for _ in range(worker_count))
        self._semaphore = WeightedSemaphore(worker_count, queue_timeout, record_wait)

    async def run(self, task: Callable[[], bytes], reply_path: Path | None) -> bytes | None:
        with await self._semaphore.reserve(1):
            worker = self.idle_workers.pop()
            try:
                if self._retries_memory_errors:
                    with suppress(MemoryError):
                        return await worker.run(task, reply_path, purge_delay_after_exhaustion=0)
                    # In the new process, neither earlier tasks nor freed memory count.
                return await worker.run(task, reply_path)
            finally:
                # The most recently used worker is reused first, unless it is restarting.
                self.idle_workers.insert(len(self.idle_workers) if worker.is_ready else 0, worker)


class _Worker:
    """One worker process, which is replaced in the background whenever it becomes unusable."""

    def __init__(self, memory_limit: int, timeout: float) -> None:
        self._memory_limit = memory_limit
        self._timeout = timeout
        self._process: _WorkerProcess | None = None
        self._startup: Future[_WorkerProcess] | None = None
        self._background = ThreadPoolExecutor(1)

    @property
    def is_ready(self) -> bool:
        return self._process is not None and self._process.pool.active

    async def wait_until_ready(self) -> _WorkerProcess:
        if self._process and self.is_ready:
            return self._process
        if self._startup is None or (self._startup.done() and self._startup.exception()):
            self._restart()
        assert self._startup
        self._process = await asyncio.shield(asyncio.wrap_future(self._startup))
        self._startup = None
        return await self.wait_until_ready()

    async def run(
        self,
        task: Callable[[], bytes],
        reply_path: Path | None,
        purge_delay_after_exhaustion: int = _PURGE_DELAY_MS,
    ) -> bytes | None:
        """Raise MemoryError or TimeoutError if `task` exceeds a limit."""
        process = await self.wait_until_ready()
        try:
            return await process.run(task, reply_path, self._timeout)
        except MemoryError:
            self._restart(purge_delay_after_exhaustion)
            raise
        finally:
            if self._process and not process.is_reusable:
                self._restart()

    def stop(self) -> None:
        if self._startup and not self._startup.exception():
            self._process = self._startup.result()
        self._startup = None
        self._discard_process()
        self._background.submit(lambda: None).result()

    def _restart(self, purge_delay_ms: int = _PURGE_DELAY_MS) -> None:
        self._discard_process()
        self._startup = self._background.submit(_WorkerProcess, self._memory_limit, purge_delay_ms)

    def _discard_process(self) -> None:
        if process := self._process:
            self._process = None
            # Synchronous, because the paths of its files may name another request's files next.
            process.kill()
            self._background.submit(process.close)


class _WorkerProcess:
    """A Pebble pool of one process, so that a crash cannot affect another request's channel."""

    def __init__(self, memory_limit: int, purge_delay_ms: int) -> None:
        self.is_reusable = True
        self._is_single_use = purge_delay_ms != _PURGE_DELAY_MS
        self._max_retained_bytes = min(_MAX_RETAINED_BYTES, memory_limit * 2 // 3)
        self._stderr = SharedFile()
        self.pool = ProcessPool(
            max_workers=1,
            initializer=initialize_worker,
            initargs=(memory_limit, purge_delay_ms, self._stderr.path),
            context=_get_context(),
        )
        try:
            pid = self.pool.schedule(os.getpid).result(_START_TIMEOUT_SECONDS)
            self._initial_mapped_bytes: int = self.pool.schedule(get_mapped_bytes).result()
            self._child: BaseProcess = next(
                child for child in multiprocessing.active_children() if child.pid == pid
            )
        except BaseException:
            self.close()
            raise

    async def run(
        self, task: Callable[[], bytes], reply_path: Path | None, timeout: float
    ) -> bytes | None:
        self.is_reusable = False
        try:
            async with asyncio.timeout(timeout):
                future = self.pool.schedule(execute_task, (task, reply_path))
                result: TaskResult = await asyncio.wrap_future(future)
        except (ProcessExpired, BrokenExecutor) as error:
            self._check_allocation_failure()
            raise _WorkerCrashError(getattr(error, "exitcode", None)) from None
        if isinstance(result.value, RedactedError):
            self._check_allocation_failure()
        elif not self._is_single_use:
            retained_bytes = result.mapped_bytes - self._initial_mapped_bytes
            self.is_reusable = retained_bytes <= self._max_retained_bytes
        if isinstance(result.value, Exception):
            raise result.value
        return result.value

    def _check_allocation_failure(self) -> None:
        """Raise MemoryError if stderr reports one. An abort alone does not prove exhaustion."""
        file = self._stderr.file
        file.seek(max(0, file.seek(0, os.SEEK_END) - _STDERR_TAIL_BYTES))
        if ALLOCATION_FAILURE.search(file.read().decode("latin-1")):
            raise MemoryError

    def kill(self) -> None:
        self.pool.stop()  # type: ignore[no-untyped-call]
        self._child.kill()

    def close(self) -> None:
        self.pool.stop()  # type: ignore[no-untyped-call]
        self.pool.join()
        self._stderr.close()


def _get_context() -> multiprocessing.context.BaseContext:
    if sys.platform != "linux":
        return multiprocessing.get_context("spawn")
    start_fork_server()
    return PrivateForkServerContext()
