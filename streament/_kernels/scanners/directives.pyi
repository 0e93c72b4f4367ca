from collections.abc import Sequence
from typing import NamedTuple, final

from .lines import LineFormatScanner

class Header(NamedTuple):
    names: tuple[str, ...]
    separator: bytes = ...
    unset_field: bytes = ...
    empty_field: bytes = ...

@final
class DirectiveScanner(LineFormatScanner):
    def __init__(
        self,
        fields: Sequence[str],
        strict: bool,
        dialect: str,
        header: Header | Sequence[str],
        trim: bool = False,
    ) -> None: ...
    @property
    def header(self) -> Header: ...
    @property
    def header_changes(self) -> int: ...

def after_directive(header: Header, line: bytes, is_zeek: bool, trim: bool) -> Header: ...
