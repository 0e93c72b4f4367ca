"""streament compare"""

import math
from collections.abc import Iterator
from typing import Any

import click

from ...errors import DataError
from ...report import Report
from ..display.output import details_of, progress_bar, say, show
from ..failures import THRESHOLD_PASSED
from ..options import (
    columns_option,
    counting_options,
    memory_options,
    parsed,
    sources_argument,
    variable_name,
)

_NOTICEABLE = 0.001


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
@memory_options
@counting_options
def compare(
    sources: tuple[str, ...],
    baseline: tuple[str, ...],
    fail_above: float | None,
    memory: int | None,
    exact: bool,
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
    from ...rollup.inputs import Inputs
    from ...rollup.memory import MemoryPlan
    from ...rollup.sides import count_sides

    if not baseline:
        if len(sources) != 2:
            raise click.UsageError("give two sources, the current one first, or name the old with --baseline")
        sources, baseline = sources[:1], sources[1:]
    if "-" in sources and "-" in baseline:
        raise click.UsageError("standard input can be only one of the two sides")
    plan, bar = MemoryPlan(memory, exact, sides=2), progress_bar()
    new, old = count_sides(Inputs(sources, plan, bar), Inputs(baseline, plan, bar), **what)
    report = new.compare(old, base)
    failed = [row["column"] for row in report if fail_above is not None and row["adjusted_js"] > fail_above]
    details = {**details_of(new), "baseline": details_of(old), "fail_above": fail_above, "failed": failed}
    show(report, as_json, [*new.notes, *old.notes], lambda: _for_terminal(report), **details)
    if failed:
        say(
            "failed",
            f"adjusted_js is above {fail_above} for {', '.join(repr(variable_name(it)) for it in failed)}",
        )
        return THRESHOLD_PASSED
    shared = [it for it in new.variables if it in old]
    if fail_above is not None and (unchecked := [it for it in shared if it not in report["column"]]):
        raise DataError(f"--fail-above could not check {unchecked}; allow more --memory, or use --exclude")
    return 0


def _for_terminal(report: Report) -> Iterator[str]:
    """The drivers get a table of their own, for the columns that moved."""
    from ..display.tables import fitted

    names = [name for name in report.columns if name != "drivers"]
    yield from fitted(Report(names, zip(*(report[name] for name in names), strict=True)))
    drivers = [
        (row["column"], driver.value, driver.baseline_share, driver.share)
        for row in report
        if row["adjusted_js"] >= _NOTICEABLE
        for driver in row["drivers"]
    ]
    if drivers:
        yield ""
        yield from fitted(Report(["column", "value", "baseline_share", "share"], drivers))
