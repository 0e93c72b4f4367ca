"""Reads the variables that memory= has turned into sketches. Callers hold the accumulator's lock."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._kernels.sketch.budget import Budget
from .._kernels.sketch.counters import RATES, Counters
from .._kernels.sketch.sketch import Sketch
from ..measures import Estimate, in_base
from ..measures.deconvolution import Deconvolved, deconvolve
from ..measures.estimated import Estimated, clamped
from .variables import Names, Variables

Z = 1.96
_LARGE_SHARE = 256  # two values above 1 / this would visibly pass for one, if they met in a counter


class Sketched(NamedTuple):
    """One sketched variable of a store."""

    store: Budget
    variables: Variables
    variable: int
    sketch: Sketch

    def refusal(self, purpose: str) -> ValueError:
        return ValueError(
            f"{purpose} needs exact counts, but {self.variables.describe(self.variable)} outgrew memory= "
            "and is an estimate. Count with more memory or without memory=, or group its values"
        )

    def declared(self, names: Names) -> "Sketched":
        """Itself, if it is the variable of just these columns."""
        if self.variables.variable_of(names) != self.variable:
            names = tuple(dict.fromkeys(names))
            raise ValueError(
                f"{self.variables.describe(self.variable)} outgrew memory= and is an estimate, which cannot "
                f"be split; declare {names} as well, or count with more memory"
            )
        return self

    @property
    def total(self) -> int:
        return self.sketch.counters.total

    def reading(self, margin: int | None = None) -> Deconvolved:
        """Worked out once between changes."""
        cache = self.sketch.readings
        if margin not in cache or cache[margin][0] != self.total:
            counters = self.sketch.counters if margin is None else self.sketch.margins[margin]
            apart = self._colliding_hitters() if margin is None else []
            cache[margin] = self.total, _read(counters, apart)
        reading: Deconvolved = cache[margin][1]
        return reading

    def _colliding_hitters(self) -> list[tuple[int, int]]:
        """The place and the hits of each large value that shares its counter with a larger one."""
        table = self.sketch.heavy_hitters.table()
        large = table[table[:, 1] > self.total // _LARGE_SHARE].tolist()
        taken, colliding = set(), []
        for fingerprint, hits, _ in sorted(large, key=lambda hitter: -hitter[1]):
            if (place := self.sketch.counters.place(fingerprint)) in taken:
                colliding.append((place, hits))
            taken.add(place)
        return colliding

    def entropy(self, margin: int | None = None) -> Estimated:
        reading = self.reading(margin)
        low, high = 0.0, math.log2(max(self.total, 1))
        columns = self.variables.members_of(self.variable)
        if margin is None and len(columns) > 1:
            known = [self.store.entropy(column) for column in columns if self._exact_on_same_rows(column)]
            low, high = max(known, default=low), min(high, sum(known)) if len(known) == len(columns) else high
        return _around(reading.bits, reading.bits_stderr, min(low, high), high)

    def estimate(self, base: float) -> Estimate:
        bits = self.entropy()
        numbers = float(bits), self.reading().bits_stderr, bits.low, bits.high
        return Estimate(*(in_base(number, base) for number in numbers))

    def _exact_on_same_rows(self, variable: int) -> bool:
        return self.store.sketches[variable] is None and self.store.size(variable)[0] == self.total

    def distinct(self) -> Estimated:
        reading = self.reading()
        fewest = self.sketch.heavy_hitters.size
        return _around(reading.distinct, reading.distinct_stderr, fewest, self.total).mapped(round)

    def normalized(self) -> Estimated:
        bits, distinct = self.entropy(), self.distinct()
        ends = (bits, distinct), (bits.low, distinct.high), (bits.high, distinct.low)
        return clamped(
            Estimated(*(top / math.log2(count) if count > 1 else 0.0 for top, count in ends)), 0, 1
        )

    def most_common(self, names: Names, n: int | None) -> list[tuple[Any, Estimated]]:
        """Each count is what was seen since the value was first followed; its interval is certain."""
        if n is not None and n < 0:
            raise ValueError(f"n must not be negative, not {n}")
        heavy_hitters, counters = self.sketch.heavy_hitters, self.sketch.counters
        table, columns = heavy_hitters.table(), self.variables.members_of(self.variable)
        places, hits = list(map(counters.place, table[:, 0].tolist())), table[:, 1].tolist()
        unclaimed = dict(zip(places, counters.array()[places].tolist(), strict=True))
        for place, seen in zip(places, hits, strict=True):
            unclaimed[place] -= seen
        parts = [
            heavy_hitters.column(part, self.store.dictionaries[columns[part]].spellings).tolist()
            for part in self.variables.find(names)[1]
        ]
        values = parts[0] if len(parts) == 1 else list(zip(*parts, strict=True))
        return [
            (values[at], Estimated(hits[at], hits[at], hits[at] + unclaimed[places[at]]))
            for at in sorted(range(len(hits)), key=lambda at: -hits[at])[:n]
        ]

    def entropies(self, groups: Sequence[Names]) -> list[float]:
        """The entropy of each group of its columns, over its own rows. Equal groups get one object."""
        self.declared(groups[0])
        variables = [self.variables.variable_of(group) for group in groups]
        group_of = dict(zip(variables, groups, strict=True))
        found = {variable: self._entropy_of_part(variable, group) for variable, group in group_of.items()}
        return [found[variable] for variable in variables]

    def _entropy_of_part(self, variable: int | None, names: Names) -> float:
        if variable is None:
            return self.declared(names).entropy()
        if self._exact_on_same_rows(variable):
            return self.store.entropy(variable)
        sketch = self.store.sketches[variable]
        if sketch is not None and sketch.counters.total == self.total:
            return self._replace(variable=variable, sketch=sketch).entropy()
        if variable < self.store.width:
            return self.entropy(self.variables.members_of(self.variable).index(variable))
        raise ValueError(
            f"{self.variables.describe(self.variable)} outgrew memory= and is an estimate, which does not "
            f'say what {names} holds in its complete rows; count with missing="category", or more memory'
        )

    def ceiling(self, names: Names) -> float:
        """The most that the entropy of some of its columns can be."""
        try:
            bits = self._entropy_of_part(self.variables.variable_of(names), names)
        except ValueError:
            return math.inf
        return bits.high if isinstance(bits, Estimated) else bits


def left_out_note(variables: Sequence[object], action: str) -> str:
    return f"estimates, since they outgrew memory=, so not {action}: {variables}; count with more memory"


def _around(value: float, stderr: float, lowest: float, highest: float) -> Estimated:
    value = min(max(value, lowest), highest)
    return clamped(Estimated(value, value - Z * stderr, value + Z * stderr), lowest, highest)


def _read(counters: Counters, apart: list[tuple[int, int]]) -> Deconvolved:
    """`apart` are counts to take out of their places, and to treat as known values of their own."""
    total, known = counters.total, [count for _, count in apart]
    if not total:
        return Deconvolved(0.0, 0.0, 0.0, 0.0)
    levels = counters.levels()
    if not apart:
        return deconvolve(levels, RATES, total)
    cells = counters.array().copy()
    for place, count in apart:
        cells[place] -= count
    rest = total - sum(known)
    reading = deconvolve(np.split(cells, np.cumsum(list(map(len, levels[:-1])))), RATES, rest)
    between = sum(count / total * math.log2(total / count) for count in (rest, *known))
    return reading._replace(
        bits=between + rest / total * reading.bits, distinct=reading.distinct + len(known)
    )
