"""The checks that follow every read of whole files, and the notes and the warning that come of it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...base.messages import Message, Option, counted, joined, listed
from ...base.names import find_names
from ...base.quantities import DAY
from ...errors import DataError, warn
from .plan import Plan
from .statistics import ReadStatistics

_LINES_SHOWN, _NAMES_SHOWN, _LOSSES_IN_WARNING, _MOST_NOTES = 5, 8, 3, 20
_NEARLY_A_YEAR = 358 * DAY


class Conclusion(NamedTuple):
    notes: list[str]
    skipped: int  # lines and rows that were left out


def conclude(plan: Plan, files: Sequence[ReadStatistics]) -> Conclusion:
    for file in files:
        _refuse_misread_file(plan, file)
        _refuse_unknown_year(plan, file)
    _refuse_unknown_columns(plan, files)
    _refuse_text_among_typed(files)
    losses = _by_file((file.name, loss) for file in files for loss in _losses(file))
    if losses and not plan.options.bad_rows:
        warn(joined("; ", losses[:_LOSSES_IN_WARNING]))
    remarks = _by_file((file.name, remark) for file in files for remark in _remarks(plan, file))
    return Conclusion([*remarks, *plan.notes, *losses], sum(file.skipped + file.timeless for file in files))


def _refuse_misread_file(plan: Plan, file: ReadStatistics) -> None:
    """Refuse a file that is mostly not what it was taken for."""
    if plan.options.bad_rows or file.layout is None:
        return
    if file.skipped > file.rows:
        fit = f"fit the {file.layout.format.name} format"
        raise DataError(
            Message(
                f"{file.name}: {file.skipped:,} of {file.skipped + file.rows:,} lines do not ",
                Message("match ", Option("pattern")) if plan.options.pattern else fit,
                f", from line {file.skipped_lines[0]:,}; ",
                Message("check ", Option("format"), " or ", Option("pattern")),
                Message(", or pass ", Option("bad_rows", "skip")),
            )
        )
    if 2 * (timeless := file.timeless + file.carried) > file.rows:
        cause = file.time_complaint or Message("it is missing; check ", Option("time"))
        share = f"{timeless:,} of {file.rows:,} rows"
        raise DataError(Message(f"{file.name}: {share} have no time in {plan.time!r}: ", cause))


def _refuse_unknown_year(plan: Plan, file: ReadStatistics) -> None:
    """Dates without a year fall in the twelve months up to a file's last change, which tears an older log."""
    if file.time_span and file.time_span[1] - file.time_span[0] > _NEARLY_A_YEAR:
        raise DataError(
            Message(
                f"{file.name}: the times in {plan.time!r} have no year and lie on both sides of the day of "
                "its last change, so their order is unknown; add it, as with ",
                Option("convert", 'lambda t: "2024 " + t', plan.time),
                " and ",
                Option("time_format", f"%Y {plan.options.time_format}"),
            )
        )


def _refuse_unknown_columns(plan: Plan, files: Sequence[ReadStatistics]) -> None:
    """A column that no head shows is sought to the end."""
    if plan.like is not None and any(file.rows for file in files):
        seen = set(plan.like.names).union(*(file.seen for file in files))
        unseen = [name for name in plan.named if name not in seen]
        heads = [find_names(unseen, file.layout.names) for file in files if unseen and file.layout]
        for name in unseen:
            if not any(head[name] for head in heads):
                raise plan.like.unknown(name, next(file.name for file in files if file.layout))


def _refuse_text_among_typed(files: Sequence[ReadStatistics]) -> None:
    """A CSV file's "1" and a Parquet file's 1 would count as two values."""
    first: dict[str, bool] = {}
    for file in files:
        for name, is_text in file.is_text.items():
            if first.setdefault(name, is_text) != is_text:
                cause = f'{name!r} is text in some files and typed in others, and "1" is not 1'
                raise TypeError(
                    Message(f"{cause}; make them alike, as with ", Option("convert", "float", name))
                )


def _losses(file: ReadStatistics) -> Iterator[str]:
    if file.skipped:
        lines = listed([str(line) for line in file.skipped_lines], _LINES_SHOWN)
        where = f"lines {lines}" if file.skipped > 1 else f"line {lines}"
        loss = f"skipped {counted(file.skipped, 'malformed line')}" + (f" ({where}); " if lines else "; ")
        yield Message(loss, Option("bad_rows", "error"), " shows the cause")
    if file.timeless:
        yield f"skipped {counted(file.timeless, 'row')} without a time that can be read"
    if file.carried:
        yield f"{counted(file.carried, 'row')} without a time that can be read took that of the row before"
    if file.layout and file.layout.table:
        yield from file.layout.table.warnings
    yield from file.warnings


def _remarks(plan: Plan, file: ReadStatistics) -> Iterator[str]:
    layout, like = file.layout, plan.like
    if layout is None:
        yield "it is empty"
        return
    yield from layout.notes
    yield from file.notes
    if file.padded:
        rows = counted(file.padded, "short row")
        yield f"{rows} padded with missing values, the first on line {file.first_padded_line:,}"
    if file.remarks:
        yield f"left out {counted(file.remarks, 'title or comment line')} among the rows"
    if file.reorderings:
        yield "the header comes again with its columns in other places, and they were followed by name"
    if plan.request.variables is not None or like is None:
        return
    if layout.format.is_open_ended:
        has_unlisted_lines = file.lines > layout.named_by_lines
        if layout is like and has_unlisted_lines:
            yield f"the columns are those of the first {like.named_by_lines:,} lines; name any others"
        elif layout is not like and (has_unlisted_lines or layout.names is like.names):
            yield "the columns are those of the first file; name any others"
    if layout.names != like.names:
        known = set(like.names)
        if extra := [repr(it) for it in layout.names if it not in known and like.find(it) is None]:
            yield f"columns that the first file lacks were left out: {listed(extra, _NAMES_SHOWN)}"


def _by_file(remarks: Iterable[tuple[str, str]]) -> list[str]:
    """Each remark once, with the first file that it is of."""
    files: dict[str, list[str]] = {}
    for name, remark in remarks:
        files.setdefault(remark, []).append(name)
    notes: list[str] = [
        Message(f"{first} and {len(others):,} more: " if others else f"{first}: ", remark)
        for remark, (first, *others) in files.items()
    ]
    if len(notes) > _MOST_NOTES:
        return [*notes[:_MOST_NOTES], f"and {counted(len(notes) - _MOST_NOTES, 'more note')}"]
    return notes
