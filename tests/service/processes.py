"""Inspects the processes of a running service. Linux only."""

import time
from pathlib import Path


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


def get_state(pid):
    """Return the state letter of /proc/<pid>/stat, or None if there is no such process."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except FileNotFoundError, ProcessLookupError:
        return None


def is_running(pid):
    return get_state(pid) not in (None, "Z")


def list_descendants(pid):
    paths = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in paths for child in path.read_text().split()]
    return children + [descendant for child in children for descendant in list_descendants(child)]
