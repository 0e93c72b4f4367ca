"""Turns whatever stopped a command into one message and an exit status."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from ..base.messages import joined, message_of
from ..base.text import escape
from ..errors import ColumnError, UsageError
from .display.output import say

BAD_DATA, BAD_USAGE, THRESHOLD_PASSED = 1, 2, 3
INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


@contextmanager
def as_usage_error() -> Iterator[None]:
    """For the library's checks of options, which raise the same errors as bad data."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise UsageError(message_of(error)) from None


def explain(error: BaseException) -> int:
    """Say what went wrong, and return the exit status. Only a fault of the program is raised again."""
    if isinstance(error, KeyboardInterrupt | click.Abort):
        return INTERRUPTED
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        error.show()
        return BAD_USAGE
    if isinstance(error, click.UsageError):
        say("error", error.format_message())
        if error.ctx is not None:
            print(f"See '{escape(error.ctx.command_path)} --help'.", file=sys.stderr)
        return BAD_USAGE
    if not isinstance(error, OSError | ValueError | TypeError | OverflowError | MemoryError | ImportError):
        raise error
    if isinstance(error, OSError):
        _drop_unwritable_output()
    if isinstance(error, BrokenPipeError):
        return PIPE_CLOSED
    remarks = [_cause(error), *getattr(error, "__notes__", [])]
    if isinstance(error, ColumnError) and any("+" in str(name) or "," in str(name) for name in error.known):
        remarks.append(r"inside a name, write \+ and \, for + and ,")  # the unknown one may be a piece
    say("error", joined("; ", remarks))
    return BAD_USAGE if isinstance(error, ColumnError | ImportError) else BAD_DATA


def _cause(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror if error.filename is None else f"{error.filename}: {error.strerror}"
    return message_of(error) or ("out of memory" if isinstance(error, MemoryError) else type(error).__name__)


def _drop_unwritable_output() -> None:
    """Python flushes once more as it exits, and would complain again."""
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except OSError:
            with suppress(OSError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
