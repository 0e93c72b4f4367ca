"""The command line. A command imports what only it needs when it runs, to keep start-up short."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click

from .. import __version__
from ..base.messages import message_of
from ..errors import UsageError
from .display.output import messages
from .failures import explain
from .flags import with_flags

__all__ = ["main"]


_COMMANDS = ["profile", "rank", "compare", "timeline", "watch", "merge"]  # each in the module of its name
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _COMMANDS:
            self.add_command(getattr(import_module(f".commands.{cmd_name}", __name__), cmd_name))
        elif os.path.isfile(cmd_name):
            ctx.fail(f"a command comes first, as in: streament profile {cmd_name}")
        else:
            ctx.fail(f"there is no command {cmd_name!r}; there are {', '.join(_COMMANDS)}")
        return self.commands[cmd_name]

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError as error:  # click would exit with the status of bad data
            return explain(error)
        except UsageError as error:
            command = click.Context(self, ctx, ctx.invoked_subcommand)  # whose help is pointed to
            raise click.UsageError(with_flags(message_of(error)), command) from None


@click.group(
    cls=Commands,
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
    if arguments is None:
        # The process is ours, and need not search what imports make for garbage, now or at exit.
        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    with messages():
        try:
            # On Windows click would expand a quoted glob too, and give its option just the first match.
            status = streament.main(arguments, "streament", standalone_mode=False, windows_expand_args=False)
            sys.stdout.flush()
        except (Exception, KeyboardInterrupt) as error:
            return explain(error)
    return int(status or 0)
