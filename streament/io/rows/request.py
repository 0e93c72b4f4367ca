"""What to take from the files, settled by the head of the first one that has any rows."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from ...base.names import find_name
from ...errors import ColumnError, DataError
from ..formats import detection as formats
from ..formats.layout import Layout
from ..options import ReadOptions, texts
from ..sources.streams import Stream

Variable: TypeAlias = str | tuple[str, ...]
Columns: TypeAlias = str | Iterable[str | Sequence[str]] | None


class Request:
    """The columns to deliver, and how. It can be pickled if the functions in its options can.

    `columns` of None means all but the excluded ones, once `settle` has seen a layout. `also` are names
    that must be among them, as the caller spells them.
    """

    def __init__(self, columns: Columns, options: ReadOptions, also: Sequence[str] = ()) -> None:
        self.options, self.also = options, list(also)
        self.everything = columns is None
        self.variables = [] if columns is None else _variables(columns)
        self.time = options.time  # the column that times come from
        self.timed = False  # every row needs its time
        self.time_is_optional = False  # nobody asked for that column, so a file may lack it
        self.like: Layout | None = None
        self.notes: list[str] = []
        self.columns = single_names([*self.variables, *also])

    @property
    def named(self) -> list[str]:
        """Every column that is asked for by name."""
        time = [] if self.time is None else [self.time]
        return list(dict.fromkeys([*self.columns, *self.options.where, *time]))

    def settle(self, layout: Layout, source: str) -> None:
        """Fix the columns, by the first file."""
        self.like = layout
        excluded = self.options.exclude
        if self.everything:
            dropped = {layout.resolve(name, source) for name in excluded if not _has_fields(name, layout)}
            nested = tuple(f"{name}." for name in excluded if layout.format in ("jsonl", "parquet"))
            dropped.update(name for name in layout.names if name.startswith(nested))
            spelt = {layout.resolve(name, source): name for name in [*self.options.convert, *self.also]}
            self.variables = [spelt.get(name, name) for name in layout.names if name not in dropped]
        elif excluded:
            for name in excluded:
                layout.resolve(name, source)
            self.variables = [
                name for name in self.variables if not (isinstance(name, str) and find_name(name, excluded))
            ]
        self.columns = single_names([*self.variables, *self.also])
        if not self.columns:
            cause = "exclude= leaves no column" if excluded else "its first lines hold no record"
            raise DataError(f"{source}: {cause}; name the columns, or check format=")
        for name in self.named:
            layout.resolve(name, source)
        for name in self.options.convert:
            if find_name(name, self.named) is None:
                raise ColumnError(f"convert= names {name!r}, but the columns read are {self.named}")

    def require_times(self, source: str) -> None:
        """Ask for the time of every row, from the column that looks like it if none was named."""
        self.timed = True
        if self.time is None and self.like is not None:
            self.time = self.like.time_column(self.options)
            if self.time is None:
                raise ColumnError(
                    f"pass time= to say which column of {source} holds the times: {self.like.names}"
                )
            if self.like.format not in ("access", "w3c", "zeek"):
                self.notes.append(f"times come from the column {self.time!r}; time= names another")

    def layout_of(self, stream: Stream) -> Layout | None:
        """Read as much of a stream as it takes to tell its layout. None if it is empty."""
        size, name = formats.HEAD_BYTES, stream.source.name
        try:
            while True:
                stream.peek(size)
                try:
                    layout = formats.detect(
                        name, stream.head, stream.ended, self.options, self.named, self.like
                    )
                    break
                except formats.ShortHead:
                    if len(stream.head) > formats.RECORD_LIMIT:
                        raise too_long(name, (self.options.skip_rows or 0) + 1) from None
                    size = min(4 * len(stream.head), formats.RECORD_LIMIT + 1)
            if layout is not None and layout.format == "parquet":
                from ..formats.parquet import describe

                describe(layout, stream)
        except BaseException:
            stream.close()
            raise
        return layout


def _has_fields(name: str, layout: Layout) -> bool:
    return layout.format == "parquet" and any(known.startswith(f"{name}.") for known in layout.names)


def too_long(name: str, line: int) -> DataError:
    return DataError(
        f"{name}, line {line:,}: the record is longer than the limit of {formats.RECORD_LIMIT >> 20} MiB; "
        "look for an unclosed quote or missing line ends"
    )


def _variables(columns: Columns) -> list[Variable]:
    if not isinstance(columns, Iterable):
        raise TypeError(f"columns must be a name or a list of names, not {columns!r}")
    items = [columns] if isinstance(columns, str) else list(columns)
    if not items:
        raise ValueError("the list of columns is empty; leave it out to read them all")
    return [item if isinstance(item, str) else tuple(texts("columns", item)) for item in items]


def single_names(variables: Iterable[Variable]) -> list[str]:
    return list(dict.fromkeys(name for it in variables for name in ([it] if isinstance(it, str) else it)))
