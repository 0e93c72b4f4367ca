"""The arguments and options that commands share, and their translation into the library's."""

import math
import re
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, NamedTuple, TypeAlias

import click

from ..base.quantities import parse_size
from ..binning import bins
from ..io.formats.registry import FORMATS
from ..io.options import AllBut, Reading, parse_read_options
from ..state.steps import BUILT_IN
from .failures import as_usage_error

Variable: TypeAlias = str | tuple[str, ...]
Command: TypeAlias = Callable[..., Any]

_BASES = {"2": 2.0, "e": math.e, "10": 10.0}


class RuleText(NamedTuple):
    column: Variable
    given: Variable | None
    threshold: float | None


def stacked(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """One decorator for several options, which the help lists in this order."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def parsed(parse: Callable[[Any], object]) -> Callable[[click.Context, click.Parameter, Any], object]:
    """A callback that passes an option's value, if it was given, through a function that may refuse it."""

    def callback(context: click.Context, parameter: click.Parameter, value: Any) -> object:
        try:
            return None if value is None or value == () else parse(value)
        except (ValueError, TypeError) as error:
            raise click.BadParameter(str(error)) from None

    return callback


def _split(text: str, separator: str) -> list[str]:
    return re.split(rf"(?<!\\)[{separator}]", text)


def _unescape(name: str) -> str:
    return re.sub(r"\\([,+])", r"\1", name)


def _names(lists: Sequence[str]) -> list[str]:
    return [_unescape(name) for text in lists for name in _split(text, ",")]


def parse_variables(lists: Sequence[str]) -> list[Variable]:
    r"""The variables that -c names. A plus sign with nothing on one side is part of a name.

    >>> parse_variables(["a,a+b", r"C++,x\+y"])
    ['a', ('a', 'b'), 'C++', 'x+y']
    """
    variables: list[Variable] = []
    for item in (item for text in lists for item in _split(text, ",")):
        if not item.strip():
            raise ValueError("a name is empty; write them like ip,path+status")
        parts = _split(item, "+")
        names = tuple(dict.fromkeys(_unescape(part).strip() for part in parts))
        if not all(names):
            variables.append(_unescape(item))
        else:
            variables.append(names if len(names) > 1 else names[0])
    return list(dict.fromkeys(variables))


def variable_name(variable: object) -> object:
    """A joint as -c spells it."""
    return "+".join(map(str, variable)) if isinstance(variable, tuple) else variable


def _conditions(conditions: Sequence[str]) -> dict[str, object]:
    wanted: dict[str, set[str]] = {}
    unwanted: dict[str, set[str]] = {}
    for condition in conditions:
        if not (match := re.fullmatch(r"(?s)(.+?)(!?)=(.*)", condition)):
            raise ValueError(f"write COLUMN=VALUE or COLUMN!=VALUE, not {condition!r}")
        (unwanted if match[2] else wanted).setdefault(match[1], set()).add(match[3])
    return {name: AllBut(values) for name, values in unwanted.items()} | {
        name: values - unwanted.get(name, set()) for name, values in wanted.items()
    }


def _conversions(conversions: Sequence[str]) -> dict[str, Callable[[Any], object]]:
    functions: dict[str, Callable[[Any], object]] = {}
    for conversion in conversions:
        name, _, function = conversion.rpartition("=")
        if name in functions:
            raise ValueError(f"{name!r} is converted twice")
        if name and function.startswith("bins:"):
            functions[name] = bins(map(float, function.removeprefix("bins:").split(",")))
        elif name and function in BUILT_IN:
            functions[name] = BUILT_IN[function]
        else:
            raise ValueError(f"write COLUMN={'|'.join(BUILT_IN)} or COLUMN=bins:18,65, not {conversion!r}")
    return functions


def _several(
    flag: str, metavar: str, parse: Callable[[Any], object], help: str
) -> Callable[[Command], Command]:
    return click.option(*flag.split(), metavar=metavar, multiple=True, callback=parsed(parse), help=help)


sources_argument = click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
columns_option = _several(
    "-c --columns", "A,B,A+B", parse_variables, r"Columns, with + for a joint. Write \+ and \, inside a name."
)
missing_option = click.option(
    "--missing",
    type=click.Choice(["category", "drop"]),
    help="Count missing values as one more value (the default), or leave them out.",
)
base_option = click.option(
    "--base",
    type=click.Choice(_BASES),
    default="2",
    callback=parsed(_BASES.get),
    help="2 gives bits (the default).",
)
threads_option = click.option(
    "--threads", type=click.IntRange(min=1), metavar="N", help="The default is every core."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Write JSON instead of a table.")

memory_options = stacked(
    click.option(
        "--memory",
        metavar="SIZE",
        callback=parsed(parse_size),
        help="Such as 64MiB; columns that outgrow it are estimated. The default is half of what is free.",
    ),
    click.option("--exact", is_flag=True, help="Never estimate: fail if memory runs out."),
)

_reading_options = stacked(
    _several("--exclude", "A,B", _names, "Leave these columns out."),
    _several("--where", "COL=VALUE", _conditions, "Keep only such rows; != drops them. Repeat for more."),
    _several(
        "--convert", "COL=HOW", _conversions, "Map values first: lower, upper, int, float or bins:18,65."
    ),
    _several("--missing-values", "A,B", _names, "More text that means a value is missing."),
    click.option("--format", type=click.Choice(FORMATS), metavar="NAME", help=f"{', '.join(FORMATS)}."),
    click.option("--pattern", metavar="REGEX", help="Read lines; the named groups are the columns."),
    click.option("-d", "--delimiter", metavar="CHAR", help=r"Of CSV fields; \t is a tab."),
    click.option("--quote", metavar="CHAR", help="Around CSV fields; '' for none."),
    click.option("--escape", metavar="CHAR", help="Before a quote inside a CSV field; '' for none."),
    click.option("--header/--no-header", default=None, help="Whether the first CSV row holds names."),
    _several("--names", "A,B", _names, "Names for the CSV columns."),
    click.option("--skip-rows", type=click.IntRange(min=0), metavar="N", help="Lines to skip in each file."),
    click.option("--encoding", metavar="NAME", help="Such as cp1252 or utf-16."),
    click.option("--clean/--no-clean", default=None, help="Trim spaces and unify accents (the default)."),
    click.option("--bad-rows", type=click.Choice(["error", "skip"]), help="What a malformed row does."),
)
time_options = stacked(
    click.option("--time", metavar="COL", help="The column of times. Log formats know their own."),
    click.option("--time-format", metavar="FORMAT", help="Such as '%d/%m/%Y %H:%M'."),
)


def reading_options(command: Command) -> Command:
    """Add the reading options. Those given, `time_options` too, reach the command as the dict `reading`."""

    @wraps(command)
    def gather(**arguments: Any) -> Any:
        given = {name: arguments.pop(name, None) for name in Reading.__annotations__}
        reading = {name: value for name, value in given.items() if value is not None}
        with as_usage_error():
            parse_read_options(reading)
        return command(**arguments, reading=reading)

    return _reading_options(gather)


counting_options = stacked(missing_option, base_option, json_option, threads_option, reading_options)
