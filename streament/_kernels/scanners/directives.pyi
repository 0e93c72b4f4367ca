from collections.abc import Sequence
from typing import final

from .lines import LineFormatScanner

@final
class DirectiveScanner(LineFormatScanner):
    def __init__(
        self, fields: Sequence[str], strict: bool, dialect: str, header: Sequence[str], trim: bool = False
    ) -> None: ...
    @property
    def header(self) -> list[str]: ...
    @property
    def header_changes(self) -> int: ...
