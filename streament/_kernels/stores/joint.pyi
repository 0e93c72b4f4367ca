from typing import final

from .cells import CellCounts

@final
class JointCounts(CellCounts): ...
