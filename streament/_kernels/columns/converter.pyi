from collections.abc import Callable
from typing import Any, Self

from typing_extensions import disjoint_base

from .column import Column

@disjoint_base
class Converter:
    def __new__(cls, function: Callable[[Any], object], name: object) -> Self: ...
    @property
    def function(self) -> Callable[[Any], object]: ...
    def __call__(self, value: object) -> object: ...
    def apply(self, column: Column) -> Column: ...
