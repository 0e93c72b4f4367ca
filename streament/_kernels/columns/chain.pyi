from collections.abc import Iterable
from typing import Self

from typing_extensions import disjoint_base

from .column import Column

@disjoint_base
class ChainColumn(Column):
    def __new__(cls, parts: Iterable[Column]) -> Self: ...
