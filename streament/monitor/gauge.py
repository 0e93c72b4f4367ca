"""What a rule reads: one variable of an accumulator, and how many events stand behind it."""

import math
from typing import NamedTuple

from ..counts.counts import Counts
from ..counts.distribution import Distribution
from ..counts.variables import Names

CHECKS_PER_WINDOW = 10
HALF_LIVES_PER_WINDOW = 5

_FADE_PER_CHECK = 2 ** (-HALF_LIVES_PER_WINDOW / CHECKS_PER_WINDOW)


class Volume(NamedTuple):
    """How much a window holds. The three numbers differ only under decay, where events weigh unequally."""

    events: float
    samples: float  # the size of a plain sample that is as noisy
    breadth: float  # 2 ** (the entropy that the events would have if no value recurred)
    is_fixed: bool  # the user chose it, so it is never too small


class FadingVolume:
    """Follows the weights of decaying events from one check to the next."""

    def __init__(self) -> None:
        self._weights = self._squares = self._surprisals = 0.0

    def step(self, arrivals: int, checks: int = 1) -> None:
        """Let some checks pass. The arrivals are taken to come in the middle of the last interval."""
        fade, fresh = _FADE_PER_CHECK**checks, math.sqrt(_FADE_PER_CHECK)
        self._surprisals = fade * (self._surprisals - self._weights * checks * math.log2(_FADE_PER_CHECK))
        self._surprisals -= arrivals * fresh * math.log2(fresh)
        self._weights = fade * self._weights + arrivals * fresh
        self._squares = fade**2 * self._squares + arrivals * fresh**2

    def volume(self, is_fixed: bool) -> Volume:
        if self._squares < 1e-100:
            return Volume(0, 0, 0, False)
        breadth = self._weights * 2 ** (self._surprisals / self._weights)
        return Volume(self._weights, self._weights**2 / self._squares, breadth, is_fixed)


class Gauge:
    """The entropy of `columns` given `given`. Its caller holds the lock of the counts."""

    def __init__(self, counts: Counts, columns: Names, given: Names) -> None:
        self._counts, self._columns, self._given = counts, columns, given
        self.names = tuple(dict.fromkeys(columns + given))
        self.given_parts = [self.names.index(name) for name in given]
        counts.variables.find(self.names)
        options = counts.options
        self.drops_missing = options.missing == "drop"
        self.volume_varies = options.by_time or self.drops_missing

    def entropy(self) -> float:
        return self._counts.reader(self.names).conditional_entropy(self._columns, self._given)

    def distribution(self) -> Distribution:
        return self._counts.distribution(self.names, "a rule")

    def volume(self, whole: Volume) -> Volume:
        """The part of the whole that this gauge's measures use."""
        if not (total := self._counts.store.total()):
            return Volume(0, 0, 0, False)
        if not self.drops_missing:
            return whole
        share = self._counts.reader(self.names).total() / total
        return Volume(
            whole.events * share, whole.samples * share, whole.breadth * share, whole.is_fixed and share > 0.5
        )
