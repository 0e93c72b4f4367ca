from enum import IntFlag

from typing_extensions import disjoint_base

from .exact import ExactStore

class Clock(IntFlag):
    UNSET = 0
    EVENT_TIMES = 1
    WALL = 2

@disjoint_base
class Forgetting(ExactStore):
    def __init__(
        self, width: int, joints: tuple[tuple[int, ...], ...], drop_missing: bool, by_time: bool
    ) -> None: ...
    @property
    def by_time(self) -> bool: ...
    @property
    def clock(self) -> Clock: ...
    @property
    def now(self) -> int: ...
    def advance(self, now: int) -> None: ...
    def resume(self, clock: Clock, now: int) -> None: ...
