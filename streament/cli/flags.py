"""Spells the options in the library's messages as flags."""

import shlex

from ..base.messages import Option, spelt

_SHORT_FLAGS = {"columns": "-c"}
_FUNCTIONS = {"str.lower": "lower", "int": "int", "float": "float", "se.bins([...])": "bins:EDGE,EDGE"}


def with_flags(message: str) -> str:
    """The message as it applies to the command line.

    >>> from streament.base.messages import Message
    >>> with_flags(Message("pass ", Option("bad_rows", "skip"), " or ", Option("header", False)))
    'pass --bad-rows skip or --no-header'
    """
    return spelt(message, _as_flag)


def _as_flag(option: Option) -> str:
    name = option.name.replace("_", "-")
    flag = _SHORT_FLAGS.get(name, f"--{name}")
    if option.value is None or option.value is True:
        return flag
    if option.value is False:
        return f"--no-{name}"
    if option.column is None:
        return f"{flag} {shlex.quote(str(option.value))}"
    if option.value in _FUNCTIONS:
        return f"{flag} {shlex.quote(str(option.column))}={_FUNCTIONS[str(option.value)]}"
    return f"{option} in Python"
