"""The reading options that scan, read, timeline and follow share."""

import codecs
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypedDict

FORMATS = ("csv", "jsonl", "access", "w3c", "zeek", "logfmt", "parquet", "lines")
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


class ReadOptions:
    """Checked reading options. None leaves one to be told from the file."""

    bare_quotes = False  # set once a file has shown that its quotes are plain text

    def __init__(self, given: Mapping[str, Any]) -> None:
        if unknown := given.keys() - Reading.__optional_keys__:
            known = ", ".join(Reading.__annotations__)
            raise TypeError(f"unknown option {min(unknown)}=; the reading options are {known}")
        get = given.get
        self.format: str | None = _one_of("format", get("format"), FORMATS)
        self.pattern = _pattern(get("pattern"))
        self.delimiter = _character("delimiter", get("delimiter"))
        self.quote = _character("quote", get("quote"))
        self.escape = _character("escape", get("escape"))
        self.header: bool | None = _one_of("header", get("header"), (True, False))
        self.names = None if get("names") is None else texts("names", get("names"))
        self.skip_rows = (
            None if get("skip_rows") is None else checked_integer("skip_rows", get("skip_rows"), least=0)
        )
        self.encoding = _encoding(get("encoding"))
        self.missing_values = texts("missing_values", get("missing_values"))
        self.clean = _one_of("clean", get("clean"), (True, False)) is not False
        self.bad_rows: str | None = _one_of("bad_rows", get("bad_rows"), ("error", "skip"))
        self.convert: dict[str, Callable[[Any], object]] = _by_column("convert", get("convert"))
        self.where = _by_column("where", get("where"))
        self.exclude = texts("exclude", get("exclude"))
        self.time = _text("time", get("time"))
        self.time_format = _text("time_format", get("time_format"))
        self._check_together([name for name in _CSV_OPTIONS if get(name) is not None])

    @property
    def lacks_year(self) -> bool:
        """Whether times have a date, but no year."""
        fields = set(re.findall("%(.)", self.time_format)) if self.time_format else set()
        return not fields.isdisjoint("bBmj") and fields.isdisjoint("YyGcxDF")

    def _check_together(self, for_csv: list[str]) -> None:
        if self.pattern is not None:
            if self.format not in (None, "lines"):
                raise ValueError(f"pattern= reads plain lines, so it cannot go with format={self.format!r}")
            self.format = "pattern"
        if for_csv:
            if self.format not in (None, "csv"):
                raise ValueError(f"{for_csv[0]}= is for CSV, so it cannot go with the {self.format} format")
            self.format = "csv"
        if self.delimiter == "":
            raise ValueError("delimiter= cannot be empty; format='lines' reads each line as one value")
        if self.escape == (self.quote or '"'):  # another way to say that quotes are doubled
            self.escape = ""
        if self.delimiter is not None and self.delimiter in (self.quote, self.escape):
            raise ValueError("the delimiter must differ from quote= and escape=")
        if self.names is not None and not 0 < len(self.names) == len(set(self.names)):
            raise ValueError(f"names= needs a different name for each column, not {self.names}")
        for name, function in self.convert.items():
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


def _one_of(option: str, value: Any, choices: tuple[object, ...]) -> Any:
    # The type counts, since header=0 means the opposite of header=False in pandas.
    if value is not None and not (isinstance(value, type(choices[0])) and value in choices):
        raise ValueError(f"{option}= must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def _character(option: str, value: object) -> str | None:
    text = _text(option, "\t" if value == "\\t" else value)
    if text and (len(text) > 1 or not text.isascii() or text in "\r\n"):
        raise ValueError(f"{option}= must be one ASCII character that is no line end, not {text!r}")
    return text


def _pattern(value: Any) -> re.Pattern[str] | None:
    if value is None:
        return None
    try:
        pattern = re.compile(value)
    except re.error as error:
        raise ValueError(f"pattern= is no regular expression: {error}") from None
    if not isinstance(pattern.pattern, str):
        raise TypeError("pattern= must be text, not bytes")
    if not pattern.groupindex:
        raise ValueError("pattern= needs a named group for each column, such as (?P<level>[A-Z]+)")
    return pattern


def _encoding(value: object) -> str | None:
    name = _text("encoding", value)
    if name is None:
        return None
    try:
        "".encode(name)
        return codecs.lookup(name).name.removesuffix("-sig")
    except LookupError:
        raise ValueError(f"encoding={name!r} is no text encoding that Python knows") from None


def _by_column(option: str, value: object) -> dict[str, Any]:
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise TypeError(f"{option}= must be a dict by column name, not {value!r}")
    texts(option, value)
    return dict(value)
