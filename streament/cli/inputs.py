"""From a command's sources to one Profile."""

from collections.abc import Sequence
from typing import Any

from ..io.scanning import scan
from ..profile import Profile
from .options import Variable
from .output import progress


def profile_of(
    sources: Sequence[str], columns: list[Variable] | None, reading: dict[str, Any], **counting: Any
) -> Profile:
    given = {name: value for name, value in counting.items() if value is not None}
    with progress() as advance:
        return scan(list(sources), columns, progress=advance, **given, **reading)


def facts_of(profile: Profile) -> dict[str, Any]:
    return {"rows": profile.total, "skipped": profile.skipped, "exact": profile.exact}
