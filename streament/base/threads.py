"""Runs a few tasks side by side, on threads that end with the call."""

import math
import os
import threading
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Protocol, Self, TypeVar

from ..errors import UsageError
from .cgroups import cpu_quotas


class Mergeable(Protocol):
    def empty_like(self) -> Self: ...

    def absorb(self, other: Self) -> None:
        """Add the counts of a twin that is not used again."""


T = TypeVar("T")
M = TypeVar("M", bound=Mergeable)


def available_cores() -> int:
    """How many threads a call may use unless it is told."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return capped(math.ceil(min(cores, _cpu_quota())))


@cache
def _cpu_quota() -> float:
    return min(cpu_quotas("/"), default=math.inf)


def capped(threads: int) -> int:
    """No more than STREAMENT_THREADS allows."""
    cap = os.environ.get("STREAMENT_THREADS", "").strip()
    if not cap:
        return threads
    if not cap.isdecimal() or int(cap) < 1:
        raise UsageError(f"STREAMENT_THREADS must be a whole number of at least 1, not {cap!r}")
    return min(threads, int(cap))


def count_apart(total: M, shares: Sequence[Callable[[M], object]], stop: threading.Event) -> None:
    """Count the first share into `total` and each other, on a thread, into a twin. Add those in order."""
    if len(shares) == 1:
        shares[0](total)
        return
    twins = [total.empty_like() for _ in shares[1:]]
    run_together([partial(share, into) for share, into in zip(shares, [total, *twins], strict=True)], stop)
    while twins:
        total.absorb(twins.pop(0))


def run_together(tasks: Sequence[Callable[[], T]], stop: threading.Event) -> list[T]:
    """Run the first task here and each other one on a thread, and return their results.

    The first error, or Ctrl-C, sets `stop`, and is raised once every task has returned. A task that can
    get no thread runs here too. There is no pool: its threads would not survive a fork.
    """
    results: dict[int, T] = {}
    errors: list[BaseException] = []

    def run(index: int) -> None:
        try:
            results[index] = tasks[index]()
        except BaseException as error:
            errors.append(error)
            stop.set()

    started = []
    try:
        for index in range(1, len(tasks)):
            thread = threading.Thread(target=run, args=(index,), name="streament", daemon=True)
            try:
                thread.start()
            except RuntimeError:  # no room for its stack, or a limit on threads
                break
            started.append(thread)
        for index in range(len(tasks)):
            if not (0 < index <= len(started) or errors):
                run(index)
        for thread in started:
            thread.join()
    except BaseException:
        stop.set()
        for thread in started:
            thread.join()
        raise
    if errors:
        raise next((error for error in errors if isinstance(error, KeyboardInterrupt)), errors[0])
    return [results[index] for index in range(len(tasks))]
