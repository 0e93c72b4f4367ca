from typing import final

from typing_extensions import disjoint_base

from .scanner import Scanner

@disjoint_base
class LineFormatScanner(Scanner):
    def __init__(self, width: int, strict: bool) -> None: ...
    @property
    def seen(self) -> list[bool]: ...
    def line_of_row(self, row: int) -> int: ...

@final
class LineScanner(LineFormatScanner):
    def __init__(self, strict: bool, trim: bool = False) -> None: ...
