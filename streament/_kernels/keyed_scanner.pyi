from collections.abc import Sequence

from typing_extensions import disjoint_base

from .line_scanner import LineFormatScanner

@disjoint_base
class KeyedScanner(LineFormatScanner):
    def __init__(self, fields: Sequence[str], strict: bool) -> None: ...
