from typing import Any, Self

from numpy.typing import DTypeLike, NDArray
from typing_extensions import disjoint_base

from .array import ArrayColumn

@disjoint_base
class WordColumn(ArrayColumn): ...

class NumberColumn(WordColumn):
    def __new__(cls, rows: NDArray[Any]) -> Self: ...

@disjoint_base
class TimeColumn(WordColumn):
    def __new__(cls, rows: NDArray[Any], dtype: DTypeLike | None = None, utc: bool = False) -> Self: ...
