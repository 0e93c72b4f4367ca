"""streament rank"""

from typing import Any

import click

from ...base.messages import Option
from ..display.output import details_of, progress_bar, show
from ..options import columns_option, counting_options, memory_options, sources_argument


@click.command()
@sources_argument
@click.option("-t", "--target", metavar="COL", required=True, help="The column to predict.")
@columns_option
@memory_options
@counting_options
def rank(
    sources: tuple[str, ...],
    target: str,
    memory: int | None,
    exact: bool,
    base: float,
    as_json: bool,
    **what: Any,
) -> None:
    """Order the columns by what they tell about a target.

    The order is by adjusted_gain: the information gain less what chance gives, so that ids do not win.

    \b
      streament rank train.csv --target label --convert age=bins:18,40,65
    """
    from ...rollup.inputs import Inputs, refuse_idle_options
    from ...rollup.memory import MemoryPlan

    inputs, columns = Inputs(sources, MemoryPlan(memory, exact), progress_bar()), what.pop("columns")
    refuse_idle_options(what["reading"], inputs)
    if columns:
        # A joint is ranked only if it is counted together with the target.
        columns = columns + [(*it, target) for it in columns if isinstance(it, tuple) and target not in it]
    counted = inputs.profile(columns, **what, target=target)
    if inputs.saved is not None:
        from ...rollup.states import name_in, require_joint

        target = name_in(inputs.saved, target)
        if others := [name for name in counted.variables if name != target and not isinstance(name, tuple)]:
            first = next((name for name in others if (name, target) in counted), others[0])
            require_joint(inputs.saved, (first, target), Option("target", target))
    show(counted.rank(target, base), as_json, counted.notes, target=target, **details_of(counted))
