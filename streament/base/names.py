"""Matching the column names that people type with those that a file has."""

import unicodedata
from collections.abc import Sequence


def loosely(name: str) -> str:
    """A name without what people do not see as a difference."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def find_name(name: str, names: Sequence[str]) -> str | None:
    """The name itself or, failing that, the only one that differs just in case and outer spaces."""
    if name in names:
        return name
    loose = loosely(name)
    alike = [known for known in names if loosely(known) == loose]
    return alike[0] if len(alike) == 1 else None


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
