"""A number that says it is an estimate."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

_MOST_DECIMALS = 6


class Estimated(float):
    """A float with an interval. It computes like any float, and prints marked.

    >>> Estimated(12.3123, 12.2876, 12.3391)
    ~12.31 [12.29, 12.34]
    """

    __slots__ = ("high", "low")
    low: float
    high: float

    def __new__(cls, value: float, low: float, high: float) -> "Estimated":
        self = super().__new__(cls, value)
        self.low, self.high = float(low), float(high)
        return self

    def __reduce__(self) -> tuple[type["Estimated"], tuple[float, float, float]]:
        return type(self), (float(self), self.low, self.high)

    def __repr__(self) -> str:
        width = self.high - self.low
        # Digits finer than the interval would be noise.
        decimals = math.ceil(math.log10(2) - math.log10(width)) if 0 < width < math.inf else 2
        decimals = min(max(decimals, 0 if abs(self) >= 100 else 2), _MOST_DECIMALS)
        return f"~{self:.{decimals}f} [{self.low:.{decimals}f}, {self.high:.{decimals}f}]"

    def mapped(self, rising: Callable[[float], float]) -> "Estimated":
        """The estimate of a function of this number, which must not fall as the number rises."""
        return Estimated(rising(float(self)), rising(self.low), rising(self.high))


def clamped(estimate: Estimated, lowest: float, highest: float) -> Estimated:
    return estimate.mapped(lambda number: float(max(lowest, min(number, highest))))


def share_of(part: float, whole: float) -> float:
    """part / whole, from 0 to 1. It is an estimate if the part is."""

    def share(top: float, bottom: float) -> float:
        return min(1.0, top / bottom) if bottom else float(top > 0)

    if not isinstance(part, Estimated):
        return share(part, whole)
    low, high = (whole.low, whole.high) if isinstance(whole, Estimated) else (whole, whole)
    return Estimated(share(part, whole), share(part.low, high), share(part.high, low))


def difference(added: Sequence[float], taken: Sequence[float]) -> Estimated:
    """One sum less another. Different objects err independently, and one that is on both sides cancels."""
    signs = Counter(map(id, added))
    signs.subtract(map(id, taken))
    value = below = above = 0.0
    for identity, term in {id(term): term for term in (*added, *taken)}.items():
        sign = signs[identity]
        value += sign * term
        if isinstance(term, Estimated):
            down, up = sorted((sign * (term.low - term), sign * (term.high - term)))
            below, above = math.hypot(below, down), math.hypot(above, up)
    return Estimated(value, value - below, value + above)
