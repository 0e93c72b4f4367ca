"""The command line. A command imports what only it needs when it runs, to keep start-up short."""

import sys
from collections.abc import Sequence

import click

from .. import __version__
from . import compare, merge, profile, rank, timeline, watch
from .failures import Commands, explain
from .output import messages

__all__ = ["main"]


@click.group(
    cls=Commands,
    commands=[profile.profile, rank.rank, compare.compare, timeline.timeline, watch.watch, merge.merge],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="streament %(version)s")
def streament() -> None:
    """Measure the information in the columns of logs and tables, in one pass.

    Results go to stdout and notes to stderr. Exit status: 0 done, 1 bad data, 2 bad usage, 3 a threshold
    was passed.
    """


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    with messages():
        try:
            status = streament.main(arguments, "streament", standalone_mode=False)
            sys.stdout.flush()
        except (Exception, KeyboardInterrupt) as error:
            return explain(error)
    return int(status or 0)
