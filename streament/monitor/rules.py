"""The rules as users state them. They hold no state, so one rule may serve many monitors."""

import math
from collections.abc import Hashable
from numbers import Real
from typing import Any

from ..base.text import escape
from ..counts.variables import Names, as_names
from ..histogram import as_histogram
from ..profile import Profile
from .baseline import Baseline

FEWEST_EVENTS = 10


class Rule:
    """What all rules have. A rule on a Histogram names no column."""

    def __init__(self, column: Hashable, given: Hashable, min_events: float | None) -> None:
        self.columns: Names = () if column is None else as_names(column)
        self.given: Names = () if given is None else as_names(given)
        self.min_events = None if min_events is None else _amount("min_events", min_events)
        if self.given and set(self.columns) <= set(self.given):
            raise ValueError(f"the entropy of {column!r} given {given!r} is always 0")

    def _settings(self) -> list[str]:
        return []

    def fewest_events(self) -> float:
        """A window of time with fewer events than this says nothing, unless `min_events` is given."""
        return FEWEST_EVENTS

    def __repr__(self) -> str:
        arguments = [_spelt(self.columns), *self._settings()] if self.columns else self._settings()
        if self.given:
            arguments.append(f"given={_spelt(self.given)}")
        if self.min_events is not None:
            arguments.append(f"min_events={self.min_events:g}")
        return escape(f"{type(self).__name__}({', '.join(arguments)})")


class Threshold(Rule):
    sign: int  # of the side on which the rule fires

    def __init__(
        self,
        column: Hashable = None,
        threshold: float | None = None,
        *,
        given: Hashable = None,
        min_events: float | None = None,
    ) -> None:
        if threshold is None and isinstance(column, Real):
            column, threshold = None, float(column)
        super().__init__(column, given, min_events)
        self.threshold = _amount("the threshold", threshold)

    def _settings(self) -> list[str]:
        return [repr(self.threshold)]


class Above(Threshold):
    """Fires while an entropy is above a number of bits.

    >>> Above("status", 1.5, given="path")
    Above('status', 1.5, given='path')
    """

    sign = 1


class Below(Threshold):
    """Fires while an entropy is below a number of bits.

    >>> Below("ip", 3)
    Below('ip', 3.0)
    """

    sign = -1

    def fewest_events(self) -> float:
        # n events cannot have more than log2(n) bits.
        return max(FEWEST_EVENTS, 2 ** (min(self.threshold, 64) + 1))


class Drift(Rule):
    """Fires while the adjusted JS divergence from a baseline is above a threshold, between 0 and 1.

    The baseline is a Histogram, a Profile that tracks the column, a mapping of counts or probabilities,
    or a sequence of values. It is copied as it is now.
    """

    def __init__(
        self,
        column: Any = None,
        baseline: Any = None,
        threshold: float = 0.1,
        *,
        min_events: float | None = None,
    ) -> None:
        if isinstance(baseline, Real):
            baseline, threshold = None, float(baseline)
        if baseline is None:
            column, baseline = None, column
        if baseline is None or isinstance(baseline, str | bytes):
            raise TypeError('Drift needs a baseline, as in Drift("path", baseline["path"], 0.2)')
        super().__init__(column, None, min_events)
        self.threshold = _amount("the threshold", threshold)
        if not 0 < self.threshold < 1:
            raise ValueError(f"a threshold of adjusted JS is between 0 and 1, not {threshold}")
        histogram = baseline[self.columns] if isinstance(baseline, Profile) else as_histogram(baseline)
        self.baseline = Baseline.of(histogram, max(1, len(self.columns)))

    def _settings(self) -> list[str]:
        return [repr(self.threshold)]


class Shift(Rule):
    """Fires when an entropy leaves its usual level, which it learns from the first 20 windows on.

    It takes more than `sigmas` standard deviations, and more than `min_change` bits.

    >>> Shift(("path", "status"))
    Shift(('path', 'status'))
    """

    _DEFAULTS = (("sigmas", 5.0), ("min_change", 0.05))

    def __init__(
        self,
        column: Hashable = None,
        *,
        given: Hashable = None,
        sigmas: float = 5.0,
        min_change: float = 0.05,
        min_events: float | None = None,
    ) -> None:
        super().__init__(column, given, min_events)
        self.sigmas, self.min_change = _amount("sigmas", sigmas), _amount("min_change", min_change)

    def _settings(self) -> list[str]:
        return [
            f"{name}={getattr(self, name)}" for name, usual in self._DEFAULTS if getattr(self, name) != usual
        ]


def _spelt(names: Names) -> str:
    return repr(names[0] if len(names) == 1 else names)


def _amount(name: str, number: object) -> float:
    if isinstance(number, bool) or not isinstance(number, Real):
        raise TypeError(f"{name} must be a number, not {number!r}")
    if not 0 <= float(number) < math.inf:
        raise ValueError(f"{name} must be finite and not negative, not {number!r}")
    return float(number)
