from typing import Any

import numpy as np
from numpy.typing import NDArray

def group_integers(counts: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
def group_integer_pairs(
    p: NDArray[Any], q: NDArray[Any]
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]: ...
