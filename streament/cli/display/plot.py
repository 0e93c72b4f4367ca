"""Draws a timeline. It needs the extra "plot"."""

from datetime import UTC

import numpy as np
from matplotlib import dates
from matplotlib.figure import Figure

from ...base.text import printable
from ...report import Report

_PANEL_INCHES = 1.3
_WIDEST_LABEL = 90


def draw(timeline: Report, title: str) -> Figure:
    """A panel for each variable, since their levels differ too much to share a scale, above one of rows."""
    names = [*timeline.columns[2:], "rows"]
    figure = Figure(figsize=(10, 0.8 + _PANEL_INCHES * len(names)), dpi=120, layout="constrained")
    panels = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
    starts = np.array([start.replace(tzinfo=None) for start in timeline["start"]], "datetime64[us]")
    for panel, name in zip(panels, names, strict=True):
        values = np.array(timeline[name], float)
        # A line cannot show a bucket between two empty ones.
        known = np.pad(~np.isnan(values), 1)
        alone = known[1:-1] & ~known[:-2] & ~known[2:]
        color = "0.4" if name == "rows" else "C0"
        panel.plot(starts, values, color=color, linewidth=1.2)
        panel.plot(starts[alone], values[alone], ".", color=color)
        panel.set_title(printable(name, _WIDEST_LABEL), loc="left", size=10, parse_math=False, usetex=False)
        # From zero, so that noise does not look like an event.
        panel.update_datalim([(0, 0)], updatex=False)
        panel.grid(color="0.92")
        panel.spines[["top", "right"]].set_visible(False)
    locator = dates.AutoDateLocator(tz=UTC)  # type: ignore[no-untyped-call]
    panels[-1].xaxis.set_major_locator(locator)
    panels[-1].xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, UTC))  # type: ignore[no-untyped-call]
    panels[-1].set_xlabel("UTC")
    figure.suptitle(title, usetex=False)
    return figure
