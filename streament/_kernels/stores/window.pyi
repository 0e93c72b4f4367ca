from typing import final

import numpy as np
from numpy.typing import NDArray

from ..columns.column import Column
from .forgetting import Forgetting

@final
class Window(Forgetting):
    def __init__(
        self, width: int, joints: tuple[tuple[int, ...], ...], drop_missing: bool, by_time: bool, length: int
    ) -> None: ...
    def events(self) -> tuple[list[Column], NDArray[np.int64] | None, NDArray[np.int64] | None]: ...
