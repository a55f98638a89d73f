"""The worker's side: sets the memory limit, runs a task, and classifies its failure."""

import gc
import mmap
import multiprocessing
import os
import re
import signal
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
lazy import resource

from riskbound.api.logs import RedactedError
from riskbound.api.shared_files import MAX_INLINE_BYTES, open_shared_file, translate_storage_errors
from riskbound.api.tasks import import_dependencies
from riskbound.errors import RiskboundError
from riskbound.schemas.problem import ERROR_OF_STATUS, get_status_code

ALLOCATION_FAILURE = re.compile(
    # As reported by Python, Rust, C++, libc and the decompressors. Thread stacks count as memory.
    r"MemoryError|memory allocation (of \d+ bytes )?failed|bad_alloc|(cannot|failed to) allocate"
    r"|(not enough|out of) memory|failed to map segment"
    r"|can't start new thread|(failed to|can't) spawn \w* ?thread",
    re.IGNORECASE,
)
_JEMALLOC_OPTIONS = "retain:false,narenas:4,max_background_threads:1,muzzy_decay_ms:0"
_GC_THRESHOLD = 50_000
# The JSON reader's two threads reacquire the GIL after each native call.
_SWITCH_INTERVAL_SECONDS = 0.0005


@dataclass(frozen=True)
class TaskResult:
    """`value` is the reply, None if the reply is in the reply file, or the error to raise."""

    value: bytes | Exception | None
    mapped_bytes: int


def initialize_worker(memory_limit: int, purge_delay_ms: int, stderr_path: Path) -> None:
    """Allow this process to map `memory_limit` more bytes than it has now.

    polars' allocator unmaps freed memory after `purge_delay_ms`. By default it never would.
    """
    os.environ["_RJEM_MALLOC_CONF"] = f"{_JEMALLOC_OPTIONS},dirty_decay_ms:{purge_delay_ms}"
    # Libraries quote their input in warnings and panics, so their output is never logged.
    with open_shared_file(stderr_path, "ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    import_dependencies()
    # pyarrow imports pandas if it is installed, which would take half a second and 50 MB.
    sys.modules["pandas"] = None  # type: ignore[assignment]
    gc.freeze()
    call_on_parent_exit(lambda: os._exit(1))
    gc.set_threshold(_GC_THRESHOLD)
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    if sys.platform == "linux":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # The server finishes requests in flight.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would contain user data.
        limit = get_mapped_bytes() + memory_limit
        _, hard_limit = resource.getrlimit(resource.RLIMIT_DATA)
        if hard_limit != resource.RLIM_INFINITY:
            limit = min(limit, hard_limit)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, hard_limit))


def call_on_parent_exit(callback: Callable[[], object]) -> None:
    """Call `callback` in a thread when the multiprocessing parent exits, even by SIGKILL."""
    if parent := multiprocessing.parent_process():

        def wait_for_parent() -> None:
            parent.join()
            callback()

        threading.Thread(target=wait_for_parent, daemon=True).start()


def get_mapped_bytes() -> int:
    """Return the size of the private writable mappings, or 0 off Linux."""
    if sys.platform != "linux":
        return 0
    return int(Path("/proc/self/statm").read_bytes().split()[5]) * mmap.PAGESIZE


def run_with_cpu_limit(task: Callable[[], bytes], cpu_seconds: float) -> bytes:
    """Run `task`, and let SIGPROF terminate this process once it has used `cpu_seconds`."""
    if sys.platform == "win32":
        return task()
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    try:
        return task()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def execute_task(task: Callable[[], bytes], reply_path: Path | None) -> TaskResult:
    """Run `task`. A reply above MAX_INLINE_BYTES goes to `reply_path`, if there is one."""
    os.ftruncate(2, 0)
    value: bytes | Exception | None
    try:
        value = task()
        if reply_path and len(value) > MAX_INLINE_BYTES:
            with translate_storage_errors(), open_shared_file(reply_path, "wb") as file:
                file.write(value)
            value = None
    except BaseException as error:  # A Rust panic is not an Exception.
        value = _convert_error(error)
    if isinstance(value, Exception):
        gc.collect()  # A traceback can keep the input alive in a reference cycle.
    return TaskResult(value, get_mapped_bytes())


def _convert_error(error: BaseException) -> Exception:
    """Return a picklable error that has no reference to the input."""
    if _is_caused_by_allocation_failure(error):
        return MemoryError()
    if isinstance(error, RiskboundError):
        error_type = ERROR_OF_STATUS.get(get_status_code(error), RiskboundError)
        return error_type(error.code, error.detail, error.errors, error.readings)
    return RedactedError.from_exception(error)


def _is_caused_by_allocation_failure(error: BaseException | None) -> bool:
    """Search the whole chain, because a reader reports a parser's error as a corrupt file."""
    while error is not None:
        if isinstance(error, MemoryError):
            return True
        if not isinstance(error, RiskboundError) and ALLOCATION_FAILURE.search(str(error)):
            return True
        error = error.__context__
    return False
