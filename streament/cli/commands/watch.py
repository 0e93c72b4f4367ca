"""streament watch"""

import re
from collections.abc import Sequence
from typing import Any

import click

from ...base.quantities import parse_span
from ..options import (
    Command,
    RuleText,
    Variable,
    columns_option,
    missing_option,
    parse_variables,
    parsed,
    reading_options,
    sources_argument,
    time_options,
)


def _variable(text: str) -> Variable:
    first, *others = parse_variables([text])
    if others:
        raise ValueError(f"a rule is on one column or joint, not {text!r}; repeat the option for more")
    return first


def _rules(texts: Sequence[str], has_threshold: bool) -> list[RuleText]:
    rules = []
    for text in texts:
        names, threshold = text, None
        if has_threshold:
            if not (match := re.fullmatch(r"(?s)(.+)=(\d+\.?\d*|\.\d+)", text)):
                raise ValueError(f"write COLUMN=NUMBER, not {text!r}")
            names, threshold = match[1], float(match[2])
        column, bar, given = names.partition("|")
        rules.append(RuleText(_variable(column), _variable(given) if bar else None, threshold))
    return rules


def _rule_option(name: str, metavar: str, help: str) -> Command:
    parse = parsed(lambda texts: _rules(texts, "=" in metavar))
    return click.option(name, metavar=metavar, multiple=True, callback=parse, help=help)


def _length(text: str) -> int | str:
    """A number of events, or a span of time."""
    if re.fullmatch(r"\d[\d_,]*", text):
        return int(re.sub("[_,]", "", text))
    parse_span(text)
    return text


@click.command()
@sources_argument
@columns_option
@click.option(
    "-w",
    "--window",
    metavar="N|SPAN",
    callback=parsed(_length),
    help="Such as 5000 or 5min. The default is 1min if the rows have times, else 10000.",
)
@click.option("--half-life", metavar="N|SPAN", callback=parsed(_length), help="Decay instead of a window.")
@click.option(
    "--start",
    type=click.Choice(["end", "beginning"]),
    default="end",
    help="Where to start in a file. From the beginning, old lines teach the usual levels at once.",
)
@_rule_option("--shift", "COL", "Alert when the entropy leaves its usual level.")
@_rule_option("--above", "COL=BITS", "Alert while the entropy is above this.")
@_rule_option("--below", "COL=BITS", "Alert while the entropy is below this.")
@_rule_option("--drift", "COL=JS", "Alert while adjusted JS from --baseline is above this.")
@click.option("-b", "--baseline", metavar="SOURCE", multiple=True, help="A file or saved state, for --drift.")
@click.option(
    "--every",
    metavar="SPAN",
    callback=parsed(parse_span),
    help="How often to show the figures: 1s on a terminal, 10s as JSON.",
)
@click.option("--metrics-port", type=click.IntRange(0, 65535), metavar="N", help="Serve Prometheus metrics.")
@click.option("--metrics-host", metavar="ADDRESS", help="Where to serve them. The default is 127.0.0.1.")
@click.option("--json", "as_json", is_flag=True, help="Write JSON lines, as when piped.")
@missing_option
@time_options
@reading_options
def watch(**arguments: Any) -> int:
    """Follow a live log, and alert when the entropy of a column shifts.

    A SOURCE is a file, which may be rotated or not exist yet, or - for standard input. With no rule, each
    column gets --shift. In a rule, 'A|B' is the entropy of A given B. If a pipe ends after any alert, the
    exit status is 3.

    \b
      streament watch access.log
      streament watch app.jsonl -c user,route --window 5min --metrics-port 9108
      streament watch access.log --below ip=3 --above 'status|path=0.5' --shift path
    """
    from .watching import Settings, run

    return run(Settings(**arguments))
