"""Runs once in the fork server, so that workers start quickly and share its memory.

polars must not be imported here: it starts threads, which do not survive a fork.
"""

import ctypes
import gc
import importlib
import os
import signal
from contextlib import suppress

# RLIMIT_DATA counts mapped memory, resident or not. With these variables the two stay close, and
# the stacks and buffers of thread pools do not depend on the host's core count.
_ENVIRONMENT = {
    "POLARS_MAX_THREADS": "2",
    "OMP_NUM_THREADS": "2",  # pyarrow's CPU pool.
    "ARROW_IO_THREADS": "2",
    "OPENBLAS_NUM_THREADS": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # The default allocator reserves 1 GiB at a time.
}
_MODULES = ("pebble", "scipy.special", "riskbound.api.forkserver", "riskbound.api.worker_runtime")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # From malloc.h.

# systemd sends SIGTERM to every process of a service. This one exits after the server does.
signal.signal(signal.SIGTERM, signal.SIG_IGN)
os.environ.update(_ENVIRONMENT)
# glibc would otherwise unmap each temporary array, and then fault its pages in again.
with suppress(AttributeError):
    ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 2**23)
    ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 2**25)
for name in _MODULES:
    importlib.import_module(name)
gc.freeze()
