"""Which files are rotations of a log, and the order in which files were written, as far as names tell."""

import os
import re
from collections.abc import Container
from typing import NamedTuple

from .files import Source

_COMPRESSIONS = (".gz", ".zst", ".bz2", ".xz")
# These are compiled at first use, since reading one file needs none of them.
_STAMP = r"\d[-._:T\d]*"
_COUNT = r"\.(?!20\d\d)(?:0|[1-9]\d{0,3})"
_DATE = r"[-._]\d{4}-?\d\d-?\d\d[-._:T\d]*"
# app.log.1, app.log-20270104, app.log.old; and app.log-2027010409.backup, which is what logrotate makes of
# a log that the writer has created anew before it could.
_AFTER_EXTENSION = rf"[-._](?:{_STAMP}(?:\.backup)?|old)\Z"
_BEFORE_EXTENSION = rf"\.\d+|[-._]\d\d\d{_STAMP}"  # app.1.log and app-2027-01-04.log; not app-1.log


class Age(NamedTuple):
    """Sorts the oldest first: dates upward, then counts downward, then the log itself."""

    is_current: bool = False
    is_counted: bool = False
    date: str = ""
    negated_count: int = 0


def without_compression(name: str) -> str:
    return name.rpartition(".")[0] if name.endswith(_COMPRESSIONS) else name


def _padded(text: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), text)


def rotation_age(name: str, log: str) -> Age | None:
    """None unless this name is that of a rotation of the log, compressed or not."""
    name, (stem, extension) = without_compression(name), os.path.splitext(log)
    if name.startswith(log) and re.match(_AFTER_EXTENSION, name.removeprefix(log)):
        stamp = name.removeprefix(log)
    elif name.startswith(stem) and name.endswith(extension):
        stamp = name.removeprefix(stem).removesuffix(extension)
        if not re.fullmatch(_BEFORE_EXTENSION, stamp):
            return None
    else:
        return None
    if re.fullmatch(_COUNT, stamp):
        return Age(is_counted=True, negated_count=-int(stamp[1:]))
    return Age(date=_padded(stamp[1:]))


def _log_and_age(name: str, names: Container[str]) -> tuple[str, Age]:
    """Where the log is not among the names, only a stamp that can mean nothing else makes a rotation."""
    for stem, extension in (name, ""), os.path.splitext(name):
        if not (stamps := re.search(_AFTER_EXTENSION, stem)):
            continue
        for start in (at for at in range(*stamps.span()) if stem[at] in "-._"):
            log, stamp = stem[:start] + extension, stem[start:]
            if extension:
                is_evident = extension == ".log" and stamp == stamps[0] and re.fullmatch(_COUNT, stamp)
            else:
                is_evident = re.fullmatch(_COUNT, stamp) or re.fullmatch(_DATE, stamp)
            if (is_evident or log in names) and (age := rotation_age(name, log)):
                return _padded(log), age
    return _padded(name), Age(is_current=True)


def _ages(sources: list[Source]) -> dict[Source, tuple[str, Age]]:
    names = {without_compression(source.name) for source in sources}
    return {source: _log_and_age(without_compression(source.name), names) for source in sources}


def oldest_first(sources: list[Source]) -> list[Source]:
    """By name, with part2 before part10, and log.2.gz before log.1 before log."""
    return sorted(sources, key=_ages(sources).__getitem__)


def rotations_in_order(sources: list[Source]) -> list[Source]:
    """Put the rotations of one log oldest first, as a shell does not. Any other list keeps its order."""
    if len(sources) > 1 and len({log for log, _ in _ages(sources).values()}) == 1:
        return oldest_first(sources)
    return sources
