"""Checks a path to write to before any work is done."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from ..io.sources import Source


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
