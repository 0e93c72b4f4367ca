"""Exact summaries of more distinct values than any one process can hold."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import measures
from .._kernels.stores.sharding import entropy_of_multiplicities
from ..counts.variables import Variables
from ..io.rows.conclusion import conclude
from ..io.rows.parts import Part, read_until_sure
from ..io.rows.plan import Plan
from ..io.rows.request import Columns
from ..io.scan import Scan
from ..io.sources.globs import Sources
from ..report import Report
from ..reports.summary import COLUMNS
from .cluster import Cluster, Future, refuse_forgetting
from .files import Job, count_files
from .shards import Result, Shard, added, split
from .sieve import HASHES, Sieve

_LARGEST_BUDGET = 512 << 20
_SHARE_OF_MEMORY = 1 / 8  # the rest is for Python, for shards that wait, and for Dask's margins
_MOST_WAYS = 32
_RANKS_PER_JOB = 1 << 40


def summary(
    sources: Sources,
    columns: Columns = None,
    *,
    base: float = 2,
    client: Any = None,
    range_bytes: int | str | None = None,
    **options: Any,
) -> Report:
    """`se.scan(...).summary()` on a cluster, exactly, without ever holding a column's values in one place.

    Counts are shuffled by a hash of their values into shards that fit a worker's memory limit, and each
    shard reports only how many of its values have each count. `options` are those of `scan`.
    """
    refuse_forgetting(options)
    if options.get("memory") is not None:
        raise ValueError(
            "summary() is exact within the workers' memory; for memory=, use streament.dask.scan"
        )
    measures.check_base(base)
    cluster, job = Cluster(client), Scan(sources, columns, options.pop("target", None), options)
    budget = min(cluster.memory_per_thread() * _SHARE_OF_MEMORY, _LARGEST_BUDGET)

    def summarize(plan: Plan, parts: list[Part]) -> Report:
        plan, empty = job.start(plan)
        declared = empty.variables.declared
        sifting = _Sifting(cluster, Variables(declared), budget)
        notes, _ = conclude(plan, count_files(cluster, plan, parts, sifting, range_bytes, budget / 8))
        by_shard = _shuffle(cluster, sifting.take_shards(), budget, job.options.missing == "drop")
        by_variable = zip(declared, zip(*by_shard, strict=True), strict=True)
        return Report(
            COLUMNS, [(variable, *_cells(results, base)) for variable, results in by_variable], notes
        )

    return read_until_sure(job.sources, job.request, summarize)


class _Held(NamedTuple):
    """A shard on the cluster."""

    shard: Future
    weight: int


class _Sifting:
    """Collects the shards of each job: one, unless its values did not fit."""

    def __init__(self, cluster: Cluster, variables: Variables, budget: float) -> None:
        self._cluster, self._variables, self._budget = cluster, variables, budget
        self._passes: list[tuple[Job, range, Future, Future]] = []

    def start(self, job: Job, hashes: range = HASHES) -> Sequence[Future]:
        return self._cluster.run_apart(3, _sift_files, job, self._variables, hashes, self._budget)

    def accept(self, job: Job, *counted: Future) -> None:
        report, shard = counted
        self._passes.append((job, HASHES, report, shard))

    def take_shards(self) -> list[_Held]:
        held = []
        while passes := self._passes:
            self._passes = []
            reports = self._cluster.client.gather([report for *_, report, _ in passes])
            for (job, asked, _, shard), (kept, weight) in zip(passes, reports, strict=True):
                held.append(_Held(shard, weight))
                for start in range(len(kept), len(asked), len(kept)):
                    hashes = asked[start : start + len(kept)]
                    _, report, rest = self.start(job, hashes)
                    self._passes.append((job, hashes, report, rest))
        return held


def _sift_files(job: Job, variables: Variables, hashes: range, budget: float) -> tuple[Any, ...]:
    sieve = Sieve(variables, hashes, budget, job.number * _RANKS_PER_JOB)
    outcomes = job.count_into(sieve)
    shard = sieve.finish()
    return outcomes, (sieve.hashes, shard.weight), shard


def _shuffle(cluster: Cluster, shards: list[_Held], budget: float, drop_missing: bool) -> list[list[Result]]:
    """Cut the shards by hash, round after round, until those that share values fit in one task.

    One round of all with all would need a number of tasks that grows with the square of the data.
    """
    # Smaller tasks than memory requires, if that keeps every thread busy.
    even_share = sum(held.weight for held in shards) / cluster.threads()
    budget = min(budget, max(even_share, budget / 8))
    families, finished, seed = [shards], [], 0  # a value is only ever in one family
    while families:
        seed += 1
        splitting = []
        while families:
            groups = _take_groups(families.pop(), budget)
            if len(groups) == 1:
                finished.append(cluster.run(_finish_shard, drop_missing, *_futures(groups.pop())))
            else:
                splitting.append(_start_splitting(cluster, groups, budget, seed))
        while splitting:
            families += _new_families(cluster, splitting.pop())
    results: list[list[Result]] = cluster.client.gather(finished)
    return results


def _futures(shards: list[_Held]) -> list[Future]:
    return [held.shard for held in shards]


# The lists of shards are emptied as they are used: workers keep a shard for as long as its future lives.
def _take_groups(shards: list[_Held], budget: float) -> list[list[_Held]]:
    """Groups that fit the budget. They hold two shards at least, so every round leaves fewer."""
    groups: list[list[_Held]] = [[]]
    weight = 0
    while shards:
        if len(groups[-1]) > 1 and weight + shards[-1].weight > budget:
            groups.append([])
            weight = 0
        weight += shards[-1].weight
        groups[-1].append(shards.pop())
    return groups


def _start_splitting(cluster: Cluster, groups: list[list[_Held]], budget: float, seed: int) -> list[Any]:
    weight = sum(held.weight for group in groups for held in group)
    ways = max(2, min(math.ceil(1.1 * weight / budget), _MOST_WAYS))
    started = []
    while groups:
        started.append(cluster.run_apart(1 + ways, _split_shards, ways, seed, *_futures(groups.pop())))
    return started


def _new_families(cluster: Cluster, splits: list[Any]) -> list[list[_Held]]:
    weights = cluster.client.gather([futures[0] for futures in splits])
    pieces = [list(map(_Held, futures[1:], each)) for futures, each in zip(splits, weights, strict=True)]
    return list(map(list, zip(*pieces, strict=True)))


def _split_shards(ways: int, seed: int, *shards: Shard) -> list[Any]:
    pieces = split(shards, ways, seed)
    return [[piece.weight for piece in pieces], *pieces]


def _finish_shard(drop_missing: bool, *shards: Shard) -> list[Result]:
    return [added(shards, variable).result(drop_missing) for variable in range(len(shards[0].variables))]


def _cells(results: Sequence[Result], base: float) -> tuple[Any, ...]:
    counts = np.concatenate([result.counts for result in results])
    multiplicities = np.concatenate([result.multiplicities for result in results])
    tops = [result for result in results if len(result.counts)]
    best = max(tops, key=lambda result: (result.counts[-1], -result.top_rank), default=None)
    rows, distinct = int(counts @ multiplicities), int(multiplicities.sum())
    missing, bits = (
        sum(result.missing for result in results),
        entropy_of_multiplicities(counts, multiplicities),
    )
    top = (None, None) if best is None else (best.top, int(best.counts[-1]) / rows)
    return (
        rows,
        missing,
        distinct,
        measures.in_base(bits, base),
        measures.normalized_entropy(bits, distinct),
        *top,
    )
