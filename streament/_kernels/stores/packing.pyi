from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..values.dictionary import Dictionary
from .exact import ExactStore

def pack_values(
    dictionary: Dictionary, ids: NDArray[Any] | None = None
) -> tuple[NDArray[np.uint8], NDArray[Any], NDArray[np.uint8], list[Any]]: ...
def unpack_values(
    dictionary: Dictionary,
    kinds: NDArray[Any],
    numbers: NDArray[Any],
    text: NDArray[Any],
    objects: list[Any],
    repeats: bool = False,
) -> Any: ...
def stored_counts(store: ExactStore, variable: int) -> NDArray[Any]: ...
def joint_ids(store: ExactStore, variable: int, cells: NDArray[Any]) -> tuple[NDArray[np.uint32], ...]: ...
def float_total(store: ExactStore) -> tuple[float, float]: ...
def restore_total(store: ExactStore, total: int | Sequence[float]) -> None: ...
def restore_column(store: ExactStore, column: int, counts: NDArray[Any]) -> None: ...
def restore_joint(
    store: ExactStore, variable: int, ids: Sequence[NDArray[Any]], counts: NDArray[Any]
) -> None: ...
