"""The order in which files were written, as far as their names tell."""

import re

from .files import Source

_ROTATED = re.compile(r"(.*?)(?:\.(\d{1,3})|[-._](\d{4}-?\d\d-?\d\d[-_\d]*))?(?:\.(?:gz|zst|bz2|xz))?", re.S)
_NUMBER = re.compile(r"\d+")


def _age(source: Source) -> tuple[str, bool, str, int]:
    match = _ROTATED.fullmatch(source.name)
    assert match is not None
    stem, rotations, date = match.groups()
    return _NUMBER.sub(lambda number: number[0].zfill(20), stem), not date, date or "", -int(rotations or 0)


def oldest_first(sources: list[Source]) -> list[Source]:
    """By name, with part2 before part10, and log.2.gz before log.1 before log."""
    return sorted(sources, key=_age)


def rotations_in_order(sources: list[Source]) -> list[Source]:
    """Put the rotations of one log oldest first, as a shell does not. Any other list keeps its order."""
    return oldest_first(sources) if len({_age(source)[0] for source in sources}) == 1 else sources
