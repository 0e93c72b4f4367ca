"""A number that says it is an estimate."""

import math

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
