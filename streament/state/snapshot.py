"""What a saved state is in memory, and how its parts are read without trusting them."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError

T = TypeVar("T")
Metadata = dict[str, Any]

VERSION = 2
_LARGE = 255


class Snapshot:
    """Metadata that fits JSON, and flat arrays by name. As it is, for a pickle, it holds any Python value."""

    def __init__(
        self, metadata: Metadata | None = None, arrays: dict[str, NDArray[Any]] | None = None
    ) -> None:
        self.metadata = {"version": VERSION} if metadata is None else metadata
        self.arrays = {} if arrays is None else arrays
        if field(self.metadata, "version", int) > VERSION:
            raise NewerStateError(
                f"it is in version {self.metadata['version']} of the format, and this streament reads up to "
                f"version {VERSION}; upgrade streament"
            )
        require(self.metadata["version"] > 0, "its version is not one that ever existed")

    def encode(self, values: list[Any]) -> list[Any]:
        """Python values, in the form that goes into the metadata."""
        return values

    def decode(self, values: list[Any]) -> list[Any]:
        return values

    def take(self, name: str, kinds: str = "i") -> NDArray[Any]:
        """An array of one of these dtype kinds. Each is given once, so that what is left over shows."""
        require(name in self.arrays, f"{name} is absent")
        require(self.arrays[name].dtype.kind in kinds, f"{name} has the wrong type")
        return self.arrays.pop(name)

    def put_counts(self, name: str, counts: NDArray[Any]) -> None:
        """A whole count takes a byte, and the few that need more are listed apart."""
        if counts.dtype.kind == "f":
            self.arrays[name] = counts.copy()
            return
        small = np.minimum(counts, _LARGE, out=np.empty(len(counts), np.uint8), casting="unsafe")
        self.arrays |= {name: small, f"{name}-large": narrowed(counts[small == _LARGE])}

    def take_counts(self, name: str, is_float: bool) -> NDArray[Any]:
        if is_float:
            return self.take(name, "f")
        small, large = self.take(name, "u"), self.take(f"{name}-large")
        places = np.flatnonzero(small == _LARGE)
        require(len(places) == len(large), f"{name} has too few or too many large counts")
        counts = small.astype(np.promote_types(small.dtype, large.dtype))
        counts[places] = large
        return counts


class NewerStateError(DataError):
    """The state may be sound, but a later release wrote it."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise DataError(fault)


def field(metadata: object, name: str, kind: type[T]) -> T:
    if not isinstance(metadata, dict) or type(value := metadata.get(name)) is not kind:
        raise DataError(f'"{name}" is absent or of the wrong type')
    return value


def list_field(metadata: object, name: str, kind: type[T]) -> list[T]:
    items = field(metadata, name, list)
    require(all(type(item) is kind for item in items), f'"{name}" holds an item of the wrong type')
    return items


def integer_field(metadata: object, name: str, lowest: int = -(2**63)) -> int:
    number = field(metadata, name, int)
    require(lowest <= number < 2**63, f'"{name}" is out of range')
    return number


def narrowed(numbers: NDArray[Any]) -> NDArray[Any]:
    """A copy of numbers that are not negative, whole ones in the smallest signed type that holds them."""
    if numbers.dtype.kind == "f":
        return numbers.copy()
    return numbers.astype(np.min_scalar_type(-1 - int(numbers.max(initial=0))))
