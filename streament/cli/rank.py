"""streament rank"""

from typing import Any

import click

from .options import columns_option, counting_options, sources_argument
from .output import show


@click.command()
@sources_argument
@click.option("-t", "--target", metavar="COL", required=True, help="The column to predict.")
@columns_option
@counting_options
def rank(target: str, base: float, as_json: bool, **what: Any) -> None:
    """Order the columns by what they tell about a target.

    The order is by adjusted_gain: the information gain less what chance gives, so that ids do not win.

    \b
      streament rank train.csv --target label --convert age=bins:18,40,65
    """
    from .inputs import facts_of, profile_of

    if columns := what["columns"]:
        # A joint is ranked only if it is counted together with the target.
        what["columns"] = columns + [(*it, target) for it in columns if isinstance(it, tuple)]
    counted = profile_of(**what, target=target)
    show(counted.rank(target, base), as_json, counted.notes, target=target, **facts_of(counted))
