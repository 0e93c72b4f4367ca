"""One rule at work in one monitor: when it fires, when it resolves, and why."""

import math
from collections import deque
from typing import Literal, NamedTuple

from ..base.text import escape
from ..counts.comparison import Comparison, Driver
from ..counts.counts import Counts
from ..counts.distribution import Distribution
from ..errors import ColumnError
from ..measures.units import LN2
from .alerts import Alert
from .gauge import CHECKS_PER_WINDOW, Gauge, Volume
from .rules import Drift, Rule, Shift, Threshold
from .usual import Usual

_DRIVERS = 5
# An alert resolves after three checks in a row that are clearly in order, or three windows that barely are.
_CLEAR, _BARELY, _ENOUGH_CALM = CHECKS_PER_WINDOW, 1, 3 * CHECKS_PER_WINDOW
_THRESHOLD_MARGIN = 0.05
_SHIFT_MARGIN = 0.4
_FAINT = 1e-3  # of the mean count, so all such values together hold less than this share

State = Literal["filling", "learning", "sparse", "ok", "firing"]


class Status(NamedTuple):
    """Where a rule stood at the last check. A number that is not known yet is NaN."""

    rule: Rule
    state: State
    value: float
    expected: float
    times_fired: int


class Verdict(NamedTuple):
    value: float
    expected: float
    excess: float  # how far past its limit the value is; NaN if that cannot be told
    margin: float  # how far inside the limit is clearly in order


class Watcher:
    """Subclasses judge a window. This class adds the hysteresis and the explanation."""

    def __init__(self, rule: Rule, counts: Counts) -> None:
        is_named = counts.variables.is_named
        if is_named and not rule.columns:
            raise ColumnError(f"{rule} needs a column; the profile has {list(counts.variables.names)}")
        if not is_named and (rule.columns or rule.given):
            raise ColumnError(f"a Histogram has no columns, so leave the name out of {rule}")
        self.rule = rule
        self.gauge = Gauge(counts, rule.columns or (None,), rule.given)
        self.status = Status(rule, "filling", math.nan, math.nan, 0)
        self.is_firing = False
        self.alert: Alert | None = None  # the open one
        self.times_fired = 0
        self._calm = 0
        self._next_sample = 0
        self._ordinary: deque[Distribution] = deque(maxlen=2)  # the newer may hold the start of the trouble

    def check(self, step: int, whole: Volume) -> bool:
        """Judge the window as it is now, and say whether that made the rule fire or resolve."""
        volume = self.gauge.volume(whole)
        fewest = self.rule.min_events
        if fewest is None:
            fewest = 0 if volume.is_fixed else self.rule.fewest_events()
        is_sparse = not volume.events or volume.events < (fewest / 2 if self.is_firing else fewest)
        verdict = self._judge(volume)
        was_firing = self.is_firing
        if verdict.excess > 0 and not is_sparse:
            self.is_firing, self._calm = True, 0
        elif was_firing:
            self._calm += _BARELY if verdict.excess > -verdict.margin and not is_sparse else _CLEAR
            self.is_firing = self._calm < _ENOUGH_CALM

        state: State = "sparse" if is_sparse else "learning" if math.isnan(verdict.excess) else "ok"
        self.times_fired += self.is_firing and not was_firing
        self.status = Status(self.rule, "firing" if self.is_firing else state, *verdict[:2], self.times_fired)
        if self.is_firing != was_firing:
            self._next_sample = step + CHECKS_PER_WINDOW
            return True
        if step >= self._next_sample and volume.events > 1:
            self._next_sample = step + CHECKS_PER_WINDOW
            self._learn(verdict.value, volume)
        return False

    def _judge(self, volume: Volume) -> Verdict:
        raise NotImplementedError

    def _learn(self, value: float, volume: Volume) -> None:
        """Take note of a window that overlaps none noted before."""
        if not self.is_firing:
            self._ordinary.append(self.gauge.distribution())

    def _reference(self) -> Distribution | None:
        return self._ordinary[0] if self._ordinary else None

    def _describe(self, value: float, expected: float) -> str:
        raise NotImplementedError

    def explain(self) -> tuple[str, list[Driver]]:
        """The reason for the change that `check` has just reported, and the values behind it."""
        reason = self._describe(self.status.value, self.status.expected)
        if self.alert is not None:
            is_sparse = self.status.state == "sparse"
            return "too few events are left to judge" if is_sparse else reason, self.alert.drivers
        window, reference = self.gauge.distribution(), self._reference()
        if reference is not None and len(reference.counts):
            try:
                return reason, Comparison(window, reference, self.gauge.names).drivers(_DRIVERS)
            except TypeError as error:  # text against numbers, which must not be raised into a request
                reason += f" ({escape(str(error))})"
        total = window.counts.sum().item()
        return reason, [
            Driver(value, count / total, math.nan) for value, count in window.heaviest(_DRIVERS).items()
        ]


