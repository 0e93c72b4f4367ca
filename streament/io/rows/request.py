"""What a caller asks of files, before any is opened."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from ..formats.registry import FORMATS
from ..options import ReadOptions, one_of, parse_read_options, texts

Variable: TypeAlias = str | tuple[str, ...]
Columns: TypeAlias = str | Iterable[str | Sequence[str]] | None

_DEFAULTS = parse_read_options({})


class Resumption(NamedTuple):
    """How to read a file that is added to a state."""

    offset: int  # the bytes before it were read when the file ended there
    waiting: int  # but this many of the last ones were not counted
    can_retract: bool
    may_grow: bool


class Request(NamedTuple):
    variables: tuple[Variable, ...] | None  # None means all but the excluded ones
    options: ReadOptions
    target: str | None = None  # is read too, under the caller's spelling
    resumptions: Mapping[str, Resumption] | None = None  # by the name of a source


def parse_request(columns: Columns, options: Mapping[str, Any], target: str | None = None) -> Request:
    texts("target", target)
    variables = None if columns is None else _variables(columns)
    if not options:
        return Request(variables, _DEFAULTS, target)
    one_of("format", options.get("format"), tuple(FORMATS))
    return Request(variables, parse_read_options(options), target)


def _variables(columns: Columns) -> tuple[Variable, ...]:
    if not isinstance(columns, Iterable):
        raise TypeError(f"columns must be a name or a list of names, not {columns!r}")
    items = [columns] if isinstance(columns, str) else list(columns)
    if not items:
        raise ValueError("the list of columns is empty; leave it out to read them all")
    return tuple(item if isinstance(item, str) else tuple(texts("columns", item)) for item in items)


def single_names(variables: Iterable[Variable]) -> list[str]:
    return list(dict.fromkeys(name for it in variables for name in ([it] if isinstance(it, str) else it)))
