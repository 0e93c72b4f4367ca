from collections.abc import Iterable
from typing import Self

from typing_extensions import disjoint_base

from .column import Column

@disjoint_base
class ObjectColumn(Column):
    def __new__(cls, items: Iterable[object]) -> Self: ...
    def only_type(self) -> type | None: ...
