"""What a monitor tells its hooks."""

import math
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from ..base.text import printable, to_json
from ..counts.comparison import Driver
from .rules import Rule

_DRIVERS_IN_TEXT = 3


@dataclass(frozen=True, slots=True)
class Alert:
    """A rule began to fire, or was resolved. `str()` gives one line that is safe in a terminal or a log."""

    rule: Rule
    columns: tuple[Any, ...]  # empty for a Histogram
    state: Literal["firing", "resolved"]
    value: float  # bits: an entropy or, for Drift, adjusted JS
    expected: float  # the threshold or, for Shift, the usual level at this volume
    position: int  # events so far
    time: datetime = field(compare=False)  # in UTC; the events' own clock if they have one
    drivers: list[Driver] = field(compare=False)  # the values whose share had moved most when it fired
    reason: str

    def __str__(self) -> str:
        text = f"{self.time:%Y-%m-%d %H:%M:%S}Z {self.state} {self.rule}: {self.reason}"
        if self.state == "resolved" or not self.drivers:
            return text
        return f"{text}; {', '.join(map(_driver_text, self.drivers[:_DRIVERS_IN_TEXT]))}"

    def to_dict(self) -> dict[str, Any]:
        return {
            "rule": str(self.rule),
            "columns": list(self.columns),
            "state": self.state,
            "value": self.value,
            "expected": self.expected,
            "position": self.position,
            "time": self.time,
            "drivers": [driver._asdict() for driver in self.drivers],
            "reason": self.reason,
        }

    def to_json(self) -> str:
        """One line of strict JSON."""
        return to_json(self.to_dict())


def _driver_text(driver: Driver) -> str:
    if math.isnan(driver.baseline_share):
        return f"{printable(driver.value, 40)} {driver.share:.1%}"
    return str(driver)
