"""Applies a pure function to a column by calling it on the distinct values."""

from collections.abc import Callable
from typing import Any

from .._kernels.columns.column import CodedColumn, Column, KeyColumn
from .._kernels.columns.objects import ObjectColumn
from .._kernels.values.dictionary import Dictionary

CACHE_BYTES = 16 << 20


class ValueMap:
    """A function behind a bounded cache, for one thread at a time. A missing value stays missing."""

    def __init__(self, function: Callable[[Any], object], name: object) -> None:
        self.function, self.name = function, name
        self._forget()

    def _forget(self) -> None:
        self._inputs = Dictionary()
        self._outputs = KeyColumn(ObjectColumn([None]))

    def __call__(self, value: object) -> object:
        """Map one value."""
        return self.apply(ObjectColumn([value])).tolist()[0]

    def apply(self, column: Column) -> Column:
        if self._inputs.nbytes + self._outputs.nbytes > CACHE_BYTES:
            self._forget()
        try:
            codes = column.encode(self._inputs)
            if self._inputs.size > len(self._outputs):
                unseen = KeyColumn.of_dictionary(self._inputs, len(self._outputs))
                self._outputs.extend(ObjectColumn([self._call(value) for value in unseen]))
        except BaseException:
            self._forget()
            raise
        return CodedColumn(codes, self._outputs)

    def _call(self, value: object) -> object:
        try:
            return self.function(value)
        except Exception as error:
            error.add_note(f"while converting {value!r:.80} in column {self.name!r}")
            raise
