import numpy as np
from numpy.typing import NDArray

from ..values.dictionary import Dictionary

def row_hashes(
    dictionaries: list[Dictionary], columns: list[NDArray[np.uint32]], seed: int
) -> NDArray[np.uint32]: ...
def entropy_of_multiplicities(counts: NDArray[np.int64], multiplicities: NDArray[np.int64]) -> float: ...
