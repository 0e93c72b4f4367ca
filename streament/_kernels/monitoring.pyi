from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from .columns import Column
from .dictionary import Dictionary
from .guard import Guard

@disjoint_base
class MonitorEvents:
    _position: int
    _due: int
    def __init__(self, count: Callable[..., None], guard: Guard, by_time: bool, by_weight: bool) -> None: ...
    @property
    def _guard(self) -> Guard: ...
    @property
    def _by_time(self) -> bool: ...
    @property
    def _by_weight(self) -> bool: ...
    @property
    def _outbox(self) -> list[Any]: ...
    def add(self, x: object, weight: float = ..., time: object = None) -> None: ...

def look_up(column: Column, dictionary: Dictionary) -> NDArray[np.int64]: ...
