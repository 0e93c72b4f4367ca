"""Counts files and their ranges on threads."""

from collections import deque
from collections.abc import Sequence
from functools import partial
from typing import Generic, Protocol, TypeVar

from ...base.threads import Mergeable, available_cores, capped, count_apart
from ..options import checked_integer
from ..rows.parts import Part
from ..rows.plan import Plan
from ..rows.selection import Selection
from ..rows.statistics import ReadStatistics
from ..sources.files import RemoteFile
from .progress import Meter, Stopped
from .ranges import Outcome, Sink, count_part, join_ranges, split_parts

# Smaller files are mostly Python's work, and threads would only fight over the interpreter.
SMALLEST_THREADED_FILE = 48 << 10


class MergeableSink(Sink, Mergeable, Protocol):
    pass


S = TypeVar("S", bound=MergeableSink)


def thread_count(threads: int | None) -> int:
    return available_cores() if threads is None else capped(checked_integer("threads", threads, least=1))


class _PartTask(Generic[S]):
    _outcome: Outcome

    def __init__(self, part: Part, plan: Plan, total: S, meter: Meter) -> None:
        self.part, self._plan, self._total, self._meter = part, plan, total, meter
        self._apart: S | None = None  # the counts of a guessed range

    def run(self, selection: Selection, into: S, ahead: bool) -> None:
        if self.part.guessed:
            into = self._apart = self._total.empty_like()
        self._outcome = count_part(self.part, selection, into, self._meter.advance, ahead)

    def outcomes(self) -> list[tuple[Part, Outcome]]:
        return [(self.part, self._outcome)]

    def accept(self) -> None:
        if self._apart is not None:
            self._total.absorb(self._apart)
            self._apart = None

    def instead(self, part: Part) -> "_PartTask[S]":
        self.part, self._apart = part, None
        self.run(Selection(self._plan), self._total, ahead=False)
        return self


def count_files(
    plan: Plan, parts: Sequence[Part], total: S, threads: int, meter: Meter, in_order: bool = False
) -> list[ReadStatistics]:
    """Count whole files into `total`, and return the statistics of each."""
    side_by_side = threads > 1 and not in_order
    if side_by_side:
        # Several files are cut finer, so that no thread is left with a long one at the end.
        shares = threads if len(parts) == 1 else 2 * threads
        parts = split_parts(parts, plan, sum(part.source.size or 0 for part in parts) / shares)
    tasks = deque(_PartTask(part, plan, total, meter) for part in parts)
    own: deque[_PartTask[S]] = deque()
    shared: deque[_PartTask[S]] = deque()
    for task in tasks:
        (shared if side_by_side and _is_worth_a_thread(task.part) else own).append(task)
    workers = min(threads, len(shared) + 1 if own else len(shared))
    if len(shared) > workers:
        shared = deque(sorted(shared, key=lambda task: -task.part.weight))

    def work(queues: "list[deque[_PartTask[S]]]", into: S) -> None:
        selection = Selection(plan)
        try:
            for queue in queues:
                while (task := _take(queue)) is not None:
                    task.run(selection, into, ahead=workers < threads)
        except Stopped:
            pass

    helpers = [partial(work, [shared]) for _ in range(1, workers)]
    count_apart(total, [partial(work, [own, shared]), *helpers], meter.stop)
    return join_ranges(tasks)


def _is_worth_a_thread(part: Part) -> bool:
    if part.source.size is None:
        return False  # a stream stays with the calling thread, where Ctrl-C can end a blocked read
    return part.source.size >= SMALLEST_THREADED_FILE or part.guessed or isinstance(part.source, RemoteFile)


def _take(queue: deque[_PartTask[S]]) -> _PartTask[S] | None:
    try:
        return queue.popleft()
    except IndexError:
        return None
