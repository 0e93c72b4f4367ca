from typing import Any, final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from .exact import ExactStore

def set_large(entries: int) -> int: ...

@disjoint_base
class Deferring(ExactStore):
    def catch_up_on(self, variable: int) -> None: ...
    def count_of(self, variable: int, values: tuple[object, ...]) -> float: ...
    def table(self, variable: int) -> tuple[tuple[NDArray[np.uint32], ...], NDArray[Any]]: ...

@final
class Deferral: ...
