"""The memory limit of this process."""

import os
import sys
from pathlib import Path

_PROCESS_CGROUPS = Path("/proc/self/cgroup")
# The mount point and limit file of cgroup v2 and v1.
_LIMIT_FILES = {
    Path("/sys/fs/cgroup"): "memory.max",
    Path("/sys/fs/cgroup/memory"): "memory.limit_in_bytes",
}
# The standard library cannot query physical memory on Windows.
_WINDOWS_DEFAULT_BYTES = 8 * 2**30


def get_memory_limit() -> int:
    """Return the smaller of physical memory and any cgroup limit, in bytes."""
    if sys.platform == "win32":
        return _WINDOWS_DEFAULT_BYTES
    lines = _PROCESS_CGROUPS.read_text().splitlines() if _PROCESS_CGROUPS.exists() else []
    cgroups = [Path(line.split(":", 2)[2].lstrip("/")) for line in lines]
    files = {
        root / ancestor / name
        for root, name in _LIMIT_FILES.items()
        for cgroup in cgroups
        for ancestor in (cgroup, *cgroup.parents)
    }
    limits = [file.read_text().strip() for file in files if file.exists()]
    physical_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([physical_bytes, *(int(limit) for limit in limits if limit != "max")])
