from collections.abc import Sequence
from typing import final

from ..scanner import Scanner

@final
class CsvScanner(Scanner):
    def __init__(
        self,
        wanted: Sequence[int],
        field_count: int,
        strict: bool,
        *,
        delimiter: int,
        quote: int | None,
        escape: int | None,
        trim: bool,
        header: bytes,
    ) -> None: ...
    @property
    def padded(self) -> int: ...
    @property
    def first_padded_line(self) -> int: ...
    @property
    def last_row_span(self) -> tuple[int, int]: ...
    def line_of_row(self, row: int) -> int: ...
