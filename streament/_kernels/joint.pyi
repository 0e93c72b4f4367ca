from typing import final

from .counts import Counts

@final
class JointCounts(Counts): ...
