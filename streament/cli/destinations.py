"""Checks a path to write to before any work is done."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from ..io.sources.files import Source
from ..state.signature import is_state_file


def check_destination(path: str, flag: str, sources: Sequence[Source]) -> None:
    """Refuse a path that cannot be written, or that is one of the sources under any name."""
    if path in ("", "-") or os.path.isdir(path):
        raise click.UsageError(f"{flag} needs the name of a file, not {path!r}")
    if not os.path.isdir(folder := os.path.dirname(path) or "."):
        raise click.UsageError(f"{flag} cannot write {path}: there is no folder {folder}")
    for source in sources:
        with suppress(OSError):
            if os.path.samestat(os.stat(path), os.stat(getattr(source, "path", None) or sys.stdin.fileno())):
                raise click.UsageError(f"{flag} would overwrite the source {path}; choose another name")


def check_state_destination(path: str, flag: str, sources: Sequence[Source]) -> None:
    """Only a state is replaced: in `--save *.log` the shell makes the first log the destination."""
    check_destination(path, flag, sources)
    if os.path.isfile(path) and os.path.getsize(path) and not is_state_file(path):
        raise click.UsageError(f"{flag} would overwrite {path}, which is no saved state; choose another name")
