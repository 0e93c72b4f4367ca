"""Where Linux keeps the limits of this process: its control groups, v1 and v2."""

import os
from collections.abc import Iterator
from contextlib import suppress

UNIFIED = ""  # v2 has one hierarchy for all controllers


def group_folders(root: str, controller: str) -> Iterator[str]:
    """Of this process's group and each above it, whose limits hold too. A container lacks all but the top."""
    with suppress(OSError):
        for line in read_fields(root, "proc/self/cgroup", b"\n"):
            _, controllers, group = line.split(":", 2)
            if controller in controllers.split(","):
                levels = [level for level in group.split("/") if level]
                for depth in range(len(levels), -1, -1):
                    yield os.path.join(root, "sys/fs/cgroup", controller, *levels[:depth])


def read_fields(folder: str, name: str, separator: bytes | None = None) -> list[str]:
    with open(os.path.join(folder, name), "rb", buffering=0) as file:
        return [os.fsdecode(field) for field in file.read().split(separator) if field]


def cpu_quotas(root: str) -> Iterator[float]:
    """How many CPUs' worth of time each limit allows."""
    for controller, names in (UNIFIED, ["cpu.max"]), ("cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        for folder in group_folders(root, controller):
            # A group without a limit lacks the file, or has "max" (v2) or -1 (v1) for its quota.
            with suppress(OSError, ValueError):
                quota, period = (int(field) for name in names for field in read_fields(folder, name))
                if quota > 0:
                    yield quota / period
