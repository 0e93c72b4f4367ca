"""The options that Histogram and Profile share, and the store that each choice needs."""

import math
from datetime import timedelta
from numbers import Integral, Real
from typing import Literal, NamedTuple

import numpy as np

from .._kernels.sketch.budget import Budget, smallest_budget
from .._kernels.stores.decay import Decay
from .._kernels.stores.deferring import Deferring
from .._kernels.stores.exact import ExactStore
from .._kernels.stores.window import Window
from ..base.messages import Message, Option, counted
from ..base.quantities import format_span, parse_size, parse_span

Span = str | timedelta
Missing = Literal["category", "drop"]


class Options(NamedTuple):
    """`window` and `half_life` are in events or, if `by_time`, in nanoseconds. `memory` is in bytes."""

    window: int | None = None
    half_life: float | None = None
    by_time: bool = False
    memory: int | None = None
    missing: Missing = "category"

    @property
    def forgets(self) -> bool:
        return self.window is not None or self.half_life is not None

    def new_store(self, width: int, joints: tuple[tuple[int, ...], ...]) -> ExactStore:
        drop = self.missing == "drop"
        if self.window is not None:
            return Window(width, joints, drop, self.by_time, self.window)
        if self.half_life is not None:
            return Decay(width, joints, drop, self.by_time, self.half_life)
        if self.memory is None:
            return Deferring(width, joints, drop)
        if self.memory < (least := smallest_budget(width, joints, drop)):
            count = width + len(joints)
            cause = f" is {self.memory:,} bytes, too little for {counted(count, 'variable')}"
            advice = f'give it at least "{least >> 10}KiB"' + (", or track fewer" if count > 1 else "")
            raise ValueError(Message(Option("memory"), f"{cause}; {advice}"))
        return Budget(width, joints, drop, self.memory)

    def as_arguments(self) -> dict[str, object]:
        """The keyword arguments that give these options, but for the defaults."""
        lengths = {"window": self.window, "half_life": self.half_life}
        arguments: dict[str, object] = {
            name: format_span(int(length)) if self.by_time else length
            for name, length in lengths.items()
            if length is not None
        }
        if self.memory is not None:
            arguments["memory"] = self.memory
        if self.missing != "category":
            arguments["missing"] = self.missing
        return arguments


DEFAULTS = Options()


def parse_options(
    window: int | Span | None = None,
    half_life: float | Span | None = None,
    memory: int | str | None = None,
    missing: Missing = "category",
) -> Options:
    if missing not in ("category", "drop"):
        raise ValueError(f'missing must be "category" or "drop", not {missing!r}')
    if window is None and half_life is None and memory is None:
        return DEFAULTS if missing == "category" else Options(missing=missing)
    given = {"window": window, "half_life": half_life, "memory": memory}
    if len(names := [name for name, value in given.items() if value is not None]) > 1:
        raise ValueError(f"{' and '.join(names)} exclude one another: choose one")
    if memory is not None:
        return Options(memory=parse_size(memory), missing=missing)
    if isinstance(window, Span):
        return Options(window=parse_span(window), by_time=True, missing=missing)
    if isinstance(half_life, Span):
        return Options(half_life=parse_span(half_life), by_time=True, missing=missing)
    events = _events(names[0], given[names[0]])
    if half_life is not None:
        return Options(half_life=events, missing=missing)
    if events != int(events):
        raise ValueError(f'window must be a whole number of events or a span such as "0.5s", not {window!r}')
    return Options(window=int(events), missing=missing)


def _events(name: str, count: object) -> float:
    if isinstance(count, bool | np.timedelta64) or not isinstance(count, Real):
        raise TypeError(
            f'{name} must be a number of events, text such as "5min" or a timedelta, not {count!r}'
        )
    events = int(count) if isinstance(count, Integral) else float(count)
    if not (math.isfinite(events) and 0 < events < 2**62):
        raise ValueError(f"{name} must be above 0 and below 2**62, not {count!r}")
    return events
