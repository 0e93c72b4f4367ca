from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from .array import ArrayColumn

@disjoint_base
class OffsetColumn(ArrayColumn):
    def __new__(cls, offsets: NDArray[Any], content: NDArray[np.uint8], is_text: bool) -> Self: ...

@disjoint_base
class ViewColumn(ArrayColumn):
    def __new__(cls, views: NDArray[Any], buffers: tuple[NDArray[np.uint8], ...], is_text: bool) -> Self: ...
