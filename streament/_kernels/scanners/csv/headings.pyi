from collections.abc import Callable, Sequence
from typing import final

@final
class Headings:
    def __init__(
        self,
        line: bytes = ...,
        names: Sequence[bytes] = ...,
        may_reorder: bool = ...,
        title_lines: int = ...,
        title_fields: int = ...,
        is_title: Callable[[bytes], bool] | None = ...,
    ) -> None: ...
