"""streament merge"""

from typing import Any

import click

from ..display.output import details_of, progress_bar, show
from ..options import counting_options, memory_options, sources_argument


@click.command()
@sources_argument
@click.option("-o", "--output", metavar="STATE", help="Where to write the sum. It cannot be a source.")
@click.option("--into", metavar="STATE", help="Add the sources to this state, or start it.")
@click.option("--again", is_flag=True, help="With --into: add also what the state has read before.")
@memory_options
@counting_options
def merge(
    sources: tuple[str, ...],
    output: str | None,
    into: str | None,
    again: bool,
    memory: int | None,
    exact: bool,
    base: float,
    as_json: bool,
    **what: Any,
) -> None:
    """Add saved states together, and show the sum.

    Files among the sources are counted in the way that the states were. With --into, what the state
    has read before is passed over, so a log may be given again as it grows and rotates.

    \b
      streament merge days/*.state -o month.state
      streament merge today.state --into month.state
      streament merge access.log --into month.state
    """
    from ...rollup.additions import Additions
    from ...rollup.inputs import Inputs, refuse_idle_options
    from ...rollup.memory import MemoryPlan
    from ...state.locking import locked
    from ..destinations import check_state_destination
    from .profile import for_terminal

    path = output or into
    if not path or (output and into):
        raise click.UsageError("say where the sum goes, with either -o or --into")
    if again and not into:
        raise click.UsageError("--again goes with --into; -o adds all that it is given")
    plan = MemoryPlan(memory, exact, saving=True)
    inputs = Inputs(sources, plan, progress_bar())
    check_state_destination(path, "--into" if into else "-o", inputs.sources)
    refuse_idle_options(what["reading"], inputs)
    if into:
        with locked(into):
            additions = Additions(sources, into, plan, progress_bar(), again)
            total = additions.profile(None, **what, save=into)
        total.notes += additions.notes
    else:
        total = inputs.profile(None, **what, save=path)
    summary = total.summary(base)
    show(summary, as_json, total.notes, lambda: for_terminal(summary), **details_of(total))
