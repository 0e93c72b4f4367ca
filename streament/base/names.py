"""Matching the column names that people type with those that a file has."""

import unicodedata
from collections.abc import Iterable, Sequence


def loosely(name: str) -> str:
    """A name without what people do not see as a difference."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def find_name(name: str, names: Sequence[str]) -> str | None:
    """The name itself or, failing that, the only one that differs just in case and outer spaces."""
    return name if name in names else _by_loose_name(set(names)).get(loosely(name))


def find_names(wanted: Iterable[str], names: Sequence[str]) -> dict[str, str | None]:
    """What `find_name` gives for each, in one pass."""
    found: dict[str, str | None] = {}
    known, by_loose_name = set(names), None
    for name in wanted:
        if name in known:
            found[name] = name
        else:
            by_loose_name = by_loose_name or _by_loose_name(known)
            found[name] = by_loose_name.get(loosely(name))
    return found


def _by_loose_name(names: Iterable[str]) -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for name in names:
        loose = loosely(name)
        found[loose] = None if loose in found else name
    return found


def unique_names(names: Sequence[str]) -> list[str]:
    """A second `a` becomes `a_2`, and a third column without a name `column3`."""
    unique, taken, copies = list(names), set(names), dict.fromkeys(names, 0)
    for position, name in enumerate(names):
        copies[name] += 1
        if not name or copies[name] > 1:
            stem, copy = (name, copies[name]) if name else (f"column{position + 1}", 1)
            while (candidate := stem if copy == 1 else f"{stem}_{copy}") in taken:
                copy += 1
            taken.add(candidate)
            unique[position] = candidate
    return unique
