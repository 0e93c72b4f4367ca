import numpy as np
from numpy.typing import NDArray

from ..columns.column import Column

NO_TIME: int

class BadTime(ValueError):
    row: int
    def __init__(self, message: str, row: int = 0) -> None: ...

def instant(value: object) -> int: ...
def instants(
    column: Column, time_format: str | None = None, *, lenient: bool = False, now: int | None = None
) -> NDArray[np.int64]: ...
