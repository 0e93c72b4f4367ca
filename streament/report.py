"""The one small table type that every report is."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from numbers import Real
from typing import Any, overload

from .base.text import display_width, escape, printable, shorten
from .errors import ColumnError
from .measures.estimated import Estimated

# These columns hold users' own values, where rounding would make two of them look like one.
_VALUE_COLUMNS = ("column", "value", "top")
_PREVIEW_ROWS = 60
_PREVIEW_CELL_WIDTH = 60
_CELL_WIDTH = 120


class Report:
    """A read-only table that prints aligned, renders in a notebook and iterates as dicts.

    `report[0]` is a row, `report[:5]` a shorter report and `report["entropy"]` a column. `repr` leaves
    out the middle of a long report, and `print` shows every row.

    >>> Report(["column", "entropy"], [("ip", 11.25), ("status", 0.5)])
    column  entropy
    ip      11.2500
    status   0.5000
    """

    __slots__ = ("_rows", "columns", "notes")

    def __init__(
        self, columns: Sequence[str], rows: Iterable[Sequence[Any]], notes: Sequence[str] = ()
    ) -> None:
        self.columns = list(columns)
        self.notes = list(notes)
        self._rows = list(map(tuple, rows))
        if len(set(self.columns)) < len(self.columns):
            raise ValueError(f"a report's columns need different names, not {self.columns}")
        if lengths := set(map(len, self._rows)) - {len(self.columns)}:
            raise ValueError(f"a row has {min(lengths)} cells, but there are {len(self.columns)} columns")

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self._rows)

    @overload
    def __getitem__(self, key: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, key: slice) -> "Report": ...
    @overload
    def __getitem__(self, key: str) -> list[Any]: ...
    def __getitem__(self, key: int | slice | str) -> "dict[str, Any] | Report | list[Any]":
        if isinstance(key, slice):
            return Report(self.columns, self._rows[key], self.notes)
        if isinstance(key, str | tuple) and key in self.columns:
            position = self.columns.index(key)
            return [row[position] for row in self._rows]
        if isinstance(key, str):
            names = ", ".join(map(printable, self.columns))
            raise ColumnError(f"this report has no column {key!r}; it has {names}")
        return dict(zip(self.columns, self._rows[key], strict=True))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Report):
            return NotImplemented
        return (self.columns, self._rows, self.notes) == (other.columns, other._rows, other.notes)

    def __reduce__(self) -> tuple[Any, ...]:
        return Report, (self.columns, self._rows, self.notes)

    def to_pandas(self) -> Any:
        """A pandas DataFrame with the notes in its `attrs`. Estimates add `_low` and `_high` columns.

        Values of several types, tuples and lists become text, so that the frame can be saved in any format.
        """
        import pandas

        data = {}
        for name in self.columns:
            cells = self[name]
            if name in _VALUE_COLUMNS:
                cells = _of_one_type(cells)
                # pandas would turn the values 1 and None into 1.0 and NaN.
                data[name] = pandas.Series(cells, dtype=object if len(set(map(type, cells))) > 1 else None)
            else:
                data[name] = pandas.Series([_show_cell(it) if isinstance(it, list) else it for it in cells])
            if any(isinstance(cell, Estimated) for cell in cells):
                for end in ("low", "high"):
                    data[f"{name}_{end}"] = pandas.Series([getattr(cell, end, cell) for cell in cells])
        frame = pandas.DataFrame(data)
        frame.attrs["notes"] = list(self.notes)
        return frame

    def __json__(self) -> list[dict[str, Any]]:
        """The rows. One that holds estimates also has "estimated": {column: {"low": ..., "high": ...}}."""
        mark = "estimated"
        while mark in self.columns:
            mark = f"_{mark}"
        rows = list(self)
        for row in rows:
            intervals = {
                name: {"low": cell.low, "high": cell.high}
                for name, cell in row.items()
                if isinstance(cell, Estimated)
            }
            if intervals:
                row[mark] = intervals
        return rows

    def __str__(self) -> str:
        return self._as_text(preview=False)

    def __repr__(self) -> str:
        return self._as_text(preview=True)

    def _as_text(self, preview: bool) -> str:
        columns, footer = lay_out(self, preview)
        padded = [pad(texts, numeric) for texts, numeric in columns]
        return "\n".join(["  ".join(line).rstrip() for line in zip(*padded, strict=True)] + footer)

    def _repr_html_(self) -> str:
        import html

        def element(tag: str, text: str, numeric: bool = False) -> str:
            return f'<{tag} style="text-align: {"right" if numeric else "left"}">{html.escape(text)}</{tag}>'

        columns, footer = lay_out(self, preview=True)
        head = "".join(element("th", texts[0], numeric) for texts, numeric in columns)
        cells = [[element("td", text, numeric) for text in texts[1:]] for texts, numeric in columns]
        body = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*cells, strict=True))
        below = "".join(element("p", line) for line in footer)
        # MathJax 2 and 3 would otherwise typeset whatever stands between two dollar signs.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{below}</div>"
        )


def _of_one_type(values: list[Any]) -> list[Any]:
    """The values as they are if one typed column can hold them, and else as text."""
    present = [value for value in values if value is not None]
    types = set(map(_column_type, present))
    fit_floats = types == {int, float} and all(type(it) is float or abs(it) <= 2**53 for it in present)
    if fit_floats or (len(types) == 1 and None not in types):
        return values
    return [it if it is None or _column_type(it) is str else printable(it) for it in values]


def _column_type(value: object) -> object:
    if isinstance(value, datetime):
        return datetime, value.tzinfo
    is_too_long = type(value) is int and value.bit_length() > 63
    has_invalid_bytes = type(value) is str and re.search("[\ud800-\udfff]", value)
    return None if is_too_long or has_invalid_bytes or isinstance(value, tuple) else type(value)


def lay_out(report: Report, preview: bool) -> tuple[list[tuple[list[str], bool]], list[str]]:
    """Each column's texts, heading first, with whether it is numeric; and the lines below the table."""
    half = _PREVIEW_ROWS // 2
    elided = preview and len(report) > _PREVIEW_ROWS
    width = _PREVIEW_CELL_WIDTH if preview else _CELL_WIDTH
    columns = []
    for name in report.columns:
        cells = report[:half][name] + report[-half:][name] if elided else report[name]
        show = printable if name in _VALUE_COLUMNS else _show_cell
        texts = [shorten(show(cell), width) for cell in cells]
        if elided:
            texts.insert(half, "…")
        numeric = all(isinstance(cell, Real) for cell in cells if cell is not None)
        columns.append(([printable(name, width), *texts], numeric))
    footer = [f"({len(report):,} rows; print() shows them all)"] if elided else []
    return columns, footer + [f"note: {escape(note)}" for note in report.notes]


def _show_cell(cell: object) -> str:
    if isinstance(cell, list):
        return ", ".join(map(_show_item, cell))
    if isinstance(cell, float) and not isinstance(cell, Estimated):
        return f"{cell:.1e}" if 0 < abs(cell) < 5e-5 or abs(cell) >= 1e15 else f"{cell:.4f}"
    return printable(cell)


def _show_item(item: object) -> str:
    """An item of a list. In a tuple, such as a value and its shares, the numbers that follow are rounded."""
    if not isinstance(item, tuple):
        return printable(item)
    if type(item).__str__ is not object.__str__:  # A named tuple that knows how to show itself.
        return escape(str(item))
    rest = [f"{part:.3g}" if isinstance(part, float) else printable(part) for part in item[1:]]
    return f"({', '.join([*map(printable, item[:1]), *rest])})"


def pad(texts: list[str], to_the_right: bool) -> list[str]:
    widths = list(map(display_width, texts))
    widest = max(widths)
    return [
        " " * (widest - width) + text if to_the_right else text + " " * (widest - width)
        for text, width in zip(texts, widths, strict=True)
    ]
