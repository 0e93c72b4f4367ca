"""streament profile"""

from collections.abc import Iterator
from typing import Any

import click

from ...base.messages import counted
from ...report import Report
from ..display.output import details_of, progress_bar, show
from ..options import columns_option, counting_options, memory_options, sources_argument


@click.command()
@sources_argument
@columns_option
@click.option("--save", metavar="STATE", help="Also write the counts, to merge or compare with later.")
@click.option("--target", metavar="COL", help="With --save: count each column with this one, for rank.")
@click.option("--pairs", is_flag=True, help="With --save: count every pair of columns.")
@memory_options
@counting_options
def profile(
    sources: tuple[str, ...], memory: int | None, exact: bool, base: float, as_json: bool, **what: Any
) -> None:
    """Show the entropy and the top value of each column.

    A SOURCE is a file, a glob, a URL, - for standard input, or a saved state. Format, compression and
    encoding are told from the content.

    \b
      streament profile access.log*
      streament profile big.csv.gz -c ip,path+status --where method=GET
    """
    from ...rollup.inputs import Inputs, refuse_idle_options
    from ...rollup.memory import MemoryPlan

    inputs = Inputs(sources, MemoryPlan(memory, exact, saving=bool(what["save"])), progress_bar())
    refuse_idle_options(what["reading"], inputs)
    if (what["target"] or what["pairs"]) and (inputs.states or not what["save"]):
        raise click.UsageError("--target and --pairs are for a new state: give them with files and --save")
    if what["save"] is not None:
        from ..destinations import check_state_destination

        check_state_destination(what["save"], "--save", inputs.sources)
    total = inputs.profile(**what)
    summary = total.summary(base)
    show(summary, as_json, total.notes, lambda: for_terminal(summary), **details_of(total))


def for_terminal(summary: Report) -> Iterator[str]:
    """What is the same in every row is said once, to leave room for the top values."""
    from ..display.tables import fitted

    names, sizes, caption = summary.columns, set(summary["rows"]), []
    if len(sizes) == 1:
        names = [name for name in names if name != "rows"]
        caption.append(counted(round(min(sizes), 2), "row"))
    if not any(summary["missing"]):
        names = [name for name in names if name != "missing"]
        caption.append("no missing values")
    yield from fitted(Report(names, zip(*(summary[name] for name in names), strict=True)))
    if caption:
        yield ", ".join(caption)
