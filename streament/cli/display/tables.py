"""Lays reports out as lines: whole for a pipe, and fitted to the width of a terminal."""

import os
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

import click

from ...base.text import display_width, shorten
from ...report import Report, lay_out, pad
from ..options import variable_name
from .output import encodable, terminal_width

GAP = "  "
_NARROWEST_TEXT, _NARROWEST_HEADING = 10, 28
_COUNTS = ("rows", "missing", "distinct")


class _Column(NamedTuple):
    texts: list[str]  # the heading first
    numeric: bool
    width: int


def plain(report: Report) -> list[str]:
    """A heading and a line for each row."""
    return _lines(_columns(report, for_people=False))


def fitted(report: Report) -> list[str]:
    """Long text is cut. Columns that still do not fit go on below, beside the first one again."""
    width = terminal_width()
    first, *others = _columns(report, for_people=True)
    lines = []
    for block in _blocks(first, others, width):
        heading, *rows = _lines(_narrowed(block, width))
        lines += ["", bold(heading), *rows]
    return lines[1:]


def bold(text: str) -> str:
    plain_only = os.environ.get("NO_COLOR") or os.environ.get("TERM", "dumb") == "dumb"
    return text if plain_only else click.style(text, bold=True)


def _columns(report: Report, for_people: bool) -> list[_Column]:
    def spelt(name: str, cell: object) -> object:
        if isinstance(cell, datetime) and name == "start":
            return cell.replace(tzinfo=None).isoformat(" ") if for_people else f"{cell.isoformat()[:-6]}Z"
        return variable_name(cell) if name == "column" else cell

    rows = ([spelt(name, cell) for name, cell in row.items()] for row in report)
    columns = []
    for texts, numeric in lay_out(Report(report.columns, rows), preview=False)[0]:
        if for_people and numeric and texts[0] in _COUNTS:
            texts = [f"{int(text):,}" if text.isdecimal() else text for text in texts]
        texts = list(map(encodable, texts))
        columns.append(_Column(texts, numeric, max(map(display_width, texts))))
    return columns


def _least_width(column: _Column) -> int:
    """Numbers and times are never cut."""
    if column.numeric or column.texts[0] == "start":
        return max([min(column.width, _NARROWEST_HEADING), *map(display_width, column.texts[1:])])
    return min(column.width, _NARROWEST_TEXT)


def _blocks(first: _Column, others: list[_Column], width: int) -> Iterator[list[_Column]]:
    def needs(column: _Column) -> int:
        # Names tell the rows apart, so they get more room than values.
        wanted = min(column.width, width // 2) if column is first else 0
        return max(_least_width(column), wanted)

    block = [first]
    for column in others:
        if len(block) > 1 and sum(needs(it) + len(GAP) for it in block) + needs(column) > width:
            # A value stays beside the share that follows it.
            moved = [block.pop()] if len(block) > 2 and block[-1].texts[0] in ("top", "value") else []
            yield block
            block = [first, *moved]
        block.append(column)
    yield block


def _narrowed(block: list[_Column], width: int) -> list[_Column]:
    """Take the excess from the last text columns first."""
    excess = sum(column.width + len(GAP) for column in block) - len(GAP) - width
    narrowed = []
    for column in reversed(block):
        cut = max(0, min(excess, column.width - _least_width(column)))
        excess -= cut
        narrowed.append(column._replace(texts=[cut_to(text, column.width - cut) for text in column.texts]))
    return narrowed[::-1]


def cut_to(text: str, width: int) -> str:
    if display_width(text) <= width:
        return text
    return encodable(shorten(text, width + 1 - len(encodable("…"))))


def _lines(columns: list[_Column]) -> list[str]:
    padded = [pad(column.texts, column.numeric) for column in columns]
    return [GAP.join(cells).rstrip() for cells in zip(*padded, strict=True)]
