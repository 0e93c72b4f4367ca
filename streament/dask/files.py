"""Counts files and their ranges on workers. How they are cut and joined is as for threads."""

import io
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Protocol

from ..base.quantities import parse_size
from ..io.parallel.ranges import Outcome, Sink, count_part, join_ranges, split_parts
from ..io.rows.parts import Part
from ..io.rows.plan import Plan
from ..io.rows.selection import Selection
from ..io.rows.statistics import ReadStatistics
from ..io.sources.files import RemoteFile, Source
from .cluster import Cluster, Future

_SMALLEST_TASK, _LARGEST_TASK = 16 << 20, 256 << 20
_FILE_COST = 64 << 10  # opening a file takes about as long as counting this many bytes


class Job:
    """Parts that one task counts together. A class, because Dask would look for tasks inside a list."""

    def __init__(self, parts: list[Part], plan: Plan, number: int) -> None:
        self.parts, self.plan, self.number = parts, plan, number

    def count_into(self, counts: Sink) -> list[Outcome]:
        selection = Selection(self.plan)
        return [count_part(part, selection, counts) for part in self.parts]


class Collector(Protocol):
    def start(self, job: Job) -> Sequence[Future]:
        """Futures of the job's outcomes, and then of whatever `accept` needs."""

    def accept(self, job: Job, *counted: Future) -> None:
        """Called in the order of the rows, for each job whose range was right."""


class _JobTask:
    def __init__(self, job: Job, collector: Collector) -> None:
        self._job, self._collector = job, collector
        self._outcomes, *self._counted = collector.start(job)

    def outcomes(self) -> list[tuple[Part, Outcome]]:
        return list(zip(self._job.parts, self._outcomes.result(), strict=True))

    def accept(self) -> None:
        self._collector.accept(self._job, *self._counted)

    def instead(self, part: Part) -> "_JobTask":
        return _JobTask(Job([part], self._job.plan, self._job.number), self._collector)


class _Carried(Source):
    """A file that only this process has, so its bytes go with its task."""

    def __init__(self, source: Source) -> None:
        super().__init__(source.name)  # without a size it is not cut into ranges, which would each carry it
        with source.open() as file:
            self.content = file.read()

    def open(self) -> io.BytesIO:
        return io.BytesIO(self.content)


def _for_workers(source: Source) -> Source:
    if not source.can_reopen:
        raise TypeError(f"{source.name} is a stream, which workers cannot open; give a path, or use se.scan")
    return (
        _Carried(source) if isinstance(source, RemoteFile) and source.system.protocol == "memory" else source
    )


def count_files(
    cluster: Cluster,
    plan: Plan,
    parts: Sequence[Part],
    collector: Collector,
    range_bytes: int | str | None,
    largest_task: float = _LARGEST_TASK,
) -> list[ReadStatistics]:
    """Have the collector accept every row once, and return the statistics of each file."""
    sources = [_for_workers(part.source) for part in parts]
    if range_bytes is None:
        share = sum(source.size or 0 for source in sources) / cluster.threads() / 2
        task_bytes = min(max(share, _SMALLEST_TASK), largest_task, _LARGEST_TASK)
    else:
        task_bytes = parse_size(range_bytes)
    groups = _grouped(split_parts(list(map(Part, sources)), plan, task_bytes), task_bytes)
    tasks = deque(_JobTask(Job(group, plan, number), collector) for number, group in enumerate(groups))
    try:
        files = join_ranges(tasks)
    finally:
        tasks.clear()  # or an error's traceback would keep them going
    for part, file in zip(parts, files, strict=True):
        file.layout = part.layout or file.layout  # the first look at a file has the fuller notes
    return files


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
