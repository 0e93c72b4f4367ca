from collections.abc import Sequence
from typing import final

from .keyed import KeyedScanner

MAX_DEPTH: int

@final
class JsonScanner(KeyedScanner):
    def __init__(self, fields: Sequence[str], strict: bool) -> None: ...

def field_names(data: bytes) -> list[str]: ...
