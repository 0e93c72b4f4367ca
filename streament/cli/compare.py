"""streament compare"""

import math
from collections.abc import Iterator
from typing import Any

import click

from ..report import Report
from ..text import printable
from .failures import THRESHOLD_PASSED
from .options import columns_option, counting_options, parsed, sources_argument
from .output import say, show


def _threshold(limit: float) -> float:
    if not 0 <= limit < math.inf:
        raise ValueError(f"it must be a number from 0 up, such as 0.1, not {limit}")
    return limit


@click.command()
@sources_argument
@click.option(
    "-b", "--baseline", metavar="SOURCE", multiple=True, help="What to compare with. Repeat for more."
)
@click.option(
    "--fail-above",
    type=float,
    metavar="JS",
    callback=parsed(_threshold),
    help="Exit with status 3 if any adjusted_js is above this.",
)
@columns_option
@counting_options
def compare(
    sources: tuple[str, ...],
    baseline: tuple[str, ...],
    fail_above: float | None,
    base: float,
    as_json: bool,
    **what: Any,
) -> int:
    """Show how far each column has moved from a baseline.

    The order is by adjusted_js: the Jensen-Shannon divergence less what chance gives. Without --baseline,
    the second of two sources is the baseline.

    \b
      streament compare today.csv yesterday.csv
      streament compare access.log --baseline month.state --fail-above 0.1
    """
    from .inputs import facts_of, profile_of
    from .tables import variable_name

    if not baseline:
        if len(sources) != 2:
            raise click.UsageError("give two sources, the current one first, or name the old with --baseline")
        sources, baseline = sources[:1], sources[1:]
    if "-" in sources and "-" in baseline:
        raise click.UsageError("standard input can be only one of the two sides")
    old, new = profile_of(baseline, **what), profile_of(sources, **what)
    report = new.compare(old, base)
    failed = [row["column"] for row in report if fail_above is not None and row["adjusted_js"] > fail_above]
    facts = {**facts_of(new), "baseline": facts_of(old), "fail_above": fail_above, "failed": failed}
    show(report, as_json, [*new.notes, *old.notes], lambda: _for_terminal(report), **facts)
    if failed:
        say(
            "failed",
            f"adjusted_js is above {fail_above} for {', '.join(repr(variable_name(it)) for it in failed)}",
        )
    return THRESHOLD_PASSED if failed else 0


def _for_terminal(report: Report) -> Iterator[str]:
    """The drivers get a table of their own, for the columns that moved more than chance explains."""
    from .tables import fitted

    names = [name for name in report.columns if name != "drivers"]
    yield from fitted(Report(names, zip(*(report[name] for name in names), strict=True)))
    drivers = [
        (row["column"], printable(driver.value), driver.baseline_share, driver.share)
        for row in report
        if row["adjusted_js"] > 0
        for driver in row["drivers"]
    ]
    if drivers:
        yield ""
        yield from fitted(Report(["column", "driver", "baseline_share", "share"], drivers))
