"""How much more memory this process can take before the machine or its container runs out."""

import math
from collections.abc import Iterator
from contextlib import suppress

from ...base.cgroups import UNIFIED, group_folders, read_fields

# For cgroup v2 and v1: the controller's name, its limit, its usage, and the file cache it can drop.
_CGROUP_FILES = (
    (UNIFIED, "memory.max", "memory.current", "inactive_file", "active_file"),
    ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file", "total_active_file"),
)


def available_bytes() -> int:
    import psutil

    return min([psutil.virtual_memory().available, *cgroup_headroom("/")])


def address_space_left() -> float:
    """What `ulimit -v` still allows. Passing it fails cleanly, so the allocator need not look ahead."""
    import psutil

    if not hasattr(psutil, "RLIMIT_AS"):
        return math.inf
    process = psutil.Process()
    limit: int = process.rlimit(psutil.RLIMIT_AS)[0]
    return math.inf if limit == psutil.RLIM_INFINITY else max(0, limit - int(process.memory_info().vms))


def total_bytes() -> int:
    import psutil

    return min([psutil.virtual_memory().total, *(limit for limit, _ in _cgroup_limits("/"))])


def cgroup_headroom(root: str) -> Iterator[int]:
    return (room for _, room in _cgroup_limits(root))


def _cgroup_limits(root: str) -> Iterator[tuple[int, int]]:
    """Each limit on this process's control group and the groups above it, with what is left under it."""
    for controller, limit, usage, *caches in _CGROUP_FILES:
        for folder in group_folders(root, controller):
            # A level without a limit lacks the file, or has "max" in it.
            with suppress(OSError, ValueError):
                most, used = (int(*read_fields(folder, name)) for name in (limit, usage))
                statistics = dict(line.split() for line in read_fields(folder, "memory.stat", b"\n"))
                yield most, most - used + sum(int(statistics.get(cache, 0)) for cache in caches)
