import re
from collections.abc import Sequence
from typing import final

from .lines import LineFormatScanner

@final
class PatternScanner(LineFormatScanner):
    def __init__(self, pattern: re.Pattern[str], fields: Sequence[str], strict: bool) -> None: ...
