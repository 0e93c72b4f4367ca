from collections.abc import Sequence
from typing import final

from .keyed import KeyedScanner

@final
class LogfmtScanner(KeyedScanner):
    def __init__(self, fields: Sequence[str], strict: bool) -> None: ...

def field_names(data: bytes) -> list[str]: ...
