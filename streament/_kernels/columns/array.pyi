from typing import Self

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from .column import Column

@disjoint_base
class ArrayColumn(Column):
    def with_mask(self, mask: NDArray[np.bool_]) -> Self: ...
    def with_validity(self, bitmap: NDArray[np.uint8], first_bit: int) -> Self: ...
