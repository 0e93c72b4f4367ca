"""Drift's baseline, indexed so that a check costs what the window holds and not what the baseline does."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.columns.column import CodedColumn, KeyColumn
from .._kernels.columns.number import NumberColumn
from .._kernels.columns.objects import ObjectColumn
from .._kernels.events.monitor import look_up
from .._kernels.values.dictionary import Dictionary
from ..counts.accumulator import counts_of, distribution_of
from ..counts.distribution import Distribution
from ..histogram import Histogram
from ..measures.chance import AdjustedJS, adjusted_js
from ..measures.groups import group_pairs

_LEVELS_PER_OCTAVE = 16


class Baseline:
    """`size` is the number of events that fractional counts stand for, and None for whole ones."""

    def __init__(self, distribution: Distribution, size: float | None) -> None:
        if not len(distribution.counts):
            raise ValueError("cannot watch for drift from an empty baseline")
        self.distribution, self._size = distribution, size
        self._values = [Dictionary() for _ in distribution.ids]
        self._prefixes = [Dictionary() for _ in distribution.ids[1:]]
        codes = self._codes(distribution, learn=True)
        counts = distribution.counts
        self._total = counts.sum()

        # Values that a window lacks matter only by their counts, so they are kept in groups of like counts.
        alike = counts if size is None else np.rint(np.log2(counts) * _LEVELS_PER_OCTAVE)
        _, levels, self._repeats = np.unique(alike, return_inverse=True, return_counts=True)
        self._levels = np.bincount(levels, counts) / self._repeats
        # The last cell of each answers for the code -1.
        self._count_of = np.zeros(codes.max() + 2, counts.dtype)
        self._level_of = np.full(codes.max() + 2, len(self._levels))
        self._count_of[codes], self._level_of[codes] = counts, levels

    @classmethod
    def of(cls, histogram: Histogram, width: int) -> "Baseline":
        distribution = distribution_of(histogram, "a baseline")
        if len(distribution.ids) != width and len(distribution.counts):
            distribution = _with_width(distribution, width)
        if distribution.counts.dtype.kind != "f":
            return cls(distribution, None)
        total = float(distribution.counts.sum())
        if counts_of(histogram).options.half_life is not None:
            return cls(distribution, 2 * total)  # the effective size under steady decay
        return cls(distribution, math.inf if total < 1.001 else total)

    def complete_rows(self) -> "Baseline":
        complete = self.distribution.is_complete()
        return self if complete.all() else Baseline(self.distribution.rows(complete), self._size)

    def _codes(self, distribution: Distribution, learn: bool = False) -> NDArray[np.int64]:
        """A code for each row, or -1 for a value that the baseline lacks."""

        def find(column: Any, dictionary: Dictionary) -> NDArray[np.int64]:
            return column.encode(dictionary).astype(np.int64) if learn else look_up(column, dictionary)

        parts = zip(distribution.ids, distribution.values, self._values, strict=True)
        codes, *others = (find(CodedColumn(ids, values), known) for ids, values, known in parts)
        for ids, prefixes in zip(others, self._prefixes, strict=True):
            codes = find(NumberColumn(((codes + 1) << 32) + ids + 1), prefixes)
        return codes

    def divergence(self, window: Distribution, samples: float) -> AdjustedJS:
        """Of a window that is worth this many samples."""
        codes = self._codes(window)
        p, q = window.counts, self._count_of[codes]
        absent = self._repeats - np.bincount(self._level_of[codes], minlength=len(self._levels) + 1)[:-1]
        ours, theirs, times = group_pairs(p, q) if q.any() else (p, q, None)
        shared = ours, theirs, np.ones(len(ours)) if times is None else times
        rest = np.zeros(np.count_nonzero(absent)), self._levels[absent > 0], absent[absent > 0]
        is_integral = self._size is None and p.dtype.kind == "i"
        p, q, repeats = (np.concatenate(halves, dtype=float) for halves in zip(shared, rest, strict=True))
        return adjusted_js(p, q, repeats, None if is_integral else (samples, self.size))

    @property
    def size(self) -> float:
        return float(self._total) if self._size is None else self._size


def _with_width(distribution: Distribution, width: int) -> Distribution:
    """Tuples as the columns of a joint, or the other way round."""
    columns: list[Any] = [distribution.column()]
    if width > 1:
        rows = columns[0].tolist()
        for row in rows:
            if not isinstance(row, tuple) or len(row) != width:
                raise ValueError(f"the baseline of {width} columns needs tuples of {width}, not {row!r:.60}")
        columns = [ObjectColumn(part) for part in zip(*rows, strict=True)]
    dictionaries = [Dictionary() for _ in columns]
    ids = tuple(column.encode(known) for column, known in zip(columns, dictionaries, strict=True))
    return Distribution(tuple(map(KeyColumn.of_dictionary, dictionaries)), ids, distribution.counts)
