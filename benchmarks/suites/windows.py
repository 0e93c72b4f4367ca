"""A window of 10,000 over 1M events, Zipf on 10,000 values (river has no window, so it does less)"""

from collections import deque
from collections.abc import Iterator
from functools import partial
from math import log2

import streament as se

from ..data import Data, seeded, zipf
from ..harness import OURS, Contenders, Job

EVENTS, WINDOW, DISTINCT = 1_000_000, 10_000, 10_000


class HandWritten:
    """O(1) per event, with the change in c * log2(c) tabulated. Unlike ours, its float sum drifts."""

    def __init__(self, size: int) -> None:
        self.size, self.events, self.counts, self.terms = size, deque(), {}, 0.0
        self.steps = [0.0] + [(c + 1) * log2(c + 1) - c * log2(c) for c in range(1, size + 1)]

    def add(self, value: object) -> None:
        counts, events = self.counts, self.events
        count = counts.get(value, 0)
        counts[value] = count + 1
        self.terms += self.steps[count]
        events.append(value)
        if len(events) > self.size:
            oldest = events.popleft()
            if count := counts[oldest] - 1:
                counts[oldest] = count
                self.terms -= self.steps[count]
            else:
                del counts[oldest]

    def entropy(self) -> float:
        total = len(self.events)
        return log2(total) - self.terms / total


def after_each(values: list, add, entropy) -> float:
    for value in values:
        add(value)
        bits = entropy()
    return bits


def per_event(data: Data, rival: str) -> Contenders:
    values = [f"/page/{rank}" for rank in zipf(seeded("window"), DISTINCT, data.rows(EVENTS)).tolist()]

    def loop(make) -> float:
        window = make()
        return after_each(values, window.add, window.entropy)

    def river() -> None:
        from river.stats import Entropy

        statistic = Entropy()
        after_each(values, statistic.update, statistic.get)

    theirs = river if rival == "river" else partial(loop, partial(HandWritten, WINDOW))
    return {OURS: partial(loop, partial(se.Histogram, window=WINDOW)), rival: theirs}


def integer_array(data: Data) -> Contenders:
    array = zipf(seeded("window"), DISTINCT, data.rows(EVENTS))
    values = array.tolist()

    def by_hand() -> float:
        window = HandWritten(WINDOW)
        add = window.add
        for value in values:
            add(value)
        return window.entropy()

    return {OURS: lambda: se.Histogram(array, window=WINDOW).entropy(), "deque and dict": by_hand}


def jobs(data: Data) -> Iterator[Job]:
    yield Job("add and entropy() of strings, by hand", partial(per_event, data, "deque and dict"), goal=5)
    yield Job("add and entropy() of strings, river", partial(per_event, data, "river"), goal=15)
    yield Job("an integer array, read once", partial(integer_array, data), goal=20)
