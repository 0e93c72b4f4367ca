from collections.abc import Collection, Sequence
from typing import final

from ..scanner import Scanner
from .headings import Headings

@final
class CsvScanner(Scanner):
    longest: int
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
        headings: Headings,
        header: tuple[int, ...] | None = ...,
        doubts: Collection[str] = ...,
        most_fields: int = ...,
    ) -> None: ...
    @property
    def padded(self) -> int: ...
    @property
    def first_padded_line(self) -> int: ...
    @property
    def remarks(self) -> int: ...
    @property
    def reorderings(self) -> int: ...
    @property
    def header(self) -> tuple[int, ...] | None: ...
    @property
    def proofs(self) -> list[tuple[str, int, int, int]]: ...
    def line_of_row(self, row: int) -> int: ...
