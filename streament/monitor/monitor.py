"""Feeds an accumulator, stops for the rules every tenth of a window, and tells the hooks."""

import inspect
import logging
import math
import os
import time as wall
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from .._kernels.events.monitor import MonitorEvents
from .._kernels.stores.forgetting import Clock, Forgetting
from .._kernels.times.instants import NO_TIME, BadTime, instant
from ..base.quantities import as_datetime
from ..containers.chunk import Chunk
from ..counts.accumulator import counts_of, is_view
from ..counts.batches import batches_for
from ..counts.feed import Batch, Feed
from ..histogram import Histogram
from ..profile import Profile
from .alerts import Alert
from .gauge import CHECKS_PER_WINDOW, HALF_LIVES_PER_WINDOW, FadingVolume, Volume
from .rules import Rule, Shift
from .watcher import Status, Watcher, watcher_for

Hook = Callable[[Alert], object]
When = int | Callable[[], int | None] | None  # nanoseconds, a way to find them, or unknown
Watched = TypeVar("Watched", bound=Profile | Histogram)

logger = logging.getLogger("streament.monitor")

_RECENT_ALERTS = 100


class Monitor(MonitorEvents, Generic[Watched]):
    """Watches a Profile or Histogram that has a window or decay. Give the events to the monitor.

    With no `rules`, every tracked variable gets a Shift. `on_alert` is a function of an Alert, or a list
    of them; without one, alerts are logged as warnings.

    >>> from streament import Below
    >>> monitor = Monitor(Histogram(window=100), [Below(0.5)], on_alert=lambda alert: print(alert.reason))
    >>> monitor.update(["a", "b"] * 100 + ["a"] * 100)
    entropy is 0.469 bits, below 0.5
    """

    def __init__(
        self,
        profile: Watched,
        rules: Rule | Iterable[Rule] | None = None,
        on_alert: Hook | Iterable[Hook] | None = None,
    ) -> None:
        if not isinstance(profile, Profile | Histogram) or is_view(profile):
            raise TypeError(f"a Monitor watches a whole Profile or Histogram, not {profile!r:.80}")
        self._counts = counts_of(profile)
        options = self._counts.options
        if not options.forgets:
            raise ValueError(
                'a Monitor needs counts that forget: pass window=10_000, window="5min" or half_life= '
                f"to the {type(profile).__name__}"
            )
        super().__init__(profile.add, self._counts.lock, options.by_time, options.window is not None)
        self.profile = profile
        chosen = [rules] if isinstance(rules, Rule) else list(rules or ())
        chosen = chosen or [Shift(variable) for variable in self._counts.variables.tracked()]
        self._watchers = [watcher_for(rule, self._counts) for rule in chosen]
        self._hooks = _checked_hooks(on_alert)
        self._recent: deque[Alert] = deque(maxlen=_RECENT_ALERTS)
        self._delivering_in: int | None = None  # a process id, since a fork leaves that thread behind

        self._length = options.window or math.ceil(HALF_LIVES_PER_WINDOW * (options.half_life or 0))
        self._fading = None if options.window else FadingVolume()
        self._step = self._position_at_step = 0  # of the last check
        self._origin = NO_TIME if self._by_time else 0
        self._due = NO_TIME if self._by_time else self._mark(1)

    def update(self, xs: Any, weights: Any = None, times: Any = None) -> None:
        """Count a batch, as the profile's `update` does. The alerts are those of one `add` after another."""
        chunk = xs if isinstance(xs, Chunk) else None
        try:
            self._counts.update(batches_for(self._counts, xs, weights, times), partial(self._feed, chunk))
        finally:
            self.poll()

    def advance(self, time: object) -> None:
        """Move the clock of a window or decay by time forward, and run the checks up to then."""
        now = instant(time)
        with self._lock:
            if self._origin != NO_TIME and self._by_time:
                self._check_before(now + 1, self._store.clock != Clock.WALL)
            self.profile.advance(time)
        self._deliver()

    def poll(self) -> None:
        """Run the checks that the wall clock has made due. Call it now and then if events may stop."""
        with self._lock:
            if self._store.clock == Clock.WALL and self._origin != NO_TIME:
                self._check_before(wall.time_ns(), False)
        self._deliver()

    @property
    def rules(self) -> list[Rule]:
        return [watcher.rule for watcher in self._watchers]

    @property
    def position(self) -> int:
        """The events so far. In a window a row of weight w is w events, and under decay it is one."""
        return self._position

    @property
    def firing(self) -> list[Alert]:
        """The alerts that have fired and are not resolved."""
        self.poll()
        with self._lock:
            return [watcher.alert for watcher in self._watchers if watcher.alert]

    @property
    def alerts(self) -> list[Alert]:
        """The last 100 alerts, firing or resolved, oldest first."""
        self.poll()
        with self._lock:
            return list(self._recent)

    @property
    def status(self) -> list[Status]:
        """Each rule's state, value and expected value at the last check."""
        self.poll()
        with self._lock:
            return [watcher.status for watcher in self._watchers]

    def __repr__(self) -> str:
        firing = sum(watcher.is_firing for watcher in self._watchers)
        return f"<Monitor({self.rules}): {self._position:,} events, {firing} firing>"

    @property
    def _store(self) -> Forgetting:
        store = self._counts.store
        assert isinstance(store, Forgetting)
        return store

    def _mark(self, step: int) -> int:
        """The position or the time of a check, rounded up."""
        return self._origin + (step * self._length + CHECKS_PER_WINDOW - 1) // CHECKS_PER_WINDOW

    def _last_step_by(self, mark: int) -> int:
        return (mark - self._origin) * CHECKS_PER_WINDOW // self._length

    def _feed(self, chunk: Chunk | None, feed: Feed, batch: Batch) -> None:
        """Count a batch in pieces that end where checks are due. Hooks run between the pieces."""
        rows, start = batch.rows, 0
        weights = batch.weights if self._by_weight else None
        events = None if weights is None else np.concatenate([[0], np.cumsum(weights)])  # before each row
        clock = np.maximum.accumulate(batch.times) if self._by_time and batch.times is not None else None
        while start < rows:
            with self._lock:
                if clock is not None:
                    self._check_before(int(clock[start]), True)
                    stop = int(clock.searchsorted(min(self._due, int(clock[-1])), "right"))
                elif self._by_time:
                    self._check_before(wall.time_ns(), False)
                    stop = rows
                elif events is None:
                    stop = min(rows, start + self._due - self._position)
                else:
                    wanted = int(events[start]) + self._due - self._position
                    stop = rows if wanted > events[-1] else int(events.searchsorted(wanted))
                before = feed.counted
                try:
                    self._counts.feed(feed, batch if stop - start == rows else batch.slice(start, stop))
                finally:
                    done = feed.counted - before
                    self._position += done if events is None else int(events[start + done] - events[start])
                    if not self._by_time and self._position >= self._due:
                        self._check_here(partial(_time_of_row, start + done - 1, batch, chunk))
            start = stop
            self._deliver()

    def _check_here(self, time: When) -> None:
        self._check(self._last_step_by(self._position), time)

    def _check_before(self, now: int, has_times: bool) -> None:
        """Run the checks of all earlier times, each on the window as it was then."""
        if now <= self._due:
            return
        store = self._store
        if store.clock == (Clock.WALL if has_times else Clock.EVENT_TIMES):
            store.check(False, 0, has_times)  # refuses to mix the two, before the clock moves
        if self._origin == NO_TIME:
            self._origin = max(now, store.now)
            self._due = self._mark(1)
        clock = store.clock
        store.resume(Clock.EVENT_TIMES, store.now)  # or each read would catch up with the wall clock
        try:
            while self._due < now:
                store.advance(self._due)
                volume = self._check(self._last_step_by(self._due), self._due)
                if volume.events < 0.5 and not any(watcher.is_firing for watcher in self._watchers):
                    # Nothing can happen in the rest of the gap.
                    self._due = max(self._due, self._mark(self._last_step_by(now - 1)))
        finally:
            store.resume(clock, store.now)

    def _check(self, step: int, time: When) -> Volume:
        if self._fading is None:
            total = self._store.total()
            volume = Volume(total, total, total, not self._by_time and total == self._length)
        else:
            self._fading.step(self._position - self._position_at_step, step - self._step)
            volume = self._fading.volume(not self._by_time)
        self._step, self._position_at_step, self._due = step, self._position, self._mark(step + 1)
        if step >= CHECKS_PER_WINDOW:
            for watcher in self._watchers:
                if watcher.check(step, volume):
                    self._announce(watcher, time)
        return volume

    def _announce(self, watcher: Watcher, time: When) -> None:
        rule, _, value, expected, _ = watcher.status
        reason, drivers = watcher.explain()
        time = time() if callable(time) else time
        alert = Alert(
            rule,
            rule.columns,
            "firing" if watcher.is_firing else "resolved",
            value,
            expected,
            self._position,
            as_datetime(wall.time_ns() if time is None else time),
            drivers,
            reason,
        )
        watcher.alert = alert if watcher.is_firing else None
        self._recent.append(alert)
        self._outbox.append(alert)

    def _deliver(self) -> None:
        """Call the hooks, outside the lock. One thread does it at a time, which keeps alerts in order."""
        while self._outbox:
            with self._lock:
                if not self._outbox or self._delivering_in == os.getpid():
                    return
                alert, self._delivering_in = self._outbox.pop(0), os.getpid()
            try:
                for hook in self._hooks:
                    try:
                        hook(alert)
                    except Exception:
                        logger.exception("the hook %r failed on this alert: %s", hook, alert)
            finally:
                self._delivering_in = None


def _time_of_row(row: int, batch: Batch, chunk: Chunk | None) -> int | None:
    try:
        times = chunk.times if chunk is not None and batch.times is None else batch.times
    except BadTime:  # a window of events does not need them
        return None
    return None if times is None else int(times[row])


def _checked_hooks(on_alert: Hook | Iterable[Hook] | None) -> list[Hook]:
    if on_alert is None:
        return [partial(logger.warning, "%s")]
    hooks = list(on_alert) if isinstance(on_alert, Iterable) and not callable(on_alert) else [on_alert]
    for hook in hooks:
        if not callable(hook):
            raise TypeError(f"on_alert needs a function of an Alert, not {hook!r}")
        if inspect.iscoroutinefunction(hook):
            raise TypeError(
                f"nothing would await {hook!r}; pass "
                "lambda alert: asyncio.run_coroutine_threadsafe(hook(alert), loop)"
            )
    return hooks
