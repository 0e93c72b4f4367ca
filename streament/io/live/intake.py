"""What the files of one follower share: their plan, their clock and their losses."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from ...base.messages import Message, message_of
from ...errors import ColumnError, DataError, warn
from ..formats.detection import detect
from ..formats.layout import Layout
from ..formats.registry import FORMATS, LINES
from ..rows.plan import Plan
from ..rows.request import Request
from ..rows.times import Clock, Timing
from ..sources.streams import is_compressed

# How many lines it takes to be sure that an error is no banner's doing.
_LINES_OF_UNKNOWN_FORMAT, _LINES_OF_TABLE = 40, 3


class Losses:
    """Counts what goes wrong, and warns at the 1st, 10th, 100th, ... case of each kind."""

    def __init__(self, quiet: bool) -> None:
        self.counts: Counter[str] = Counter()
        self._quiet = quiet

    def warn(self, source: str, kind: str, count: int, message: str) -> None:
        before = self.counts[kind]
        self.counts[kind] += count
        if count and not self._quiet and (not before or len(str(before + count)) > len(str(before))):
            so_far = f" ({before + count:,} so far)" if before else ""
            warn(Message(f"{source}: ", message, so_far))

    def forgiving(self, functions: Mapping[str, Any]) -> dict[str, Any]:
        """The functions of convert= or where=, with a warning and None in place of an error."""
        return {name: self._forgiving(it, name) if callable(it) else it for name, it in functions.items()}

    def _forgiving(self, function: Callable[[Any], object], column: str) -> Callable[[Any], object]:
        def call(value: object) -> object:
            try:
                return function(value)
            except Exception as error:
                if value is None:  # a predicate may refuse the missing value so
                    return None
                message = f"the function failed on {value!r:.60} and was taken to give None: {error!r:.100}"
                self.warn(f"column {column!r}", f"function of {column}", 1, message)
                return None

        return call


class Intake:
    """The first file that shows a format settles the plan."""

    def __init__(self, request: Request) -> None:
        options = request.options
        self.losses = Losses(quiet=options.bad_rows == "skip")
        self.warn = self.losses.warn
        self.is_strict = options.bad_rows == "error"
        if not self.is_strict:
            convert, where = self.losses.forgiving(options.convert), self.losses.forgiving(options.where)
            options = options._replace(bad_rows="skip", convert=convert, where=where)
        self.plan = Plan.of(request._replace(options=options))
        self.clock = Clock(options, Timing.LIVE)
        self.header: Any = None  # the last one of a log that can change it

    def first_layout(self, name: str, head: bytes, is_all: bool) -> Layout | None:
        """The layout of the first file, or None while its few lines may be a banner or part of a header."""
        plan, lines = self.plan, head.splitlines()
        if not is_all and all(line.startswith(b"#") for line in lines) and not self._names_fields(head):
            return None
        if is_compressed(head):
            raise DataError(
                f"{name} is compressed, so it cannot be followed; pipe it in unpacked, or use read()"
            )
        layout = None
        try:
            layout = detect(name, head, True, plan.hints(name))
            if layout is None:
                return None
            if not layout.format.is_text:
                raise DataError(f"{name} is a Parquet file, which cannot grow line by line; use read()")
            plan = plan.settled(layout, name).with_any_times(name)
        except (ColumnError, DataError) as error:
            if is_all or plan.options.format or b"\0" in head or len(lines) >= _lines_to_be_sure(layout):
                raise
            self.warn(
                name, "undecided", 1, Message("waiting for more lines, since so far ", message_of(error))
            )
            return None
        self.plan = plan if plan.time is None else plan._replace(timing=Timing.LIVE)
        for column in self.plan.named:
            if layout.find(column) is None:
                absence = message_of(layout.unknown(column, "so far it"))
                self.warn(
                    name, f"no {column}", 1, Message(absence, ". It counts as missing until it appears")
                )
        return layout

    def _names_fields(self, comments: bytes) -> bool:
        markers = [format.field_line for format in FORMATS.values() if format.field_line]
        return self.plan.options.format == LINES.name or any(marker in comments for marker in markers)

    def later_layout(self, name: str, head: bytes, like: Layout) -> Layout | None:
        """The layout of a file that follows another, which it may go on from without a header."""
        options = self.plan.options._replace(format=like.format.name)
        if like.table and len(like.names) > 1:
            options = options._replace(delimiter=like.table.dialect.delimiter)
        try:
            layout = detect(name, head, True, self.plan.hints(name)._replace(options=options))
            if layout is not None:
                for column in self.plan.named:
                    layout.resolve(column, name)
            return layout
        except (ColumnError, DataError) as error:
            if like.table and like.table.header:
                change = "a new file is read with the header of the first, since "
                self.warn(name, "header", 1, Message(change, message_of(error)))
            return like._replace(start=0, lines=0)


def _lines_to_be_sure(layout: Layout | None) -> int:
    if layout is None or len(layout.names) == 1:
        return _LINES_OF_UNKNOWN_FORMAT
    return _LINES_OF_TABLE if layout.table else 0
