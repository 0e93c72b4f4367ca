from typing import final

from .forgetting import Forgetting

@final
class Decay(Forgetting):
    origin: int
    def __init__(
        self,
        width: int,
        joints: tuple[tuple[int, ...], ...],
        drop_missing: bool,
        by_time: bool,
        half_life: float,
    ) -> None: ...
