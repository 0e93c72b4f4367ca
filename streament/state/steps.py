"""The filters and converters that rows went through, in a form that can be saved and compared."""

from collections.abc import Callable, Container, Iterable
from typing import Any, NamedTuple, TypeAlias

from ..base.messages import Message, Option, joined, listed
from ..base.names import loosely

FUNCTION = "function"  # the operation of a step that is known only by its name, if at all
_ARGUMENTS_SHOWN = 8


class Step(NamedTuple):
    """What one option did to one column, such as ("convert", "age", "bins", ("18", "65"))."""

    option: str
    column: str
    operation: str
    arguments: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.operation} {listed([repr(it) for it in self.arguments], _ARGUMENTS_SHOWN)}".strip()


Steps: TypeAlias = frozenset[Step]


def lower(value: object) -> str:
    return str(value).lower()


def upper(value: object) -> str:
    return str(value).upper()


BUILT_IN: dict[str, Callable[[Any], object]] = {"lower": lower, "upper": upper, "int": int, "float": float}
_OPERATIONS = [*BUILT_IN.items(), ("lower", str.lower), ("upper", str.upper)]


def column_key(name: object) -> str:
    return loosely(str(name))


def function_step(option: str, column: object, function: Any) -> Step:
    """A mapper of the library says what it does in its `operation` and `arguments`."""
    key = column_key(column)
    for operation, known in _OPERATIONS:
        if function is known:
            return Step(option, key, operation)
    if type(function).__module__.startswith("streament.") and hasattr(function, "operation"):
        return Step(option, key, function.operation, function.arguments)
    named = function if hasattr(function, "__qualname__") else type(function)
    module = getattr(named, "__module__", None) or "builtins"
    return Step(option, key, FUNCTION, (f"{module}.{named.__qualname__}".removeprefix("builtins."),))


def difference(ours: Steps, theirs: Steps, columns: Container[str] | None = None) -> Message | None:
    """How two sides are known to differ. Any function may do what another step does, but not nothing."""
    for option, column in sorted({(step.option, step.column) for step in ours ^ theirs}):
        if columns is not None and column not in columns:
            continue
        sides = [{it for it in side if (it.option, it.column) == (option, column)} for side in (ours, theirs)]
        first, second = ({step for step in side if step.operation != FUNCTION} for side in sides)
        if not all(sides) or (first and second and first != second):
            one, other = (_counted_with(option, side) for side in sides)
            return Message(f"one side counted {column!r} ", one, ", and the other ", other)
    return None


def _counted_with(option: str, steps: Iterable[Step]) -> Message:
    if shown := sorted(map(str, steps)):
        return Message("with ", Option(option), " (", joined("; ", shown), ")")
    return Message("without ", Option(option))
