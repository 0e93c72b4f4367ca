"""Writes results to stdout, and notes, warnings and progress to stderr."""

import codecs
import io
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ...base.messages import message_of
from ...base.text import escape, to_json
from ...errors import DataWarning
from ...io.parallel.progress import Bar
from ...report import Report
from ..flags import with_flags

_SECONDS_BEFORE_A_BAR = 0.4
_MOST_NOTES = 30
_STAND_INS = dict(zip("…→▁▂▃▄▅▆▇█", ["...", "->", *"_.:-=+*#"], strict=True))
_UNENCODABLE = "streament.stand_in"

_said: dict[str, None] = {}


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    characters = error.object[error.start : error.end]
    return "".join(_STAND_INS.get(it) or ascii(it)[1:-1] for it in characters), error.end


codecs.register_error(_UNENCODABLE, _stand_in)


def encodable(text: str) -> str:
    """The text as stdout will show it, which may be wider if that is not UTF-8."""
    encoding = sys.stdout.encoding or "utf-8"
    return text if text.isascii() else text.encode(encoding, _UNENCODABLE).decode(encoding)


@contextmanager
def messages() -> Iterator[None]:
    """Prepare the streams for one command, and show the library's warnings as plain lines."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:  # closed by the caller, as with 2>&-
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_UNENCODABLE)
    _said.clear()
    with warnings.catch_warnings():
        warnings.simplefilter("always", DataWarning)
        warnings.showwarning = _show_warning
        yield


def _show_warning(message: Warning | str, *place: object, **more: object) -> None:
    say("warning", message if isinstance(message, str) else message_of(message))


def say(kind: str, message: str) -> None:
    """One line on stderr, which a terminal gets folded between words."""
    _said[message] = None
    text = f"{kind}: {escape(with_flags(message))}"
    if sys.stderr.isatty() and len(text) > (width := terminal_width()):
        import textwrap

        text = textwrap.fill(
            text, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
        )
    print(text, file=sys.stderr, flush=True)


def terminal_width() -> int:
    import shutil

    return shutil.get_terminal_size().columns


def say_notes(notes: Iterable[str]) -> None:
    """Show the notes, but for those that a warning or an earlier note has told."""
    new = [note for note in dict.fromkeys(notes) if not any(note in message for message in _said)]
    if len(new) > _MOST_NOTES:  # A year's state has each day's.
        new = [f"{len(new) - _MOST_NOTES:,} earlier notes are shown only by --json", *new[-_MOST_NOTES:]]
    for note in new:
        say("note", note)


def show(
    report: Report,
    as_json: bool,
    notes: Iterable[str] = (),
    for_terminal: Callable[[], Iterable[str]] | None = None,
    **details: object,
) -> None:
    """Write a result. `details` are the other keys of its JSON, and `notes` precede the report's."""
    notes = list(dict.fromkeys([*notes, *report.notes]))
    if as_json:
        print(to_json({**details, "results": report, "notes": list(map(with_flags, notes))}, indent=2))
    else:
        from . import tables

        if not sys.stdout.isatty():
            lines = tables.plain(report)
        else:
            lines = tables.fitted(report) if for_terminal is None else list(for_terminal())
        print("\n".join(lines))
    sys.stdout.flush()
    say_notes(notes)


def details_of(profile: Any) -> dict[str, Any]:
    """What the JSON says about the counts behind a result."""
    return {"rows": profile.total, "skipped": profile.skipped, "exact": profile.exact}


def progress_bar() -> Bar | None:
    """The library's `progress=`: on a terminal, a bar that appears if reading takes a while."""
    return Bar(_SECONDS_BEFORE_A_BAR) if sys.stderr.isatty() else None
