"""The pieces that files are read in, and how a read starts, or starts again."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ...errors import DataError
from ..formats.detection import layout_of
from ..formats.layout import Layout
from ..sources.files import Source
from ..sources.streams import Stream
from .parser import Context
from .plan import Plan, Proven, WrongGuess
from .request import Request

T = TypeVar("T")


class Part:
    """A whole source, or the records in a range of one. It can be pickled unless its source is a stream.

    A range is of bytes, or of row groups in Parquet. One that is `guessed` may start inside a record,
    which only the range before it can tell.
    """

    layout: Layout | None = None  # None: not looked at yet
    stream: Stream | None = None  # open, with its head read
    span: tuple[int, int] | None = None
    continues = False  # the part before it is of the same file
    guessed = False
    line = 0  # lines above the range, if it is not guessed
    context = Context()

    def __init__(self, source: Source) -> None:
        self.source = source

    def __getstate__(self) -> dict[str, object]:
        if self.stream is not None and self.source.size is None and self.layout is not None:
            raise TypeError(f"{self.source.name} is a stream, which only this process can read")
        return {**self.__dict__, "stream": None}

    def inspect(self, plan: Plan) -> None:
        """Find the layout, and the span if the source can be read in ranges."""
        stream = self.stream = Stream(self.source)
        try:
            layout = self.layout = layout_of(stream, plan.hints(self.source.name))
        except BaseException:
            self.close()
            raise
        if layout is None or self.source.size is None or stream.compressed:
            return
        if not layout.format.is_text:
            self.span = 0, layout.footer.num_row_groups
        elif not (stream.ended or layout.transcoded or layout.bare_returns):
            self.span, self.line = (stream.hole + layout.start, self.source.size), layout.lines
        if self.span is not None:
            self.close()

    def close(self) -> None:
        if self.stream is not None:
            self.stream.close()
            self.stream = None

    @property
    def weight(self) -> int:
        """About how many bytes it is."""
        if self.span is not None and self.layout is not None and self.layout.format.is_text:
            return self.span[1] - self.span[0]
        return self.source.size or 0

    def sequel(self, start: int, stop: int, context: Context, line: int | None) -> "Part":
        """A later range of the same source. It is guessed unless the lines above it are known."""
        part = Part(self.source)
        part.layout, part.span, part.context = self.layout, (start, stop), context
        part.continues, part.guessed, part.line = True, line is None, line or 0
        return part


def open_parts(sources: Sequence[Source], plan: Plan) -> tuple[Plan, list[Part]]:
    """A part for each source. The first that is not empty is inspected, and settles the plan."""
    parts = list(map(Part, sources))
    for part in parts:
        part.inspect(plan)
        if part.layout is not None:
            try:
                return plan.settled(part.layout, part.source.name), parts
            except BaseException:
                part.close()
                raise
    if plan.request.variables is None:
        raise DataError(f"{sources[0].name} is empty, so it has no columns")
    return plan, parts


def read_until_sure(sources: Sequence[Source], request: Request, read: Callable[[Plan, list[Part]], T]) -> T:
    """Call `read` on the whole files, and anew each time that one proves a guess from its head wrong."""
    proven: Proven = {}
    may_restart = all(source.can_reopen for source in sources)
    while True:
        plan, parts = open_parts(sources, Plan.of(request, proven)._replace(may_restart=may_restart))
        try:
            return read(plan, parts)
        except WrongGuess as wrong:
            news = {name: {**proven.get(name, {}), **it} for name, it in wrong.proven.items()}
            if {**proven, **news} == proven or not may_restart:
                raise
            proven = {**proven, **news}
        finally:
            for part in parts:
                part.close()
