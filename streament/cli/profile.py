"""streament profile"""

from collections.abc import Iterator
from typing import Any

import click

from ..report import Report
from .options import columns_option, counting_options, sources_argument
from .output import show


@click.command()
@sources_argument
@columns_option
@counting_options
def profile(base: float, as_json: bool, **what: Any) -> None:
    """Show the entropy and the top value of each column.

    A SOURCE is a file, a glob, a URL, - for standard input, or a saved state. Format, compression and
    encoding are told from the content.

    \b
      streament profile access.log*
      streament profile big.csv.gz -c ip,path+status --where method=GET
    """
    from .inputs import facts_of, profile_of

    counted = profile_of(**what)
    summary = counted.summary(base)
    show(summary, as_json, counted.notes, lambda: for_terminal(summary), **facts_of(counted))


def for_terminal(summary: Report) -> Iterator[str]:
    """What is the same in every row is said once, to leave room for the top values."""
    from .tables import fitted

    names, sizes, caption = summary.columns, set(summary["rows"]), []
    if len(sizes) == 1:
        names = [name for name in names if name != "rows"]
        caption.append(f"{round(min(sizes), 2):,} row{'s' * (sizes != {1})}")
    if not any(summary["missing"]):
        names = [name for name in names if name != "missing"]
        caption.append("no missing values")
    yield from fitted(Report(names, zip(*(summary[name] for name in names), strict=True)))
    if caption:
        yield ", ".join(caption)