class ThresholdWatcher(Watcher):
    rule: Threshold

    def _judge(self, volume: Volume) -> Verdict:
        bits, threshold = self.gauge.entropy(), self.rule.threshold
        return Verdict(bits, threshold, self.rule.sign * (bits - threshold), _THRESHOLD_MARGIN * threshold)

    def _describe(self, value: float, expected: float) -> str:
        side = "above" if value > expected else "below" if value < expected else "at"
        return f"entropy is {value:.3f} bits, {side} {expected:g}"


class DriftWatcher(Watcher):
    rule: Drift

    def __init__(self, rule: Drift, counts: Counts) -> None:
        super().__init__(rule, counts)
        self._baseline = rule.baseline.complete_rows() if self.gauge.drops_missing else rule.baseline

    def _judge(self, volume: Volume) -> Verdict:
        window, limit = self.gauge.distribution(), self.rule.threshold
        if not len(window.counts) or not volume.samples:
            return Verdict(0.0, limit, math.nan, 0)
        if window.counts.dtype.kind == "f":  # most of what decay still holds weighs next to nothing
            window = window.rows(window.counts >= _FAINT * window.counts.mean())
        _, by_chance, adjusted = self._baseline.divergence(window, volume.samples)
        if not volume.is_fixed:
            # By chance, JS is about this unit times a chi-squared variable. A thin window must pass its tail.
            unit = (1 / volume.samples + 1 / self._baseline.size) / (8 * LN2)
            limit = max(limit, 5 * math.sqrt(2 * by_chance * unit) + 20 * unit)
        return Verdict(adjusted, self.rule.threshold, adjusted - limit, 4 * _THRESHOLD_MARGIN * limit)

    def _learn(self, value: float, volume: Volume) -> None:
        pass

    def _reference(self) -> Distribution:
        return self._baseline.distribution

    def _describe(self, value: float, expected: float) -> str:
        return f"adjusted JS from the baseline is {value:.3f}, with a limit of {expected:g}"


class ShiftWatcher(Watcher):
    rule: Shift

    def __init__(self, rule: Shift, counts: Counts) -> None:
        super().__init__(rule, counts)
        self._usual = Usual(self.gauge)
        self._candidate: Usual | None = None  # learns while the rule fires, in case the change lasts
        self._adopted_during = -1  # the value of times_fired when a candidate last took over

    def _judge(self, volume: Volume) -> Verdict:
        bits = self.gauge.entropy()
        if not self.is_firing:
            self._candidate = None
        if not self._usual.is_ready:
            return Verdict(bits, math.nan, math.nan, 0)
        level, tolerance = self._usual.expect(volume, self.rule.sigmas)
        tolerance = max(tolerance, self.rule.min_change)
        return Verdict(bits, level, abs(bits - level) - tolerance, _SHIFT_MARGIN * tolerance)

    def _learn(self, value: float, volume: Volume) -> None:
        window = self.gauge.distribution()
        if not self.is_firing:
            self._ordinary.append(window)
            return self._usual.learn(value, volume, window)
        candidate = self._candidate = self._candidate or Usual(self.gauge)
        candidate.learn(value, volume, window)
        if candidate.is_ready:
            self._usual, self._candidate, self._adopted_during = candidate, None, self.times_fired
            self._ordinary.extend([window, window])

    def _describe(self, value: float, expected: float) -> str:
        if self.is_firing:
            moved = "rose" if value > expected else "fell"
            return f"entropy {moved} to {value:.3f} bits from a usual {expected:.3f}"
        if self._adopted_during == self.times_fired:
            return f"the change has lasted, so {expected:.3f} bits is now the usual level"
        return f"entropy is back at {value:.3f} bits, near the usual {expected:.3f}"


def watcher_for(rule: Rule, counts: Counts) -> Watcher:
    if isinstance(rule, Threshold):
        return ThresholdWatcher(rule, counts)
    if isinstance(rule, Drift):
        return DriftWatcher(rule, counts)
    if isinstance(rule, Shift):
        return ShiftWatcher(rule, counts)
    raise TypeError(f'a rule is an Above, Below, Drift or Shift, such as Shift("ip"), not {rule!r}')
