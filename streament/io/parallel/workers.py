"""Counts parts of files, in threads or anywhere else, and checks that guessed ranges met.

The steps are `open_parts`, `plan`, `count` for each part and `Seams.join` for each outcome in order.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..._kernels.columns.column import Column
from ...base.threads import available_cores, run_together
from ...errors import DataError
from ..options import checked_integer
from ..rows.parser import BareQuotes
from ..rows.request import Request
from ..rows.selection import Selection
from ..rows.statistics import Tally
from ..sources.files import RemoteFile, Source
from . import ranges
from .progress import Meter, Stopped
from .ranges import Part, PartReader

# Smaller files are mostly Python's work, and threads would only fight over the interpreter.
SMALLEST_THREADED_FILE = 48 << 10


class Counts(Protocol):
    """What rows are counted into, such as a Profile."""

    def _empty_like(self) -> Self: ...
    def _count(self, columns: Sequence[Column], times: NDArray[np.int64] | None = None) -> object: ...
    def _absorb(self, other: Self) -> object: ...


C = TypeVar("C", bound=Counts)


class Outcome(NamedTuple):
    """What came of counting a part. `tally` is None if a guessed range failed."""

    tally: Tally | None
    end: int  # of its last whole record
    header: list[str] | None
    encoding: str | None = None


def thread_count(threads: int | None) -> int:
    return available_cores() if threads is None else checked_integer("threads", threads, least=1)


def open_parts(sources: Sequence[Source], request: Request) -> list[Part]:
    """A part for each source. The first that is not empty is inspected, and settles the request."""
    parts = list(map(Part, sources))
    for part in parts:
        part.inspect(request)
        if part.layout is not None:
            try:
                request.settle(part.layout, part.source.name)
            except BaseException:
                part.close()
                raise
            return parts
    if request.everything:
        raise DataError(f"{sources[0].name} is empty, so it has no columns")
    return parts


def plan(parts: Sequence[Part], request: Request, range_bytes: float) -> list[Part]:
    """Cut the files that are longer than range_bytes into ranges, where they allow it."""
    planned = []
    for part in parts:
        size = part.source.size or 0
        if size > range_bytes and size >= ranges.SMALLEST_RANGE // 8:
            if part.layout is None:
                part.inspect(request)
                part.close()
            planned += part.split(request, math.ceil(size / range_bytes))
        else:
            planned.append(part)
    return planned


def count(
    part: Part,
    selection: Selection,
    into: Counts,
    advance: Callable[[int], None] = lambda size: None,
    ahead: bool = False,
) -> Outcome:
    """Add a part's rows to `into`, which for a guessed part must be kept apart until `Seams` accepts it."""
    reader = PartReader(part, selection, advance, ahead)
    batches = iter(reader)
    try:
        for batch in batches:
            if batch.rows:
                into._count(batch.columns, batch.times)
    except Exception as error:
        # A wrong guess makes nonsense of good data. A real fault comes again, with its true line.
        if not part.guessed or isinstance(error, OSError | MemoryError):
            raise
        return Outcome(None, 0, None)
    finally:
        batches.close()
    return Outcome(reader.tally, reader.end, reader.header, reader.encoding)


class Seams:
    """Takes the outcomes of a plan in order, and gathers a tally for each file."""

    def __init__(self) -> None:
        self.tallies: list[Tally] = []
        self._last = Outcome(None, 0, None)

    def join(self, part: Part, outcome: Outcome) -> Part | None:
        """Accept an outcome, or return the part to count and join in place of a wrong guess."""
        last = self._last if part.continues else Outcome(None, 0, None)
        recoded = last.encoding is not None and outcome.encoding not in (None, last.encoding)
        if part.span is None or not part.continues:
            assert outcome.tally is not None
            self.tallies.append(outcome.tally)
        elif not part.guessed:
            assert outcome.tally is not None
            self.tallies[-1].append(outcome.tally, part.line)
        elif outcome.tally is None or recoded or (part.span[0], part.header) != (last.end, last.header):
            again = part.sequel(last.end, part.span[1], last.header, self.tallies[-1].lines)
            again.encoding = last.encoding
            return again
        else:
            self.tallies[-1].append(outcome.tally, 0)
        self._last = outcome._replace(encoding=outcome.encoding or last.encoding)
        return None


def count_all(
    parts: Sequence[Part],
    request: Request,
    total: C,
    threads: int,
    meter: Meter,
    in_order: bool = False,
    one_pass: Callable[..., list[Tally]] | None = None,
) -> tuple[C, list[Tally]]:
    """Count whole files into total, which is empty. Returns the counts, and a tally for each file."""
    one_pass = one_pass or count_once
    try:
        try:
            tallies = one_pass(parts, request, total, threads, meter, in_order)
        except BareQuotes:
            if not all(part.source.size or part.source.empty for part in parts):
                raise
            request.options.bare_quotes, total = True, total._empty_like()
            parts = [Part(part.source) for part in parts]
            meter.restart()
            tallies = one_pass(parts, request, total, threads, meter, in_order)
        meter.finish()
        return total, tallies
    finally:
        meter.close()


def count_once(
    parts: Sequence[Part], request: Request, total: C, threads: int, meter: Meter, in_order: bool
) -> list[Tally]:
    try:
        sizes = [part.source.size or 0 for part in parts]
        if threads > 1 and not in_order:
            # Several files are cut finer, so that no thread is left with a long one at the end.
            parts = plan(parts, request, sum(sizes) / threads / (1 if len(parts) == 1 else 2))
        outcomes, guesses = _count_in_threads(parts, request, total, threads, meter, in_order)
        seams = Seams()
        for index, part in enumerate(parts):
            counts = guesses.pop(index, None)
            if (again := seams.join(part, outcomes[index])) is not None:
                del counts
                seams.join(again, count(again, Selection(request), total, meter.advance))
            elif counts is not None:
                total._absorb(counts)
        for tally in seams.tallies:
            tally.check(request)
        return seams.tallies
    finally:
        for part in parts:
            part.close()


def _count_in_threads(
    parts: Sequence[Part], request: Request, total: C, threads: int, meter: Meter, in_order: bool
) -> tuple[dict[int, Outcome], dict[int, C]]:
    outcomes: dict[int, Outcome] = {}
    guesses: dict[int, C] = {}
    # Streams stay with the calling thread, where Ctrl-C can end a blocked read.
    own, shared = deque[int](), deque[int]()
    for index, part in enumerate(parts):
        size, remote = part.source.size, isinstance(part.source, RemoteFile)
        small = size is None or (size < SMALLEST_THREADED_FILE and not (part.guessed or remote))
        (own if small or in_order or threads == 1 else shared).append(index)
    workers = min(threads, len(shared) + bool(own))
    if len(shared) > workers:
        shared = deque(sorted(shared, key=lambda index: -parts[index].weight))
    ahead = workers < threads

    def work(queues: list[deque[int]], into: C) -> C:
        selection = Selection(request)
        try:
            for queue in queues:
                while (index := _take(queue)) is not None:
                    part = parts[index]
                    if part.guessed:
                        guesses[index] = total._empty_like()
                    outcomes[index] = count(part, selection, guesses.get(index, into), meter.advance, ahead)
        except Stopped:
            pass
        return into

    tasks = [partial(work, [shared], total._empty_like()) for _ in range(workers - 1)]
    counted = run_together([partial(work, [own, shared], total), *tasks], meter.stop)
    del tasks, counted[0]
    while counted:
        total._absorb(counted.pop())
    return outcomes, guesses


def _take(queue: deque[int]) -> int | None:
    try:
        return queue.popleft()
    except IndexError:
        return None
