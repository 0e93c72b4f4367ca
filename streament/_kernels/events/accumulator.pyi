from collections.abc import Callable, Hashable
from typing import Any

from typing_extensions import disjoint_base

from ..base.lock import Lock
from ..columns.column import Column
from ..stores.exact import ExactStore

@disjoint_base
class Events:
    _store: ExactStore
    @property
    def _lock(self) -> Lock: ...
    def _count_few(self, columns: tuple[Column, ...]) -> bool: ...

class ValueEvents(Events):
    def add(self, x: object, weight: float = ..., time: object = None) -> None: ...
    def entropy(self, base: float = ..., method: str = ...) -> float: ...

@disjoint_base
class RecordEvents(Events):
    _names: tuple[Hashable, ...]
    _positions: tuple[int, ...]
    _converters: tuple[Callable[[Any], object] | None, ...] | None
    _variable_of: dict[Hashable, int]
    def add(self, x: object, weight: float = ..., time: object = None) -> None: ...
    def entropy(self, column: Hashable, base: float = ..., method: str = ...) -> float: ...
