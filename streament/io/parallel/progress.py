"""Counts the bytes read, for a caller's function or a bar, and stops threads that should."""

import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeAlias

from ..sources.files import Source

Progress: TypeAlias = Callable[[int, int | None], object] | bool | None

_SECONDS_BETWEEN_CALLS = 0.1


class Stopped(BaseException):
    """Another thread failed, so this one gives up."""


class Bar:
    """A progress bar on stderr. With a `delay`, it shows only while a read takes longer than that."""

    def __init__(self, delay: float = 0) -> None:
        self._delay, self._due = delay, time.monotonic() + delay
        self._display: Any = None

    def __call__(self, done: int, total: int | None) -> None:
        if self._display is None:
            if self._delay and (done == total or time.monotonic() < self._due):
                return
            self._start(total)
        self._display.update(self._display.task_ids[0], completed=done, refresh=True)

    def _start(self, total: int | None) -> None:
        from rich import console, progress

        self._display = progress.Progress(
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.DownloadColumn(),
            progress.TransferSpeedColumn(),
            progress.TimeRemainingColumn(),
            console=console.Console(stderr=True, highlight=False, markup=False, emoji=False),
            auto_refresh=False,
            transient=bool(self._delay),
            redirect_stdout=False,
        )
        self._display.add_task("reading", total=total)
        self._display.start()

    def close(self) -> None:
        if self._display is not None:
            self._display.stop()
            self._display = None


class Meter:
    """Shared by the threads of one read. It calls `progress` from one of them at a time."""

    def __init__(self, progress: Progress, sources: Sequence[Source]) -> None:
        if not (progress is None or isinstance(progress, bool) or callable(progress)):
            raise TypeError(f"progress= must be True or a function of (done, total), not {progress!r}")
        self._show = Bar() if progress is True else progress or None
        self._total = None
        if all(source.can_reopen for source in sources):
            self._total = sum(source.size or 0 for source in sources)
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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        if self._show is not None and failure is None:
            self._show(self._total or self._done, self._total)
        if isinstance(self._show, Bar):
            self._show.close()
