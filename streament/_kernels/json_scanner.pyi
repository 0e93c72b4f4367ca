from collections.abc import Sequence
from typing import final

from .line_scanner import LineFormatScanner

MAX_DEPTH: int

@final
class JsonScanner(LineFormatScanner):
    def __init__(self, fields: Sequence[str], strict: bool) -> None: ...

def field_names(data: bytes) -> list[str]: ...
