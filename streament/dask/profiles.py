"""Files, or a Dask DataFrame, into one Profile by a tree of merges."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any

from ..counts.accumulator import counts_of, wrap
from ..counts.counts import Counts
from ..errors import ColumnError, import_extra
from ..io.parallel.ranges import Outcome
from ..io.rows.parts import Part, read_until_sure
from ..io.rows.plan import Plan
from ..io.rows.request import Columns
from ..io.scan import Scan
from ..io.sources.globs import Sources
from ..profile import Profile
from .cluster import Cluster, Future, refuse_forgetting
from .files import Job, count_files

_FAN_IN = 4


def scan(
    sources: Sources,
    columns: Columns = None,
    *,
    target: str | None = None,
    client: Any = None,
    range_bytes: int | str | None = None,
    **options: Any,
) -> Profile:
    """`se.scan` on a cluster: files, and ranges of about `range_bytes` of large ones, are counted apart.

    The workers must see the sources under the same paths or URLs. Every distinct value ends up in the
    one profile; `summary` is for when they do not fit.
    """
    refuse_forgetting(options)
    cluster, job = Cluster(client), Scan(sources, columns, target, options)

    def count(plan: Plan, parts: list[Part]) -> Counts:
        plan, total = job.start(plan)
        # Without the functions, which the readers apply.
        merges = _FileMerges(cluster, wrap(Profile, Counts(total.variables, total.options)))
        files = count_files(cluster, plan, parts, merges, range_bytes)
        total.absorb(counts_of(merges.result()))
        return job.finish(plan, total, files)

    return wrap(Profile, read_until_sure(job.sources, job.request, count))


def profile(
    frame: Any, columns: Iterable[Hashable] | str | None = None, *, client: Any = None, **options: Any
) -> Profile:
    """The Profile of a Dask DataFrame's columns, or of all of them. `options` are those of `Profile`."""
    refuse_forgetting(options)
    if not (hasattr(frame, "to_delayed") and hasattr(frame, "columns")):
        raise TypeError(
            f"this takes a Dask DataFrame, not {type(frame).__name__}; a Series has to_frame(), and "
            "Profile.update counts a table that is in memory"
        )
    total = Profile(list(frame.columns) if columns is None else columns, **options)
    if absent := [name for name in total.columns if name not in frame.columns]:
        raise ColumnError(f"the data frame has no column {absent[0]!r}; it has {list(frame.columns)}")
    merges = _Merges(Cluster(client))
    # Not a pickled profile: that would lose any lambda, which Dask itself can send.
    new_profile = partial(Profile, total.variables, **options)
    delayed = import_extra("dask", "dask").delayed
    count = delayed(partial(_count_partition, new_profile), pure=False)
    counted = merges.cluster.client.compute([count(part) for part in frame[total.columns].to_delayed()])
    while counted:
        merges.add(counted.pop(0))
    counts_of(total).absorb(counts_of(merges.result()))
    return total


class _Merges:
    """Merges neighbours as they come, so that values keep the order in which they were first seen."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._waiting: list[tuple[int, Future]] = []  # with its height in the tree, which never rises

    def add(self, counted: Future) -> None:
        waiting = self._waiting
        waiting.append((0, counted))
        while len(waiting) >= _FAN_IN and waiting[-_FAN_IN][0] == waiting[-1][0]:
            waiting[-_FAN_IN:] = [(waiting[-1][0] + 1, self._merged(waiting[-_FAN_IN:]))]

    def _merged(self, entries: list[tuple[int, Future]]) -> Future:
        futures = [future for _, future in entries]
        return self.cluster.run(_merge_profiles, *futures) if futures[1:] else futures[0]

    def result(self) -> Profile:
        merged: Profile = self._merged(self._waiting).result()
        return merged


class _FileMerges(_Merges):
    def __init__(self, cluster: Cluster, blank: Profile) -> None:
        super().__init__(cluster)
        self._blank = blank

    def start(self, job: Job) -> Sequence[Future]:
        return self.cluster.run_apart(2, _count_files, job, self._blank)

    def accept(self, job: Job, *counted: Future) -> None:
        self.add(*counted)


def _count_files(job: Job, blank: Profile) -> tuple[list[Outcome], Profile]:
    counted = blank.copy()
    return job.count_into(counts_of(counted)), counted


def _count_partition(new_profile: Callable[[], Profile], partition: Any) -> Profile:
    counts = new_profile()
    counts.update(partition)
    return counts


def _merge_profiles(first: Profile, *others: Profile) -> Profile:
    merged = first.copy()
    for other in others:
        counts_of(merged).add(counts_of(other))
    return merged
