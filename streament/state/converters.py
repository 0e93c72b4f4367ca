"""Stand-ins for the convert= functions that a saved state cannot hold."""

import pickle
from collections.abc import Callable, Hashable
from typing import Any, NoReturn

from .steps import FUNCTION


class LostFunction:
    """Refuses values, which would be counted raw among converted ones. Pickles name this class."""

    operation, arguments = FUNCTION, ()

    def __init__(self, column: Hashable) -> None:
        self.column = column

    def __call__(self, value: object) -> NoReturn:
        self.refuse()

    def refuse(self) -> NoReturn:
        raise ValueError(
            f"column {self.column!r} was counted through a convert= function that was not saved with it. To "
            f"count more rows, give it back: se.load(path, convert={{{self.column!r}: function}}), or "
            "merge this profile into a new one that has it"
        )


def is_picklable(function: Callable[[Any], object]) -> bool:
    try:
        pickle.dumps(function)
    except Exception:  # what a lambda, a closure or a __reduce__ raises is not specified
        return False
    return True
