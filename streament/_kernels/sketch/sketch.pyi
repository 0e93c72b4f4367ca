from typing import Any, Self, final

from ..columns.column import Column
from .counters import Counters
from .heavy_hitters import HeavyHitters

@final
class CellColumn(Column): ...

@final
class Sketch:
    missing: int
    is_local: bool
    readings: dict[Any, Any]
    def __new__(
        cls, variable: int, members: tuple[int, ...], drop_missing: bool, part_bytes: int
    ) -> Self: ...
    @property
    def counters(self) -> Counters: ...
    @property
    def margins(self) -> tuple[Counters, ...]: ...
    @property
    def heavy_hitters(self) -> HeavyHitters: ...

def counter_bytes(arity: int, part_bytes: int) -> int: ...
