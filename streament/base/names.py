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
