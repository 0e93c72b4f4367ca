"""Counts the bytes read, for a caller's function or a bar, and stops threads that should."""

import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import TypeAlias

from ..sources.files import Source

Progress: TypeAlias = Callable[[int, int | None], object] | bool | None

_SECONDS_BETWEEN_CALLS = 0.1
_BAR_CELLS = 30


class Stopped(BaseException):
    """Another thread failed, so this one gives up."""


class Meter:
    """Shared by the threads of one read. It calls `progress` from one of them at a time."""

    def __init__(self, progress: Progress, sources: Sequence[Source]) -> None:
        if not (progress is None or isinstance(progress, bool) or callable(progress)):
            raise TypeError(f"progress= must be True or a function of (done, total), not {progress!r}")
        self._show = _draw_bar if progress is True else progress or None
        sizes = [source.size for source in sources if source.size is not None or not source.empty]
        self._total = None if None in sizes else sum(filter(None, sizes))
        self._done, self._due = 0, 0.0
        self._lock = threading.Lock()
        self.stop = threading.Event()

    def advance(self, size: int) -> None:
        if self.stop.is_set():
            raise Stopped
        if self._show is not None:
            with self._lock:
                # A range that is read again would count twice.
                self._done = min(self._done + size, self._total or sys.maxsize)
                if (now := time.monotonic()) >= self._due:
                    self._due = now + _SECONDS_BETWEEN_CALLS
                    self._show(self._done, self._total)

    def restart(self) -> None:
        self._done = 0
        self.stop.clear()

    def finish(self) -> None:
        if self._show is not None:
            self._show(self._total or self._done, self._total)

    def close(self) -> None:
        if self._show is _draw_bar:
            print(file=sys.stderr)


def _draw_bar(done: int, total: int | None) -> None:
    text = f"{done / 1e6:,.0f} MB"
    if total:
        bar = "#" * (_BAR_CELLS * done // total)
        text = f"[{bar:{_BAR_CELLS}}] {done / total:4.0%} of {total / 1e6:,.0f} MB"
    print(f"\r{text}", end="", file=sys.stderr, flush=True)
