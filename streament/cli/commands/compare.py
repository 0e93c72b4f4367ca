"""streament compare"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import click

from ...errors import DataError
from ...profile import Profile
from ...report import Report
from ..display.output import say, show
from ..failures import THRESHOLD_PASSED
from ..options import (
    columns_option,
    counting_options,
    memory_options,
    parsed,
    sources_argument,
    variable_name,
)

CLOCK_NAME = r"(?i)\s*[@_]?(ts|date|(date)?_?time|.*time_?stamp|time_(local|iso8601))\s*"
_STAMP = r"\d:\d\d|\d[-/.]\w+[-/.]\d|^\d{10}"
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
    from ..inputs import facts_of

    if not baseline:
        if len(sources) != 2:
            raise click.UsageError("give two sources, the current one first, or name the old with --baseline")
        sources, baseline = sources[:1], sources[1:]
    if "-" in sources and "-" in baseline:
        raise click.UsageError("standard input can be only one of the two sides")
    new, old = _count_both(sources, baseline, **what)
    report = new.compare(old, base)
    failed = [row["column"] for row in report if fail_above is not None and row["adjusted_js"] > fail_above]
    facts = {**facts_of(new), "baseline": facts_of(old), "fail_above": fail_above, "failed": failed}
    show(report, as_json, [*new.notes, *old.notes], lambda: _for_terminal(report), **facts)
    if failed:
        say(
            "failed",
            f"adjusted_js is above {fail_above} for {', '.join(repr(variable_name(it)) for it in failed)}",
        )
        return THRESHOLD_PASSED
    shared = [it for it in new.variables if it in old]
    if fail_above is not None and (unchecked := [it for it in shared if it not in report["column"]]):
        raise DataError(f"--fail-above could not check {unchecked}; allow more memory=, or use exclude=")
    return 0


def _count_both(
    sources: Sequence[str], baseline: Sequence[str], memory: int | None, exact: bool, **what: Any
) -> list[Profile]:
    """Against a saved state, files are counted in the way that it was."""
    from ..inputs import Inputs, refuse_idle_options, require_same_conversions
    from ..memory import MemoryPlan

    plan = MemoryPlan(memory, exact, sides=2)
    sides, named = [Inputs(sources, plan), Inputs(baseline, plan)], what["columns"] is not None
    refuse_idle_options(what["reading"], *sides)
    if (state := sides[1].saved or sides[0].saved) is not None:
        what["missing"] = what["missing"] or state._options.missing
        what["columns"] = what["columns"] or state.variables
        if any(side.files for side in sides):
            require_same_conversions(state, what["columns"], what["reading"])
    profiles = [side.profile(**what) for side in sides]
    if not named:
        _leave_out_clocks(*profiles)
    return profiles


def _leave_out_clocks(new: Profile, old: Profile) -> None:
    """Two days never share their time stamps, so those would fail every --fail-above."""
    from ..states import narrow

    shared = [name for name in new.columns if name in old]
    clocks = [name for name in shared if _is_clock(new, name)]
    if clocks and len(clocks) < len(shared):
        for side in new, old:
            narrow(side, None, clocks)
        new.notes += [f"{name!r} holds time stamps and was left out; -c compares it" for name in clocks]


def _is_clock(profile: Profile, name: Any) -> bool:
    """By its name and its top value: "time" may also hold lunch and dinner, or seconds taken."""
    if not re.fullmatch(CLOCK_NAME, str(name)):
        return False
    top = next((value for value, _ in profile[name].most_common(2) if value is not None), "")
    return re.search(_STAMP, str(top)) is not None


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
