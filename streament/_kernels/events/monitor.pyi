from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from ..base.lock import Lock
from ..columns.column import Column
from ..values.dictionary import Dictionary

@disjoint_base
class MonitorEvents:
    _position: int
    _due: int
    def __init__(self, count: Callable[..., None], lock: Lock, by_time: bool, by_weight: bool) -> None: ...
    @property
    def _lock(self) -> Lock: ...
    @property
    def _by_time(self) -> bool: ...
    @property
    def _by_weight(self) -> bool: ...
    @property
    def _outbox(self) -> list[Any]: ...
    def add(self, x: object, weight: float = ..., time: object = None) -> None: ...

def look_up(column: Column, dictionary: Dictionary) -> NDArray[np.int64]: ...
