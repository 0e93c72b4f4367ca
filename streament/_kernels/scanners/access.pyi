from collections.abc import Sequence
from typing import final

from .lines import LineFormatScanner

FIELDS: tuple[str, ...]

@final
class AccessScanner(LineFormatScanner):
    def __init__(self, fields: Sequence[str], strict: bool) -> None: ...
