from collections.abc import Sequence
from typing import final

from .line_scanner import LineFormatScanner

@final
class LogfmtScanner(LineFormatScanner):
    def __init__(self, fields: Sequence[str], strict: bool) -> None: ...

def field_names(data: bytes) -> list[str]: ...
