"""streament timeline"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import click

from ...base.quantities import format_span, parse_span
from ...base.text import display_width, printable, sparkline
from ...errors import import_extra
from ...report import Report, pad
from ..display.output import encodable, progress_bar, show, terminal_width
from ..options import Variable, columns_option, counting_options, parsed, sources_argument, time_options

_MEASURES = ("entropy", "normalized", "distinct", "top_share", "drift")
_PLOT_TYPES = (".png", ".svg", ".pdf")


def _plot_path(path: str) -> str:
    if not path.lower().endswith(_PLOT_TYPES):
        raise ValueError(f"the name must end in {' or '.join(_PLOT_TYPES)}, unlike {path!r}")
    return path


@click.command()
@sources_argument
@columns_option
@click.option(
    "--every",
    metavar="SPAN",
    default="1min",
    callback=parsed(lambda span: format_span(parse_span(span))),
    help="The length of a bucket, such as 10s, 1min (the default) or 1d.",
)
@click.option(
    "--measure",
    type=click.Choice(_MEASURES),
    default="entropy",
    metavar="NAME",
    help=f"{', '.join(_MEASURES)}. The first is the default.",
)
@click.option("--plot", metavar="FILE", callback=parsed(_plot_path), help="Also draw a .png, .svg or .pdf.")
@time_options
@counting_options
def timeline(
    sources: tuple[str, ...],
    columns: list[Variable] | None,
    every: str,
    measure: str,
    plot: str | None,
    missing: Any,
    as_json: bool,
    reading: dict[str, Any],
    **counting: Any,
) -> None:
    """Show how the columns change over time.

    \b
      streament timeline access.log* -c ip,path --every 5min
      streament timeline events.csv --time created --measure drift --plot drift.png
    """
    from ...io.sources.globs import expand
    from ...io.timeline import timeline as measure_timeline
    from ...rollup.inputs import states_and_files
    from ..destinations import check_destination

    states, files = states_and_files(expand(sources))
    if states:
        raise click.UsageError(f"{states[0]} is a saved state, which keeps no times; give the files")
    if plot:
        check_destination(plot, "--plot", files)
        import_extra("matplotlib", "plot")
    counting.update(reading, every=every, measure=measure, missing=missing or "category")
    report = measure_timeline(files, columns, progress=progress_bar(), **counting)
    if plot:  # First, so that a closed pipe does not lose it.
        from ..display.plot import draw

        draw(report, f"{measure} every {every}").savefig(plot)
    details = {"every": every, "measure": measure, "rows": sum(report["rows"])}
    show(report, as_json, (), lambda: _for_terminal(report, f"{measure} every {every}"), **details)


def _for_terminal(report: Report, title: str) -> Iterator[str]:
    """The sparklines come last, where a long table leaves them in sight."""
    from ..display.tables import GAP, bold, cut_to, fitted

    yield from fitted(report)
    if len(report) < 2:
        return
    names, width = report.columns[1:], terminal_width()
    labels = pad([cut_to(encodable(printable(name)), width // 4) for name in names], to_the_right=False)
    ranges = [_range(report[name]) for name in names]
    room = max(1, width - display_width(labels[0]) - max(map(len, ranges)) - 2 * len(GAP))
    first, last = (f"{report[at]['start']:%Y-%m-%d %H:%M:%S}" for at in (0, -1))
    yield ""
    yield bold(f"{title}, {first} to {last} UTC")
    for name, label, extent in zip(names, labels, ranges, strict=True):
        yield GAP.join([label, sparkline(thinned(report[name], room)), extent])


def _range(values: list[float | None]) -> str:
    known = [value for value in values if value is not None]
    if not known:
        return ""
    ends = [f"{end:,}" if isinstance(end, int) else f"{end:.2f}" for end in (min(known), max(known))]
    return " to ".join(dict.fromkeys(ends))


def thinned(values: list[float | None], most: int) -> list[float | None]:
    """At most so many values. Each is the most unusual of its run, so that one odd bucket still shows.

    >>> thinned([5, 5, 5, 0, 9, 5, None, None], 4)
    [5, 0, 9, None]
    """
    known = sorted(value for value in values if value is not None)
    usual, count = known[len(known) // 2] if known else 0, min(most, len(values))
    edges = [run * len(values) // count for run in range(count + 1)]
    runs = ([it for it in values[start:stop] if it is not None] for start, stop in pairwise(edges))
    return [max(run, key=lambda value: abs(value - usual)) if run else None for run in runs]
