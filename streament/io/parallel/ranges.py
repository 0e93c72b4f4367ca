"""Cuts files into ranges that are counted apart, on threads or on a cluster, and checks that they met."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Protocol, Self

from ..._kernels.columns.column import Column
from ..._kernels.scanners.scanner import PADDING, BadRecord
from ..rows.parser import Context
from ..rows.part_reader import PartReader
from ..rows.parts import Part
from ..rows.plan import Plan, WrongGuess
from ..rows.selection import Selection
from ..rows.statistics import ReadStatistics
from ..rows.times import Times

SMALLEST_RANGE = 2 << 20
GUESS_BYTES = 32 << 10


def split_parts(parts: Sequence[Part], plan: Plan, range_bytes: float) -> list[Part]:
    """Cut the files that are longer than range_bytes into ranges, where they allow it."""
    planned = []
    for part in parts:
        planned.append(part)
        size = part.source.size or 0
        if size > range_bytes and size >= SMALLEST_RANGE // 8:
            if part.layout is None:
                part.inspect(plan)
                part.close()
            planned += _split_off(part, plan, math.ceil(size / range_bytes))
    return planned


def _split_off(part: Part, plan: Plan, count: int) -> list[Part]:
    """Make a whole file the first of at most `count` ranges, and return the others."""
    if part.span is None or part.layout is None:
        return []
    start, stop = part.span
    is_text = part.layout.format.is_text
    count = min(count, (stop - start) // SMALLEST_RANGE if is_text else stop - start)
    if count < 2:
        return []
    cuts, context = [start + (stop - start) * index // count for index in range(1, count)], Context()
    if is_text:
        with part.source.open() as file:
            context = Context(_guess(part, plan, file, start, None)[1])
            guesses = {_guess(part, plan, file, position, context.header)[0] for position in cuts}
        cuts = sorted(cut for cut in guesses if cut is not None and start < cut < stop)
    cuts.append(stop)
    part.span = start, cuts[0]
    return [part.sequel(*span, context, None if is_text else 0) for span in pairwise(cuts)]


def _guess(part: Part, plan: Plan, file: Any, position: int, header: Any) -> tuple[int | None, Any]:
    """Where a record probably starts, some way past this position, and the scanner's header there.

    A scanner that starts inside quotes falls into step at the first quote that only makes sense as a
    closing one, so where it stops is a far better guess than the next line end.
    """
    assert part.layout is not None
    file.seek(position)
    window = file.read(GUESS_BYTES)
    scanner = part.layout.scanner([], plan.options, False, header)
    try:
        used = scanner.scan(window + bytes(PADDING), 0, len(window), False)
    except BadRecord:
        return None, header
    # The byte at a cut shows the range before it that a carriage return was a whole line end.
    rest = window[used:].lstrip(b"\r\n")
    if not rest:
        used = window.rstrip(b"\r\n").rfind(b"\n") + 1
        rest = window[used:].lstrip(b"\r\n")
    cut = position + len(window) - len(rest) if used and rest else None
    return cut, getattr(scanner, "header", None)


class Sink(Protocol):
    """What rows are counted into."""

    def count(self, columns: Sequence[Column], times: Times | None = None) -> None: ...


class Outcome(NamedTuple):
    """What came of counting a part. Without statistics, it failed on a guess."""

    statistics: ReadStatistics | None = None
    end: int = 0  # of its last whole record
    context: Context = Context()
    wrong_guess: WrongGuess | None = None


def count_part(
    part: Part,
    selection: Selection,
    into: Sink,
    advance: Callable[[int], None] = lambda size: None,
    ahead: bool = False,
) -> Outcome:
    """Add a part's rows to `into`, which for a guessed part must be kept apart until it is accepted."""
    reader = PartReader(part, selection, advance, ahead)
    batches = iter(reader)
    try:
        for rows in batches:
            if rows.size:
                into.count(rows.columns, rows.times)
    except Exception as error:
        # A wrong start makes nonsense of good data. A real fault comes again, with its true line.
        if part.guessed and not isinstance(error, OSError | MemoryError):
            return Outcome()
        # The other files are read on, so that one new start serves for all that prove a guess wrong.
        if isinstance(error, WrongGuess) and part.source.can_reopen:
            return Outcome(wrong_guess=error.with_traceback(None))
        raise
    finally:
        batches.close()
    return Outcome(reader.statistics, reader.end, reader.context)


class Task(Protocol):
    """Parts that were counted together. A guessed range is always alone."""

    def outcomes(self) -> list[tuple[Part, Outcome]]: ...

    def accept(self) -> None:
        """Add its counts to the total."""

    def instead(self, part: Part) -> Self:
        """A task that counts this part in its place."""


def join_ranges(tasks: deque[Any]) -> list[ReadStatistics]:
    """Accept each `Task` in the order of the rows, or count it again. Returns the statistics of each file."""
    files: list[ReadStatistics] = []
    wrong_guesses: list[WrongGuess] = []
    last = Outcome()
    while tasks:
        task: Task = tasks.popleft()
        for part, outcome in task.outcomes():
            if part.continues and last.statistics is None:
                continue  # its file is to be read again
            if part.span and part.guessed and not _meets(last, part, outcome):
                tasks.appendleft(
                    task.instead(part.sequel(last.end, part.span[1], last.context, files[-1].lines))
                )
                break
            if outcome.wrong_guess is not None:
                wrong_guesses.append(outcome.wrong_guess)
            elif outcome.statistics is not None and part.continues:
                files[-1].append(outcome.statistics, part.line)
            elif outcome.statistics is not None:
                files.append(outcome.statistics)
            if part.continues and outcome.context.encoding is None:
                outcome = outcome._replace(context=outcome.context._replace(encoding=last.context.encoding))
            last = outcome
        else:
            if not wrong_guesses:
                task.accept()
    if wrong_guesses:
        wrong_guesses[0].proven = {name: it for wrong in wrong_guesses for name, it in wrong.proven.items()}
        raise wrong_guesses[0]
    return files


def _meets(before: Outcome, part: Part, outcome: Outcome) -> bool:
    """Whether a guessed range began where and as the one before it ended."""
    assert part.span is not None
    encodings = {before.context.encoding, outcome.context.encoding} - {None}
    is_seamless = (part.span[0], part.context.header) == (before.end, before.context.header)
    return outcome.statistics is not None and is_seamless and len(encodings) < 2
