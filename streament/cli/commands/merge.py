"""streament merge"""

import os
from typing import Any

import click

from ..display.output import details_of, progress_bar, show
from ..options import counting_options, memory_options, sources_argument


@click.command()
@sources_argument
@click.option("-o", "--output", metavar="STATE", help="Where to write the sum. It cannot be a source.")
@click.option("--into", metavar="STATE", help="Add the sources to this state, or start it.")
@memory_options
@counting_options
def merge(
    sources: tuple[str, ...],
    output: str | None,
    into: str | None,
    memory: int | None,
    exact: bool,
    base: float,
    as_json: bool,
    **what: Any,
) -> None:
    """Add saved states together, and show the sum.

    Files among the sources are counted in the way that the states were.

    \b
      streament merge days/*.state -o month.state
      streament merge today.state --into month.state
    """
    from ...rollup.inputs import Inputs, refuse_idle_options
    from ...rollup.memory import MemoryPlan
    from ...state.locking import locked
    from ..destinations import check_state_destination
    from .profile import for_terminal

    path = output or into
    if not path or (output and into):
        raise click.UsageError("say where the sum goes, with either -o or --into")
    plan = MemoryPlan(memory, exact, saving=True)
    inputs = Inputs(sources, plan, progress_bar())
    check_state_destination(path, "--into" if into else "-o", inputs.sources)
    refuse_idle_options(what["reading"], inputs)
    with locked(path):
        if into and os.path.exists(into) and os.path.getsize(into):
            inputs.states.insert(0, into)
        total = inputs.profile(None, **what, save=path)
    summary = total.summary(base)
    show(summary, as_json, total.notes, lambda: for_terminal(summary), **details_of(total))
