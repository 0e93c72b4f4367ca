"""What `streament watch` shows: JSON lines for a program, or a live table for a person."""

import math
import shutil
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any, Self

from ...base.quantities import as_datetime
from ...base.text import escape, sparkline, to_json
from ...counts.accumulator import counts_of
from ...io.live.follow import Follower
from ...monitor import Alert, Monitor, Status
from ...monitor.usual import WINDOWS_TO_LEARN
from ...profile import Profile
from ...report import Report
from ..options import variable_name
from .output import encodable
from .tables import cut_to, fitted

_LONGEST_TREND, _SHORTEST_TREND = 60, 8
_WIDTH_WITHOUT_TREND = 66
_COLOURS = {"firing": "bold red", "resolved": "green"}


class View(AbstractContextManager[Any]):
    """The monitor's hook only appends to `alerts`: a closed pipe must end the command, not be logged."""

    def __init__(self, follower: Follower) -> None:
        self.alerts: deque[Alert] = deque()
        self._follower = follower

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def show(self, monitor: Monitor[Profile], is_due: bool) -> None:
        """Show the new alerts and, if they are due, the figures."""
        raise NotImplementedError

    def _new_alerts(self) -> Iterator[Alert]:
        while self.alerts:
            yield self.alerts.popleft()


def _figures(profile: Profile) -> Iterator[dict[str, Any]]:
    for variable in profile.variables:
        histogram = profile[variable]
        with counts_of(profile).lock:
            top, count = next(iter(histogram.most_common(1)), (None, 0))
            figures = {
                "column": variable,
                "entropy": histogram.entropy(),
                "distinct": histogram.distinct,
                "top": top,
                "top_share": count / (histogram.total or 1) if count else None,
            }
        yield figures


class JsonLines(View):
    def show(self, monitor: Monitor[Profile], is_due: bool) -> None:
        for alert in self._new_alerts():
            print(to_json({"type": "alert", **alert.to_dict()}), flush=True)
        if is_due:
            status = {
                "type": "status",
                "time": as_datetime(time.time_ns()),
                "position": monitor.position,
                "rows": monitor.profile.total,
                "skipped": self._follower.skipped,
                "results": list(_figures(monitor.profile)),
                "rules": monitor.status,
            }
            print(to_json(status), flush=True)


class LiveView(View):
    """The table stays at the bottom, and alerts scroll away above it."""

    def __init__(self, follower: Follower) -> None:
        from rich import console, live

        super().__init__(follower)
        plain = console.Console(markup=False, highlight=False, emoji=False)
        self._live = live.Live(console=plain, auto_refresh=False, vertical_overflow="ellipsis")
        self._trends: dict[object, deque[float | None]] = defaultdict(lambda: deque(maxlen=_LONGEST_TREND))

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._live.stop()

    def show(self, monitor: Monitor[Profile], is_due: bool) -> None:
        from rich.text import Text

        for alert in self._new_alerts():
            self._live.console.print(Text(encodable(str(alert)), _COLOURS[alert.state]))
        width = shutil.get_terminal_size().columns
        lines = [Text(""), *map(Text.from_ansi, self._table(monitor.profile, is_due, width)), Text("")]
        statuses = monitor.status
        for line, style in _rule_lines(statuses):
            lines.append(Text(cut_to(encodable(line), width), style))
        lines.append(Text(cut_to(self._caption(monitor), width), "dim"))
        self._live.update(Text("\n").join(lines), refresh=True)

    def _table(self, profile: Profile, is_due: bool, width: int) -> list[str]:
        length = max(_SHORTEST_TREND, min(_LONGEST_TREND, width - _WIDTH_WITHOUT_TREND))
        rows = []
        for figures in _figures(profile):
            column, bits, distinct, top, share = figures.values()
            trend = self._trends[column]
            if is_due:
                trend.append(bits if distinct else None)
            rows.append((variable_name(column), bits, _trend(list(trend)[-length:]), distinct, top, share))
        return fitted(Report(("column", "entropy", "trend", "distinct", "top", "top_share"), rows))

    def _caption(self, monitor: Monitor[Profile]) -> str:
        options = counts_of(monitor.profile).options.as_arguments().items()
        parts = [f"{name.replace('_', '-')} {value}" for name, value in options]
        parts += [f"{monitor.profile.total:,.0f} rows in it", f"{monitor.position:,} seen"]
        if self._follower.skipped:
            parts.append(f"{self._follower.skipped:,} skipped")
        return ", ".join(parts)


def _trend(levels: list[float | None]) -> str:
    """At least a bit from bottom to top, so that noise looks flat. An empty window is a dot."""
    known = [level for level in levels if level is not None]
    low = min(known, default=0.0)
    return sparkline([*levels, low + 1])[:-1].replace(" ", ".")


def _rule_lines(statuses: list[Status]) -> Iterator[tuple[str, str]]:
    """A line for each rule that fires, and one for each other state."""
    meanings = {
        "ok": "ok",
        "learning": f"learning from {WINDOWS_TO_LEARN} windows",
        "filling": "waiting for a full window",
        "sparse": "too few events",
    }
    for status in statuses:
        if status.state == "firing":
            against = "" if math.isnan(status.expected) else f" against {status.expected:.3f}"
            yield escape(f"FIRING {status.rule}: {status.value:.3f}{against}"), _COLOURS["firing"]
    for state, meaning in meanings.items():
        if rules := [str(status.rule) for status in statuses if status.state == state]:
            yield f"{meaning}: {', '.join(rules)}", ""
