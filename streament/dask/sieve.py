"""Counts a job within a memory budget, by keeping fewer of its values."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._kernels.columns.column import Column
from ..counts.counts import Counts
from ..counts.options import DEFAULTS
from ..counts.variables import Variables
from .shards import Shard, Table, added, tables_of

HASHES = range(1 << 32)
_SEED = 0  # the shuffle's seeds start at 1


class Sieve:
    """Keeps the values whose hash is in `hashes`, and shortens that range if they do not fit.

    A compressed file cannot be cut into ranges, so it is read again for the hashes that were given up.
    """

    def __init__(self, variables: Variables, hashes: range, budget: float, first_rank: int) -> None:
        self.hashes, self._budget, self._next_rank = hashes, budget, first_rank
        self._recent = Counts(variables, DEFAULTS)
        self._kept: list[Shard] = []

    def count(self, columns: Sequence[Column], times: NDArray[np.int64] | None = None) -> None:
        self._recent.count(columns)
        if self._recent.nbytes > self._budget / 2:
            self._flush()

    def finish(self) -> Shard:
        self._flush()
        return self._kept[0] if len(self._kept) == 1 else self._sum(self._kept, self.hashes)

    def _flush(self) -> None:
        tables = tables_of(self._recent, self._next_rank)
        self._kept.append(Shard([table.pack(_rows_in(table, self.hashes)) for table in tables]))
        self._next_rank += int(self._recent.total)
        self._recent.clear()
        del tables
        if len(self._kept) > 1 and sum(shard.weight for shard in self._kept) > self._budget:
            self._kept = [self._sum(self._kept, self.hashes)]
            if self._kept[0].weight > 0.75 * self._budget:
                self._halve()

    def _halve(self) -> None:
        hashes = self.hashes[: (len(self.hashes) + 1) // 2]
        half = self._sum(self._kept, hashes)
        if half.weight < 0.75 * self._kept[0].weight:
            self.hashes, self._kept = hashes, [half]
        else:  # a few huge values, which no hash can spread
            self._budget *= 2

    @staticmethod
    def _sum(shards: list[Shard], hashes: range) -> Shard:
        tables = (added(shards, variable) for variable in range(len(shards[0].variables)))
        return Shard([table.pack(_rows_in(table, hashes)) for table in tables])


def _rows_in(table: Table, hashes: range) -> NDArray[np.intp]:
    if hashes == HASHES:
        return np.arange(len(table.counts))
    of_rows = table.hashes(_SEED)
    return np.flatnonzero((of_rows >= hashes.start) & (of_rows <= hashes[-1]))
