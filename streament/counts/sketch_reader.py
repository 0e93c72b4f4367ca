"""Reads the variables that memory= has turned into sketches."""

import math
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from .. import measures
from .._kernels.sketch.counters import RATES, Counters
from .._kernels.sketch.sketch import Sketch
from ..base.messages import Message, Option
from ..measures.deconvolution import Deconvolved, deconvolve
from ..measures.estimated import Estimated, clamped, difference
from .distribution import check_n
from .reader import Reader, sketch_of
from .variables import Names

_Z95 = 1.96
_LARGE_SHARE = 256  # two values above 1 / this would visibly pass for one, if they met in a counter
_MEMORY = Option("memory")


class SketchReader(Reader):
    @property
    def _sketch(self) -> Sketch:
        sketch = sketch_of(self._store, self._variable)
        assert sketch is not None
        return sketch

    def _outgrown(self) -> Message:
        variable = self._variables.describe(self._variable)
        return Message(f"{variable} outgrew ", _MEMORY, " and is an estimate")

    def _refuse(self, purpose: str) -> NoReturn:
        advice = Message(". Count with more memory or without ", _MEMORY, ", or group its values")
        raise ValueError(Message(f"{purpose} needs exact counts, but ", self._outgrown(), advice))

    def _refuse_part(self, names: Names) -> None:
        if self._variables.variable_of(names) != self._variable:
            advice = f"declare {tuple(dict.fromkeys(names))} as well, or count with more memory"
            raise ValueError(Message(self._outgrown(), f", which cannot be split; {advice}"))

    def distribution(self, purpose: str) -> NoReturn:
        self._refuse(purpose)

    def count_of(self, parts: tuple[object, ...], purpose: str) -> NoReturn:
        self._refuse(purpose)

    def total(self) -> int:
        self._refuse_part(self._names)
        return self._sketch.counters.total

    def missing(self) -> int:
        self._refuse_part(self._names)
        return self._sketch.missing

    def distinct(self) -> Estimated:
        reading, fewest = self._reading(), self._sketch.heavy_hitters.size
        return _around(reading.distinct, reading.distinct_stderr, fewest, self.total()).mapped(round)

    def _reading(self, margin: int | None = None) -> Deconvolved:
        """Of the variable or of one of its columns. It is worked out once between changes."""
        sketch, total = self._sketch, self.total()
        if margin not in sketch.readings or sketch.readings[margin][0] != total:
            if margin is None:
                sketch.readings[margin] = total, _deconvolve(sketch.counters, self._colliding_hitters())
            else:
                sketch.readings[margin] = total, _deconvolve(sketch.margins[margin], [])
        reading: Deconvolved = sketch.readings[margin][1]
        return reading

    def _colliding_hitters(self) -> list[tuple[int, int]]:
        """The place and the hits of each large value that shares its counter with a larger one."""
        table = self._sketch.heavy_hitters.table()
        large = table[table[:, 1] > self.total() // _LARGE_SHARE].tolist()
        taken, colliding = set(), []
        for fingerprint, hits, _ in sorted(large, key=lambda hitter: -hitter[1]):
            if (place := self._sketch.counters.place(fingerprint)) in taken:
                colliding.append((place, hits))
            taken.add(place)
        return colliding

    def _entropy(self, margin: int | None = None) -> Estimated:
        reading = self._reading(margin)
        low, high = 0.0, math.log2(max(self.total(), 1))
        columns = self._variables.members_of(self._variable)
        if margin is None and len(columns) > 1:
            # A joint has at least the entropy of any column, and at most their sum.
            known = [self._store.entropy(column) for column in columns if self._is_exact_on_same_rows(column)]
            low = max(known, default=low)
            if len(known) == len(columns):
                high = min(high, sum(known))
        return _around(reading.bits, reading.bits_stderr, min(low, high), high)

    def _is_exact_on_same_rows(self, variable: int) -> bool:
        return sketch_of(self._store, variable) is None and self._store.size(variable)[0] == self.total()

    def entropies(self, groups: Sequence[Names], method: str = "plugin") -> list[float]:
        """Equal groups get one object, so that their errors cancel in a difference."""
        self._refuse_corrections(method)
        self._refuse_part(self._names)
        variables = [self._variables.variable_of(group) for group in groups]
        found = {variable: self._entropy_of_part(it) for variable, it in zip(variables, groups, strict=True)}
        return [found[variable] for variable in variables]

    def _refuse_corrections(self, method: str) -> None:
        measures.check_method(method)
        if method != "plugin":
            self._refuse(repr(method))

    def _entropy_of_part(self, names: Names) -> float:
        variable = self._variables.variable_of(names)
        if variable is None or variable == self._variable:
            self._refuse_part(names)
            return self._entropy()
        if self._is_exact_on_same_rows(variable):
            return self._store.entropy(variable)
        sketch = sketch_of(self._store, variable)
        if sketch is not None and sketch.counters.total == self.total():
            return SketchReader(self._store, self._variables, names, variable).entropy()
        if variable < self._store.width:
            return self._entropy(self._variables.members_of(self._variable).index(variable))
        cause = f", which does not say what {names} holds in its complete rows; count with "
        raise ValueError(Message(self._outgrown(), cause, Option("missing", "category"), ", or more memory"))

    def _difference(
        self, added: Sequence[float], taken: Sequence[float], method: str, bounds: Sequence[Names]
    ) -> Estimated:
        return clamped(difference(added, taken), 0, min(map(self._highest_entropy, bounds)))

    def _highest_entropy(self, names: Names) -> float:
        try:
            bits = self._entropy_of_part(names)
        except ValueError:
            return math.inf
        return bits.high if isinstance(bits, Estimated) else bits

    def normalized_entropy(self) -> Estimated:
        bits, distinct = self._entropy(), self.distinct()
        ends = (bits, distinct), (bits.low, distinct.high), (bits.high, distinct.low)
        return Estimated(*(measures.normalized_entropy(*end) for end in ends))

    def estimate(self, method: str) -> measures.Estimate:
        self._refuse_corrections(method)
        bits = self._entropy()
        return measures.Estimate(float(bits), self._reading().bits_stderr, bits.low, bits.high)

    def most_common(self, n: int | None) -> list[tuple[Any, Estimated]]:
        """Each count is what was seen since the value became a heavy hitter; its interval is certain."""
        self._refuse_part(self._names)
        check_n(n)
        hitters, counters = self._sketch.heavy_hitters, self._sketch.counters
        table, columns = hitters.table(), self._variables.members_of(self._variable)
        places, hits = list(map(counters.place, table[:, 0].tolist())), table[:, 1].tolist()
        unclaimed = dict(zip(places, counters.array()[places].tolist(), strict=True))
        for place, seen in zip(places, hits, strict=True):
            unclaimed[place] -= seen
        parts = [
            hitters.column(part, self._store.dictionaries[columns[part]].spellings).tolist()
            for part in self._variables.find(self._names)[1]
        ]
        values = parts[0] if len(parts) == 1 else list(zip(*parts, strict=True))
        return [
            (values[at], Estimated(hits[at], hits[at], hits[at] + unclaimed[places[at]]))
            for at in sorted(range(len(hits)), key=lambda at: -hits[at])[:n]
        ]


def _around(value: float, stderr: float, lowest: float, highest: float) -> Estimated:
    value = min(max(value, lowest), highest)
    return clamped(Estimated(value, value - _Z95 * stderr, value + _Z95 * stderr), lowest, highest)


def _deconvolve(counters: Counters, apart: list[tuple[int, int]]) -> Deconvolved:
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
