import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import disjoint_base

def entropy_bits(counts: ArrayLike) -> float: ...
def summarize_groups(
    groups: ArrayLike, counts: ArrayLike, group_count: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64], NDArray[np.int64]]: ...

@disjoint_base
class CellCounts: ...
