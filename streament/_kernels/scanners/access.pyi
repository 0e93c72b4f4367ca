from collections.abc import Sequence
from typing import final

from .lines import LineFormatScanner

FIELDS: tuple[str, ...]
MOST_QUOTED: int

@final
class AccessScanner(LineFormatScanner):
    def __init__(
        self, fields: Sequence[str], strict: bool, virtual_hosts: bool = False, places: Sequence[int] = ...
    ) -> None: ...
