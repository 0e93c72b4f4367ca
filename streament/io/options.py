"""The reading options that scan, read, timeline and follow share."""

import codecs
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypedDict

from ..base.messages import Message, Option

_CSV_OPTIONS = ("delimiter", "quote", "escape", "header", "names")


class Reading(TypedDict, total=False):
    """The keywords of `ReadOptions`, for type checkers."""

    format: str | None
    pattern: str | re.Pattern[str] | None
    delimiter: str | None
    quote: str | None
    escape: str | None
    header: bool | None
    names: Iterable[str] | None
    skip_rows: int | None
    encoding: str | None
    missing_values: str | Iterable[str] | None
    clean: bool
    bad_rows: str | None
    convert: Mapping[str, Callable[[Any], object]] | None
    where: Mapping[str, object] | None
    exclude: str | Iterable[str] | None
    time: str | None
    time_format: str | None


class AllBut(frozenset[object]):
    """In `where`, values to leave out."""


class ReadOptions(NamedTuple):
    """Checked reading options. None leaves one to be told from the file."""

    format: str | None
    pattern: re.Pattern[str] | None
    delimiter: str | None
    quote: str | None
    escape: str | None
    header: bool | None
    names: list[str] | None
    skip_rows: int | None
    encoding: str | None
    missing_values: list[str]
    clean: bool
    bad_rows: str | None
    convert: Mapping[str, Callable[[Any], object]]
    where: Mapping[str, object]
    exclude: list[str]
    time: str | None
    time_format: str | None


def parse_read_options(given: Mapping[str, Any]) -> ReadOptions:
    if unknown := given.keys() - ReadOptions._fields:
        known = ", ".join(ReadOptions._fields)
        raise TypeError(f"unknown option {min(unknown)}=; the reading options are {known}")
    get = given.get
    quote, escape = _character("quote", get("quote")), _character("escape", get("escape"))
    options = ReadOptions(
        format=_format(given),
        pattern=_pattern(get("pattern")),
        delimiter=_character("delimiter", get("delimiter")),
        quote=quote,
        escape="" if escape == (quote or '"') else escape,  # another way to say that quotes are doubled
        header=one_of("header", get("header"), (True, False)),
        names=None if get("names") is None else texts("names", get("names")),
        skip_rows=None if get("skip_rows") is None else checked_integer("skip_rows", get("skip_rows"), 0),
        encoding=_encoding(get("encoding")),
        missing_values=texts("missing_values", get("missing_values")),
        clean=one_of("clean", get("clean"), (True, False)) is not False,
        bad_rows=one_of("bad_rows", get("bad_rows"), ("error", "skip")),
        convert=_by_column("convert", get("convert")),
        where=_by_column("where", get("where")),
        exclude=texts("exclude", get("exclude")),
        time=_text("time", get("time")),
        time_format=_text("time_format", get("time_format")),
    )
    _check_together(options)
    return options


def _format(given: Mapping[str, Any]) -> str | None:
    """The format that was named, or that other options imply."""
    format = _text("format", given.get("format"))
    if given.get("pattern") is not None:
        if format not in (None, "lines"):
            conflict = " reads plain lines, so it cannot go with "
            raise ValueError(Message(Option("pattern"), conflict, Option("format", format)))
        format = "lines"
    for name in _CSV_OPTIONS:
        if given.get(name) is not None:
            if format not in (None, "csv"):
                conflict = f" is for CSV, so it cannot go with the {format} format"
                raise ValueError(Message(Option(name), conflict))
            return "csv"
    return format


def _check_together(options: ReadOptions) -> None:
    if options.delimiter == "":
        remedy = Message(Option("format", "lines"), " reads each line as one value")
        raise ValueError(Message(Option("delimiter"), " cannot be empty; ", remedy))
    if options.delimiter is not None and options.delimiter in (options.quote, options.escape):
        raise ValueError(
            Message("the delimiter must differ from ", Option("quote"), " and ", Option("escape"))
        )
    if options.names is not None and not 0 < len(options.names) == len(set(options.names)):
        raise ValueError(
            Message(Option("names"), f" needs a different name for each column, not {options.names}")
        )
    for name, function in options.convert.items():
        if not callable(function):
            raise TypeError(f"convert[{name!r}] must be a function, not {function!r}")


def checked_integer(option: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{option}= must be a whole number, not {value!r}")
    if value < least:
        raise ValueError(f"{option}= must be at least {least}, not {value}")
    return int(value)


def texts(option: str, value: Any) -> list[str]:
    """One text or several, as a list."""
    if value is None:
        return []
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    for item in items:
        if not isinstance(item, str):
            raise TypeError(f"{option}= takes text, such as {str(item)!r}, not {item!r}")
    return items


def _text(option: str, value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    raise TypeError(f"{option}= must be text, not {value!r}")


def one_of(option: str, value: Any, choices: tuple[object, ...]) -> Any:
    # The type counts, since header=0 means the opposite of header=False in pandas.
    if value is not None and not (isinstance(value, type(choices[0])) and value in choices):
        raise ValueError(f"{option}= must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def _character(option: str, value: object) -> str | None:
    text = _text(option, "\t" if value == "\\t" else value)
    if text and (len(text) > 1 or not text.isascii() or text in "\r\n"):
        raise ValueError(
            Message(Option(option), f" must be one ASCII character that is no line end, not {text!r}")
        )
    return text


def _pattern(value: Any) -> re.Pattern[str] | None:
    if value is None:
        return None
    try:
        pattern = re.compile(value)
    except re.error as error:
        raise ValueError(Message(Option("pattern"), f" is no regular expression: {error}")) from None
    if not isinstance(pattern.pattern, str):
        raise TypeError("pattern= must be text, not bytes")
    if not pattern.groupindex:
        raise ValueError(
            Message(Option("pattern"), " needs a named group for each column, such as (?P<level>[A-Z]+)")
        )
    return pattern


def _encoding(value: object) -> str | None:
    name = _text("encoding", value)
    if name is None:
        return None
    try:
        "".encode(name)
        return codecs.lookup(name).name.removesuffix("-sig")
    except LookupError:
        raise ValueError(
            Message(Option("encoding", name), " is no text encoding that Python knows")
        ) from None


def _by_column(option: str, value: object) -> dict[str, Any]:
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise TypeError(f"{option}= must be a dict by column name, not {value!r}")
    texts(option, value)
    return dict(value)
