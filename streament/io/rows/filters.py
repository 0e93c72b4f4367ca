"""The tests of where=."""

from collections.abc import Iterable
from contextlib import suppress
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._kernels.columns.cleaning import ValueSet
from ..._kernels.columns.column import Column
from ..._kernels.columns.converter import Converter
from ..._kernels.columns.objects import ObjectColumn
from ...base.messages import Message, Option
from ...state.steps import Step, Steps, column_key, function_step
from ..options import AllBut, ReadOptions
from .cleaner import composed


def filter_steps(options: ReadOptions) -> Steps:
    """What a state records of the filters, and of the converters that they come after."""
    steps = {_filter_step(name, test) for name, test in options.where.items()}
    filtered = {step.column for step in steps}
    converters = (function_step("convert", name, function) for name, function in options.convert.items())
    return frozenset(steps.union(step for step in converters if step.column in filtered))


def _filter_step(name: str, test: Any) -> Step:
    if callable(test):
        return function_step("where", name, test)
    texts = sorted({_as_text(value) for value in _values_of(test)})
    return Step("where", column_key(name), "!=" if isinstance(test, AllBut) else "=", tuple(texts))


def _as_text(value: object) -> str:
    """As a command line gives it."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return "" if value is None else composed(str(value))


def _values_of(test: Any) -> list[Any]:
    return list(test) if isinstance(test, Iterable) and not isinstance(test, str | bytes) else [test]


class ValueFilter:
    """Keeps the rows that have one of some values or, for `AllBut`, none of them."""

    def __init__(self, name: str, test: Any, clean: bool) -> None:
        self._name, self._is_negated = name, isinstance(test, AllBut)
        self._values = _values_of(test)
        spellings: list[str | None] = [composed(it) for it in self._values if clean and isinstance(it, str)]
        if "" in spellings:  # an empty field is missing
            spellings.append(None)
        self._passing = ValueSet(ObjectColumn(self._values + spellings))
        self._knows_kind = False

    def check_against_text(self) -> None:
        """Refuse values that no text is equal to."""
        for value in self._values:
            opening = Message(Option("where"), f" compares the text in {self._name!r} with ")
            if isinstance(value, bool | np.bool_):
                advice = f"write it as the file does, such as {str(value).lower()!r}"
                raise TypeError(Message(opening, f"{value}, which never matches; {advice}"))
            if isinstance(value, Number) and value == value:
                cause = f"the number {value!r}, which never matches; write {str(value)!r}, or add "
                raise TypeError(Message(opening, cause, Option("convert", type(value).__name__, self._name)))

    def _match_kind(self, example: object) -> None:
        if isinstance(example, str):
            self.check_against_text()
        elif all(isinstance(value, str) for value in self._values):  # a command line can only give text
            self._passing = ValueSet(ObjectColumn([_typed_like(example, text) for text in self._values]))
        self._knows_kind = True

    def rows_in(self, column: Column) -> NDArray[np.intp]:
        if not self._knows_kind and (example := column.example()) is not None:
            self._match_kind(example)
        rows = self._passing.rows_in(column)
        return np.delete(np.arange(len(column)), rows) if self._is_negated else rows


class PredicateFilter:
    """Keeps the rows for whose value a function is true."""

    def __init__(self, name: str, predicate: Any) -> None:
        self._verdicts = Converter(lambda value: bool(predicate(value)), name)
        self._passing = ValueSet(ObjectColumn([True]))
        self._has_judged_missing = False

    def rows_in(self, column: Column) -> NDArray[np.intp]:
        verdicts = self._verdicts.apply(column)
        if not self._has_judged_missing and len(ValueSet(ObjectColumn([None])).rows_in(verdicts)):
            self._has_judged_missing = True
            with suppress(Exception):  # most predicates raise on None, which means no
                if self._verdicts.function(None):
                    self._passing = ValueSet(ObjectColumn([True, None]))
        return self._passing.rows_in(verdicts)


def _typed_like(example: object, text: str) -> object:
    """Text as a value of the example's type. Text that is none stays text, and matches nothing."""
    with suppress(ValueError, TypeError, ArithmeticError):
        if isinstance(example, bool):
            return {"true": True, "1": True, "false": False, "0": False}.get(text.lower(), text or None)
        if isinstance(example, int | float):
            return int(text) if text.lstrip("+-").isdecimal() else float(text)
        if isinstance(example, bytes):
            return text.encode() or None
        kind: Any = type(example)
        return getattr(kind, "fromisoformat", kind)(text)
    return text or None
