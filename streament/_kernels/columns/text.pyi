from typing import Any, Self

from numpy.typing import NDArray
from typing_extensions import disjoint_base

from .array import ArrayColumn

class PaddedBytesColumn(ArrayColumn):
    def __new__(cls, rows: NDArray[Any]) -> Self: ...

@disjoint_base
class PaddedTextColumn(ArrayColumn):
    def __new__(cls, rows: NDArray[Any]) -> Self: ...

@disjoint_base
class StringDTypeColumn(ArrayColumn):
    def __new__(cls, rows: NDArray[Any]) -> Self: ...
