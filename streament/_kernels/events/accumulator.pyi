from collections.abc import Callable, Hashable
from typing import Any

from typing_extensions import disjoint_base

from ..base.lock import Lock
from ..columns.column import Column
from ..columns.converter import Converter
from ..stores.exact import ExactStore

READ_ONLY: str

@disjoint_base
class LockedStore:
    store: ExactStore
    names: tuple[Hashable, ...]
    positions: tuple[int, ...]
    converters: tuple[Converter | None, ...] | None
    declared_variables: dict[Hashable, int]
    @property
    def lock(self) -> Lock: ...
    def count_few(self, containers: tuple[Any, ...], to_column: Callable[[Any], Column]) -> bool: ...

@disjoint_base
class Events:
    _counts: Any
    _sum: Any
    _view: tuple[Hashable, ...] | None

class ValueEvents(Events):
    def add(self, x: object, weight: float = ..., time: object = None) -> None: ...
    def entropy(self, base: float = ..., method: str = ...) -> float: ...

class RecordEvents(Events):
    def add(self, x: object, weight: float = ..., time: object = None) -> None: ...
    def entropy(self, column: Hashable, base: float = ..., method: str = ...) -> float: ...
