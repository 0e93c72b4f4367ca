from threading import Event
from typing import final

from typing_extensions import disjoint_base

@final
class Backlog: ...

@disjoint_base
class Share:
    def work(self, backlog: Backlog, first: int, step: int, complete_pairs: bool, stop: Event) -> None: ...
