"""Errors and notes that name options. The command line spells those as its flags."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

_IN_DOUBLE_QUOTES = ("memory", "missing", "time_format")


class Option(NamedTuple):
    """A keyword argument, with a value if one is advised. For a `column`, that is the source of a function.

    >>> print(Option("delimiter"), Option("bad_rows", "skip"), Option("convert", "int", column="n"))
    delimiter= bad_rows='skip' convert={'n': int}
    """

    name: str
    value: object = None
    column: object = None

    def __str__(self) -> str:
        if self.value is None:
            return f"{self.name}="
        if self.column is not None:
            return f"{self.name}={{{self.column!r}: {self.value}}}"
        if isinstance(self.value, str) and self.name in _IN_DOUBLE_QUOTES:
            return f'{self.name}="{self.value}"'
        return f"{self.name}={self.value!r}"


class Message(str):
    """Text that keeps the options in it apart from the words around them.

    >>> Message("check ", Option("format"), ", or pass ", Option("header", False))
    'check format=, or pass header=False'
    """

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: str | Option) -> Self:
        self = super().__new__(cls, "".join(map(str, parts)))
        self.parts = tuple(piece for part in parts for piece in _pieces(part))
        return self

    def __getnewargs__(self) -> tuple[str | Option, ...]:  # type: ignore[override]
        return self.parts


def _pieces(part: str | Option) -> tuple[str | Option, ...]:
    return part.parts if isinstance(part, Message) else (part,)


def spelt(text: str, spell: Callable[[Option], str]) -> str:
    """The text with another spelling of its options."""
    return "".join(spell(piece) if isinstance(piece, Option) else piece for piece in _pieces(text))


def joined(separator: str, texts: Sequence[str]) -> Message:
    """`str.join` that keeps the options."""
    parts = [part for text in texts for part in (separator, text)]
    return Message(*parts[1:])


def message_of(error: BaseException) -> str:
    """`str(error)` that keeps the options."""
    return error.args[0] if len(error.args) == 1 and isinstance(error.args[0], Message) else str(error)


def counted(count: float, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(items: list[str], most: int) -> str:
    """The first items, and an ellipsis if there are more."""
    return ", ".join(items if len(items) <= most else [*items[:most], "..."])
