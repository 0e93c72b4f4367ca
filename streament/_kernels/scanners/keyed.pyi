from collections.abc import Sequence

from typing_extensions import disjoint_base

from .lines import LineFormatScanner

@disjoint_base
class KeyedScanner(LineFormatScanner):
    def __init__(self, fields: Sequence[str], strict: bool) -> None: ...
