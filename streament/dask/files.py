"""Counts files and their ranges on workers. The plan, and the check that ranges met, are those of io."""

import io
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

from ..base.quantities import parse_size
from ..io.parallel.ranges import Part
from ..io.parallel.workers import Outcome, Seams, count, plan
from ..io.rows.parser import BareQuotes
from ..io.rows.request import Request
from ..io.rows.selection import Selection
from ..io.rows.statistics import Tally
from ..io.sources.files import LocalFile, OpenFile, RemoteFile, Source
from .cluster import Cluster, Future

_SMALLEST_TASK, _LARGEST_TASK = 16 << 20, 256 << 20
_FILE_COST = 64 << 10  # opening a file takes about as long as counting this many bytes


class Job:
    """Parts that one task counts together. A class, because Dask would look for tasks inside a list."""

    def __init__(self, parts: list[Part], request: Request, number: int) -> None:
        self.parts, self.request, self.number = parts, request, number

    def count_into(self, counts: Any) -> list[Outcome]:
        selection = Selection(self.request)
        return [count(part, selection, counts) for part in self.parts]


class Collector(Protocol):
    def start(self, job: Job) -> Sequence[Future]:
        """Futures of the job's outcomes, and then of whatever `accept` needs."""

    def accept(self, job: Job, *counted: Future) -> None:
        """Called in the order of the rows, for each job whose range was right."""


C = TypeVar("C", bound=Collector)


class _Carried(Source):
    """A file that only this process has, so its bytes go with its task."""

    def __init__(self, source: Source) -> None:
        super().__init__(source.name)  # without a size it is not cut into ranges, which would each carry it
        with source.open() as file:
            self.content = file.read()

    def open(self) -> io.BytesIO:
        return io.BytesIO(self.content)


def _for_workers(source: Source) -> Source:
    if isinstance(source, OpenFile) or (isinstance(source, LocalFile) and not (source.size or source.empty)):
        raise TypeError(f"{source.name} is a stream, which workers cannot open; give a path, or use se.scan")
    return (
        _Carried(source) if isinstance(source, RemoteFile) and source.system.protocol == "memory" else source
    )


def count_files(
    cluster: Cluster,
    parts: Sequence[Part],
    request: Request,
    range_bytes: int | str | None,
    new_collector: Callable[[], C],
    largest_task: float = _LARGEST_TASK,
) -> tuple[C, list[Tally]]:
    """A collector that has accepted every row once, and a tally for each file."""
    for part in parts:
        part.close()
    sources = [_for_workers(part.source) for part in parts]
    if range_bytes is None:
        share = sum(source.size or 0 for source in sources) / cluster.threads() / 2
        task_bytes = min(max(share, _SMALLEST_TASK), largest_task, _LARGEST_TASK)
    else:
        task_bytes = parse_size(range_bytes)
    try:
        collector, tallies = _count_once(sources, request, task_bytes, new_collector())
    except BareQuotes:
        request.options.bare_quotes = True
    else:
        for part, tally in zip(parts, tallies, strict=True):
            tally.layout = part.layout or tally.layout  # the first look at a file has the fuller notes
        return collector, tallies
    return _count_once(sources, request, task_bytes, new_collector())


def _count_once(
    sources: list[Source], request: Request, task_bytes: float, collector: C
) -> tuple[C, list[Tally]]:
    groups = _grouped(plan(list(map(Part, sources)), request, task_bytes), task_bytes)
    jobs = (Job(parts, request, number) for number, parts in enumerate(groups))
    running, seams = deque((job, collector.start(job)) for job in jobs), Seams()
    try:
        while running:
            job, (outcomes, *counted) = running.popleft()
            for part, outcome in zip(job.parts, outcomes.result(), strict=True):
                if (again := seams.join(part, outcome)) is not None:
                    job = Job([again], request, job.number)
                    running.appendleft((job, collector.start(job)))
                    break
            else:
                collector.accept(job, *counted)
    finally:
        running.clear()  # or an error's traceback would keep the tasks going
    for tally in seams.tallies:
        tally.check(request)
    return collector, seams.tallies


def _grouped(parts: list[Part], task_bytes: float) -> Iterator[list[Part]]:
    """Small neighbours share a task. A guessed range has its own, since its counts may be thrown away."""
    group: list[Part] = []
    weight = 0.0
    for part in parts:
        cost = task_bytes if part.continues or part.source.size is None else part.weight + _FILE_COST
        if group and weight + cost > task_bytes:
            yield group
            group, weight = [], 0
        group.append(part)
        weight += cost
    yield group
