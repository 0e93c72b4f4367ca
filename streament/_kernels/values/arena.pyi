from typing import final

@final
class Arena:
    @property
    def nbytes(self) -> int: ...
