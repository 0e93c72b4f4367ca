"""Runs the command in this process, with a pipe or a terminal for its output."""

import contextlib
import io
import json
import sys
from typing import NamedTuple
from unittest import mock

from streament.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Stream(io.TextIOWrapper):
    def __init__(self, terminal, encoding):
        super().__init__(io.BytesIO(), encoding, newline="\n")
        self.isatty = lambda: terminal

    def text(self):
        self.flush()
        return self.buffer.getvalue().decode(self.encoding)


def run(*arguments, stdin=None, width=None, encoding="utf-8"):
    """With a width, both streams are a terminal."""
    out, err = Stream(bool(width), encoding), Stream(bool(width), encoding)
    with (
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        mock.patch.dict("os.environ", COLUMNS=str(width or 80), NO_COLOR="1"),
        mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin or b""))),
    ):
        status = main(list(map(str, arguments)))
    return Result(status, out.text(), err.text())


def refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def as_json(*arguments, status=0, **options):
    result = run(*arguments, "--json", **options)
    assert result.status == status, result.err
    return json.loads(result.out, parse_constant=refuse)


def by_column(key, *arguments, **options):
    rows = as_json(*arguments, **options)["results"]
    return {tuple(it) if isinstance(it := row["column"], list) else it: row[key] for row in rows}


def error_of(status, *arguments, **options):
    result = run(*arguments, **options)
    assert (result.status, result.out) == (status, ""), result.err
    assert result.err.count("error: ") == 1
    return result.err
