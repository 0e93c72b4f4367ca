import numpy as np
from numpy.typing import NDArray

def mutual_information(
    row_counts: NDArray[np.float64],
    row_repeats: NDArray[np.float64],
    column_counts: NDArray[np.float64],
    column_repeats: NDArray[np.float64],
    rows: float,
) -> float: ...
def js_divergence(
    counts: NDArray[np.float64], repeats: NDArray[np.float64], small: float, large: float
) -> float: ...
