"""Fault injection: `run_fault` replaces the task of the JSON routes, and runs in the worker."""

import json
import mmap
import os
import signal
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

from riskbound.errors import InputError

RETAINED = []


def run_fault(body, **_):
    """`body` is [the name of a function in this module, its arguments]. The reply is its result."""
    name, *arguments = json.loads(body if isinstance(body, bytes) else body.read_bytes())
    return json.dumps(globals()[name](*arguments)).encode()


def get_pid():
    return os.getpid()


def get_thread_count():
    return pl.thread_pool_size()


def count_fork_server_threads():
    return len(list(Path(f"/proc/{os.getppid()}/task").iterdir()))


def sleep(seconds, pid_path):
    Path(pid_path).write_text(str(os.getpid()))
    time.sleep(seconds)


def use_cpu(seconds):
    deadline = time.process_time() + seconds
    while time.process_time() < deadline:
        pass
    return os.getpid()


def allocate_with_numpy(size):
    return np.empty(size, np.uint8).size


def allocate_with_polars(size):
    return pl.int_range(size // 8, eager=True).len()


def allocate_with_mmap(size):
    return len(mmap.mmap(-1, size, access=mmap.ACCESS_COPY))


def allocate_in_reader(size):
    try:
        return allocate_with_numpy(size)
    except Exception:
        raise InputError("unreadable_file", "The file is corrupt.") from None


def free_and_allocate(size):
    columns = [pl.int_range(2**17, eager=True) for _ in range(size // 2**20)]
    del columns
    return allocate_with_numpy(size)


def retain_memory(size):
    RETAINED.append(np.empty(size, np.uint8))
    return os.getpid()


def create_reply(size):
    return "x" * size


def raise_key_error(text):
    print(text, file=sys.stderr)
    raise KeyError(text)


def raise_panic(text):
    raise pl.exceptions.PanicException(text)


def exit_with_signal(name, text):
    os.write(2, text.encode())
    os.kill(os.getpid(), signal.Signals[name])
